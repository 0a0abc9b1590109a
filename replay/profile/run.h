/* One profile, from getting the agent into the JVM to writing the file. */
#ifndef SF_REPLAY_PROFILE_RUN_H
#define SF_REPLAY_PROFILE_RUN_H

#include "replay/profile/sample.h"
#include "replay/show/message.h"

#include <sys/types.h>

struct sf_profile_options {
    const char *path;
    const struct sf_profile_format *format;
    char *const *command; /* or NULL, to attach */
    pid_t pid;
    uint32_t interval_us;
    uint64_t seconds; /* 0: until the JVM exits or the user interrupts */
    bool by_thread;
};

/* Says what happens on standard error. */
enum sf_result sf_profile_run(const struct sf_profile_options *options);

#endif
