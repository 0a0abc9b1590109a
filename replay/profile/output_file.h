/* The profile's file. It is opened before the program runs, and emptied only once there is a
 * profile for it. */
#ifndef SF_REPLAY_PROFILE_OUTPUT_FILE_H
#define SF_REPLAY_PROFILE_OUTPUT_FILE_H

#include "surefoot.h"

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

struct sf_output_file {
    char path[PATH_MAX];
    FILE *file;
    bool is_new;
    bool has_contents;
    bool is_begun;
    uint64_t frames;
};

bool sf_output_open(struct sf_output_file *output, const char *path, struct sf_error *error);

/* For a name that many JVMs may be given, and that has an extension. "%p" stands for the pid. If
 * the file exists, this takes app-PID.html in place of app.html, and then app-PID-2.html. */
bool sf_output_open_new(struct sf_output_file *output, const char *pattern, pid_t pid,
                        struct sf_error *error);

/* Empties it, the first time. */
void sf_output_begin(struct sf_output_file *output);

/* Begins it once the JVMs have sent so many frames that a writer may have to write. */
void sf_output_count_frames(struct sf_output_file *output, uint64_t count);

/* A new file that was never begun is removed. */
bool sf_output_close(struct sf_output_file *output, struct sf_error *error);

#endif
