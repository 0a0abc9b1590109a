/* One profile, from getting the agent into the JVMs to writing the file. */
#ifndef SF_REPLAY_PROFILE_RUN_H
#define SF_REPLAY_PROFILE_RUN_H

#include "replay/profile/sample.h"
#include "replay/show/message.h"

#include <sys/types.h>

struct sf_profile_options {
    const char *path;
    const struct sf_profile_format *format;
    /* The JVMs: one of these three. */
    char *const *command;
    pid_t pid;
    bool is_for_agent; /* it has started this process: see walker/live/agent/profile_writer.h */
    uint32_t interval_us;
    uint64_t seconds; /* 0: until the JVMs exit or the user interrupts */
    bool by_thread;
};

/* Says what happens on standard error. */
enum sf_result sf_profile_run(const struct sf_profile_options *options);

#endif
