#include "replay/read/stopped/crash.h"

#include "replay/read/input/examine.h"
#include "replay/read/input/thread_walk.h"
#include "replay/read/stack/listing.h"
#include "replay/read/stopped/crash_reason.h"
#include "walker/api/hotspot.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* From a signal trampoline's sp to the siginfo_t in Linux's struct rt_sigframe. */
#define X86_64_INFO_OFFSET 304
#define AARCH64_INFO_OFFSET 0

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP;
}

bool sf_signal_is_fatal(int number)
{
    return is_fault(number) || number == SIGABRT || number == SIGSYS || number == SIGQUIT ||
           number == SIGXCPU || number == SIGXFSZ;
}

#define CODE(signal, code)                                                                         \
    {                                                                                              \
        signal, code, #code                                                                        \
    }

static const char *code_name(const struct sf_signal_info *info)
{
    static const struct {
        int signal; /* 0 for any */
        int code;
        const char *name;
    } codes[] = {
        CODE(0, SI_USER),           CODE(0, SI_KERNEL),          CODE(0, SI_QUEUE),
        CODE(0, SI_TKILL),          CODE(SIGSEGV, SEGV_MAPERR),  CODE(SIGSEGV, SEGV_ACCERR),
        CODE(SIGSEGV, SEGV_PKUERR), CODE(SIGBUS, BUS_ADRALN),    CODE(SIGBUS, BUS_ADRERR),
        CODE(SIGBUS, BUS_OBJERR),   CODE(SIGBUS, BUS_MCEERR_AR), CODE(SIGILL, ILL_ILLOPC),
        CODE(SIGILL, ILL_ILLOPN),   CODE(SIGILL, ILL_PRVOPC),    CODE(SIGFPE, FPE_INTDIV),
        CODE(SIGFPE, FPE_INTOVF),   CODE(SIGFPE, FPE_FLTDIV),    CODE(SIGFPE, FPE_FLTINV),
        CODE(SIGTRAP, TRAP_BRKPT),  CODE(SIGTRAP, TRAP_TRACE),
    };
    for (size_t i = 0; i < SF_COUNT_OF(codes); i++) {
        if (codes[i].code == info->code && (!codes[i].signal || codes[i].signal == info->number))
            return codes[i].name;
    }
    return NULL;
}

static void describe_signal(struct sf_stopped_jvm *jvm, const struct sf_signal_info *info)
{
    char name[32];
    snprintf(name, sizeof name, "SIG%s", sigabbrev_np(info->number));
    jvm->crash.signal = sf_stopped_jvm_copy_text(jvm, name);
    jvm->crash.code = code_name(info);
    /* A signal that was sent, or a general protection fault, has no address. */
    jvm->crash.has_address = is_fault(info->number) && info->code > 0 && info->code != SI_KERNEL;
    jvm->crash.address = jvm->crash.has_address ? info->address : 0;
    /* The sender's pid and uid are where a fault has its address. */
    if (info->code == SI_USER || info->code == SI_QUEUE || info->code == SI_TKILL)
        sf_crash_set_sender(&jvm->crash, (uint32_t)info->address, info->address >> 32,
                            jvm->input.vm.pid);
}

static void describe_place(struct sf_stopped_jvm *jvm, const struct sf_frame *frame)
{
    struct sf_crash *crash = &jvm->crash;
    struct sf_listing listing;
    if (!crash->has_pc)
        crash->pc = frame->pc;
    crash->has_pc = true;
    if (frame->kind != SF_FRAME_NATIVE && frame->kind != SF_FRAME_GAP)
        crash->place = sf_place_name(frame->place);
    sf_list_code(jvm->input.walker, crash->pc, &listing);
    for (size_t i = 0; i < listing.count && crash->context_count < SF_CRASH_CONTEXT; i++) {
        struct sf_inspection inspection;
        sf_inspect(jvm->input.walker, listing.addresses[i], &inspection);
        if (inspection.length == 0)
            continue;
        struct sf_crash_line *instruction = &crash->context[crash->context_count++];
        instruction->address = listing.addresses[i];
        snprintf(instruction->text, sizeof instruction->text, "%.*s",
                 (int)sizeof instruction->text - 1, inspection.text);
    }
}

static bool is_trampoline(const struct sf_stopped_jvm *jvm, const struct sf_stack *stack,
                          size_t index)
{
    const struct sf_frame *frame = &stack->frames.items[index].frame;
    if (frame->kind != SF_FRAME_NATIVE)
        return false;
    if (index + 1 < stack->frames.count &&
        stack->frames.items[index + 1].frame.kind != SF_FRAME_GAP)
        return stack->frames.items[index + 1].frame.found_by == SF_FOUND_BY_SIGNAL_CONTEXT;
    /* The signal may have interrupted a pc at which the walk found no frame. */
    struct sf_inspection inspection;
    sf_inspect(jvm->input.walker, frame->pc, &inspection);
    return inspection.rule.kind == SF_RULE_SIGNAL;
}

static bool read_interrupted_registers(struct sf_stopped_jvm *jvm, uint64_t trampoline_sp)
{
    struct sf_crash *crash = &jvm->crash;
    struct sf_registers trampoline = {0};
    struct sf_registers interrupted = {0};
    struct sf_fault ignored;
    sf_register_set(&trampoline, crash->arch->sp, trampoline_sp);
    if (!sf_rule_apply(crash->arch, &jvm->target.memory, &(struct sf_rule){.kind = SF_RULE_SIGNAL},
                       &trampoline, &interrupted, &ignored))
        return false;
    crash->registers = interrupted;
    crash->pc = interrupted.pc;
    crash->has_pc = true;
    return true;
}

/* Describes the outermost fatal signal on the stack: the error handler may itself have crashed. */
static bool describe_handled_signal(struct sf_stopped_jvm *jvm, const struct sf_stack *stack)
{
    const struct sf_target *target = &jvm->target;
    uint64_t info_offset =
        target->arch == SF_ARCH_X86_64 ? X86_64_INFO_OFFSET : AARCH64_INFO_OFFSET;
    for (size_t i = stack->frames.count; i-- > 0;) {
        const struct sf_stack_frame *frame = &stack->frames.items[i];
        struct sf_signal_info info;
        if (!is_trampoline(jvm, stack, i) ||
            !sf_read(&target->memory, frame->frame.sp + info_offset, &info, sizeof info) ||
            !sf_signal_is_fatal(info.number) || !read_interrupted_registers(jvm, frame->frame.sp))
            continue;
        describe_signal(jvm, &info);
        jvm->crash.is_protection_fault = info.code == SI_KERNEL &&
                                         sf_crash_is_memory_fault(&jvm->crash) &&
                                         target->arch == SF_ARCH_X86_64;
        if (i + 1 < stack->frames.count && frame[1].frame.found_by == SF_FOUND_BY_SIGNAL_CONTEXT)
            describe_place(jvm, &frame[1].frame);
        return true;
    }
    return false;
}

/* On macOS the siginfo_t cannot be found from the frames, so this describes only the interrupted
 * pc. */
static void describe_interruption(struct sf_stopped_jvm *jvm, const struct sf_stack *stack)
{
    for (size_t i = stack->frames.count; i-- > 1;) {
        if (is_trampoline(jvm, stack, i - 1) && stack->frames.items[i].frame.kind != SF_FRAME_GAP) {
            describe_place(jvm, &stack->frames.items[i].frame);
            return;
        }
    }
}

static bool has_function(const struct sf_stack *stack, const char *name)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct sf_stack_frame *frame = &stack->frames.items[i];
        if (frame->frame.kind == SF_FRAME_NATIVE && strcmp(frame->names.name, name) == 0)
            return true;
    }
    return false;
}

/* Returns whether a handler ran. One that fails while HotSpot reports an error of its own is not
 * the cause. */
static bool describe_crash(struct sf_stopped_jvm *jvm, const struct sf_stack *stack,
                           const struct sf_signal_info *last)
{
    bool is_error = sf_read_jvm_error(jvm);
    if (sf_walker_vm(jvm->input.walker)->arch->is_darwin) {
        describe_interruption(jvm, stack);
        return true;
    }
    if (!is_error && describe_handled_signal(jvm, stack))
        return true;
    if (!last)
        return false;
    describe_signal(jvm, last);
    /* qemu's core does not say where a signal came from. */
    if (last->number == SIGABRT && last->code == SF_UNKNOWN_SIGNAL_CODE)
        jvm->crash.is_sent = sf_stack_is_complete(stack) && !has_function(stack, "abort") &&
                             !has_function(stack, "raise");
    if (!is_error && is_fault(last->number) && !jvm->crash.is_sent && stack->frames.count > 0) {
        jvm->crash.registers = jvm->threads.items[0].thread.registers;
        jvm->crash.pc = jvm->crash.registers.pc;
        jvm->crash.has_pc = true;
        describe_place(jvm, &stack->frames.items[0].frame);
    }
    return false;
}

static bool describe_reason(struct sf_stopped_jvm *jvm, const struct sf_stack *stack,
                            bool is_handled)
{
    struct sf_crash *crash = &jvm->crash;
    const struct sf_input_thread *thread = &jvm->threads.items[0];
    if (crash->abort == SF_ABORT_NONE && sf_crash_is(crash, "SIGABRT") &&
        !sf_read_uncaught_exception(jvm, stack))
        sf_read_libc_message(jvm, stack);
    sf_read_compile_task(jvm, thread);

    struct sf_java_thread java = {0};
    if (thread->thread.java_thread &&
        !sf_java_thread_read(sf_walker_vm(jvm->input.walker), thread->thread.java_thread, &java))
        java.stack = (struct sf_range){0};
    return sf_crash_examine(
        crash, &(struct sf_crash_scene){jvm->target.memory, &jvm->map, java.stack, !is_handled});
}

bool sf_stopped_jvm_mark_crashed(struct sf_stopped_jvm *jvm, size_t index,
                                 const struct sf_signal_info *last)
{
    struct sf_input_thread *threads = jvm->threads.items;
    threads[0].crashed = false;
    struct sf_input_thread crashed = threads[index];
    memmove(threads + 1, threads, index * sizeof *threads);
    threads[0] = crashed;
    jvm->crash = (struct sf_crash){.arch = sf_arch_info(jvm->target.arch)};
    jvm->input.crash = &jvm->crash;

    struct sf_stack stack = {0};
    bool walked = sf_input_walk_unmerged(&jvm->input, &threads[0], &stack);
    bool is_handled = describe_crash(jvm, &stack, last);
    threads[0].crashed = !jvm->crash.is_sent;
    walked = walked && (jvm->crash.is_sent || describe_reason(jvm, &stack, is_handled));
    sf_stack_deinit(&stack);
    return walked && !jvm->out_of_memory;
}

bool sf_mark_aborting_thread_crashed(struct sf_stopped_jvm *jvm)
{
    for (size_t i = 0; i < jvm->threads.count; i++) {
        struct sf_stack stack = {0};
        bool walked = sf_input_walk_unmerged(&jvm->input, &jvm->threads.items[i], &stack);
        bool aborts = has_function(&stack, "abort");
        sf_stack_deinit(&stack);
        if (!walked || aborts)
            return walked && sf_stopped_jvm_mark_crashed(jvm, i, NULL);
    }
    return true;
}
