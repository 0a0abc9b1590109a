#include "walker/image/mappings.h"

#include "walker/core/base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void sf_mappings_deinit(struct sf_mappings *mappings)
{
    for (size_t i = 0; i < mappings->count; i++)
        free(mappings->items[i].path);
    free(mappings->items);
    *mappings = (struct sf_mappings){0};
}

bool sf_mappings_add(struct sf_mappings *mappings, const struct sf_mapping *mapping)
{
    struct sf_mapping copy = *mapping;
    copy.path = strdup(mapping->path);
    if (copy.path && sf_array_push(mappings, copy))
        return true;
    free(copy.path);
    return false;
}

static bool parse_hex(char **cursor, char terminator, uint64_t *value)
{
    char *end = NULL;
    *value = strtoull(*cursor, &end, 16);
    if (end == *cursor || *end != terminator)
        return false;
    *cursor = end + 1;
    return true;
}

static char *skip_field(char *cursor)
{
    cursor += strcspn(cursor, " ");
    return cursor + strspn(cursor, " ");
}

bool sf_mapping_parse(char *line, struct sf_mapping *mapping)
{
    *mapping = (struct sf_mapping){0};
    if (!parse_hex(&line, '-', &mapping->start) || !parse_hex(&line, ' ', &mapping->end) ||
        mapping->end <= mapping->start || strspn(line, "rwxps-") != 4)
        return false;
    mapping->readable = line[0] == 'r';
    mapping->writable = line[1] == 'w';
    mapping->executable = line[2] == 'x';
    line = skip_field(line);
    if (!parse_hex(&line, ' ', &mapping->offset))
        return false;
    line = skip_field(line); /* the device */
    mapping->inode = strtoull(line, NULL, 10);
    mapping->path = skip_field(line);
    return true;
}

static bool read_lines(FILE *file, struct sf_mappings *mappings)
{
    char *line = NULL;
    size_t capacity = 0;
    bool added = true;
    while (added && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        struct sf_mapping mapping;
        /* The kernel may repeat a range if the map changes between two reads. */
        if (sf_mapping_parse(line, &mapping) &&
            (mappings->count == 0 || mapping.start >= mappings->items[mappings->count - 1].end))
            added = sf_mappings_add(mappings, &mapping);
    }
    free(line);
    return added && feof(file);
}

bool sf_mappings_read(struct sf_mappings *mappings, pid_t pid, struct sf_error *error)
{
    sf_mappings_deinit(mappings);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", (int)pid);
    FILE *file = fopen(path, "re");
    bool read = file && read_lines(file, mappings);
    if (!read)
        sf_fail(error, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    return read;
}

static int compare_to_mapping(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct sf_mapping *mapping = item;
    return (address >= mapping->end) - (address < mapping->start);
}

const struct sf_mapping *sf_mapping_at(const struct sf_mappings *mappings, uint64_t address)
{
    if (mappings->count == 0)
        return NULL;
    return bsearch(&address, mappings->items, mappings->count, sizeof *mappings->items,
                   compare_to_mapping);
}

size_t sf_mapping_path_length(const char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);
    if (length >= sizeof mark && strcmp(path + length - strlen(mark), mark) == 0)
        return length - strlen(mark);
    return length;
}
