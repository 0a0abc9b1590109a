#include "core/hotspot/unexported.h"

#include "core/support/array.h"
#include "core/walk/arch.h"
#include "core/walk/memory.h"

#include <string.h>

void sf_unexported_init(struct sf_unexported *facts, int version)
{
    *facts = (struct sf_unexported){
        /* frame_x86.hpp. JDK 9 put the class mirror between the method and the later slots. */
        .interpreter.caller_sp_slot = -1 * SF_WORD_SIZE,
        .interpreter.method_slot = -3 * SF_WORD_SIZE,
        .interpreter.locals_slot = (version >= 9 ? -7 : -6) * SF_WORD_SIZE,
        .interpreter.bytecode_slot = (version >= 9 ? -8 : -7) * SF_WORD_SIZE,
        .call_wrapper_slot = -6 * SF_WORD_SIZE,
        /* templateInterpreterGenerator_x86.cpp, runtime_x86_64.cpp. */
        .interpreter.bytecode_register = SF_R13,
        .interpreter.method_register = SF_RBX,
        .interpreter.caller_sp_register = SF_R13,
        .thread_register = SF_R15,
        .exception_pc_register = SF_RDX,
        /* globals_x86.hpp, for releases in which the flag is a compile-time constant. */
        .code_entry_alignment = 32,
        /* unsigned5.hpp: JDK 20 changed the encoding and no exported field with it. */
        .excluded_bytes = version >= 20 ? 1 : 0,
        /* frame::gc_prologue(), which JDK 9 removed. */
        .collector_stores_bci = version < 9,
        /* constMethodFlags.hpp: the first flag in every release, under changing names. */
        .has_line_table_flag = 1,
        /* StubCodeDesc in stubCodeGenerator.hpp: JDK 9 dropped a serial number after the name. */
        .stub_descriptor = {0, 16, version >= 9 ? 24 : 32, version >= 9 ? 32 : 40},
        /* class frame: frame.hpp starts it with sp and pc, and frame_x86.hpp ends it. */
        .frame_object = {8, -16, -8},
        /* continuationEntry.hpp: an empty member comes first, and takes up a word. */
        .continuation_entry = {8, 16},
        /* markWord.hpp, zAddress.hpp. */
        .compact_class_shift = 42,
        .first_remap_bit = 12,
    };
}

enum sf_blob_kind sf_blob_kind_from_name(const char *name)
{
    /* The constructors in codeBlob.cpp and nmethod.cpp. */
    static const struct {
        const char *name;
        enum sf_blob_kind kind;
    } classes[] = {
        {"nmethod", SF_BLOB_NMETHOD},
        {"native nmethod", SF_BLOB_NATIVE_WRAPPER},
        {"I2C/C2I adapters", SF_BLOB_ADAPTER},
        {"MethodHandles adapters", SF_BLOB_METHOD_HANDLES},
        {"vtable chunks", SF_BLOB_DISPATCH},
        {"InlineCacheBuffer", SF_BLOB_DISPATCH},
        {"DeoptimizationBlob", SF_BLOB_DEOPTIMIZATION},
        {"UncommonTrapBlob", SF_BLOB_DEOPTIMIZATION},
        {"SafepointBlob", SF_BLOB_SAFEPOINT},
    };
    for (size_t i = 0; i < SF_COUNT_OF(classes); i++)
        if (strcmp(name, classes[i].name) == 0)
            return classes[i].kind;
    return SF_BLOB_STUB;
}

bool sf_codelet_is_method_entry(const char *description)
{
    /* TemplateInterpreterGenerator::generate_all(). */
    return strstr(description, "method entry point") != NULL;
}
