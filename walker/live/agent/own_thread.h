/* What the system calls the thread that a handler runs on. */
#ifndef SF_AGENT_OWN_THREAD_H
#define SF_AGENT_OWN_THREAD_H

#include "walker/live/os.h"

struct sf_own_thread {
    int32_t tid;
    char name[SF_OS_THREAD_NAME_SIZE];
};

/* Signal-safe. A new name may take some calls to show. */
const struct sf_own_thread *sf_own_thread(void);

#endif
