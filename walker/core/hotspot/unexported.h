/* What Surefoot knows about HotSpot that VMStructs does not say. Nothing else may assume a
 * release: unexported.c has each value with its source. */
#ifndef SF_CORE_UNEXPORTED_H
#define SF_CORE_UNEXPORTED_H

#include "walker/core/hotspot/layout.h"

/* How the interpreter keeps its state. Slots are in bytes from the frame pointer. */
struct sf_interpreter_layout {
    int32_t caller_sp_slot;
    int32_t last_sp_slot;
    int32_t method_slot;
    int32_t locals_slot;
    int32_t bytecode_slot;
    uint8_t bytecode_register;
    uint8_t method_register;    /* on entry to a method */
    uint8_t caller_sp_register; /* on entry to a method */
};

struct sf_unexported {
    struct sf_interpreter_layout interpreter;
    uint8_t thread_register;
    uint8_t exception_pc_register;
    int32_t call_wrapper_slot;
    int32_t leaf_call_push;        /* bytes that a stub with an aligned sp saves to call the VM */
    uint64_t code_entry_alignment; /* for releases in which the flag is a constant */
    uint8_t excluded_bytes;        /* byte values, from 0 up, that UNSIGNED5 never emits */
    bool collector_stores_bci;     /* in place of the bytecode pointer, during a full collection */
    bool method_ids_are_pointers;
    uint32_t has_line_table_flag;
    struct {
        uint8_t next, name, begin, end;
    } stub_descriptor;
    struct {
        uint8_t next, ame_offset, npe_offset, is_vtable_stub, size;
    } vtable_stub;
    bool archive_has_vtable_patchers;
    struct {
        uint8_t pc, fp, unextended_sp;
    } frame_object;
    struct {
        uint8_t parent, continuation;
    } continuation_entry;
    /* Whether the preempt stub replaces a runtime stub's return address, and not its VM call's. */
    bool preemption_returns_from_stub;
    uint8_t thaw_margin_words; /* what a thaw reserves beyond its chunk's frames */
    struct {
        uint8_t on_mount, on_return;
    } slow_thaw_frames;
    uint8_t compact_class_shift; /* of the class pointer in a mark word */
    /* ZGC: the colour's width (AArch64), or where its remap bits start (x86-64). */
    uint8_t colour_bits, first_remap_bit;
};

/* For a product build. */
void sf_unexported_init(struct sf_unexported *facts, enum sf_arch arch, int version);

/* Moves what a debug build has moved, as its exported structures show. */
void sf_unexported_fit_build(struct sf_unexported *facts, const struct sf_layout *layout);

enum sf_blob_kind {
    SF_BLOB_STUB,
    SF_BLOB_NMETHOD,
    SF_BLOB_NATIVE_WRAPPER,
    SF_BLOB_ADAPTER,        /* i2c, then c2i */
    SF_BLOB_METHOD_HANDLES, /* entered as an interpreted method is */
    SF_BLOB_VTABLE_STUBS,   /* frameless routines, each behind a VtableStub */
    SF_BLOB_INLINE_CACHES,  /* likewise, behind an ICStub */
    SF_BLOB_DEOPTIMIZATION, /* replaces its caller's frame with interpreted ones */
    SF_BLOB_SAFEPOINT,      /* entered from a poll, with no call */
    SF_BLOB_YIELD,          /* JDK 19 has it in place of a wrapper for Continuation.doYield */
};

#define SF_ADAPTER_BLOB_NAME "I2C/C2I adapters"

/* upcallLinker_<arch>.cpp and, for the handler that they share from JDK 22, the stub generators. */
#define SF_UPCALL_STUB_PREFIX "upcall_stub"

/* The two native methods of jdk.internal.vm.Continuation whose wrappers switch stacks. */
#define SF_CONTINUATION_CLASS "jdk/internal/vm/Continuation"
#define SF_CONTINUATION_ENTER "enterSpecial"
#define SF_CONTINUATION_YIELD "doYield"

/* A blob's C++ class says how it is entered. Without CodeBlobKind, it shows only in the name. */
enum sf_blob_kind sf_blob_kind_from_name(const char *name);

/* Likewise, only its description says that a codelet is where interpreted methods start. */
bool sf_codelet_is_method_entry(const char *description);

#endif
