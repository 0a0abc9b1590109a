#include "replay/diagnose/cause.h"

#include "replay/diagnose/cause_sentence.h"
#include "replay/read/input/thread_walk.h"
#include "replay/read/stack/frame_text.h"

#include <stdlib.h>
#include <string.h>

/* An error handler that has crashed again and again still has fewer frames. */
#define MAX_HANDLER_FRAMES 1024
/* Linux maps nothing this low. */
#define NULL_PAGES 0x10000

static bool is_one_of(const struct sf_stack_frame *frame, const char *const *functions)
{
    char name[SF_FRAME_TEXT_SIZE];
    return frame->frame.kind == SF_FRAME_NATIVE &&
           sf_starts_with_any(sf_frame_name(&frame->frame, &frame->names, name, sizeof name),
                              functions);
}

static const char *const jni_reporters[] = {"jni_FatalError", "checked_jni_FatalError",
                                            "ReportJNIFatalError", "NativeReportJNIFatalError",
                                            NULL};

/* Functions that are called only to end the process. */
static bool is_reporter(const struct sf_stack_frame *frame)
{
    static const char *const jvm[] = {"VMError::",
                                      "report_vm_",
                                      "report_fatal",
                                      "report_java_out_of_memory",
                                      "report_should_not_",
                                      "report_unimplemented",
                                      "os::abort",
                                      "os::die",
                                      "vm_abort",
                                      "vm_exit_out_of_memory",
                                      NULL};
    static const char *const cxx[] = {
        "std::terminate",       "std::__throw_", "std::rethrow_exception",
        "__cxa_throw",          "__cxa_rethrow", "__cxa_call_terminate",
        "__gxx_personality_v0", "_Unwind_",      NULL};
    return (sf_frame_is_in_jvm(frame) &&
            (is_one_of(frame, jvm) || is_one_of(frame, jni_reporters))) ||
           is_one_of(frame, cxx);
}

/* Whoever called the outermost reporter, or else abort(), from outside the runtime libraries. */
static size_t find_aborting_frame(const struct sf_stack *stack)
{
    size_t first = 0;
    for (size_t i = 0; i < stack->frames.count && i < MAX_HANDLER_FRAMES; i++) {
        if (is_reporter(&stack->frames.items[i]))
            first = i + 1;
    }
    size_t outside = first;
    while (outside < stack->frames.count &&
           sf_frame_is_in_runtime_library(&stack->frames.items[outside]))
        outside++;
    bool is_found =
        outside < stack->frames.count && stack->frames.items[outside].frame.kind != SF_FRAME_GAP;
    return is_found ? outside : first;
}

/* The outermost, since the error handler may crash at the same pc again. */
static size_t find_interrupted_frame(const struct sf_crash *crash, const struct sf_stack *stack)
{
    const struct sf_stack_frame *frames = stack->frames.items;
    size_t found = stack->frames.count;
    for (size_t i = 0; i < stack->frames.count && i < MAX_HANDLER_FRAMES; i++) {
        bool continues_chain = i > 0 && sf_stack_frame_is_inlined(&frames[i - 1]);
        if (!continues_chain && frames[i].frame.pc == crash->pc &&
            frames[i].frame.flags & SF_FRAME_INTERRUPTED)
            found = i;
    }
    return found;
}

/* A walk that found no frame at the pc has a gap below the signal's trampoline. A log's list has no
 * frame of the handler at all. */
static size_t find_frame_after_signal(const struct sf_stack *stack)
{
    size_t first = find_aborting_frame(stack);
    for (size_t i = first; first > 0 && i < stack->frames.count && i < MAX_HANDLER_FRAMES; i++) {
        if (stack->frames.items[i].frame.kind == SF_FRAME_GAP)
            return i;
    }
    return first > 0 ? stack->frames.count : 0;
}

static void find_frames(struct sf_cause *cause, const struct sf_crash *crash)
{
    const struct sf_stack *stack = &cause->stack;
    size_t count = stack->frames.count;
    if (!crash->has_pc || cause->kind >= SF_CAUSE_JVM_ERROR) {
        cause->frame = cause->first_own_frame = find_aborting_frame(stack);
        return;
    }
    cause->frame = cause->first_own_frame = find_interrupted_frame(crash, stack);
    if (cause->frame == count) {
        cause->first_own_frame = find_frame_after_signal(stack);
        /* The JVM lists the caller of a bad address first. */
        if (cause->first_own_frame == 0 && sf_access_is_transfer(crash->access))
            cause->frame = 0;
    } else if (cause->kind == SF_CAUSE_BAD_CALL && !sf_crash_instruction(crash) &&
               cause->frame + 1 < count &&
               stack->frames.items[cause->frame + 1].frame.kind != SF_FRAME_GAP) {
        cause->frame++;
    }
}

static bool is_null_pointer(const struct sf_crash *crash)
{
    if (!crash->has_address || crash->address >= NULL_PAGES)
        return false;
    bool is_all_zero = crash->operand.registers != 0;
    for (unsigned i = 0; i < SF_REGISTER_COUNT; i++) {
        if (crash->operand.registers >> i & 1)
            is_all_zero &= sf_register_known(&crash->registers, i) && !crash->registers.value[i];
    }
    return is_all_zero || crash->address < SF_NULL_PAGE_SIZE;
}

static enum sf_cause_kind kind_of_memory_fault(const struct sf_crash *crash)
{
    if (crash->region == SF_REGION_STACK_GUARD)
        return SF_CAUSE_STACK_OVERFLOW;
    bool is_bus_error = sf_crash_is(crash, "BUS_ADRERR") || sf_crash_is(crash, "BUS_OBJERR") ||
                        sf_crash_is(crash, "EXCEPTION_IN_PAGE_ERROR");
    if (is_bus_error && crash->file)
        return SF_CAUSE_MAPPED_FILE;
    if (sf_access_is_transfer(crash->access))
        return crash->access == SF_ACCESS_RETURN ? SF_CAUSE_BAD_RETURN : SF_CAUSE_BAD_CALL;
    if (is_null_pointer(crash))
        return SF_CAUSE_NULL_POINTER;
    /* macOS gives BUS_ADRALN for every bus error. */
    if (crash->has_address && crash->region != SF_REGION_NON_CANONICAL &&
        (crash->is_protection_fault || (sf_crash_is(crash, "BUS_ADRALN") && crash->address % 4)))
        return SF_CAUSE_MISALIGNED;
    if (is_bus_error)
        return SF_CAUSE_MAPPED_FILE;
    return SF_CAUSE_BAD_ACCESS;
}

static bool has_jni_reporter(const struct sf_stack *stack)
{
    for (size_t i = 0; i < stack->frames.count && i < MAX_HANDLER_FRAMES; i++) {
        if (is_one_of(&stack->frames.items[i], jni_reporters))
            return true;
    }
    return false;
}

static enum sf_cause_kind find_kind(const struct sf_crash *crash, const struct sf_stack *stack)
{
    static const enum sf_cause_kind aborts[] = {
        [SF_ABORT_JVM_ERROR] = SF_CAUSE_JVM_ERROR,
        [SF_ABORT_JAVA_OUT_OF_MEMORY] = SF_CAUSE_JAVA_OUT_OF_MEMORY,
        [SF_ABORT_NATIVE_OUT_OF_MEMORY] = SF_CAUSE_NATIVE_OUT_OF_MEMORY,
        [SF_ABORT_LIBC] = SF_CAUSE_LIBC_ABORT,
        [SF_ABORT_EXCEPTION] = SF_CAUSE_UNCAUGHT_EXCEPTION,
    };
    static const struct {
        const char *name;
        enum sf_cause_kind kind;
    } signals[] = {
        {"SI_TKILL", SF_CAUSE_ABORT},
        {"SIGABRT", SF_CAUSE_ABORT},
        {"SIGILL", SF_CAUSE_ILLEGAL_INSTRUCTION},
        {"EXCEPTION_ILLEGAL_INSTRUCTION", SF_CAUSE_ILLEGAL_INSTRUCTION},
        {"SIGFPE", SF_CAUSE_ARITHMETIC},
        {"EXCEPTION_INT_DIVIDE_BY_ZERO", SF_CAUSE_ARITHMETIC},
        {"SIGTRAP", SF_CAUSE_TRAP},
        {"EXCEPTION_STACK_OVERFLOW", SF_CAUSE_STACK_OVERFLOW},
        {"EXCEPTION_UNCAUGHT_CXX_EXCEPTION", SF_CAUSE_UNCAUGHT_EXCEPTION},
    };
    if (crash->is_sent)
        return SF_CAUSE_SENT_SIGNAL;
    if (crash->abort != SF_ABORT_NONE)
        return aborts[crash->abort];
    if (sf_crash_is_memory_fault(crash))
        return kind_of_memory_fault(crash);
    if (sf_crash_is(crash, "SIGABRT") && has_jni_reporter(stack))
        return SF_CAUSE_JNI_FATAL_ERROR;
    for (size_t i = 0; i < SF_COUNT_OF(signals); i++) {
        if (sf_crash_is(crash, signals[i].name))
            return signals[i].kind;
    }
    return SF_CAUSE_UNKNOWN;
}

bool sf_cause_init(struct sf_cause *cause, struct sf_input *input)
{
    *cause = (struct sf_cause){0};
    const struct sf_input_thread *thread =
        input->thread_count ? input->ops->thread(input, 0) : NULL;
    if (thread && thread->crashed && !sf_input_walk(input, thread, &cause->stack))
        return false;
    cause->kind = find_kind(input->crash, &cause->stack);
    find_frames(cause, input->crash);
    cause->sentence = sf_cause_sentence(cause->kind, input->crash, input->vm.pid);
    return cause->sentence != NULL;
}

void sf_cause_deinit(struct sf_cause *cause)
{
    free(cause->sentence);
    sf_stack_deinit(&cause->stack);
}

const struct sf_stack_frame *sf_cause_frame(const struct sf_cause *cause)
{
    const struct sf_stack *stack = &cause->stack;
    return cause->frame < stack->frames.count &&
                   stack->frames.items[cause->frame].frame.kind != SF_FRAME_GAP
               ? &stack->frames.items[cause->frame]
               : NULL;
}

const char *sf_cause_kind_name(enum sf_cause_kind kind)
{
    static const char *const names[] = {
        [SF_CAUSE_UNKNOWN] = "unknown",
        [SF_CAUSE_SENT_SIGNAL] = "sent_signal",
        [SF_CAUSE_NULL_POINTER] = "null_pointer",
        [SF_CAUSE_STACK_OVERFLOW] = "stack_overflow",
        [SF_CAUSE_MAPPED_FILE] = "mapped_file",
        [SF_CAUSE_MISALIGNED] = "misaligned",
        [SF_CAUSE_BAD_ACCESS] = "bad_access",
        [SF_CAUSE_BAD_CALL] = "bad_call",
        [SF_CAUSE_BAD_RETURN] = "bad_return",
        [SF_CAUSE_ILLEGAL_INSTRUCTION] = "illegal_instruction",
        [SF_CAUSE_ARITHMETIC] = "arithmetic",
        [SF_CAUSE_TRAP] = "trap",
        [SF_CAUSE_JVM_ERROR] = "jvm_error",
        [SF_CAUSE_JAVA_OUT_OF_MEMORY] = "java_out_of_memory",
        [SF_CAUSE_NATIVE_OUT_OF_MEMORY] = "native_out_of_memory",
        [SF_CAUSE_JNI_FATAL_ERROR] = "jni_fatal_error",
        [SF_CAUSE_UNCAUGHT_EXCEPTION] = "uncaught_exception",
        [SF_CAUSE_LIBC_ABORT] = "libc_abort",
        [SF_CAUSE_ABORT] = "abort",
    };
    return names[kind];
}
