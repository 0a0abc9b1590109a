#include "fuzz/walk/recipe.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINE = 160
};

static const char *const verbs[SF_EDIT_KIND_COUNT] = {
    "write",  "flicker",  "hole",  "register", "pc",
    "thread", "capacity", "storm", "create",   "capture",
};

static void parse_line(char *line, struct sf_recipe *recipe)
{
    const char *verb = strsep(&line, " ");
    if (!line)
        return;
    if (strcmp(verb, "snapshot") == 0) {
        snprintf(recipe->pack, sizeof recipe->pack, "%s", strsep(&line, " "));
        recipe->snapshot = line ? strtoull(line, NULL, 10) : 0;
        return;
    }
    for (unsigned kind = 0; kind < SF_EDIT_KIND_COUNT && recipe->count < SF_MAX_EDITS; kind++) {
        if (strcmp(verb, verbs[kind]) != 0)
            continue;
        struct sf_edit *edit = &recipe->edits[recipe->count++];
        edit->kind = (enum sf_edit_kind)kind;
        edit->address = strtoull(line, &line, 16);
        edit->size = strtoull(line, &line, 16);
        edit->value = strtoull(line, &line, 16);
    }
}

void sf_recipe_parse(const uint8_t *data, size_t size, struct sf_recipe *recipe)
{
    memset(recipe, 0, sizeof *recipe);
    for (size_t start = 0, length; start < size; start += length + 1) {
        const uint8_t *end = memchr(data + start, '\n', size - start);
        length = end ? (size_t)(end - data) - start : size - start;
        char line[MAX_LINE] = "";
        if (length < sizeof line)
            parse_line(memcpy(line, data + start, length), recipe);
    }
}

size_t sf_recipe_print(const struct sf_recipe *recipe, uint8_t *data, size_t room)
{
    char line[MAX_LINE];
    size_t size = 0;
    int length = snprintf(line, sizeof line, "snapshot %s %zu\n", recipe->pack, recipe->snapshot);
    for (size_t i = 0; (size_t)length <= room - size; i++) {
        memcpy(data + size, line, (size_t)length);
        size += (size_t)length;
        if (i == recipe->count)
            break;
        const struct sf_edit *edit = &recipe->edits[i];
        length = snprintf(line, sizeof line, "%s %" PRIx64 " %" PRIx64 " %" PRIx64 "\n",
                          verbs[edit->kind], edit->address, edit->size, edit->value);
    }
    return size;
}

bool sf_recipe_has(const struct sf_recipe *recipe, enum sf_edit_kind kind)
{
    for (size_t i = 0; i < recipe->count; i++)
        if (recipe->edits[i].kind == kind)
            return true;
    return false;
}

void sf_recipe_drop(struct sf_recipe *recipe, size_t index)
{
    memmove(&recipe->edits[index], &recipe->edits[index + 1],
            (--recipe->count - index) * sizeof *recipe->edits);
}
