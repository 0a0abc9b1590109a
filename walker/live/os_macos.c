/* docs/macos.md names the place in Apple's source that each call rests on. */
#include "walker/live/os_posix.h"

#include <mach/mach.h>
#include <stdatomic.h>

/* base/arch.c and image/bare_code.c have these numbers, for targets on any host. */
typedef __typeof__(*((ucontext_t *)NULL)->uc_mcontext) machine_context;
#define SAVED_AT(name) (offsetof(machine_context, __ss.name) - offsetof(machine_context, __ss))
_Static_assert(offsetof(machine_context, __ss) == 16 && offsetof(ucontext_t, uc_mcontext) == 48 &&
                   sizeof(ucontext_t) == 56 && sizeof(siginfo_t) == 104,
               "a signal's frame");
#ifdef __x86_64__
_Static_assert(SAVED_AT(__rbx) == 8 && SAVED_AT(__rbp) == 48 && SAVED_AT(__rsp) == 56 &&
                   SAVED_AT(__r15) == 120 && SAVED_AT(__rip) == 128,
               "the thread state");
#else
_Static_assert(SAVED_AT(__fp) == 232 && SAVED_AT(__sp) == 248 && SAVED_AT(__pc) == 256,
               "the thread state");
#endif

/* The name of the thread's Mach port, which is also what HotSpot calls its id. For the calling
 * thread, these functions only read its descriptor. */
int32_t sf_os_thread_id(void)
{
    return (int32_t)pthread_mach_thread_np(pthread_self());
}

void sf_os_thread_name(char name[SF_OS_THREAD_NAME_SIZE])
{
    pthread_getname_np(pthread_self(), name, SF_OS_THREAD_NAME_SIZE);
}

void sf_name_this_thread(const char *name)
{
    pthread_setname_np(name);
}

uint64_t sf_os_cpu_ns_of(int32_t tid)
{
    thread_extended_info_data_t info;
    mach_msg_type_number_t count = THREAD_EXTENDED_INFO_COUNT;
    kern_return_t result =
        thread_info((thread_t)tid, THREAD_EXTENDED_INFO, (thread_info_t)&info, &count);
    return result == KERN_SUCCESS ? info.pth_user_time + info.pth_system_time : 0;
}

/* sem_init() is not implemented. Signalling a Mach semaphore is a trap, and needs no reply port. */
void sf_os_wakeup_init(struct sf_os_wakeup *wakeup)
{
    if (!wakeup->semaphore)
        semaphore_create(mach_task_self(), &wakeup->semaphore, SYNC_POLICY_FIFO, 0);
    wakeup->has_rung = false;
}

void sf_os_wakeup_signal(struct sf_os_wakeup *wakeup)
{
    if (!wakeup->has_rung && !atomic_exchange(&wakeup->has_rung, true))
        semaphore_signal(wakeup->semaphore);
}

void sf_os_wakeup_wait(struct sf_os_wakeup *wakeup, uint64_t timeout_ns)
{
    struct timespec timeout = sf_timespec_of(timeout_ns);
    if (wakeup->semaphore)
        semaphore_timedwait(wakeup->semaphore,
                            (mach_timespec_t){(unsigned)timeout.tv_sec, (int)timeout.tv_nsec});
    else
        sf_os_sleep(timeout_ns);
    wakeup->has_rung = false;
}
