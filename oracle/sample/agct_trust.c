#include "oracle/sample/agct_trust.h"

#include "corpus/stub_names.h"
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/threads.h"
#include "oracle/jvm/vmstructs.h"

#define STACK_ALIGNMENT 16

#define START(trust, place) ((struct sf_agct_start){SF_TRUST_##trust, "AGCT starts " place})

static int64_t bcp_slot;

void sf_agct_trust_init(void)
{
    bcp_slot =
        sf_own_jvm()->release <= 8 ? sf_machine.bytecode_slot_in_jdk8 : sf_machine.bytecode_slot;
}

/* AGCT takes the frame at fp for the running one, and reads the bcp that it saved at its last
 * call. */
static struct sf_agct_start in_interpreter(const struct sf_registers *registers,
                                           const struct sf_own_codelet *codelet)
{
    uint64_t fp = registers->value[sf_machine.fp];
    if (sf_name_means(codelet->description, SF_NAMES_METHOD_ENTRY))
        return START(NOTHING, "in the interpreter's method entry");
    if (codelet->bytecode < 0 && sf_name_means(codelet->description, SF_NAMES_RETURN))
        return START(ALL_BUT_TOP_BCI, "in the interpreter, after a call");
    if (codelet->bytecode < 0)
        return START(NOTHING, "in another codelet of the interpreter");
    if (sf_name_means(codelet->description, SF_NAMES_RETURN))
        return START(NOTHING, "in a return bytecode");
    if (sf_own_word(fp, bcp_slot) != registers->value[sf_machine.bytecode_pointer])
        return START(ALL_BUT_TOP_BCI, "in a bytecode, with an older bcp saved");
    return START(ALL, "in a bytecode, with its bcp saved");
}

/* AGCT adds the declared frame size to sp, and takes the next PcDesc. */
static struct sf_agct_start in_nmethod(const struct sf_registers *registers)
{
    const struct sf_code_event *code = sf_code_event_at(registers->pc);
    if (!code)
        return START(NOTHING, "in an nmethod that JVMTI has not yet reported");
    if (!code->record_count)
        return START(NOTHING, "in a native wrapper");
    if (!sf_code_record_after(code, registers->pc))
        return START(NOTHING, "after a compiled method's last PcDesc");
    if (registers->value[sf_machine.sp] % STACK_ALIGNMENT ||
        sf_has_released_frame(sf_own_pointer(registers->pc)))
        return START(NOTHING, "in a compiled frame that is not whole");
    return START(ALL, "in a compiled method's body");
}

/* A freeze or thaw moves the anchor below frames that are still, or already, on the stack. */
static bool may_be_continuation(uint64_t pc)
{
    const struct sf_code_event *code = sf_code_event_at(pc);
    const struct sf_probe_method *method = code ? sf_methods_find(code->method) : NULL;
    return !method || strstr(method->name, "/Continuation.");
}

/* A return bytecode may call the VM without saving its bcp. Below a stub, AGCT takes the
 * PcDesc after that of the call. */
static struct sf_agct_start at_anchor(uint64_t anchor_pc)
{
    struct sf_own_codelet codelet;
    struct sf_own_blob blob;
    if (sf_own_codelet_at(anchor_pc, &codelet))
        return START(ALL_BUT_TOP_BCI, "at an interpreted frame's anchor");
    if (!sf_own_blob_at(anchor_pc, &blob) || !sf_name_means(blob.name, SF_NAMES_NATIVE_WRAPPER))
        return START(NOTHING, "at a stub's anchor");
    if (may_be_continuation(anchor_pc))
        return START(NOTHING, "at a continuation's anchor");
    return START(ALL, "at a native wrapper's anchor");
}

struct sf_agct_start sf_agct_start(const struct sf_registers *registers)
{
    if (sf_own_jvm()->is_zero)
        return START(ALL, "on Zero's stack");
    struct sf_thread_anchor anchor = sf_thread_anchor();
    struct sf_own_codelet codelet;
    struct sf_own_blob blob;
    if (anchor.sp && anchor.pc)
        return at_anchor(anchor.pc);
    if (sf_own_codelet_at(registers->pc, &codelet))
        return in_interpreter(registers, &codelet);
    if (!sf_own_blob_at(registers->pc, &blob))
        return START(NOTHING, "in C code, with no anchor");
    return blob.is_nmethod ? in_nmethod(registers) : START(NOTHING, "in a stub");
}
