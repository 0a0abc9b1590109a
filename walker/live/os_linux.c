#include "walker/live/os_linux.h"

#include <dirent.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t sf_os_cpu_ns_of(int32_t tid)
{
    return sf_read_clock(sf_cpu_clock(tid, SF_CPUCLOCK_PERTHREAD | SF_CPUCLOCK_SCHED));
}

/* glibc has gettid() only since 2.30. */
int32_t sf_os_thread_id(void)
{
    return (int32_t)syscall(SYS_gettid);
}

void sf_os_thread_name(char name[SF_OS_THREAD_NAME_SIZE])
{
    prctl(PR_GET_NAME, name);
}

void sf_name_this_thread(const char *name)
{
    prctl(PR_SET_NAME, name);
}

/* glibc and musl keep a thread's descriptor above its stack, and the kernel puts some random bytes
 * above the frames of the first thread. */
uint64_t sf_os_stack_end(void)
{
    return sf_os_thread_id() == getpid() ? getauxval(AT_RANDOM) : (uint64_t)pthread_self();
}

bool sf_os_visit_threads(void (*visit)(int32_t tid, void *context), void *context)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0)
            visit(tid, context);
    }
    closedir(tasks);
    return true;
}

void sf_os_wakeup_init(struct sf_os_wakeup *wakeup)
{
    wakeup->has_rung = false;
}

void sf_os_wakeup_signal(struct sf_os_wakeup *wakeup)
{
    if (!wakeup->has_rung && !atomic_exchange(&wakeup->has_rung, true))
        syscall(SYS_futex, &wakeup->has_rung, FUTEX_WAKE_PRIVATE, 1);
}

/* Before glibc 2.30, a semaphore's timeout goes by the wall clock, which may be set back. */
void sf_os_wakeup_wait(struct sf_os_wakeup *wakeup, uint64_t timeout_ns)
{
    struct timespec timeout = sf_timespec_of(timeout_ns);
    syscall(SYS_futex, &wakeup->has_rung, FUTEX_WAIT_PRIVATE, false, &timeout);
    wakeup->has_rung = false;
}
