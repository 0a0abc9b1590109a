/* The public way to a struct sf_target, on macOS. */
#include "walker/core/base/arch.h"
#include "walker/core/base/error.h"
#include "walker/image/dyld_list.h"
#include "walker/image/pipe_copy.h"

#include <mach/mach.h>
#include <stdlib.h>
#include <unistd.h>

struct sf_process {
    task_t task;
    struct sf_module_list *modules;
    struct sf_target target;
};

uint64_t sf_dyld_list_of_task(unsigned task)
{
    task_dyld_info_data_t info;
    mach_msg_type_number_t count = TASK_DYLD_INFO_COUNT;
    kern_return_t result = task_info(task, TASK_DYLD_INFO, (task_info_t)&info, &count);
    return result == KERN_SUCCESS ? info.all_image_info_addr : 0;
}

static bool read_other_task(void *task, uint64_t address, void *out, size_t size)
{
    vm_size_t copied;
    return vm_read_overwrite(*(task_t *)task, address, size, (uintptr_t)out, &copied) ==
           KERN_SUCCESS;
}

/* That call is no use in a signal handler: see live/kernel_copy_macos.c. */
static bool read_own_task(void *unused, uint64_t address, void *out, size_t size)
{
    (void)unused;
    struct sf_pipe pipe = {0};
    size_t copied = sf_pipe_copy(&pipe, &(struct iovec){(void *)address, size}, 1, out);
    sf_pipe_close(&pipe);
    return copied == size;
}

static bool attach(struct sf_process *process, int pid, struct sf_error *error)
{
    struct sf_memory memory = {read_own_task, &process->task};
    if (pid == getpid())
        process->task = mach_task_self();
    else if (task_for_pid(mach_task_self(), pid, &process->task) == KERN_SUCCESS)
        memory.read = read_other_task;
    else
        return sf_fail(error,
                       "macOS gives no access to process %d: that takes root or a debugger's "
                       "entitlement, and a program that allows debugging",
                       pid);
    if (!(process->modules = sf_module_list_create()))
        return sf_fail_no_memory(error);
    process->target =
        (struct sf_target){SF_HOST_ARCH, memory, sf_module_list_modules(process->modules)};
    sf_module_list_follow(process->modules, memory);
    return true;
}

struct sf_process *sf_process_open(int pid, struct sf_error *error)
{
    struct sf_process *process = calloc(1, sizeof *process);
    if (!process)
        sf_fail_no_memory(error);
    else if (attach(process, pid, error) && sf_process_refresh(process, error))
        return process;
    sf_process_close(process);
    return NULL;
}

void sf_process_close(struct sf_process *process)
{
    if (!process)
        return;
    sf_module_list_destroy(process->modules);
    if (process->task && process->task != mach_task_self())
        mach_port_deallocate(mach_task_self(), process->task);
    free(process);
}

bool sf_process_refresh(struct sf_process *process, struct sf_error *error)
{
    return sf_module_list_refresh_from_dyld(process->modules, &process->target.memory,
                                            sf_dyld_list_of_task(process->task), error);
}

const struct sf_target *sf_process_target(const struct sf_process *process)
{
    return &process->target;
}
