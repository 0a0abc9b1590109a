#include "replay/profile/sample.h"

#include "walker/api/image.h"

#include <string.h>

enum sf_category sf_category_of(const struct surefoot_frame *frame)
{
    switch (frame->frame.kind) {
    case SF_FRAME_STUB:
        return SF_CATEGORY_STUB;
    case SF_FRAME_GAP:
        return SF_CATEGORY_BROKEN;
    case SF_FRAME_NATIVE:
        return strcmp(frame->names.module, "libjvm.so") == 0 ? SF_CATEGORY_VM : SF_CATEGORY_NATIVE;
    default:
        return SF_CATEGORY_JAVA;
    }
}

bool sf_has_borrowed_callees(const struct surefoot_trace *trace, size_t index)
{
    const struct sf_frame *frame = &trace->frames[index].frame;
    return frame->kind == SF_FRAME_COMPILED && (frame->flags & SF_FRAME_BORROWED) && index > 0 &&
           trace->frames[index - 1].frame.kind == SF_FRAME_INLINED;
}

static void cut_parameters(char *name)
{
    unsigned depth = 0;
    for (char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0) {
            *at = '\0';
            return;
        }
    }
}

const char *sf_routine_name(const struct surefoot_frame *frame, char *out, size_t size)
{
    const struct sf_description *names = &frame->names;
    if (frame->frame.kind == SF_FRAME_GAP)
        snprintf(out, size, "[gap: %s]", sf_end_name(frame->frame.cause));
    else if (!names->name[0])
        snprintf(out, size, "[%s]", names->module[0] ? names->module : "unknown");
    else if (frame->frame.kind == SF_FRAME_NATIVE && sf_demangle(names->name, out, size) == out)
        cut_parameters(out);
    else
        return names->name;
    return out;
}
