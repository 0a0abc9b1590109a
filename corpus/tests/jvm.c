#include "corpus/tests/jvm.h"

#include "corpus/tests/scratch.h"
#include "walker/api/hotspot.h"

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
    MAX_ARGUMENTS = 32,
    /* HotSpot has finished starting once it has this many Java threads. */
    STARTED_THREADS = 6,
};

#ifdef __aarch64__
#define HOST_ARCH SF_ARCH_AARCH64
static struct sf_registers convert(const struct user_regs_struct *r)
{
    struct sf_registers registers = {.pc = r->pc, .value[31] = r->sp, .known = UINT32_MAX};
    memcpy(registers.value, r->regs, sizeof r->regs);
    return registers;
}
#else
#define HOST_ARCH SF_ARCH_X86_64
static struct sf_registers convert(const struct user_regs_struct *r)
{
    return (struct sf_registers){r->rip,
                                 {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp,
                                  r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15},
                                 0xffff};
}
#endif

static bool read_jvm(void *context, uint64_t address, void *out, size_t size)
{
    return sf_process_read(((struct test_jvm *)context)->pid, address, out, size);
}

void jvm_advance(struct test_jvm *jvm, unsigned milliseconds)
{
    int status;
    struct sf_error error;
    kill(jvm->pid, SIGCONT);
    usleep(milliseconds * 1000);
    kill(jvm->pid, SIGSTOP);
    assert_int_equal(waitpid(jvm->pid, &status, WUNTRACED), jvm->pid);
    assert_true(WIFSTOPPED(status));
    assert_true(sf_module_list_refresh(jvm->modules, jvm->pid, &error) &&
                sf_module_list_cover_all(jvm->modules, &error));
}

static bool has_started(struct test_jvm *jvm)
{
    struct sf_error error;
    if (!sf_vm_init(&jvm->vm, &jvm->target, &error))
        return false;
    struct sf_thread_cursor cursor = {0};
    struct sf_java_thread thread;
    while (sf_java_thread_next(&jvm->vm, &cursor, &thread))
        if (cursor.index == STARTED_THREADS)
            return true;
    sf_vm_deinit(&jvm->vm);
    return false;
}

void jvm_start(struct test_jvm *jvm, const char *const *arguments)
{
    char java[4096];
    snprintf(java, sizeof java, "%s/bin/java", getenv("JAVA_HOME"));
    const char *command[MAX_ARGUMENTS] = {java, "-XX:-UsePerfData"};
    for (size_t i = 0; arguments[i]; i++)
        command[i + 2] = arguments[i];
    jvm->pid = fork();
    if (jvm->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execv(java, (char *const *)command);
        _exit(127);
    }
    jvm->modules = sf_module_list_create();
    jvm->target =
        (struct sf_target){HOST_ARCH, {read_jvm, jvm}, sf_module_list_modules(jvm->modules)};
    do
        jvm_advance(jvm, 200);
    while (!has_started(jvm));
}

void jvm_end(struct test_jvm *jvm)
{
    kill(jvm->pid, SIGKILL);
    waitpid(jvm->pid, NULL, 0);
    sf_vm_deinit(&jvm->vm);
    sf_module_list_destroy(jvm->modules);
}

static bool read_registers(pid_t tid, struct sf_registers *registers)
{
    struct user_regs_struct kernel;
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0)
        return false;
    assert_int_equal(waitpid(tid, NULL, __WALL), tid);
    assert_int_equal(
        ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){&kernel, sizeof kernel}), 0);
    assert_int_equal(ptrace(PTRACE_DETACH, tid, 0, 0), 0);
    *registers = convert(&kernel);
    return true;
}

size_t jvm_threads(struct test_jvm *jvm, struct sf_snapshot *snapshots, size_t limit)
{
    struct sf_thread_cursor cursor = {0};
    struct sf_java_thread thread = {.tid = (uint64_t)jvm->pid};
    size_t count = 0;
    do {
        snapshots[count] =
            (struct sf_snapshot){.thread.java_thread = thread.address, .tid = thread.tid};
        count +=
            thread.tid && read_registers((pid_t)thread.tid, &snapshots[count].thread.registers);
    } while (count < limit && sf_java_thread_next(&jvm->vm, &cursor, &thread));
    return count;
}
