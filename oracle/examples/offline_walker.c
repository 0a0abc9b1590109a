/* A walker for `surefoot check --walker ./liboffline_walker.so:follow_frame_pointers PACK`.
 *
 * It trusts the frame pointer, as a simple native profiler does, and the grade shows where that
 * goes wrong. A walker that knows HotSpot starts from target->variable(target,
 * "gHotSpotVMStructs"), and gives Java frames their Method's address and their bci. */
#include "surefoot_guest.h"

sf_guest_walker follow_frame_pointers;

void follow_frame_pointers(struct sf_guest_target *target, const struct sf_thread *thread,
                           struct sf_trace *trace)
{
    const unsigned dwarf_frame_pointer = target->arch == SF_ARCH_X86_64 ? 6 : 29;
    uint64_t fp = thread->registers.value[dwarf_frame_pointer];
    uint64_t pc = thread->registers.pc;
    trace->end = SF_END_UNREADABLE_STACK;
    while (trace->count < trace->capacity) {
        trace->frames[trace->count++] =
            (struct sf_frame){.pc = pc, .bci = SF_NO_BCI, .kind = SF_FRAME_NATIVE};
        uint64_t record[2]; /* the caller's fp and the return address */
        if (!target->memory.read(target->memory.context, fp, record, sizeof record) ||
            record[0] <= fp)
            return;
        fp = record[0];
        pc = record[1];
    }
}
