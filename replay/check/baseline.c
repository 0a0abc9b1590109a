#include "replay/check/baseline.h"

#include "oracle/judge/hash.h"
#include "replay/show/markup.h"
#include "walker/api/base.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define LETTERS_PER_LINE 50

static const char letters[SF_RANK_COUNT] = {'e', 'u', 'i', 'p', 'm', 'w'};

static bool hash_file(const char *path, uint64_t *hash, struct sf_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sf_fail(error, "%s: %s", path, strerror(errno));
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        *hash = sf_hash_text(*hash, block, size);
    bool is_read = !ferror(file) || sf_fail(error, "%s: %s", path, strerror(errno));
    fclose(file);
    return is_read;
}

static bool baseline_path(struct sf_baseline_place place, char path[PATH_MAX],
                          struct sf_error *error)
{
    const char *name = place.folder ? basename(place.pack_path) : place.pack_path;
    const char *extension = strrchr(name, '.');
    int stem = (int)(extension && strcmp(extension, ".pack") == 0 ? (size_t)(extension - name)
                                                                  : strlen(name));
    uint64_t hash = 0;
    if (place.folder && !hash_file(place.pack_path, &hash, error))
        return false;
    int size = 0;
    if (place.folder)
        size = snprintf(path, PATH_MAX, "%s/%.*s.%08" PRIx32 ".%s.baseline", place.folder, stem,
                        name, (uint32_t)hash, place.symbol);
    else if (place.symbol)
        size = snprintf(path, PATH_MAX, "%.*s.%s.baseline", stem, name, place.symbol);
    else
        size = snprintf(path, PATH_MAX, "%.*s.baseline", stem, name);
    return size < PATH_MAX ||
           sf_fail(error, "%s: its baseline's path is too long", place.pack_path);
}

static bool read_letters(FILE *file, enum sf_rank *ranks, size_t count)
{
    size_t found = 0;
    for (int c; (c = getc(file)) != EOF;) {
        const char *letter = memchr(letters, c, sizeof letters);
        if (letter && found < count)
            ranks[found++] = (enum sf_rank)(letter - letters);
        else if (!isspace(c))
            return false;
    }
    return found == count;
}

bool sf_baseline_read(struct sf_baseline_place place, enum sf_rank *ranks, size_t count,
                      bool *exists, struct sf_error *error)
{
    char path[PATH_MAX];
    if (!baseline_path(place, path, error))
        return false;
    FILE *file = fopen(path, "re");
    *exists = file;
    if (!file)
        return errno == ENOENT || sf_fail(error, "%s: %s", path, strerror(errno));
    bool fits = read_letters(file, ranks, count);
    fclose(file);
    return fits || sf_fail(error,
                           "%s does not hold one of the letters e, u, i, p, m and w for each of "
                           "the pack's %zu snapshots",
                           path, count);
}

bool sf_baseline_write(struct sf_baseline_place place, const enum sf_rank *ranks, size_t count,
                       struct sf_error *error)
{
    char path[PATH_MAX];
    FILE *file = baseline_path(place, path, error) ? sf_report_open(path, error) : NULL;
    if (!file)
        return false;
    for (size_t i = 0; i < count; i++) {
        putc(letters[ranks[i]], file);
        if ((i + 1) % LETTERS_PER_LINE == 0 || i + 1 == count)
            putc('\n', file);
    }
    return sf_report_close(file, path, error);
}
