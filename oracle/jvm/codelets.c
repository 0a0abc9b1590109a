#include "oracle/jvm/codelets.h"

#include "oracle/jvm/vmstructs.h"

static struct {
    uint64_t start, end;
    int64_t size, description, bytecode; /* offsets in a codelet */
} interpreter;

void sf_codelets_init(void)
{
    uint64_t variable = sf_jvm_static("AbstractInterpreter", "_code");
    uint64_t queue = variable ? sf_own_word(variable, 0) : 0;
    interpreter.size = sf_jvm_offset("InterpreterCodelet", "_size");
    interpreter.description = sf_jvm_offset("InterpreterCodelet", "_description");
    interpreter.bytecode = sf_jvm_offset("InterpreterCodelet", "_bytecode");
    if (!queue || interpreter.size < 0)
        return;
    interpreter.start = sf_own_word(queue, sf_jvm_offset("StubQueue", "_stub_buffer"));
    interpreter.end =
        interpreter.start + (uint64_t)sf_own_int(queue, sf_jvm_offset("StubQueue", "_queue_end"));
}

bool sf_own_codelet_at(uint64_t pc, struct sf_own_codelet *codelet)
{
    if (pc < interpreter.start || pc >= interpreter.end)
        return false;
    codelet->end = interpreter.start;
    do {
        codelet->start = codelet->end;
        codelet->end += (uint64_t)sf_own_int(codelet->start, interpreter.size);
    } while (codelet->end <= pc);
    const char *description = sf_own_pointer(sf_own_word(codelet->start, interpreter.description));
    codelet->description = description ? description : "";
    codelet->bytecode = sf_own_int(codelet->start, interpreter.bytecode);
    return true;
}
