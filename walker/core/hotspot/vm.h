/* One HotSpot JVM: its memory, its layouts, and the addresses that stay fixed while it runs. */
#ifndef SF_CORE_VM_H
#define SF_CORE_VM_H

#include "walker/core/base/memory.h"
#include "walker/core/hotspot/layout.h"
#include "walker/core/hotspot/unexported.h"
#include "walker/core/hotspot/zgc.h"

#define SF_MAX_CODE_HEAPS 8

#define SF_MAX_CODELETS 512

#define SF_MAX_BLOB_KINDS 32

struct sf_codelet {
    struct sf_range code;
    uint64_t description;
    bool is_bytecode; /* a bytecode's template */
    bool is_method_entry;
};

struct sf_code_heap {
    uint64_t start, end; /* as reserved */
    uint64_t segment_map;
    unsigned log2_segment;
};

/* How objects refer to each other and to their classes. */
struct sf_heap_format {
    bool has_narrow_oops;
    bool has_narrow_classes;
    bool has_compact_headers;
    bool has_forwarding_marks; /* Shenandoah */
};

struct sf_vm {
    const struct sf_arch_info *arch;
    struct sf_memory memory;
    const struct sf_modules *modules;
    struct sf_vmstructs tables;
    struct sf_layout layout;
    struct sf_unexported facts;

    int version;      /* 8, 11, ... */
    char release[96]; /* "17.0.18+8" */
    bool is_zero;
    bool top_tier_is_jvmci;
    bool verify_oop_pops; /* -XX:+VerifyOops, on x86-64 */
    uint64_t code_entry_alignment;
    struct sf_heap_format heap;
    struct sf_zgc zgc;

    struct sf_code_heap heaps[SF_MAX_CODE_HEAPS];
    unsigned heap_count;
    struct sf_range code_cache; /* spans all the heaps */
    /* By CodeBlobKind, an enum sf_blob_kind; SF_BLOB_STUB where the name has to decide. */
    uint8_t blob_kinds[SF_MAX_BLOB_KINDS];
    uint64_t interpreter_start, interpreter_end;
    struct sf_codelet codelets[SF_MAX_CODELETS]; /* in address order */
    unsigned codelet_count;
    uint64_t call_stub_return;
    struct sf_range vtable_patchers; /* spans the CDS archive's, or is empty */
    uint64_t stub_list;              /* address of StubCodeDesc::_list, or 0 if it was not found */
};

bool sf_vm_init(struct sf_vm *vm, const struct sf_target *target, struct sf_error *error);
void sf_vm_deinit(struct sf_vm *vm);

/* The JVM that a walker walks. */
const struct sf_vm *sf_walker_vm(const struct sf_walker *walker);

static inline bool sf_vm_has(const struct sf_vm *vm, enum sf_field field)
{
    return vm->layout.fields[field].width != 0;
}

/* A member's offset, a static's address, or a type's size. */
static inline uint64_t sf_vm_offset(const struct sf_vm *vm, enum sf_field field)
{
    return vm->layout.fields[field].offset;
}

/* Reads a member of `object`, or a static if `object` is 0. Signed values are sign-extended. */
bool sf_vm_read(const struct sf_vm *vm, enum sf_field field, uint64_t object, uint64_t *value);

/* Members of one object, by their enum sf_field. */
struct sf_members {
    uint64_t of[SF_FIELD_COUNT];
};

/* Reads those from `first` to `last`, with 0 for any that this JVM lacks. */
bool sf_vm_read_members(const struct sf_vm *vm, enum sf_field first, enum sf_field last,
                        uint64_t object, struct sf_members *members);

/* A member that is a pointer in some releases and an offset from `origin` in others. */
static inline uint64_t sf_member_address(const struct sf_vm *vm, const struct sf_members *members,
                                         enum sf_field field, uint64_t origin)
{
    return members->of[field] + (vm->layout.fields[field].width < SF_WORD_SIZE ? origin : 0);
}

/* Where a -XX flag's value is stored, or 0 if the JVM has no such flag. */
uint64_t sf_vm_flag_address(const struct sf_vm *vm, const char *name);

#endif
