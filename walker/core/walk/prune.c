/* Checks approximate inline chains against the bytecode. A walk reports the compiler's ScopeDescs
 * as they are, which is what the oracles can check; this step only takes frames away from that. */
#include "walker/core/walk/prune.h"

#include "walker/core/walk/walker.h"

/* What the compiled code of a bytecode may call. */
enum callees {
    CALLS_NOTHING,
    CALLS_RUNTIME,  /* a stub or the VM: to allocate, lock, throw, or for a collector's barrier */
    CALLS_ANYTHING, /* an invoke, or a bytecode that may stand for one */
};

/* The opcodes are those of JVMS 6.5, then the ones that HotSpot rewrites to (bytecodes.hpp). The
 * latter moved by one in JDK 8u92, so their ranges hold only what is true either way. */
static enum callees callees_of_opcode(uint8_t opcode)
{
    static const struct {
        uint8_t last;
        uint8_t callees;
    } ranges[] = {
        {17, CALLS_NOTHING},   /* constants */
        {20, CALLS_RUNTIME},   /* ldc */
        {49, CALLS_NOTHING},   /* loads */
        {50, CALLS_RUNTIME},   /* aaload */
        {82, CALLS_NOTHING},   /* loads and stores */
        {83, CALLS_RUNTIME},   /* aastore */
        {113, CALLS_NOTHING},  /* stores, the operand stack, arithmetic */
        {115, CALLS_RUNTIME},  /* frem, drem */
        {138, CALLS_NOTHING},  /* arithmetic, conversions of integers */
        {143, CALLS_RUNTIME},  /* f2i to d2l */
        {171, CALLS_NOTHING},  /* conversions, comparisons, branches, switches */
        {181, CALLS_RUNTIME},  /* returns, fields */
        {186, CALLS_ANYTHING}, /* invokes */
        {197, CALLS_RUNTIME},  /* allocation, athrow, casts, monitors */
        {201, CALLS_NOTHING},  /* branches */
        {202, CALLS_ANYTHING}, /* breakpoint */
        {219, CALLS_RUNTIME},  /* fast fields */
        {225, CALLS_NOTHING},  /* fast loads of locals */
    };
    for (size_t i = 0; i < SF_COUNT_OF(ranges); i++)
        if (opcode <= ranges[i].last)
            return (enum callees)ranges[i].callees;
    return CALLS_ANYTHING;
}

/* A PcDesc at a safepoint has an oop map. If there are others, the compiler has described
 * all of the code (DebugNonSafepoints), and each PcDesc covers the instructions before it. */
static bool has_only_safepoint_pc_descs(const struct sf_vm *vm, const struct sf_blob *blob)
{
    const uint64_t sentinels = 2;
    struct sf_nmethod nmethod;
    uint64_t maps;
    uint64_t count = 0;
    return sf_nmethod_read(vm, blob, &nmethod) &&
           sf_vm_read(vm, SF_BLOB_OOP_MAPS, blob->whole.start, &maps) &&
           (!maps || sf_vm_read(vm, SF_OOP_MAP_COUNT, maps, &count)) &&
           nmethod.pc_descs.end - nmethod.pc_descs.start <=
               (count + sentinels) * sf_vm_offset(vm, SF_PC_DESC_SIZE);
}

static enum callees callees_of(const struct sf_vm *vm, struct sf_frame_chain chain, size_t index)
{
    const struct sf_frame *frame = &chain.frames[index];
    /* A method's entry takes its lock. */
    if (frame->bci == -1)
        return CALLS_RUNTIME;
    if (chain.opcodes && frame->bci >= 0)
        return callees_of_opcode(chain.opcodes[index]);
    struct sf_method method;
    uint8_t opcode;
    if (frame->bci < 0 || !sf_method_read(vm, frame->method, &method))
        return CALLS_ANYTHING;
    uint64_t address = method.bytecodes.start + (uint64_t)frame->bci;
    if (!sf_range_holds(method.bytecodes, address))
        return CALLS_NOTHING;
    return sf_read_u8(&vm->memory, address, &opcode) ? callees_of_opcode(opcode) : CALLS_ANYTHING;
}

struct sf_pruning sf_pruning_of(const struct sf_vm *vm, struct sf_frame_chain chain,
                                bool is_borrowed)
{
    bool is_caller = !(chain.frames->flags & SF_FRAME_INTERRUPTED);
    size_t innermost = chain.count - 1;
    const struct sf_pruning method_alone = {
        .dropped = (uint16_t)innermost, .is_borrowed = is_borrowed, .lacks_bci = true};

    /* No inlined code runs while the frame is built or taken down. And a borrowed PcDesc is that of
     * another call, or of a trap: its bytecode says nothing of who made this call. */
    if ((innermost > 0 && chain.frames->place != SF_PLACE_BODY) || (is_borrowed && is_caller))
        return method_alone;
    while (innermost > 0 && callees_of(vm, chain, innermost) == CALLS_ANYTHING)
        innermost--;
    if (is_caller && callees_of(vm, chain, innermost) == CALLS_NOTHING)
        return method_alone;
    return (struct sf_pruning){.dropped = (uint16_t)innermost, .is_borrowed = is_borrowed};
}

struct sf_pruning sf_reference_pruning(struct sf_walker *walker, struct sf_frame_chain chain)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_blob blob;
    return sf_blob_at(vm, chain.frames[chain.count - 1].pc, &blob) && blob.kind == SF_BLOB_NMETHOD
               ? sf_pruning_of(vm, chain, has_only_safepoint_pc_descs(vm, &blob))
               : (struct sf_pruning){0};
}

void sf_prune_chains_by(struct sf_walker *walker, struct sf_trace *trace, sf_pruning_rule *decide)
{
    size_t kept = 0;
    for (size_t first = 0, last; first < trace->count; first = last + 1) {
        for (last = first; last + 1 < trace->count && trace->frames[last].kind == SF_FRAME_INLINED;)
            last++;
        struct sf_frame *outermost = &trace->frames[last];
        struct sf_pruning pruning = {0};
        if (outermost->kind == SF_FRAME_COMPILED && (outermost->flags & SF_FRAME_APPROXIMATE))
            pruning = decide(
                walker, (struct sf_frame_chain){&trace->frames[first], last + 1 - first, NULL});
        if (pruning.lacks_bci)
            outermost->bci = SF_NO_BCI;
        for (size_t i = first + pruning.dropped; i <= last; i++, kept++) {
            if (pruning.is_borrowed)
                trace->frames[i].flags |= SF_FRAME_BORROWED;
            if (kept != i)
                trace->frames[kept] = trace->frames[i];
        }
    }
    trace->count = kept;
}

void sf_prune_chains(struct sf_walker *walker, struct sf_trace *trace)
{
    sf_prune_chains_by(walker, trace, sf_reference_pruning);
}
