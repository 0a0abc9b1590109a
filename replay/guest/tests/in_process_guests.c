/* In-process walkers that print what they are given, or misbehave. None walks. */
#include "surefoot_guest.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define MAX_STUBS 8192

/* The walker of this name, whose function follows. */
#define WALKER(name, start, add_stub)                                                              \
    static void name##_walk(const struct sf_guest_sample *sample, struct sf_trace *trace);         \
    const struct sf_in_process_walker name = {SF_IN_PROCESS_VERSION, start, add_stub,              \
                                              name##_walk};                                        \
    static void name##_walk(const struct sf_guest_sample *sample __attribute__((unused)),          \
                            struct sf_trace *trace __attribute__((unused)))

/* libgcc's reader of .eh_frame. */
void __register_frame(const void *eh_frame);
const void *_Unwind_Find_FDE(const void *pc, const void *bases[3]);

extern const char *gHotSpotVMStructs;

static const struct sf_guest_jvm *jvm;
static struct sf_guest_symbol stubs[MAX_STUBS];
static size_t stub_count;
static sigjmp_buf escape;
static struct sigaction older_action;

static const char *pc_of(const struct sf_guest_sample *sample)
{
#ifdef __x86_64__
    return (const char *)((ucontext_t *)sample->ucontext)->uc_mcontext.gregs[REG_RIP];
#else
    return (const char *)((ucontext_t *)sample->ucontext)->uc_mcontext.pc;
#endif
}

/* The test names an address in the environment. */
static volatile char *given_address(void)
{
    const char *text = getenv("ADDRESS");
    return (volatile char *)(text ? strtoull(text, NULL, 0) : 0);
}

static bool keep_jvm(const struct sf_guest_jvm *given)
{
    jvm = given;
    return true;
}

static void keep_stub(const char *name, const void *start, int size)
{
    if (stub_count < MAX_STUBS)
        stubs[stub_count++] = (struct sf_guest_symbol){strdup(name), start, (size_t)size};
}

static const struct sf_guest_symbol *first_around(const struct sf_guest_symbol *symbols,
                                                  size_t count, const char *pc)
{
    for (size_t i = 0; i < count; i++)
        if (pc >= symbols[i].start && pc < symbols[i].start + symbols[i].size)
            return &symbols[i];
    return NULL;
}

WALKER(shows_thread, keep_jvm, NULL)
{
    printf("%p %p %p %p ", (void *)pc_of(sample), pthread_getspecific(jvm->thread_key),
           (void *)sample->stack.end, __builtin_frame_address(0));
#ifdef __x86_64__
    const greg_t *registers = ((ucontext_t *)sample->ucontext)->uc_mcontext.gregs;
    printf("%p %p %p", (void *)registers[REG_RSP], (void *)registers[REG_RBP],
           (void *)registers[REG_R15]);
#endif
}

WALKER(shows_jvm, keep_jvm, NULL)
{
    printf("%d %s %s", jvm->version, jvm->release, *(const char *const *)gHotSpotVMStructs);
}

WALKER(shows_stub, NULL, keep_stub)
{
    const struct sf_guest_symbol *stub = first_around(stubs, stub_count, pc_of(sample));
    if (stub)
        printf("stub: %s+0x%tx,", stub->name, pc_of(sample) - stub->start);
}

static bool register_unwind_data(const struct sf_guest_jvm *given)
{
    for (size_t i = 0; i < given->library_count; i++) {
        const char *header = given->libraries[i].eh_frame_hdr;
        if (header)
            __register_frame(header + 4 + *(const int32_t *)(header + 4));
    }
    return keep_jvm(given);
}

WALKER(shows_function, register_unwind_data, NULL)
{
    const void *bases[3];
    for (size_t i = 0; i < jvm->library_count; i++) {
        const struct sf_guest_library *library = &jvm->libraries[i];
        const struct sf_guest_symbol *function =
            first_around(library->symbols, library->symbol_count, pc_of(sample));
        if (function && _Unwind_Find_FDE(pc_of(sample), bases))
            printf("%s %s", library->name, function->name);
    }
}

/* Prints the sum of all readable bytes, and then overwrites them. */
WALKER(sums_and_scribbles, NULL, NULL)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < sample->readable_count; i++) {
        for (char *at = (char *)sample->readable[i].start; at < sample->readable[i].end; at++) {
            sum += (uint8_t)*at;
            *at = 1;
        }
    }
    printf("%" PRIu64, sum);
}

WALKER(shows_own_addresses, NULL, NULL)
{
    printf("%p %p %p", dlsym(RTLD_DEFAULT, "printf"), (void *)&gHotSpotVMStructs, (void *)environ);
}

WALKER(reads_address, NULL, NULL)
{
    printf("%d", *given_address()); /* NOLINT(clang-analyzer-core.NullDereference) */
}

WALKER(runs_address, NULL, NULL)
{
    void (*function)(void) = (void (*)(void))(uintptr_t)given_address();
    function(); /* NOLINT(clang-analyzer-core.CallAndMessage) */
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    if (getenv("CHAIN"))
        older_action.sa_sigaction(number, info, context);
    else
        siglongjmp(escape, 1);
}

static bool handle_faults(const struct sf_guest_jvm *given)
{
    (void)given;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    return sigaction(SIGSEGV, &action, &older_action) == 0;
}

WALKER(guards_its_read, handle_faults, NULL)
{
    if (sigsetjmp(escape, true))
        printf("survived");
    else
        reads_address_walk(sample, trace);
}

WALKER(hangs, NULL, NULL)
{
    pause();
}

WALKER(hangs_at_first, NULL, NULL)
{
    if (access("has-hung", F_OK) != 0 && fopen("has-hung", "w"))
        pause();
    trace->end = SF_END_UNKNOWN_CODE;
}

static bool decline(const struct sf_guest_jvm *given)
{
    return !given;
}

WALKER(declines, decline, NULL)
{
    abort();
}

const struct sf_in_process_walker from_the_future = {SF_IN_PROCESS_VERSION + 1, NULL, NULL,
                                                     declines_walk};
