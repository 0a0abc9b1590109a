/* C1 and Graal call a stub to find an exception's handler. It notes the throwing pc in the thread,
 * and swaps its return address for the handler's, or for an entry of the deoptimisation blob if
 * the frame has been deoptimised meanwhile. Until that runs, the frame is at the throw. */
#include "walker/core/walk/special_cases.h"

/* In bytes of code: enough to save every register first. */
#define MAX_BYTES_TO_STORE 4096

static bool stores_exception_pc(const struct sf_vm *vm, const struct sf_instruction *instruction)
{
    for (size_t i = 0; i < instruction->effect_count; i++) {
        struct sf_effect effect = instruction->effects[i];
        if (effect.kind == SF_EFFECT_STORE && effect.base == vm->facts.thread_register &&
            (uint64_t)effect.offset == sf_vm_offset(vm, SF_THREAD_EXCEPTION_PC))
            return true;
    }
    return false;
}

/* C2 never clears the thread's field, so what any other stub finds there may be from code that has
 * been freed. The deoptimisation blob stores to it at only one of its entries. */
static bool has_noted_pc(const struct sf_cursor *cursor, uint64_t stub_pc)
{
    struct sf_blob stub;
    if (!sf_blob_at(cursor->vm, stub_pc, &stub) || stub.kind != SF_BLOB_STUB)
        return false;
    struct sf_instruction instruction;
    for (uint64_t pc = stub.code.start; pc < stub_pc && pc - stub.code.start < MAX_BYTES_TO_STORE &&
                                        sf_flow_decode(&cursor->walker->flow, pc, &instruction);
         pc += instruction.length)
        if (stores_exception_pc(cursor->vm, &instruction))
            return true;
    return false;
}

bool sf_find_throwing_pc(const struct sf_cursor *cursor, uint64_t stub_pc,
                         const struct sf_site *caller, uint64_t *thrown_at)
{
    struct sf_blob blob;
    bool is_deoptimized = caller->traits & SF_SITE_DEOPTIMIZING;
    bool uses_stub = caller->compiler == SF_COMPILER_C1 || caller->compiler == SF_COMPILER_JVMCI;
    return (uses_stub || is_deoptimized) && cursor->java_thread &&
           sf_vm_read(cursor->vm, SF_THREAD_EXCEPTION_PC, cursor->java_thread, thrown_at) &&
           sf_blob_at(cursor->vm, *thrown_at, &blob) &&
           (is_deoptimized ? blob.kind == SF_BLOB_NMETHOD : blob.whole.start == caller->blob) &&
           has_noted_pc(cursor, stub_pc);
}
