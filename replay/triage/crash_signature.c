/* Chooses the frame that stands for a crash. */
#include "replay/read/stack/frame_text.h"
#include "replay/triage/signature.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FRAMES_SEARCHED 256
#define NAME_SIZE 200

struct signing {
    const char *kind;
    /* One bug of this kind always stops at the same instruction. */
    bool has_exact_place;
    const struct sf_stack_frame *top, *end;
    struct sf_signature *signature;
};

struct name {
    char text[NAME_SIZE];
};

/* Without parameters, and without the suffix of a copy that a C compiler has made. */
static struct name name_of(const struct sf_stack_frame *frame)
{
    static const char anonymous[] = "(anonymous namespace)";
    struct name name;
    char *at = sf_frame_name(&frame->frame, &frame->names, name.text, sizeof name.text);
    if (frame->frame.kind != SF_FRAME_NATIVE)
        return name;
    while (at += strcspn(at, "(."), strncmp(at, anonymous, strlen(anonymous)) == 0)
        at++;
    *at = '\0';
    return name;
}

/* A JNI library that is unpacked from a jar gets a random number or a UUID in its name. */
static struct name library_of(const struct sf_stack_frame *frame)
{
    struct name name = {{0}};
    size_t length = 0;
    for (const char *at = frame->names.module; *at && length + 1 < sizeof name.text;) {
        size_t random = isdigit((unsigned char)*at) ? strspn(at, "0123456789") : 0;
        if (strspn(at, "0123456789abcdef-") >= sizeof "00000000-0000-0000-0000-000000000000" - 1)
            random = strspn(at, "0123456789abcdef-");
        name.text[length++] = (char)(random > 4 ? '*' : *at);
        at += random > 4 ? random : 1;
    }
    return name;
}

static bool contains_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

/* Which of these lie between a bad address and the code that made it depends on release and tier.
 */
static bool only_passes_addresses_on(const struct sf_stack_frame *frame)
{
    static const char *const accessors[] = {"Unsafe",
                                            "java.nio.",
                                            "sun.nio.",
                                            "sun.misc.",
                                            "jdk.internal.",
                                            "java.lang.invoke.",
                                            "java.lang.foreign.",
                                            "$$Lambda",
                                            NULL};
    return contains_any(name_of(frame).text, accessors);
}

static const struct sf_stack_frame *first_java_frame(const struct signing *signing)
{
    const struct sf_stack_frame *frame = signing->top;
    while (frame < signing->end && !sf_frame_is_java(&frame->frame))
        frame++;
    return frame;
}

static void add(const struct signing *signing, const struct sf_stack_frame *frame)
{
    sf_signature_add(signing->signature, "%s in %s", signing->kind, name_of(frame).text);
}

static void add_library_offset(const struct signing *signing, const struct sf_stack_frame *frame)
{
    sf_signature_add(signing->signature, "%s in %s+0x%" PRIx64, signing->kind,
                     library_of(frame).text, frame->names.module_offset);
}

static bool may_be_at_fault(const struct sf_stack_frame *frame)
{
    return sf_frame_is_java(&frame->frame) && !only_passes_addresses_on(frame) &&
           !(frame->frame.kind == SF_FRAME_INLINED && frame->frame.flags & SF_FRAME_BORROWED);
}

static void sign_java_frames(const struct signing *signing, const struct sf_stack_frame *java)
{
    const struct sf_stack_frame *own = java;
    while (own < signing->end && !may_be_at_fault(own))
        own++;
    signing->signature->is_partial =
        own == signing->end || own->frame.kind == SF_FRAME_JNI ||
        own->frame.flags & SF_FRAME_APPROXIMATE ||
        (own->frame.kind == SF_FRAME_COMPILED && own->frame.bci == SF_NO_BCI);
    if (own < signing->end)
        add(signing, own);
    /* A log may stop before that method, or show only the caller that it is inlined in. */
    for (const struct sf_stack_frame *frame = java; frame < signing->end; frame++)
        if (frame < own ? sf_frame_is_java(&frame->frame) : frame > own && may_be_at_fault(frame))
            add(signing, frame);
}

static const struct sf_stack_frame *physical_frame(const struct signing *signing,
                                                   const struct sf_stack_frame *frame)
{
    while (frame + 1 < signing->end && sf_stack_frame_is_inlined(frame))
        frame++;
    return frame;
}

static bool has_line(const struct sf_stack_frame *frame)
{
    return frame->names.line && frame->names.file[0];
}

static void add_function(const struct signing *signing, const struct sf_stack_frame *frame,
                         bool is_exact, const char *from)
{
    const struct sf_stack_frame *physical = physical_frame(signing, frame);
    if (is_exact && has_line(frame))
        sf_signature_add(signing->signature, "%s in %s at %s:%" PRId32 "%s", signing->kind,
                         name_of(frame).text, basename(frame->names.file), frame->names.line, from);
    if (physical->names.name[0] && is_exact)
        sf_signature_add(signing->signature, "%s in %s+0x%" PRIx64 "%s", signing->kind,
                         name_of(physical).text, physical->names.symbol_offset, from);
    else if (physical->names.name[0])
        sf_signature_add(signing->signature, "%s in %s%s", signing->kind, name_of(physical).text,
                         from);
}

/* `frame` may be an inlined function. A bad pointer often comes from the caller, so that counts
 * too. Offsets and callers in the JDK's libraries differ between releases. */
static void sign_library_frame(const struct signing *signing, const struct sf_stack_frame *frame)
{
    const struct sf_stack_frame *physical = physical_frame(signing, frame);
    const struct sf_stack_frame *caller = physical_frame(signing, physical + 1);
    const struct sf_stack_frame *java = first_java_frame(signing);
    bool is_jdks = java < signing->end && sf_is_jdk_class(java->names.class_name);
    bool is_exact = signing->has_exact_place && !is_jdks;
    bool lacks_caller = caller == signing->end || caller->frame.kind == SF_FRAME_GAP;
    if (!is_jdks && !lacks_caller && caller->frame.kind == SF_FRAME_NATIVE &&
        !sf_frame_is_in_runtime_library(caller) && !sf_frame_is_in_jvm(caller)) {
        char from[NAME_SIZE + sizeof " from "];
        snprintf(from, sizeof from, " from %s", name_of(caller).text);
        lacks_caller = !caller->names.name[0];
        if (!lacks_caller)
            add_function(signing, frame, is_exact, from);
    }
    add_function(signing, frame, is_exact, "");
    add_library_offset(signing, physical);
    if (java < signing->end)
        add(signing, java);
    /* A log's Java frames follow its first C frame directly where the JVM could not unwind. */
    lacks_caller = lacks_caller || !(caller->origin & SF_ORIGIN_WALKED);
    signing->signature->is_partial =
        lacks_caller || (is_exact ? !has_line(frame) : !physical->names.name[0]);
}

static void sign_jvm_frame(const struct signing *signing, const struct sf_stack_frame *frame)
{
    frame = physical_frame(signing, frame);
    if (frame->names.name[0])
        add(signing, frame);
    add_library_offset(signing, frame);
    signing->signature->is_partial = !frame->names.name[0];
}

/* A collector meets a corrupt heap in whichever function gets there first. */
static bool is_collecting(const struct signing *signing)
{
    static const char *const collectors[] = {"WorkerThread::run",
                                             "GangWorker::",
                                             "GCTaskThread::",
                                             "ConcurrentGCThread::",
                                             "VM_GenCollect",
                                             "VM_SerialGC",
                                             "VM_SerialCollect",
                                             "VM_ParallelGC",
                                             "VM_ParallelCollect",
                                             "VM_G1",
                                             NULL};
    for (const struct sf_stack_frame *frame = signing->top; frame < signing->end; frame++)
        if (sf_frame_is_in_jvm(frame) && contains_any(name_of(frame).text, collectors))
            return true;
    return false;
}

/* The stack runs out in any function of the cycle, so the first by name stands for it. */
static bool sign_recursion(const struct signing *signing)
{
    struct name first = {{0}};
    for (const struct sf_stack_frame *frame = signing->top; frame < signing->end; frame++) {
        size_t count = 0;
        for (const struct sf_stack_frame *other = frame; other < signing->end; other++)
            count += strcmp(other->names.name, frame->names.name) == 0 &&
                     strcmp(other->names.class_name, frame->names.class_name) == 0;
        if (count < 4 || !frame->names.name[0] || frame->frame.kind == SF_FRAME_STUB)
            continue;
        struct name name = name_of(frame);
        if (!first.text[0] || strcmp(name.text, first.text) < 0)
            first = name;
    }
    if (first.text[0])
        sf_signature_add(signing->signature, "%s in %s", signing->kind, first.text);
    return first.text[0];
}

/* The native frames above the first Java frame. */
struct native_frames {
    const struct sf_stack_frame *jvm;     /* the first in libjvm, if it is above `library` */
    const struct sf_stack_frame *library; /* the first in neither libjvm nor a runtime library */
    bool calls_jni;                       /* `library` has called a JNI function */
};

static struct native_frames find_native_frames(const struct signing *signing)
{
    struct native_frames found = {0};
    const struct sf_stack_frame *java = first_java_frame(signing);
    for (const struct sf_stack_frame *frame = signing->top; frame < java && !found.library;
         frame++) {
        if (frame->frame.kind != SF_FRAME_NATIVE || !frame->names.module[0] ||
            sf_frame_is_in_runtime_library(frame) || strstr(frame->names.name, "@plt") ||
            sf_starts_with_any(name_of(frame).text, (const char *[]){"std::", "__gnu_cxx::", NULL}))
            continue;
        if (!sf_frame_is_in_jvm(frame)) {
            found.library = frame;
            continue;
        }
        found.jvm = found.jvm ? found.jvm : frame;
        found.calls_jni = strstr(frame->names.name, "jni_");
    }
    return found;
}

static void sign_frames(const struct signing *signing)
{
    struct native_frames native = find_native_frames(signing);
    const struct sf_stack_frame *java = first_java_frame(signing);
    /* Once it is compiled, the same access is made in the Java method itself. */
    bool is_unsafe = java < signing->end && strstr(java->names.class_name, "Unsafe");
    if (native.library && (!native.jvm || native.calls_jni))
        sign_library_frame(signing, native.library);
    else if (native.jvm && !is_unsafe)
        sign_jvm_frame(signing, native.jvm);
    else if (java < signing->end)
        sign_java_frames(signing, java);
    else if (signing->top < signing->end && signing->top->names.name[0])
        add(signing, signing->top);
    if (!signing->signature->count)
        sf_signature_add(signing->signature, "%s", signing->kind);
}

void sf_sign_crash(const struct sf_crash *crash, const struct sf_cause *cause,
                   struct sf_signature *signature)
{
    const struct sf_stack *stack = &cause->stack;
    size_t top = cause->frame < stack->frames.count ? cause->frame : cause->first_own_frame;
    size_t count = stack->frames.count - top;
    struct signing signing = {.kind = sf_cause_kind_name(cause->kind),
                              .has_exact_place = cause->kind != SF_CAUSE_BAD_ACCESS &&
                                                 cause->kind != SF_CAUSE_MAPPED_FILE &&
                                                 cause->kind != SF_CAUSE_STACK_OVERFLOW,
                              .signature = signature};
    if (count) {
        signing.top = stack->frames.items + top;
        signing.end = signing.top + (count < FRAMES_SEARCHED ? count : FRAMES_SEARCHED);
    }

    /* These strike whichever thread is running or allocating. */
    if (cause->kind == SF_CAUSE_SENT_SIGNAL) {
        sf_signature_add(signature, "%s %s", signing.kind, crash->signal ? crash->signal : "");
    } else if (cause->kind == SF_CAUSE_JAVA_OUT_OF_MEMORY ||
               cause->kind == SF_CAUSE_NATIVE_OUT_OF_MEMORY) {
        sf_signature_add(signature, "%s", signing.kind);
    } else {
        bool is_settled = cause->kind == SF_CAUSE_STACK_OVERFLOW && sign_recursion(&signing);
        if (sf_crash_is_memory_fault(crash) && !is_settled && is_collecting(&signing)) {
            sf_signature_add(signature, "bad_access in the garbage collector");
            is_settled = true;
        }
        sign_frames(&signing);
        signature->is_partial =
            !is_settled && (signature->is_partial || cause->kind == SF_CAUSE_STACK_OVERFLOW);
    }
}
