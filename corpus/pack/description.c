#include "corpus/pack/description.h"

#include "corpus/pack/format.h"

#include <json.h>

static bool copy_members(json_object *to, json_object *from)
{
    struct json_object_iterator end = json_object_iter_end(from);
    for (struct json_object_iterator at = json_object_iter_begin(from);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        json_object *value = json_object_get(json_object_iter_peek_value(&at));
        if (json_object_object_add(to, json_object_iter_peek_name(&at), value) != 0) {
            json_object_put(value);
            return false;
        }
    }
    return true;
}

bool sf_description_merge(struct json_object *description, const char *text, size_t size)
{
    json_tokener *tokener = size <= SF_PACK_MAX_DESCRIPTION ? json_tokener_new() : NULL;
    if (!tokener)
        return false;
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *object = json_tokener_parse_ex(tokener, text, (int)size);
    bool merged = json_object_is_type(object, json_type_object) &&
                  json_tokener_get_parse_end(tokener) == size && copy_members(description, object);
    json_object_put(object);
    json_tokener_free(tokener);
    return merged;
}
