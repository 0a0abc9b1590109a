/* Builds JSON with JSON-C, checking for lack of memory once at the end. */
#ifndef SF_REPLAY_READ_BASE_JSON_H
#define SF_REPLAY_READ_BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>

#include <json.h>

struct sf_json {
    json_object *value;
    bool failed;
};

struct sf_json sf_json_object(void);
struct sf_json sf_json_array(void);
/* Takes a further reference to a value, which may be NULL. */
struct sf_json sf_json_share(json_object *value);

/* Each adds a member to an object or, where `key` is NULL, an item to an array. */
void sf_json_add(struct sf_json *json, const char *key, struct sf_json member);
void sf_json_add_null(struct sf_json *json, const char *key);
void sf_json_add_flag(struct sf_json *json, const char *key, bool flag);
void sf_json_add_text(struct sf_json *json, const char *key, const char *text); /* NULL, "": null */
void sf_json_add_number(struct sf_json *json, const char *key, bool known, int64_t number);
void sf_json_add_address(struct sf_json *json, const char *key, bool known, uint64_t address);

/* One line, which lasts until json_object_put(json->value). NULL if memory ran out. */
const char *sf_json_text(const struct sf_json *json);

/* A member of an object, which may be NULL. Each gives NULL or 0 if it is missing or mistyped. */
const char *sf_json_get_text(json_object *object, const char *key);
uint64_t sf_json_get_number(json_object *object, const char *key);
uint64_t sf_json_get_address(json_object *object, const char *key);
json_object *sf_json_get(json_object *object, const char *key);

/* `fallback` where sf_json_get_text() gives NULL. */
const char *sf_json_get_text_or(json_object *object, const char *key, const char *fallback);

/* 0 for anything but an array. */
size_t sf_json_length(json_object *array);

#endif
