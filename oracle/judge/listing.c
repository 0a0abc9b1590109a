#include "oracle/judge/listing.h"

#include <string.h>

/* The lowest byte of a frame's flags is that of a claim, and stays 0. */
enum {
    IS_SHIFT = 8,
    IS_MASK = 15,
    HAS_SOURCE = 1 << 12,
    TIER_SHIFT = 16,
    COMPILER_SHIFT = 24
};

void sf_listing_store(const struct sf_listing *listing, struct sf_answer_frame *frames)
{
    uint32_t flags = (uint32_t)listing->is << IS_SHIFT | (uint32_t)listing->tier << TIER_SHIFT |
                     (uint32_t)listing->compiler << COMPILER_SHIFT |
                     (listing->has_source ? HAS_SOURCE : 0);
    frames[0] = (struct sf_answer_frame){listing->name, listing->address, listing->function,
                                         listing->bci,  listing->line,    flags};
    frames[1] = (struct sf_answer_frame){.name = listing->file, .pc = frames->pc, .sp = frames->sp};
}

struct sf_listing sf_listing_load(const struct sf_answer_frame *frames)
{
    return (struct sf_listing){.is = frames->flags >> IS_SHIFT & IS_MASK,
                               .name = frames[0].name,
                               .file = frames[1].name,
                               .has_source = frames->flags & HAS_SOURCE,
                               .address = frames->pc,
                               .function = frames->sp,
                               .tier = (uint8_t)(frames->flags >> TIER_SHIFT),
                               .compiler = (uint8_t)(frames->flags >> COMPILER_SHIFT),
                               .bci = frames->bci,
                               .line = frames->line};
}

/* A call may be its routine's last instruction. */
uint64_t sf_listed_address(const struct sf_frame *frame)
{
    return frame->pc - !(frame->flags & SF_FRAME_INTERRUPTED);
}

/* A method's entry counts as its first bytecode. */
int32_t sf_listed_bci(const struct sf_frame *frame)
{
    if (frame->kind == SF_FRAME_JNI)
        return SF_NO_BCI;
    return frame->bci == -1 ? 0 : frame->bci;
}

static bool is_one_of(const char *name, const char *aliases)
{
    size_t size = strlen(name);
    for (const char *end = aliases; *end; aliases = end + 1) {
        end = strchrnul(aliases, '\n');
        if ((size_t)(end - aliases) == size && memcmp(name, aliases, size) == 0)
            return true;
    }
    return false;
}

/* JVMTI's name for an adapter goes on with the signature that it serves. */
static bool names_stub(const char *name, const struct sf_listing *stub)
{
    const char *listed = stub->file && strcmp(name, stub->file) == 0 ? stub->file : stub->name;
    size_t size = strlen(name);
    return strncmp(name, listed, size) == 0 && (!listed[size] || (size && listed[size] == '('));
}

/* The interpreter and nmethods hold stubs too. Whether a frame there is a method's is part of the
 * stack, and is judged with it. */
static bool fits_code(enum sf_frame_kind kind, enum sf_listed code)
{
    switch (code) {
    case SF_LISTED_INTERPRETER:
        return kind == SF_FRAME_INTERPRETED || kind == SF_FRAME_JNI || kind == SF_FRAME_STUB;
    case SF_LISTED_NMETHOD:
        return kind != SF_FRAME_INTERPRETED && kind != SF_FRAME_NATIVE;
    case SF_LISTED_STUB:
        return kind == SF_FRAME_STUB;
    case SF_LISTED_LIBRARY:
        return kind == SF_FRAME_NATIVE;
    default:
        return true;
    }
}

/* A compiler may inline the intrinsic of a native method. */
static bool fits_method(enum sf_frame_kind kind, enum sf_listed method)
{
    return method == SF_NOT_LISTED || kind == SF_FRAME_INLINED ||
           (kind == SF_FRAME_JNI) == (method == SF_LISTED_NATIVE_METHOD);
}

static const char *misnamed_function(const struct sf_frame *frame,
                                     const struct sf_description *names,
                                     const struct sf_listing *code)
{
    if (code->file && strcmp(names->module, code->file) != 0)
        return "wrong library";
    if (code->name ? !is_one_of(names->name, code->name) : code->function && !*names->name)
        return "wrong function";
    return code->function && frame->pc - names->symbol_offset != code->function
               ? "wrong offset in the function"
               : NULL;
}

static const char *misdescribed_code(const struct sf_frame *frame,
                                     const struct sf_description *names,
                                     const struct sf_listing *code)
{
    bool is_stub = frame->kind == SF_FRAME_STUB;
    if (code->is == SF_NOT_LISTED)
        return NULL;
    if (frame->tier != (is_stub ? 0 : code->tier))
        return "wrong tier";
    if (frame->compiler != (is_stub ? SF_COMPILER_NONE : code->compiler))
        return "wrong compiler";
    if (is_stub && code->name && !names_stub(names->name, code))
        return "wrong stub";
    return frame->kind == SF_FRAME_NATIVE ? misnamed_function(frame, names, code) : NULL;
}

const char *sf_misdescription(const struct sf_frame *frame, const struct sf_description *names,
                              const struct sf_listing *code, const struct sf_listing *method)
{
    if (!fits_code(frame->kind, code->is) || !fits_method(frame->kind, method->is))
        return "wrong kind";
    if (method->has_source && strcmp(basename(names->file), method->file ? method->file : "") != 0)
        return "wrong file";
    if (method->has_source && names->line != method->line)
        return "wrong line";
    return misdescribed_code(frame, names, code);
}

void sf_judge_description(struct sf_judgement *judgement, const char *cause, size_t frame)
{
    if (!cause || judgement->verdict == SF_VERDICT_WRONG)
        return;
    judgement->verdict = SF_VERDICT_WRONG;
    judgement->kind = SF_WRONG_FALSE_FRAME;
    judgement->cause = cause;
    judgement->walk_index = frame;
}
