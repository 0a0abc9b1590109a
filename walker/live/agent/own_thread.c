#include "walker/live/agent/own_thread.h"

#define CALLS_PER_QUESTION 32

/* Asking the kernel costs as much as a short walk. A thread mostly gets its name as it starts. */
SF_USUAL const struct sf_own_thread *sf_own_thread(void)
{
    static SF_HANDLER_LOCAL struct sf_own_thread thread;
    static SF_HANDLER_LOCAL uint32_t calls;
    if ((calls & (calls - 1)) == 0 || calls % CALLS_PER_QUESTION == 0) {
        thread.tid = sf_os_thread_id();
        sf_os_thread_name(thread.name);
    }
    calls++;
    return &thread;
}
