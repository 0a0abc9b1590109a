/* A pack's description: JSON objects, which a reader merges into one. */
#ifndef SF_CORPUS_PACK_DESCRIPTION_H
#define SF_CORPUS_PACK_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>

struct json_object;

/* Adds the members of `text` to `description`. False unless it is exactly one JSON object. */
bool sf_description_merge(struct json_object *description, const char *text, size_t size);

#endif
