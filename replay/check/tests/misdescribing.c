/* Plants faults in how frames are described, through the linker's --wrap. SUREFOOT_PLANTED_FAULT
 * names the one that is active. */
#include "oracle/judge/fast_path.h"

#include <stdlib.h>
#include <string.h>

__typeof__(sf_describe) sound_describe __asm__("__real_sf_describe");
__typeof__(sf_describe) faulty_describe __asm__("__wrap_sf_describe");
__typeof__(sf_fast_path_walk) sound_walk __asm__("__real_sf_fast_path_walk");
__typeof__(sf_fast_path_walk) faulty_walk __asm__("__wrap_sf_fast_path_walk");

static bool is_planted(const char *name)
{
    const char *fault = getenv("SUREFOOT_PLANTED_FAULT");
    return fault && strcmp(fault, name) == 0;
}

void faulty_describe(struct sf_walker *walker, const struct sf_frame *frame,
                     struct sf_description *names)
{
    sound_describe(walker, frame, names);
    if (is_planted("line") && names->line)
        names->line += 60000;
    if (is_planted("file") && frame->method)
        names->file = "Other.java";
    if (is_planted("stub") && frame->kind == SF_FRAME_STUB)
        names->name = "other stub";
    if (is_planted("function") && frame->kind == SF_FRAME_NATIVE)
        names->name = "other_function";
    if (is_planted("library") && frame->kind == SF_FRAME_NATIVE)
        names->module = "libother.so";
}

/* After the comparison with the reference, as if both had the fault. */
struct sf_comparison faulty_walk(struct sf_fast_path *fast_path, const struct sf_thread *thread,
                                 struct sf_trace *trace)
{
    struct sf_comparison comparison = sound_walk(fast_path, thread, trace);
    for (struct sf_frame *frame = trace->frames; frame < trace->frames + trace->count; frame++) {
        if (is_planted("kind") && frame->kind == SF_FRAME_INTERPRETED)
            frame->kind = SF_FRAME_COMPILED;
        if (is_planted("tier") && frame->tier == 3)
            frame->tier = 2;
        if (is_planted("compiler") && frame->compiler == SF_COMPILER_JVMCI)
            frame->compiler = SF_COMPILER_C2;
    }
    return comparison;
}
