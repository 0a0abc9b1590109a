/* The descriptive part of a pack: JSON objects whose members add up. */
#ifndef SF_CORPUS_PACK_DESCRIPTION_H
#define SF_CORPUS_PACK_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>

struct json_object;

/* Adds the members of `text` to `description`. False unless it is exactly one JSON object. */
bool sf_description_merge(struct json_object *description, const char *text, size_t size);

#endif
