#include "walker/core/hotspot/nmethod.h"

#include "walker/core/hotspot/unsigned5.h"

enum {
    ENTRY_BCI = -1,
    LOWEST_MARKER = -6, /* Graal has markers in place of a bci: BytecodeFrame.java */
};

/* Up to JDK 22 the blob ends with metadata, scopes, PcDescs and dependencies, in that order. */
static bool find_tables_in_blob(const struct sf_vm *vm, const struct sf_members *members,
                                struct sf_nmethod *nmethod)
{
    uint64_t blob = nmethod->blob.whole.start;
    uint64_t scopes = sf_member_address(vm, members, SF_NMETHOD_SCOPES, blob);
    uint64_t pc_descs = blob + members->of[SF_NMETHOD_PC_DESCS];
    nmethod->metadata = (struct sf_range){blob + members->of[SF_NMETHOD_METADATA], scopes};
    nmethod->scopes = (struct sf_range){scopes, pc_descs};
    nmethod->pc_descs = (struct sf_range){pc_descs, blob + members->of[SF_NMETHOD_DEPENDENCIES]};
    return sf_vm_has(vm, SF_NMETHOD_METADATA) && sf_vm_has(vm, SF_NMETHOD_DEPENDENCIES);
}

/* The immutable data ends with PcDescs, then scopes. Metadata follows the relocations in the
 * mutable data or, without that, follows the code. */
static bool find_tables_outside_blob(const struct sf_vm *vm, const struct sf_members *members,
                                     struct sf_nmethod *nmethod)
{
    const uint64_t *of = members->of;
    if (!sf_vm_has(vm, SF_NMETHOD_IMMUTABLE_SIZE))
        return false;
    uint64_t data = of[SF_NMETHOD_IMMUTABLE_DATA];
    uint64_t scopes = data + of[SF_NMETHOD_SCOPES];
    nmethod->pc_descs = (struct sf_range){data + of[SF_NMETHOD_PC_DESCS], scopes};
    nmethod->scopes = (struct sf_range){scopes, data + of[SF_NMETHOD_IMMUTABLE_SIZE]};
    if (!sf_vm_has(vm, SF_BLOB_MUTABLE_DATA)) {
        nmethod->metadata = (struct sf_range){nmethod->blob.code.end + of[SF_NMETHOD_METADATA],
                                              nmethod->blob.whole.end};
        return sf_vm_has(vm, SF_NMETHOD_METADATA);
    }
    data = of[SF_BLOB_MUTABLE_DATA];
    nmethod->metadata =
        (struct sf_range){data + of[SF_BLOB_RELOCATION_SIZE], data + of[SF_BLOB_MUTABLE_SIZE]};
    return sf_vm_has(vm, SF_BLOB_RELOCATION_SIZE) && sf_vm_has(vm, SF_BLOB_MUTABLE_SIZE);
}

static bool is_sane(struct sf_range range)
{
    return range.end - range.start <= SF_MAX_BLOB_SIZE;
}

bool sf_nmethod_read(const struct sf_vm *vm, const struct sf_blob *blob, struct sf_nmethod *nmethod)
{
    uint64_t start = blob->whole.start;
    struct sf_members members;
    if (!sf_vm_read_members(vm, SF_NMETHOD_METHOD, SF_NMETHOD_IMMUTABLE_SIZE, start, &members) ||
        members.of[SF_NMETHOD_LEVEL] > SF_TOP_TIER)
        return false;
    nmethod->blob = *blob;
    nmethod->method = members.of[SF_NMETHOD_METHOD];
    nmethod->tier = (uint8_t)members.of[SF_NMETHOD_LEVEL];
    nmethod->is_osr = (int64_t)members.of[SF_NMETHOD_ENTRY_BCI] != ENTRY_BCI;
    nmethod->osr_bci = (int32_t)members.of[SF_NMETHOD_ENTRY_BCI];
    nmethod->original_pc_slot = (int32_t)members.of[SF_NMETHOD_ORIGINAL_PC];
    enum sf_field entry = nmethod->is_osr ? SF_NMETHOD_OSR_ENTRY : SF_NMETHOD_VERIFIED_ENTRY;
    nmethod->verified_entry = sf_member_address(vm, &members, entry, blob->code.start);
    nmethod->stubs = start + members.of[SF_NMETHOD_STUBS];
    nmethod->exception_handler = start + members.of[SF_NMETHOD_EXCEPTION_HANDLER];
    nmethod->deopt_handlers[0] = sf_member_address(vm, &members, SF_NMETHOD_DEOPT_HANDLER, start);
    nmethod->deopt_handlers[1] =
        sf_member_address(vm, &members, SF_NMETHOD_DEOPT_MH_HANDLER, start);
    bool has_tables = sf_vm_has(vm, SF_NMETHOD_IMMUTABLE_DATA)
                          ? find_tables_outside_blob(vm, &members, nmethod)
                          : find_tables_in_blob(vm, &members, nmethod);
    return has_tables && is_sane(nmethod->pc_descs) && is_sane(nmethod->scopes) &&
           is_sane(nmethod->metadata);
}

bool sf_pc_desc_from(const struct sf_vm *vm, const struct sf_nmethod *nmethod, uint64_t pc,
                     struct sf_pc_desc *pc_desc)
{
    uint64_t size = sf_vm_offset(vm, SF_PC_DESC_SIZE);
    if (size == 0)
        return false;
    uint64_t low = 0;
    uint64_t high = (nmethod->pc_descs.end - nmethod->pc_descs.start) / size;
    uint64_t found = 0;
    *pc_desc = (struct sf_pc_desc){0};
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        uint64_t entry = nmethod->pc_descs.start + middle * size;
        uint64_t offset;
        if (!sf_vm_read(vm, SF_PC_DESC_PC_OFFSET, entry, &offset))
            return false;
        if (nmethod->blob.code.start + offset < pc) {
            low = middle + 1;
        } else {
            high = middle;
            found = entry;
            pc_desc->pc = nmethod->blob.code.start + offset;
        }
    }
    uint64_t scope = 0;
    if (found && !sf_vm_read(vm, SF_PC_DESC_SCOPE, found, &scope))
        return false;
    pc_desc->scope = (uint32_t)scope;
    return true;
}

bool sf_scope_read(const struct sf_vm *vm, const struct sf_nmethod *nmethod, uint32_t offset,
                   struct sf_scope *scope)
{
    struct sf_stream stream = {&vm->memory, nmethod->scopes.start + offset, nmethod->scopes.end,
                               vm->facts.excluded_bytes, false};
    scope->caller = sf_stream_unsigned(&stream);
    /* Metadata is numbered from 1. */
    uint64_t index = (uint64_t)sf_stream_unsigned(&stream) - 1;
    int64_t bci = (int64_t)(int32_t)sf_stream_unsigned(&stream) + ENTRY_BCI;
    if (stream.failed || bci < LOWEST_MARKER || bci >= UINT16_MAX ||
        index >= (nmethod->metadata.end - nmethod->metadata.start) / SF_WORD_SIZE)
        return false;
    scope->bci = bci < ENTRY_BCI ? SF_NO_BCI : (int32_t)bci;
    return sf_read_word(&vm->memory, nmethod->metadata.start + index * SF_WORD_SIZE,
                        &scope->method) &&
           scope->method != 0;
}
