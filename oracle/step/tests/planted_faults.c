/* Faults for a test build of the probe, whose linker puts these functions in front of the walker's.
 * The pc decides which fault a step gets, and the scorecard files a failure under that fault's
 * name, so that one run shows each to be caught. */
#include "oracle/judge/scorecard.h"
#include "oracle/step/blame.h"
#include "oracle/step/code_position.h"
#include "walker/api/hotspot.h"

#include <string.h>

/* NOLINTBEGIN(readability-redundant-declaration) */
__typeof__(sf_walk) __real_sf_walk, __wrap_sf_walk;
__typeof__(sf_rule_apply) __real_sf_rule_apply, __wrap_sf_rule_apply;
__typeof__(sf_scorecard_add) __real_sf_scorecard_add, __wrap_sf_scorecard_add;
/* NOLINTEND(readability-redundant-declaration) */

static uint64_t epilogue_pc;

/* The rule of a compiled method's epilogue releases one word too many. */
bool __wrap_sf_rule_apply(const struct sf_arch_info *arch, const struct sf_memory *memory,
                          const struct sf_rule *rule, const struct sf_registers *callee,
                          struct sf_registers *caller, struct sf_fault *failure)
{
    bool is_in_epilogue = callee->pc == epilogue_pc;
    bool applied = __real_sf_rule_apply(arch, memory, rule, callee, caller, failure);
    if (applied && is_in_epilogue)
        caller->value[arch->sp] += SF_WORD_SIZE;
    return applied;
}

static void drop_frames(struct sf_trace *trace, size_t index, size_t count)
{
    trace->count -= count;
    memmove(&trace->frames[index], &trace->frames[index + count],
            (trace->count - index) * sizeof *trace->frames);
}

static void skip_adapter(struct sf_trace *trace)
{
    drop_frames(trace, 0, 1);
}

/* A call site gets the next record that says something else: the very next one seldom does. */
static void take_neighbouring_record(struct sf_trace *trace)
{
    for (size_t i = 1; i < trace->count; i++) {
        struct sf_frame *frame = &trace->frames[i];
        const struct sf_code_event *code = frame->method ? sf_code_event_at(frame->pc) : NULL;
        const struct sf_code_record *record = code ? sf_code_record_after(code, frame->pc) : NULL;
        while (record && record->scopes[0].bci == frame->bci)
            record = sf_code_record_after(code, record->pc);
        if (record) {
            frame->bci = record->scopes[0].bci;
            return;
        }
    }
}

/* 0 if there is none but on top. It was there before the burst began. */
static size_t oldest_java_frame(const struct sf_trace *trace)
{
    size_t index = trace->count - 1;
    while (index && !trace->frames[index].method)
        index--;
    return index;
}

static void drop_old_frame(struct sf_trace *trace)
{
    drop_frames(trace, oldest_java_frame(trace), 1);
}

static void drop_old_call_stub(struct sf_trace *trace)
{
    size_t index = oldest_java_frame(trace) + 1;
    if (index < trace->count &&
        sf_code_position_at(trace->frames[index].pc).role == SF_ROLE_CALL_STUB)
        drop_frames(trace, index, 1);
}

static void drop_native_frames_below_java(struct sf_trace *trace)
{
    size_t oldest = oldest_java_frame(trace);
    while (oldest && trace->frames[trace->count - 1].kind == SF_FRAME_NATIVE)
        trace->count--;
}

static const struct fault {
    const char *name;
    void (*damage)(struct sf_trace *trace);
} epilogue = {"epilogue", NULL}, adapter = {"skipped-adapter", skip_adapter},
  anywhere[] = {{"neighbouring-record", take_neighbouring_record},
                {"dropped-old-frame", drop_old_frame},
                {"dropped-call-stub", drop_old_call_stub},
                {"dropped-native-frames", drop_native_frames_below_java}};

static const struct fault *fault_at(uint64_t pc)
{
    struct sf_code_name code = sf_name_code(pc);
    if (strcmp(code.text, "nmethod") == 0)
        return &epilogue;
    if (strstr(code.text, "adapters"))
        return &adapter;
    return &anywhere[sf_hash_word(pc) % SF_COUNT_OF(anywhere)];
}

void __wrap_sf_walk(struct sf_walker *walker, const struct sf_thread *thread,
                    struct sf_trace *trace)
{
    const struct fault *fault = fault_at(thread->registers.pc);
    __real_sf_walk(walker, thread, trace);
    if (trace->count && fault->damage) {
        fault->damage(trace);
    } else if (trace->count && trace->frames[0].place == SF_PLACE_EPILOGUE) {
        epilogue_pc = thread->registers.pc;
        __real_sf_walk(walker, thread, trace);
        epilogue_pc = 0;
    }
}

bool __wrap_sf_scorecard_add(struct sf_scorecard *scorecard, enum sf_graded walker,
                             const struct sf_judgement *judgement, const char *code, uint64_t pc)
{
    bool is_planted = walker == SF_GRADED_SUREFOOT && judgement->verdict == SF_VERDICT_WRONG;
    return __real_sf_scorecard_add(scorecard, walker, judgement,
                                   is_planted ? fault_at(pc)->name : code, pc);
}
