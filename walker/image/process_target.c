/* The public way to a struct sf_target. */
#include "walker/core/base/error.h"
#include "walker/image/process.h"

#include <stdlib.h>

struct sf_process {
    pid_t pid;
    struct sf_module_list *modules;
    struct sf_target target;
};

struct sf_process *sf_process_open(int pid, struct sf_error *error)
{
    struct sf_process *process = calloc(1, sizeof *process);
    if (process)
        process->modules = sf_module_list_create();
    if (!process || !process->modules) {
        free(process);
        sf_fail_no_memory(error);
        return NULL;
    }
    process->pid = pid;
    process->target = (struct sf_target){SF_HOST_ARCH, sf_process_view(&process->pid),
                                         sf_module_list_modules(process->modules)};
    sf_module_list_follow(process->modules, process->target.memory);
    if (sf_process_refresh(process, error))
        return process;
    sf_process_close(process);
    return NULL;
}

void sf_process_close(struct sf_process *process)
{
    if (process)
        sf_module_list_destroy(process->modules);
    free(process);
}

bool sf_process_refresh(struct sf_process *process, struct sf_error *error)
{
    return sf_module_list_refresh_running(process->modules, process->pid, error);
}

const struct sf_target *sf_process_target(const struct sf_process *process)
{
    return &process->target;
}
