/* Runs the JDK's jstack, and turns what it prints into answers. */
#ifndef SF_ORACLE_SESSION_JSTACK_H
#define SF_ORACLE_SESSION_JSTACK_H

#include "corpus/snapshot.h"
#include "walker/api/base.h"

#include <sys/types.h>

struct sf_jstack_thread {
    uint64_t tid;
    size_t first_frame;
    size_t frame_count;
};

/* Zero-initialise one to start. */
struct sf_jstack {
    SF_ARRAY(char) text; /* jstack's output, with a terminator; names point into it */
    SF_ARRAY(struct sf_answer_frame) frames;
    SF_ARRAY(struct sf_jstack_thread) threads;
};

/* Leaves it empty, and ready for use again. */
void sf_jstack_clear(struct sf_jstack *jstack);

/* `home` is the JVM's java.home. False if there is no jstack, or it fails or takes too long. */
bool sf_jstack_run(struct sf_jstack *jstack, const char *home, pid_t pid);

/* Fills `frames` and `threads` from `text`, which it changes. False if memory ran out. */
bool sf_jstack_parse(struct sf_jstack *jstack);

/* False if jstack showed no Java frame of that thread. */
bool sf_jstack_answer(const struct sf_jstack *jstack, uint64_t tid, struct sf_answer *answer);

#endif
