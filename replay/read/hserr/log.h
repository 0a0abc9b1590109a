/* Everything that Surefoot takes from an hs_err log. Strings point into its lines. */
#ifndef SF_REPLAY_READ_HSERR_LOG_H
#define SF_REPLAY_READ_HSERR_LOG_H

#include "replay/read/hserr/code_map.h"
#include "replay/read/hserr/libraries.h"
#include "replay/read/hserr/lines.h"
#include "replay/read/input/input.h"

struct sf_frame_list {
    struct sf_stack_frame *items;
    size_t count;
    size_t capacity;
    bool truncated; /* the JVM had more */
};

struct sf_log_thread {
    struct sf_input_thread info;
    struct sf_frame_list native_frames; /* "Native frames:", which has every kind */
    struct sf_frame_list java_frames;   /* "Java frames:", from the anchor */
};

struct sf_log {
    struct sf_lines lines;
    struct sf_vm_summary vm;
    const char *build; /* libjvm's own description of its build; or NULL */
    struct sf_crash crash;
    char message[1024];
    char build_parts[512]; /* a copy of `build` to cut up */
    struct sf_range stack; /* of the crashed thread; or empty */
    bool is_error;         /* the JVM itself gave up, with no signal */

    /* The thread that crashed and, if that was a collector scanning another's stack, the other. */
    struct sf_log_thread threads[2];
    size_t thread_count;
    bool has_registers;

    /* The parser's state. */
    bool in_message;
    uint64_t error_code;

    struct sf_log_bytes bytes;
    struct sf_code_map code;
    struct sf_log_libraries libraries;
};

/* Call sf_log_deinit() whether it succeeds or not. */
bool sf_log_read(struct sf_log *log, const char *path, struct sf_error *error);
void sf_log_deinit(struct sf_log *log);

/* The crash was at a pc that holds no code, as after a call through a bad pointer. */
bool sf_log_faulted_on_fetch(const struct sf_log *log);

/* False for an architecture that cannot be walked. */
bool sf_log_arch(const struct sf_log *log, enum sf_arch *arch);

#endif
