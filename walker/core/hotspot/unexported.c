#include "walker/core/hotspot/unexported.h"

#include "walker/core/base/arch.h"
#include "walker/core/base/array.h"
#include "walker/core/base/memory.h"

#include <string.h>

/* frame_x86.hpp, templateInterpreterGenerator_x86.cpp, runtime_x86_64.cpp and globals_x86.hpp. */
static void describe_x86_64(struct sf_unexported *facts, int version)
{
    /* JDK 9 put the class mirror between the method and the later slots. */
    facts->interpreter.bytecode_slot = (version >= 9 ? -8 : -7) * SF_WORD_SIZE;
    facts->interpreter.bytecode_register = SF_R13;
    facts->interpreter.method_register = SF_RBX;
    facts->interpreter.caller_sp_register = SF_R13;
    facts->call_wrapper_slot = -6 * SF_WORD_SIZE;
    facts->thread_register = SF_R15;
    facts->exception_pc_register = SF_RDX;
    facts->code_entry_alignment = 32;
    /* zAddress_x86.hpp: the address starts right above whichever of the four remap bits is set. */
    facts->first_remap_bit = 12;
}

/* The same files for aarch64, and assembler_aarch64.hpp. */
static void describe_aarch64(struct sf_unexported *facts, int version)
{
    /* Here the mirror came with a second slot, for alignment. */
    facts->interpreter.bytecode_slot = (version >= 9 ? -9 : -7) * SF_WORD_SIZE;
    facts->interpreter.bytecode_register = SF_X22;
    facts->interpreter.method_register = SF_X12;
    facts->interpreter.caller_sp_register = version >= 20 ? SF_X19 : SF_X13;
    facts->call_wrapper_slot = -8 * SF_WORD_SIZE;
    facts->thread_register = SF_X28;
    facts->exception_pc_register = SF_X3;
    facts->code_entry_alignment = 64;
    facts->colour_bits = 16;
    /* call_VM_leaf_base() in macroAssembler_aarch64.cpp. */
    facts->leaf_call_push = 2 * SF_WORD_SIZE;
    /* patch_return_pc_with_preempt_stub() in continuationHelper_aarch64.inline.hpp. */
    facts->preemption_returns_from_stub = true;
}

void sf_unexported_init(struct sf_unexported *facts, enum sf_arch arch, int version)
{
    *facts = (struct sf_unexported){
        /* The same in every frame_<arch>.hpp. */
        .interpreter.caller_sp_slot = -1 * SF_WORD_SIZE,
        .interpreter.last_sp_slot = -2 * SF_WORD_SIZE,
        .interpreter.method_slot = -3 * SF_WORD_SIZE,
        /* unsigned5.hpp: JDK 20 changed the encoding and no exported field with it. */
        .excluded_bytes = version >= 20 ? 1 : 0,
        /* frame::gc_prologue(), which JDK 9 removed. */
        .collector_stores_bci = version < 9,
        /* JDK-8268406 made them indices into a table. */
        .method_ids_are_pointers = version < 26,
        /* constMethodFlags.hpp: the first flag in every release, under changing names. */
        .has_line_table_flag = 1,
        /* StubCodeDesc in stubCodeGenerator.hpp: JDK 9 dropped a serial number after the name. */
        .stub_descriptor = {0, 16, version >= 9 ? 24 : 32, version >= 9 ? 32 : 40},
        /* VtableStub in vtableStubs.hpp. */
        .vtable_stub = {0, 10, 12, 14, 16},
        /* MetaspaceShared::generate_vtable_methods(), which JDK 10 removed. */
        .archive_has_vtable_patchers = version < 10,
        /* class frame in frame.hpp: JDK 19 put an oop map before the platform's two members. */
        .frame_object = {8, version >= 19 ? 40 : 32, version >= 19 ? 48 : 40},
        /* continuationEntry.hpp: from JDK 20 an empty member comes first, and takes up a word. */
        .continuation_entry = {version >= 20 ? 8 : 0, version >= 20 ? 16 : 8},
        /* thaw_size() in continuationFreezeThaw.cpp. */
        .thaw_margin_words = 4,
        /* thaw_slow() in the same file. */
        .slow_thaw_frames = {2, 1},
        /* markWord.hpp. */
        .compact_class_shift = 42,
    };
    if (arch == SF_ARCH_AARCH64)
        describe_aarch64(facts, version);
    else
        describe_x86_64(facts, version);
    facts->interpreter.locals_slot = facts->interpreter.bytecode_slot + SF_WORD_SIZE;
}

void sf_unexported_fit_build(struct sf_unexported *facts, const struct sf_layout *layout)
{
    /* allocation.hpp of older releases gives each CHeapObj a vtable, except in a product build. A
     * StubQueue is one too, and has one word of its own before its buffer. */
    if (layout->fields[SF_STUB_QUEUE_BUFFER].offset == 2 * (uint64_t)SF_WORD_SIZE) {
        facts->stub_descriptor.next += SF_WORD_SIZE;
        facts->stub_descriptor.name += SF_WORD_SIZE;
        facts->stub_descriptor.begin += SF_WORD_SIZE;
        facts->stub_descriptor.end += SF_WORD_SIZE;
    }
    /* From JDK 19, assertions add frame::_frame_index before the platform's members. They also put
     * a cookie at the start of a ContinuationEntry, which shares its word with the empty member. */
    if (layout->fields[SF_FRAME_OBJECT_SIZE].offset ==
        facts->frame_object.unextended_sp + 2 * (uint64_t)SF_WORD_SIZE) {
        facts->frame_object.fp += SF_WORD_SIZE;
        facts->frame_object.unextended_sp += SF_WORD_SIZE;
        facts->continuation_entry.parent = SF_WORD_SIZE;
        facts->continuation_entry.continuation = 2 * SF_WORD_SIZE;
    }
}

enum sf_blob_kind sf_blob_kind_from_name(const char *name)
{
    /* The constructors in codeBlob.cpp and nmethod.cpp, and generate_cont_doYield() of JDK 19. */
    static const struct {
        const char *name;
        enum sf_blob_kind kind;
    } classes[] = {
        {"nmethod", SF_BLOB_NMETHOD},
        {"native nmethod", SF_BLOB_NATIVE_WRAPPER},
        {SF_ADAPTER_BLOB_NAME, SF_BLOB_ADAPTER},
        {"MethodHandles adapters", SF_BLOB_METHOD_HANDLES},
        {"vtable chunks", SF_BLOB_VTABLE_STUBS},
        {"InlineCacheBuffer", SF_BLOB_INLINE_CACHES},
        {"DeoptimizationBlob", SF_BLOB_DEOPTIMIZATION},
        {"UncommonTrapBlob", SF_BLOB_DEOPTIMIZATION},
        {"SafepointBlob", SF_BLOB_SAFEPOINT},
        {"cont_doYield", SF_BLOB_YIELD},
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
