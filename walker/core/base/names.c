#include "surefoot.h"
#include "walker/core/base/array.h"

#define NAME_OF(names, value) ((size_t)(value) < SF_COUNT_OF(names) ? (names)[value] : "unknown")

const char *sf_frame_kind_name(enum sf_frame_kind kind)
{
    static const char *const names[] = {
        [SF_FRAME_INTERPRETED] = "interpreted",
        [SF_FRAME_COMPILED] = "compiled",
        [SF_FRAME_INLINED] = "inlined",
        [SF_FRAME_JNI] = "jni",
        [SF_FRAME_STUB] = "stub",
        [SF_FRAME_NATIVE] = "native",
        [SF_FRAME_GAP] = "gap",
    };
    return NAME_OF(names, kind);
}

const char *sf_found_by_name(enum sf_found_by found_by)
{
    static const char *const names[] = {
        [SF_FOUND_BY_REGISTERS] = "registers",
        [SF_FOUND_BY_CFI] = "cfi",
        [SF_FOUND_BY_FRAME_SIZE] = "frame_size",
        [SF_FOUND_BY_FLOW] = "flow",
        [SF_FOUND_BY_INTERPRETER_LINK] = "interpreter_link",
        [SF_FOUND_BY_SIGNAL_CONTEXT] = "signal_context",
        [SF_FOUND_BY_ANCHOR] = "anchor",
        [SF_FOUND_BY_DEOPTIMIZATION] = "deoptimization",
        [SF_FOUND_BY_CONTINUATION] = "continuation",
    };
    return NAME_OF(names, found_by);
}

const char *sf_compiler_name(enum sf_compiler compiler)
{
    static const char *const names[] = {
        [SF_COMPILER_NONE] = "none",
        [SF_COMPILER_C1] = "c1",
        [SF_COMPILER_C2] = "c2",
        [SF_COMPILER_JVMCI] = "jvmci",
    };
    return NAME_OF(names, compiler);
}

const char *sf_place_name(enum sf_place place)
{
    static const char *const names[] = {
        [SF_PLACE_BODY] = "body",
        [SF_PLACE_PROLOGUE] = "prologue",
        [SF_PLACE_EPILOGUE] = "epilogue",
        [SF_PLACE_RETURN_POLL] = "return_poll",
    };
    return NAME_OF(names, place);
}

const char *sf_end_name(enum sf_end end)
{
    static const char *const names[] = {
        [SF_END_ROOT] = "root",
        [SF_END_UNREADABLE_STACK] = "unreadable_stack",
        [SF_END_UNREADABLE_CODE] = "unreadable_code",
        [SF_END_UNKNOWN_CODE] = "unknown_code",
        [SF_END_NO_UNWIND_RULE] = "no_unwind_rule",
        [SF_END_UNKNOWN_REGISTER] = "unknown_register",
        [SF_END_BAD_RETURN_ADDRESS] = "bad_return_address",
        [SF_END_BAD_STACK_POINTER] = "bad_stack_pointer",
        [SF_END_BAD_METADATA] = "bad_metadata",
        [SF_END_CONTINUATION] = "continuation",
        [SF_END_TOO_DEEP] = "too_deep",
    };
    return NAME_OF(names, end);
}

uint32_t sf_version(void)
{
    return SUREFOOT_VERSION;
}
