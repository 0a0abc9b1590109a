#include "replay/check/baseline.h"

#include "replay/show/markup.h"
#include "walker/api/base.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define LETTERS_PER_LINE 50
#define PATH_SIZE (PATH_MAX + sizeof ".baseline")

static const char letters[SF_VERDICT_COUNT] = {'e', 'u', 'i', 'w'};

static void baseline_path(const char *pack_path, char path[PATH_SIZE])
{
    const char *extension = strrchr(pack_path, '.');
    size_t stem = extension && strcmp(extension, ".pack") == 0 ? (size_t)(extension - pack_path)
                                                               : strlen(pack_path);
    snprintf(path, PATH_SIZE, "%.*s.baseline", (int)stem, pack_path);
}

static bool read_letters(FILE *file, enum sf_verdict *verdicts, size_t count)
{
    size_t found = 0;
    for (int c; (c = getc(file)) != EOF;) {
        const char *letter = memchr(letters, c, sizeof letters);
        if (letter && found < count)
            verdicts[found++] = (enum sf_verdict)(letter - letters);
        else if (!isspace(c))
            return false;
    }
    return found == count;
}

bool sf_baseline_read(const char *pack_path, enum sf_verdict *verdicts, size_t count,
                      struct sf_error *error)
{
    char path[PATH_SIZE];
    baseline_path(pack_path, path);
    for (size_t i = 0; i < count; i++)
        verdicts[i] = SF_VERDICT_WRONG;
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || sf_fail(error, "%s: %s", path, strerror(errno));
    bool fits = read_letters(file, verdicts, count);
    fclose(file);
    return fits || sf_fail(error,
                           "%s does not hold one of the letters e, u, i and w for each of "
                           "the pack's %zu snapshots",
                           path, count);
}

bool sf_baseline_write(const char *pack_path, const enum sf_verdict *verdicts, size_t count,
                       struct sf_error *error)
{
    char path[PATH_SIZE];
    baseline_path(pack_path, path);
    FILE *file = sf_report_open(path, error);
    if (!file)
        return false;
    for (size_t i = 0; i < count; i++) {
        putc(letters[verdicts[i]], file);
        if ((i + 1) % LETTERS_PER_LINE == 0 || i + 1 == count)
            putc('\n', file);
    }
    return sf_report_close(file, path, error);
}
