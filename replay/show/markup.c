#include "replay/show/markup.h"

#include "replay/read/base/clean_text.h"
#include "walker/api/base.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

FILE *sf_report_open(const char *path, struct sf_error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        sf_fail(error, "%s: %s", path, strerror(errno));
    return file;
}

bool sf_report_close(FILE *file, const char *path, struct sf_error *error)
{
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || sf_fail(error, "%s: %s", path, strerror(errno));
}

void sf_markup_print(FILE *file, const char *text)
{
    while (text && *text) {
        size_t size = strcspn(text, "&<>\"'\n");
        char *plain = strndup(text, size);
        sf_text_print(file, plain ? plain : "?");
        free(plain);
        text += size;
        if (*text == '\n')
            putc(*text++, file);
        else if (*text)
            fprintf(file, "&#%d;", *text++);
    }
}
