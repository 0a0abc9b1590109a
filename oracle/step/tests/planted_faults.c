/* Faults for a test build of the probe, whose linker puts these functions in front of the walker's.
 * SUREFOOT_PLANTED_FAULT names the one that is active. */
#include "oracle/step/blame.h"
#include "walker/api/hotspot.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-redundant-declaration) */
__typeof__(sf_walk) __real_sf_walk, __wrap_sf_walk;
__typeof__(sf_rule_apply) __real_sf_rule_apply, __wrap_sf_rule_apply;
__typeof__(sf_pc_desc_from) __real_sf_pc_desc_from, __wrap_sf_pc_desc_from;
/* NOLINTEND(readability-redundant-declaration) */

static const char *fault = "";
static uint64_t top_pc;
static bool in_epilogue;

__attribute__((constructor)) static void choose_fault(void)
{
    const char *name = getenv("SUREFOOT_PLANTED_FAULT");
    fault = name ? name : "";
}

static bool is_planted(const char *name)
{
    return strcmp(fault, name) == 0;
}

/* The rule of a compiled method's epilogue releases one word too many. */
bool __wrap_sf_rule_apply(const struct sf_arch_info *arch, const struct sf_memory *memory,
                          const struct sf_rule *rule, const struct sf_registers *callee,
                          struct sf_registers *caller, struct sf_fault *failure)
{
    bool is_top = callee->pc == top_pc;
    bool applied = __real_sf_rule_apply(arch, memory, rule, callee, caller, failure);
    if (applied && in_epilogue && is_top)
        caller->value[arch->sp] += SF_WORD_SIZE;
    return applied;
}

static int32_t bci_of(const struct sf_vm *vm, const struct sf_nmethod *nmethod, uint32_t offset)
{
    struct sf_scope scope;
    return offset && sf_scope_read(vm, nmethod, offset, &scope) ? scope.bci : SF_NO_BCI;
}

/* A call site gets the next record that says something else: the very next one seldom does. */
bool __wrap_sf_pc_desc_from(const struct sf_vm *vm, const struct sf_nmethod *nmethod, uint64_t pc,
                            struct sf_pc_desc *record)
{
    bool found = __real_sf_pc_desc_from(vm, nmethod, pc, record);
    if (!found || !is_planted("neighbouring-record") || record->pc != pc || pc - top_pc <= 1)
        return found;
    int32_t bci = bci_of(vm, nmethod, record->scope);
    while (found && record->scope && bci_of(vm, nmethod, record->scope) == bci)
        found = __real_sf_pc_desc_from(vm, nmethod, record->pc + 1, record);
    return found;
}

static void drop_frame(struct sf_trace *trace, size_t index)
{
    trace->count--;
    memmove(&trace->frames[index], &trace->frames[index + 1],
            (trace->count - index) * sizeof *trace->frames);
}

/* The thread's first Java frame was there before the burst began. */
static void drop_oldest_java_frame(struct sf_trace *trace)
{
    size_t oldest = 0;
    size_t java_frames = 0;
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->frames[i].method) {
            oldest = i;
            java_frames++;
        }
    }
    if (java_frames > 3)
        drop_frame(trace, oldest);
}

void __wrap_sf_walk(struct sf_walker *walker, const struct sf_thread *thread,
                    struct sf_trace *trace)
{
    top_pc = thread->registers.pc;
    in_epilogue = false;
    __real_sf_walk(walker, thread, trace);
    struct sf_code_name code = sf_name_code(top_pc);

    if (is_planted("epilogue") && strcmp(code.text, "nmethod") == 0 && trace->count &&
        trace->frames[0].place == SF_PLACE_EPILOGUE) {
        in_epilogue = true;
        __real_sf_walk(walker, thread, trace);
    } else if (is_planted("skipped-adapter") && strstr(code.text, "adapters") && trace->count) {
        drop_frame(trace, 0);
    } else if (is_planted("dropped-old-frame")) {
        drop_oldest_java_frame(trace);
    }
}
