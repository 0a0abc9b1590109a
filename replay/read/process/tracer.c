#include "replay/read/process/tracer.h"

#include "replay/read/stopped/kernel_registers.h"
#include "walker/api/base.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

/* A thread that still runs may start another, so the list of threads is read until it stays the
 * same. */
#define MAX_ROUNDS 16
#define TIMEOUT_SECONDS 1

static void read_task_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", (int)pid, (int)tid, name);
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, size - 1, file) : 0;
    text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
    if (file)
        fclose(file);
}

static bool explain_refusal(const struct sf_tracer *tracer, pid_t tid, struct sf_error *error)
{
    static const char label[] = "\nTracerPid:";
    int cause = errno;
    char status[4096];
    read_task_file(tracer->pid, tid, "status", status, sizeof status);
    if (cause == ESRCH || !status[0] || strstr(status, "\nState:\tZ") ||
        strstr(status, "\nState:\tX"))
        return true; /* it has ended meanwhile */
    const char *line = strstr(status, label);
    long other = line ? strtol(line + strlen(label), NULL, 10) : 0;
    if (other)
        return sf_fail(error, "process %ld is tracing it already", other);
    return sf_fail(error, "cannot trace it: %s (" SF_TRACING_ADVICE ")", strerror(cause));
}

static bool seize(struct sf_tracer *tracer, pid_t tid, struct sf_error *error)
{
    if (tid <= 0 || sf_map_find(&tracer->seen, (uint64_t)tid))
        return true;
    if (!sf_map_put(&tracer->seen, (uint64_t)tid, 0) || !sf_array_reserve(&tracer->tracees, 1))
        return sf_fail_no_memory(error);
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0)
        return explain_refusal(tracer, tid, error);
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    tracer->tracees.items[tracer->tracees.count++] = (struct sf_tracee){.tid = tid};
    return true;
}

static bool seize_new_threads(struct sf_tracer *tracer, struct sf_error *error)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)tracer->pid);
    DIR *folder = opendir(path);
    if (!folder)
        return sf_fail(error, "cannot list its threads: %s", strerror(errno));
    bool seized = true;
    for (const struct dirent *entry = readdir(folder); seized && entry; entry = readdir(folder))
        seized = seize(tracer, (pid_t)strtol(entry->d_name, NULL, 10), error);
    closedir(folder);
    return seized;
}

/* WNOWAIT leaves a signal with the kernel, which then delivers it even if this process dies. */
static void poll_tracee(struct sf_tracee *tracee)
{
    siginfo_t info = {0};
    if (tracee->state != SF_TRACEE_STOPPING)
        return;
    if (waitid(P_PID, (id_t)tracee->tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) !=
        0)
        tracee->state = SF_TRACEE_GONE;
    else if (info.si_pid != 0)
        tracee->state = info.si_code == CLD_TRAPPED ? SF_TRACEE_STOPPED : SF_TRACEE_GONE;
    if (tracee->state == SF_TRACEE_STOPPED && info.si_status >> 8 != PTRACE_EVENT_STOP)
        tracee->signal = info.si_status;
}

/* Gives up when no thread has stopped for a while. */
static void await_stops(struct sf_tracer *tracer, size_t first)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    struct timespec timeout = {TIMEOUT_SECONDS, 0};
    for (size_t i = first; i < tracer->tracees.count; i++) {
        struct sf_tracee *tracee = &tracer->tracees.items[i];
        for (poll_tracee(tracee); tracee->state == SF_TRACEE_STOPPING; poll_tracee(tracee)) {
            if (sigtimedwait(&child, NULL, &timeout) < 0) {
                timeout.tv_sec = 0;
                break;
            }
        }
    }
}

bool sf_tracer_stop_all(struct sf_tracer *tracer, pid_t pid, struct sf_error *error)
{
    /* Block Ctrl-Z too: the JVM would stay stopped for as long as this process is suspended. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigaddset(&blocked, SIGTSTP);
    sigprocmask(SIG_BLOCK, &blocked, &tracer->old_mask);
    signal(SIGCHLD, SIG_DFL);
    tracer->pid = pid;

    for (int round = 0; round < MAX_ROUNDS; round++) {
        size_t before = tracer->tracees.count;
        bool seized = seize_new_threads(tracer, error);
        await_stops(tracer, before);
        if (!seized || tracer->tracees.count == before)
            return seized;
    }
    return true;
}

void sf_tracer_resume_all(struct sf_tracer *tracer)
{
    for (size_t i = 0; i < tracer->tracees.count; i++) {
        struct sf_tracee *tracee = &tracer->tracees.items[i];
        poll_tracee(tracee);
        if (tracee->state == SF_TRACEE_STOPPED)
            ptrace(PTRACE_DETACH, tracee->tid, NULL, (void *)(intptr_t)tracee->signal);
    }
    if (tracer->pid)
        sigprocmask(SIG_SETMASK, &tracer->old_mask, NULL);
    free(tracer->tracees.items);
    sf_map_deinit(&tracer->seen);
    *tracer = (struct sf_tracer){0};
}

/* The kernel ends this file with the sp and pc of a thread that is asleep. */
static struct sf_registers registers_of_sleeper(pid_t pid, pid_t tid)
{
    struct sf_registers registers = {0};
    char line[256];
    read_task_file(pid, tid, "syscall", line, sizeof line);
    char *pc = strrchr(line, ' ');
    char *sp = pc ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    if (sp) {
        registers.pc = strtoull(pc, NULL, 16);
        sf_register_set(&registers, sf_arch_info(SF_HOST_ARCH)->sp, strtoull(sp, NULL, 16));
    }
    return registers;
}

struct sf_registers sf_tracee_registers(const struct sf_tracer *tracer,
                                        const struct sf_tracee *tracee)
{
    struct sf_registers registers;
    uint64_t words[SF_KERNEL_REGISTER_WORDS];
    struct iovec set = {words, sizeof words};
    if (ptrace(PTRACE_GETREGSET, tracee->tid, (void *)NT_PRSTATUS, &set) == 0 &&
        sf_registers_from_kernel(SF_HOST_ARCH, words, set.iov_len, &registers))
        return registers;
    return registers_of_sleeper(tracer->pid, tracee->tid);
}

void sf_tracee_name(const struct sf_tracer *tracer, pid_t tid, char *name, size_t size)
{
    read_task_file(tracer->pid, tid, "comm", name, size);
}
