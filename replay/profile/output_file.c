#include "replay/profile/output_file.h"

#include "replay/show/markup.h"
#include "walker/api/base.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far more than a JVM has on its way to main(), and far fewer than fill a chunk of a recording. */
#define FRAMES_OF_A_RUNNING_PROGRAM 200000

bool sf_output_open(struct sf_output_file *output, const char *path, struct sf_error *error)
{
    struct stat status = {0};
    *output = (struct sf_output_file){.is_new = stat(path, &status) != 0};
    output->has_contents = status.st_size > 0;
    output->file = fopen(path, "ae");
    snprintf(output->path, sizeof output->path, "%s", path);
    return output->file || sf_fail(error, "%s: %s", path, strerror(errno));
}

static bool make_path(char path[PATH_MAX], const char *pattern, pid_t pid, unsigned attempt)
{
    const char *extension = strrchr(pattern, '.');
    FILE *text = fmemopen(path, PATH_MAX, "w");
    if (!text)
        return false;
    for (const char *at = pattern; at < extension; at++) {
        if (strncmp(at, "%p", 2) == 0) {
            fprintf(text, "%d", (int)pid);
            at++;
        } else {
            putc(*at, text);
        }
    }
    if (attempt > 0)
        fprintf(text, "-%d", (int)pid);
    if (attempt > 1)
        fprintf(text, "-%u", attempt);
    bool fits = fputs(extension, text) >= 0 && ftell(text) < PATH_MAX;
    fclose(text);
    errno = ENAMETOOLONG;
    return fits;
}

bool sf_output_open_new(struct sf_output_file *output, const char *pattern, pid_t pid,
                        struct sf_error *error)
{
    *output = (struct sf_output_file){.is_new = true};
    for (unsigned attempt = 0; make_path(output->path, pattern, pid, attempt); attempt++) {
        output->file = fopen(output->path, "wxe");
        if (output->file || errno != EEXIST)
            break;
    }
    return output->file || sf_fail(error, "%s: %s", pattern, strerror(errno));
}

void sf_output_begin(struct sf_output_file *output)
{
    /* A pipe has nothing to empty. */
    if (!output->is_begun && ftruncate(fileno(output->file), 0) != 0)
        errno = 0;
    output->is_begun = true;
}

void sf_output_count_frames(struct sf_output_file *output, uint64_t count)
{
    output->frames += count;
    if (output->frames > FRAMES_OF_A_RUNNING_PROGRAM)
        sf_output_begin(output);
}

bool sf_output_close(struct sf_output_file *output, struct sf_error *error)
{
    bool is_written = sf_report_close(output->file, output->path, error);
    if (!output->is_begun && output->is_new)
        unlink(output->path);
    return is_written;
}
