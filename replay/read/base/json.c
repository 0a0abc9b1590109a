#include "replay/read/base/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct sf_json made(json_object *value)
{
    return (struct sf_json){value, !value};
}

struct sf_json sf_json_object(void)
{
    return made(json_object_new_object());
}

struct sf_json sf_json_array(void)
{
    return made(json_object_new_array());
}

struct sf_json sf_json_share(json_object *value)
{
    return (struct sf_json){json_object_get(value), false};
}

void sf_json_add(struct sf_json *json, const char *key, struct sf_json member)
{
    if (json->failed || member.failed ||
        (key ? json_object_object_add(json->value, key, member.value)
             : json_object_array_add(json->value, member.value)) != 0) {
        json_object_put(member.value);
        json->failed = true;
    }
}

void sf_json_add_null(struct sf_json *json, const char *key)
{
    sf_json_add(json, key, (struct sf_json){0});
}

void sf_json_add_flag(struct sf_json *json, const char *key, bool flag)
{
    sf_json_add(json, key, made(json_object_new_boolean(flag)));
}

void sf_json_add_text(struct sf_json *json, const char *key, const char *text)
{
    sf_json_add(json, key,
                text && *text ? made(json_object_new_string(text)) : (struct sf_json){0});
}

void sf_json_add_number(struct sf_json *json, const char *key, bool known, int64_t number)
{
    sf_json_add(json, key, known ? made(json_object_new_int64(number)) : (struct sf_json){0});
}

void sf_json_add_address(struct sf_json *json, const char *key, bool known, uint64_t address)
{
    char text[sizeof "0x0123456789abcdef"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    sf_json_add_text(json, key, known ? text : NULL);
}

const char *sf_json_text(const struct sf_json *json)
{
    return json->failed ? NULL
                        : json_object_to_json_string_ext(
                              json->value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *sf_json_get_text(json_object *object, const char *key)
{
    json_object *member = json_object_object_get(object, key);
    return json_object_is_type(member, json_type_string) ? json_object_get_string(member) : NULL;
}

uint64_t sf_json_get_number(json_object *object, const char *key)
{
    json_object *member = json_object_object_get(object, key);
    return json_object_is_type(member, json_type_int) ? json_object_get_uint64(member) : 0;
}

uint64_t sf_json_get_address(json_object *object, const char *key)
{
    const char *text = sf_json_get_text(object, key);
    return text ? strtoull(text, NULL, 16) : 0;
}

json_object *sf_json_get(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

size_t sf_json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

const char *sf_json_get_text_or(json_object *object, const char *key, const char *fallback)
{
    const char *text = sf_json_get_text(object, key);
    return text ? text : fallback;
}
