/* Captures the code that a word may point into. */
#include "corpus/capture/capturer.h"

#include "corpus/stub_names.h"
#include "walker/api/inspection.h"

#include <string.h>

enum {
    /* Enough to see the call before a return address, or a signal trampoline at it. */
    NEAR_RETURN = 16,
    BEFORE_PC = 256,
    AFTER_PC = 64,
    AROUND_NAMELESS_CODE = 512,
    MAX_FUNCTION = 64 << 10,

    NUMBERS_IN_SCOPE = 6,
    HANDLER_ENTRY_SIZE = 12,
    TABLE_PADDING = 4,
};

void sf_keep_heap_block(struct sf_capturer *capturer, const struct sf_blob *blob, uint64_t end,
                        void (*keep)(struct sf_capturer *, struct sf_range))
{
    const struct sf_code_heap *heap = sf_code_heap_at(&capturer->vm, blob->whole.start);
    if (!heap)
        return;
    uint64_t block = blob->whole.start - sf_vm_offset(&capturer->vm, SF_HEAP_BLOCK_SIZE);
    uint64_t first = (block - heap->start) >> heap->log2_segment;
    uint64_t last = (blob->whole.end - 1 - heap->start) >> heap->log2_segment;
    keep(capturer, (struct sf_range){heap->segment_map + first, heap->segment_map + last + 1});
    keep(capturer, sf_string_range(capturer, blob->name));
    keep(capturer, (struct sf_range){block, end});
}

/* A compiler's scratch BufferBlob is large, changes all the time, and is never run. */
static bool is_compiler_buffer(const struct sf_capturer *capturer, const struct sf_blob *blob)
{
    char name[64];
    return blob->kind == SF_BLOB_STUB &&
           sf_read_string(&capturer->vm.memory, blob->name, name, sizeof name) &&
           sf_name_means(name, SF_NAMES_COMPILER_BUFFER);
}

/* The end of the last ScopeDesc. Only padding follows it. */
static uint64_t end_of_scopes(const struct sf_vm *vm, const struct sf_nmethod *nmethod)
{
    uint64_t stride = sf_vm_offset(vm, SF_PC_DESC_SIZE);
    uint64_t last = 0;
    for (uint64_t at = nmethod->pc_descs.start; stride && at < nmethod->pc_descs.end;
         at += stride) {
        uint64_t scope;
        if (sf_vm_read(vm, SF_PC_DESC_SCOPE, at, &scope) && scope > last)
            last = scope;
    }
    struct sf_stream stream = {&vm->memory, nmethod->scopes.start + last, nmethod->scopes.end,
                               vm->facts.excluded_bytes, false};
    for (unsigned i = 0; i < NUMBERS_IN_SCOPE; i++)
        sf_stream_unsigned(&stream);
    return stream.failed ? nmethod->scopes.end : stream.position;
}

static uint64_t table_offset(const struct sf_capturer *capturer, const struct sf_nmethod *nmethod,
                             const char *member)
{
    uint64_t at = sf_member_offset(capturer, member);
    uint16_t offset = 0;
    if (at)
        sf_read_u16(&capturer->vm.memory, nmethod->blob.whole.start + at, &offset);
    return offset;
}

static void zero_padding(uint8_t *data, size_t size, uint64_t start, uint64_t end)
{
    if (start < end && end <= size && end - start < SF_WORD_SIZE)
        memset(data + start, 0, end - start);
}

/* An nmethod's immutable data is malloc'ed, and the padding after three of its tables holds stale
 * heap bytes, which are zeroed here. */
static void keep_immutable_data(struct sf_capturer *capturer, const struct sf_nmethod *nmethod)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t start;
    uint64_t wanted;
    if (!sf_vm_read(vm, SF_NMETHOD_IMMUTABLE_DATA, nmethod->blob.whole.start, &start) ||
        !sf_vm_read(vm, SF_NMETHOD_IMMUTABLE_SIZE, nmethod->blob.whole.start, &wanted))
        return;
    size_t size = sf_capture_read(capturer, sf_range_of(start, wanted));
    uint8_t *data = capturer->scratch.items;
    uint64_t null_checks = table_offset(capturer, nmethod, "nmethod::_nul_chk_table_offset");
    uint64_t handlers = table_offset(capturer, nmethod, "nmethod::_handler_table_offset");
    uint64_t records = nmethod->pc_descs.start - start;
    if (null_checks < handlers)
        zero_padding(data, size, handlers - TABLE_PADDING, handlers);
    if ((records - handlers) % HANDLER_ENTRY_SIZE == TABLE_PADDING)
        zero_padding(data, size, records - TABLE_PADDING, records);
    zero_padding(data, size, end_of_scopes(vm, nmethod) - start, size);
    sf_pack_add_memory(capturer->writer, start, data, size);
}

static void keep_nmethod_data(struct sf_capturer *capturer, const struct sf_blob *blob)
{
    const struct sf_vm *vm = &capturer->vm;
    struct sf_nmethod nmethod;
    uint64_t data;
    uint64_t size;
    if (!sf_nmethod_read(vm, blob, &nmethod))
        return;
    keep_immutable_data(capturer, &nmethod);
    if (sf_vm_read(vm, SF_BLOB_MUTABLE_DATA, blob->whole.start, &data) &&
        sf_vm_read(vm, SF_BLOB_MUTABLE_SIZE, blob->whole.start, &size))
        sf_keep(capturer, sf_range_of(data, size));
    if (sf_vm_has(vm, SF_OOP_MAP_COUNT) &&
        sf_vm_read(vm, SF_BLOB_OOP_MAPS, blob->whole.start, &data) && data)
        sf_keep(capturer, sf_range_of(data + sf_vm_offset(vm, SF_OOP_MAP_COUNT), sizeof(int32_t)));
    sf_keep_method(capturer, nmethod.method);
    uint64_t word;
    for (uint64_t at = nmethod.metadata.start;
         at < nmethod.metadata.end && sf_read_word(&vm->memory, at, &word); at += SF_WORD_SIZE)
        sf_keep_method(capturer, word);
}

void sf_keep_generated_code(struct sf_capturer *capturer, uint64_t address)
{
    struct sf_blob blob;
    /* A return address may lie just past its blob. */
    if (sf_range_holds(capturer->interpreter_blob, address) ||
        !(sf_blob_at(&capturer->vm, address, &blob) ||
          sf_blob_at(&capturer->vm, address - 1, &blob)) ||
        !sf_first_visit(capturer, SF_VISITED_BLOB, blob.whole.start))
        return;
    sf_capture_check(capturer, sf_scrub_allow_near(&capturer->scrub, blob.whole));
    sf_keep_heap_block(capturer, &blob,
                       is_compiler_buffer(capturer, &blob) ? blob.code.start : blob.whole.end,
                       sf_keep);
    if (blob.kind == SF_BLOB_NMETHOD || blob.kind == SF_BLOB_NATIVE_WRAPPER)
        keep_nmethod_data(capturer, &blob);
    capturer->saw_deoptimization |= blob.kind == SF_BLOB_DEOPTIMIZATION;
}

static struct sf_range code_around(const struct sf_module *module, uint64_t address,
                                   uint64_t before, uint64_t after)
{
    return (struct sf_range){
        address - module->code_start > before ? address - before : module->code_start,
        module->code_end - address > after ? address + after : module->code_end};
}

/* Where there is no CFI, a walker has only the code to go by. */
static void keep_function_without_cfi(struct sf_capturer *capturer, const struct sf_module *module,
                                      uint64_t address)
{
    if (sf_module_has_rule(module, NULL, address))
        return;
    const struct sf_symbol *function = sf_module_function(module, address);
    if (function && function->size > 0 && function->size <= MAX_FUNCTION)
        sf_keep(capturer, sf_range_of(module->base + function->start, function->size));
    else
        sf_keep(capturer, code_around(module, address, AROUND_NAMELESS_CODE, AROUND_NAMELESS_CODE));
}

void sf_keep_native_code(struct sf_capturer *capturer, const struct sf_module *module,
                         uint64_t address, bool is_running)
{
    if (address < module->code_start || address > module->code_end)
        return;
    sf_pack_add_function(capturer->writer, module, address);
    sf_pack_add_function(capturer->writer, module, address - 1);
    sf_keep(capturer, is_running ? code_around(module, address, BEFORE_PC, AFTER_PC)
                                 : code_around(module, address, NEAR_RETURN, NEAR_RETURN));
    keep_function_without_cfi(capturer, module, address);
}

bool sf_keep_archived_stub(struct sf_capturer *capturer, uint64_t address)
{
    struct sf_archived_stub stub;
    if (!sf_archived_stub_at(&capturer->vm, capturer->flow, address, &stub))
        return false;
    sf_keep(capturer, stub.code);
    sf_keep_generated_code(capturer, stub.target);
    return true;
}

/* qemu puts AArch64's signal trampoline on an anonymous page. */
bool sf_keep_signal_return(struct sf_capturer *capturer, uint64_t address)
{
    static const uint32_t trampoline[] = {0xd2801168 /* mov x8, #139 */, 0xd4000001 /* svc #0 */};
    uint32_t code[SF_COUNT_OF(trampoline)];
    if (capturer->vm.arch->id != SF_ARCH_AARCH64 || capturer->vm.arch->is_darwin ||
        address % sizeof *code != 0 || !sf_read(&capturer->vm.memory, address, code, sizeof code) ||
        memcmp(code, trampoline, sizeof code) != 0)
        return false;
    struct sf_range range = sf_range_of(address, sizeof code);
    sf_keep(capturer, range);
    return sf_capture_check(capturer, sf_scrub_allow_range(&capturer->scrub, range));
}
