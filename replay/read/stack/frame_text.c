#include "replay/read/stack/frame_text.h"

#include "replay/read/base/clean_text.h"
#include "replay/read/stack/stack.h"
#include "walker/api/image.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

struct line {
    char text[SF_FRAME_TEXT_SIZE];
    size_t length;
};

__attribute__((format(printf, 2, 3))) static void append(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line->text[line->length] = '\0';
    vsnprintf(line->text + line->length, sizeof line->text - line->length, format, arguments);
    va_end(arguments);
    line->length += strlen(line->text + line->length);
}

/* A hidden class is "Main$$Lambda+0x…" in the VM, and has a slash there in Java. */
void sf_class_name_to_java(char *name)
{
    for (char *at = name; *at; at++) {
        if (at[0] == '/' && !(at[1] >= '0' && at[1] <= '9') /* a log has that slash already */)
            *at = '.';
        else if (strncmp(at, "+0x", 3) == 0)
            *at = '/';
    }
}

static void append_name(struct line *line, const struct sf_frame *frame,
                        const struct sf_description *names)
{
    char demangled[SF_FRAME_TEXT_SIZE];
    if (sf_frame_is_java(frame) && names->class_name[0]) {
        char *class_name = line->text + line->length;
        append(line, "%s.", names->class_name);
        sf_class_name_to_java(class_name);
    }
    append(line, "%s",
           frame->kind == SF_FRAME_NATIVE ? sf_demangle(names->name, demangled, sizeof demangled)
                                          : names->name);
}

char *sf_frame_name(const struct sf_frame *frame, const struct sf_description *names, char *out,
                    size_t size)
{
    struct line line;
    line.length = 0;
    append_name(&line, frame, names);
    snprintf(out, size, "%s", line.text);
    return out;
}

static void append_java_place(struct line *line, const struct sf_frame *frame,
                              const struct sf_description *names)
{
    if (frame->kind == SF_FRAME_JNI)
        append(line, "(Native Method)");
    else if (names->line > 0)
        append(line, "(%s:%" PRId32 ")", names->file[0] ? names->file : "Unknown Source",
               names->line);
    else
        append(line, "(%s)", names->file[0] ? names->file : "Unknown Source");
    if (frame->kind != SF_FRAME_JNI && frame->bci >= 0)
        append(line, " @%" PRId32, frame->bci);
}

static void append_native_place(struct line *line, const struct sf_description *names)
{
    if (names->name[0] && names->symbol_offset)
        append(line, "+0x%" PRIx64, names->symbol_offset);
    if (names->module[0])
        append(line, " (%s+0x%" PRIx64 ")", names->module, names->module_offset);
    if (names->line > 0)
        append(line, " at %s:%" PRId32, names->file, names->line);
}

char *sf_frame_text(const struct sf_frame *frame, const struct sf_description *names, char *out,
                    size_t size)
{
    struct line line;
    line.length = 0;
    if (frame->kind == SF_FRAME_GAP) {
        append(&line, "frames may be missing here");
        if (frame->cause != SF_END_ROOT)
            append(&line, ": %s", sf_end_name(frame->cause));
        return sf_text_clean(line.text, out, size);
    }
    append_name(&line, frame, names);
    if (line.length == 0 && !names->module[0] && sf_frame_has_pc(frame))
        append(&line, "0x%" PRIx64, frame->pc);
    else if (line.length == 0)
        append(&line, "??");
    if (sf_frame_is_java(frame))
        append_java_place(&line, frame, names);
    else
        append_native_place(&line, names);
    return sf_text_clean(line.text, out, size);
}

const char *sf_frame_label(const struct sf_frame *frame)
{
    static const char *const compiled[][2] = {
        [SF_COMPILER_NONE] = {"compiled", "osr"},
        [SF_COMPILER_C1] = {"C1", "C1 osr"},
        [SF_COMPILER_C2] = {"C2", "C2 osr"},
        [SF_COMPILER_JVMCI] = {"JVMCI", "JVMCI osr"},
    };
    if (frame->kind == SF_FRAME_COMPILED && frame->compiler < SF_COUNT_OF(compiled))
        return compiled[frame->compiler][(frame->flags & SF_FRAME_OSR) != 0];
    return sf_frame_kind_name(frame->kind);
}
