/* The programs that a validation runs. Each has its own folder and process group. The whole group
 * is killed when the program ends, times out or is interrupted. */
#ifndef SF_REPLAY_VALIDATE_CHILD_H
#define SF_REPLAY_VALIDATE_CHILD_H

#include "replay/read/base/json.h"
#include "walker/api/base.h"

#include <limits.h>
#include <sys/types.h>
#include <time.h>

#define SF_MAX_WORDS 64

/* Zero-initialise one, add the words of its command line, and start it. */
struct sf_child {
    char *words[SF_MAX_WORDS];
    size_t word_count;
    char text[4 * PATH_MAX];
    size_t text_size;
    bool dumps_core;

    char folder[PATH_MAX]; /* where it leaves its standard output as "out", and the rest as "log" */
    pid_t pid;             /* 0 unless it is running */
    time_t deadline;
    int status; /* its exit status, or -1 */
    bool has_hung;
};

/* From now on SIGINT, SIGTERM and SIGHUP end the children, and no more are started. */
void sf_children_watch(void);
bool sf_is_interrupted(void);

void sf_child_add(struct sf_child *child, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds each word of the text. */
void sf_child_add_words(struct sf_child *child, const char *text);
/* Adds this program's own path, and then the words. */
void sf_child_add_surefoot(struct sf_child *child, const char *words);

/* Creates the folder. False if it could not be started. */
bool sf_child_start(struct sf_child *child, const char *parent, const char *name, unsigned seconds);

/* Waits for one of those that are running. NULL if none is. */
struct sf_child *sf_child_wait(struct sf_child *children, size_t count);

/* Waits until it has used so much CPU time. False if it ends first. */
bool sf_child_wait_for_cpu(struct sf_child *child, unsigned seconds);

/* Waits until it has created that file in its folder. False if it ends first. */
bool sf_child_wait_for_file(struct sf_child *child, const char *name);

void sf_child_stop(struct sf_child *child);

/* Starts and waits. Returns its exit status, or -1. */
int sf_child_run(struct sf_child *child, const char *parent, const char *name, unsigned seconds);

/* A file, cut at `limit` bytes. The caller frees it. NULL if unreadable. */
char *sf_read_text(const char *folder, const char *name, size_t limit);
json_object *sf_child_json(const struct sf_child *child);

/* The last "surefoot:" message in its standard error, or else the last line of that. */
void sf_child_last_error(const struct sf_child *child, char *out, size_t size);

/* Removes the folder `parent`/`name` and the files in it. */
void sf_remove_folder(const char *parent, const char *name);

#endif
