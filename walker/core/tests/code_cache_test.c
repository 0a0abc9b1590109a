/* Blobs, codelets, stubs and debug information, in a made-up JVM. */
#include "walker/core/hotspot/stubs.h"
#include "walker/core/tests/toy_jvm.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const struct sf_vm *const vm = &toy.vm;
static const struct toy_line eight_nops[] = {{"9090909090909090", "nop, 8 times"}, {0}};

static bool locates_code(struct sf_vm *copy)
{
    *copy = toy.vm;
    copy->heap_count = copy->codelet_count = 0;
    return sf_code_cache_locate(copy);
}

static uint64_t new_heap(uint64_t start, uint64_t end)
{
    return WORDS(start, end, [TOY_OBJECT_SIZE / 8] = 0);
}

static void the_code_cache_spans_all_of_its_heaps(void **state)
{
    (void)state;
    static struct sf_vm found;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t heaps = toy_get(0, SF_CODE_CACHE_HEAPS);
    uint64_t last = new_heap(0x3000, 0x4000);
    toy_set(heaps, SF_GROWABLE_LENGTH, 3);
    toy_set(heaps, SF_GROWABLE_DATA,
            WORDS(new_heap(0x5000, 0x6000), new_heap(0x1000, 0x2000), last));
    toy.vm.code_cache = (struct sf_range){0};
    assert_needs_all_it_reads(locates_code(&found));
    assert_true(found.code_cache.start == 0x1000 && found.code_cache.end == 0x6000);
    assert_ptr_equal(sf_code_heap_at(&found, 0x3000), &found.heaps[2]);
    assert_null(sf_code_heap_at(&found, 0x2fff));
    assert_null(sf_code_heap_at(&found, 0x4000));

    toy.vm.layout.fields[SF_CODE_CACHE_HEAP] = (struct sf_field_layout){WORDS(last), 8}; /* JDK 8 */
    assert_needs_all_it_reads(locates_code(&found));
    assert_true(found.code_cache.start == 0x3000 && found.code_cache.end == 0x4000);
    toy_set(last, SF_CODE_HEAP_LOG2_SEGMENT, 64);
    assert_false(locates_code(&found));
}

static bool is_blob_with(uint64_t blob, enum sf_field field, uint64_t value)
{
    struct sf_blob found;
    uint64_t old = toy_get(blob, field);
    toy_set(blob, field, value);
    bool is_blob = sf_blob_at(vm, blob, &found);
    toy_set(blob, field, old);
    return is_blob;
}

static void the_segment_map_leads_to_a_live_blob_that_holds_its_code(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t start = toy_blob("SafepointBlob", 6, eight_nops);
    uint64_t block = start - sf_vm_offset(vm, SF_HEAP_BLOCK_SIZE);
    uint64_t code = toy_get(start, SF_BLOB_CODE_BEGIN);
    uint64_t end = start + toy_get(start, SF_BLOB_SIZE);
    struct sf_blob blob;
    assert_needs_all_it_reads(sf_blob_at(vm, code, &blob) && blob.kind == SF_BLOB_SAFEPOINT);
    assert_true(blob.whole.start == start && blob.code.start == code && blob.frame_size == 48);
    assert_false(sf_blob_at(vm, start - 1, &blob) || sf_blob_at(vm, end, &blob));
    assert_int_equal(sf_heap_block_at(vm, end), block);
    assert_int_equal(sf_heap_block_at(vm, end + 300 * (uint64_t)TOY_SEGMENT), 0); /* free */
    assert_int_equal(sf_heap_block_at(vm, toy.stack), 0);
    toy_write(vm->heaps->segment_map, 1, 1); /* a hop out of the heap */
    assert_int_equal(sf_heap_block_at(vm, vm->heaps->start), 0);

    assert_true(is_blob_with(start, SF_BLOB_CODE_END, code) &&
                is_blob_with(start, SF_BLOB_CODE_END, end));
    assert_false(is_blob_with(start, SF_BLOB_CODE_END, code - 1));
    assert_false(is_blob_with(start, SF_BLOB_CODE_END, end + 1));
    assert_false(is_blob_with(start, SF_BLOB_CODE_BEGIN, start));
    assert_false(is_blob_with(start, SF_BLOB_NAME, 0));
    assert_true(is_blob_with(start, SF_BLOB_SIZE, 64 << 20));
    assert_false(is_blob_with(start, SF_BLOB_SIZE, (64 << 20) + 1));

    toy_set(start, SF_BLOB_FRAME_SIZE, (uint64_t)-1); /* not set */
    assert_true(sf_blob_at(vm, code, &blob) && blob.frame_size == 0);
    toy_set(block, SF_HEAP_BLOCK_USED, 0);
    assert_false(sf_blob_at(vm, code, &blob));
}

static void a_codelets_code_follows_its_aligned_header(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t entry;
    uint64_t template;
    toy_codelet("method entry point (kind = native)", -1,
                (const struct toy_line[]){{"90", "nop", &entry}, {0}});
    toy_codelet("empty", -1, (const struct toy_line[]){{0}});
    toy_codelet("nop", 0, (const struct toy_line[]){{"90", "nop", &template}, {0}});
    assert_int_equal(vm->codelet_count, 2);
    assert_true(sf_codelet_at(vm, entry)->is_method_entry &&
                !sf_codelet_at(vm, entry)->is_bytecode);
    assert_true(sf_codelet_at(vm, template)->is_bytecode &&
                !sf_codelet_at(vm, template)->is_method_entry);
    assert_ptr_equal(sf_codelet_at(vm, entry + 31), vm->codelets);
    assert_null(sf_codelet_at(vm, entry + 32));
    assert_null(sf_codelet_at(vm, template - 1));

    static struct sf_vm found;
    toy_set(template - 32, SF_CODELET_LENGTH, 96); /* past the interpreter's end */
    assert_true(locates_code(&found) && found.codelet_count == 1);
    toy_set(template - 32, SF_CODELET_LENGTH, 0); /* the next one is this one again */
    assert_true(locates_code(&found) && found.codelet_count == 1);
    toy_set(toy_get(0, SF_INTERPRETER_CODE), SF_STUB_QUEUE_END, 64);
    assert_needs_all_it_reads(locates_code(&found) && found.codelet_count > 0);
}

static uint64_t descriptor(uint64_t next, uint64_t begin, uint64_t end)
{
    return WORDS(next, 0, toy.libjvm.start + (end & 0xff), begin, end);
}

static void the_list_of_stubs_is_the_longest_that_reaches_the_call_stub(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t code = vm->heaps->start;
    uint64_t *data = (uint64_t *)(uintptr_t)toy.libjvm.data_start;
    uint64_t call_stub = descriptor(0, code, code + 0x10);
    uint64_t inner = descriptor(call_stub, code + 0x28, code + 0x30);
    uint64_t head =
        descriptor(descriptor(inner, code + 0x20, code + 0x38), code + 0x20, code + 0x40);
    toy.vm.call_stub_return = code + 8;
    data[1] = inner;
    data[2] =
        descriptor(descriptor(descriptor(descriptor(0, code + 16, code + 32), code + 16, code + 32),
                              code + 16, code + 32),
                   code + 16, code + 32);
    data[3] = descriptor(head, toy.stack, toy.stack + 8); /* its code is not in the code cache */
    data[4] = WORDS(head, 0, toy.stack, code + 16, code + 32); /* its name is no text */
    data[23] = head;
    data[30] = head;                                   /* a later copy */
    data[32] = descriptor(head, code + 16, code + 32); /* past libjvm's data */
    toy.vm.stub_list = sf_stub_list_locate(vm, &toy.libjvm);
    assert_int_equal(vm->stub_list, (uintptr_t)&data[23]);

    struct sf_stub stub;
    assert_true(sf_stub_at(vm, code + 0x2f, &stub) && stub.code.end == code + 0x30);
    assert_true(sf_stub_at(vm, code + 0x30, &stub) && stub.code.end == code + 0x38);
    assert_false(sf_stub_at(vm, code + 0x10, &stub));
    assert_needs_all_it_reads(sf_stub_at(vm, code, &stub));
    data[5] = WORDS(head, 0, toy_string("load_barrier_stub_rax"), code + 0x40, code + 0x48);
    assert_int_equal(sf_stub_list_locate(vm, &toy.libjvm), (uintptr_t)&data[5]);
    data[5] = 0;
    data[23] = data[30] = data[1] = call_stub;
    assert_int_equal(sf_stub_list_locate(vm, &toy.libjvm), (uintptr_t)&data[1]);
    data[23] = data[30] = data[1] = 0;
    assert_int_equal(sf_stub_list_locate(vm, &toy.libjvm), 0);

    data[23] = head;
    toy_write(call_stub, head, SF_WORD_SIZE); /* the list becomes a cycle */
    assert_true(sf_stub_at(vm, code + 0x2f, &stub) && stub.code.end == code + 0x30);
}

static void a_dispatch_stub_is_named_from_the_vtable_stub_before_it(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t vtable;
    uint64_t itable;
    uint64_t start;
    /* clang-format off */
    const struct toy_line lines[] = {
        {"0000000000000000", "_next", &start},
        {"0500090000000100", "_index, _ame_offset, _npe_offset, _type: vtable"},
        {"488b4608488b5828", "mov rax, [rsi+8]; mov rbx, [rax+0x28]", &vtable},
        {"ff6340cccccccccc", "jmp [rbx+0x40]"},
        {"0000000000000000", "_next"},
        {"0500090000000000", "_index, _ame_offset, _npe_offset, _type: itable"},
        {"0000000000000000", "a decoy", &itable},
        {"0500090009000100", "its two offsets are the same"},
        {"0000000000000000", "a decoy"},
        {"0500090000000200", "it has no such type"},
        {"0000000000000000", "a decoy"},
        {"0500000400000100", "it is too long"},
        {"0100000000000000", "a decoy that links to no stub"},
        {"0500090000000100", "and is otherwise right"},
        {"ff6340", "jmp [rbx+0x40]"},
        {0},
    };
    /* clang-format on */
    struct sf_blob blob;
    assert_true(sf_blob_at(vm, toy_blob("vtable chunks", 0, lines), &blob));
    toy_write(itable - 16, start, SF_WORD_SIZE);
    assert_int_equal(sf_vtable_stub_name(vm, &blob, vtable - 1), blob.name);
    assert_needs_all_it_reads(sf_vtable_stub_name(vm, &blob, vtable) != blob.name);
    assert_string_equal(sf_synthetic_stub_name(sf_vtable_stub_name(vm, &blob, vtable)),
                        "vtable stub");
    assert_string_equal(sf_synthetic_stub_name(sf_vtable_stub_name(vm, &blob, itable - 1)),
                        "vtable stub");
    assert_string_equal(sf_synthetic_stub_name(sf_vtable_stub_name(vm, &blob, blob.code.end - 1)),
                        "itable stub");
    assert_null(sf_synthetic_stub_name(SF_VTABLE_PATCHER_NAME + 1));
}

static bool reads_nmethod(uint64_t address, struct sf_nmethod *nmethod)
{
    struct sf_blob blob;
    return sf_blob_at(vm, address, &blob) && sf_nmethod_read(vm, &blob, nmethod) &&
           blob.kind == SF_BLOB_NMETHOD;
}

static void a_pc_takes_the_first_pc_desc_that_is_not_before_it(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t method = toy_method(toy.klass, "run");
    uint64_t address = toy_nmethod(method, 4, 2, eight_nops);
    uint64_t code = toy_get(address, SF_BLOB_CODE_BEGIN);
    for (int32_t offset = 2; offset <= 6; offset += 2)
        toy_pc_desc(address, code + (uint64_t)offset, CHAIN({method, offset}));
    struct sf_nmethod nmethod;
    struct sf_pc_desc pc_desc;
    struct sf_scope scope;
    assert_needs_all_it_reads(reads_nmethod(address, &nmethod));
    for (uint64_t offset = 1; offset <= 6; offset++) {
        assert_needs_all_it_reads(sf_pc_desc_from(vm, &nmethod, code + offset, &pc_desc));
        assert_needs_all_it_reads(sf_scope_read(vm, &nmethod, pc_desc.scope, &scope));
        assert_int_equal(pc_desc.pc - code, offset + offset % 2);
        assert_int_equal(scope.bci, offset + offset % 2);
    }
    assert_true(sf_pc_desc_from(vm, &nmethod, code + 7, &pc_desc) && !pc_desc.pc && !pc_desc.scope);
    toy.vm.layout.fields[SF_PC_DESC_SIZE].offset = 0;
    assert_false(sf_pc_desc_from(vm, &nmethod, code, &pc_desc));
}

static void an_nmethod_needs_a_tier_and_tables_of_a_likely_size(void **state)
{
    (void)state;
    static const enum sf_field sizes[] = {SF_NMETHOD_LEVEL, SF_NMETHOD_PC_DESCS,
                                          SF_NMETHOD_IMMUTABLE_SIZE, SF_BLOB_MUTABLE_SIZE};
    static const enum sf_field needed[] = {SF_NMETHOD_IMMUTABLE_SIZE, SF_BLOB_MUTABLE_SIZE,
                                           SF_BLOB_RELOCATION_SIZE};
    struct sf_nmethod nmethod;
    for (size_t i = 0; i < SF_COUNT_OF(sizes) + SF_COUNT_OF(needed); i++) {
        toy_start(SF_ARCH_X86_64, 25);
        uint64_t address = toy_nmethod(toy_method(toy.klass, "run"), 4, 2, eight_nops);
        if (i < SF_COUNT_OF(sizes))
            toy_set(address, sizes[i], i == 0 ? 5 : 65 << 20);
        else
            toy_remove(needed[i - SF_COUNT_OF(sizes)]);
        assert_false(reads_nmethod(address, &nmethod));
    }
}

#define REFUSED 70000

/* A scope is its sender's offset, its Method's number from 1, and its bci + 1, in JDK 17's bytes.
 */
static int32_t bci_of(const char *bytes, size_t size)
{
    uint64_t scopes = toy_copy(bytes, size);
    uint64_t metadata = WORDS(0x1230, 0, 0x4560, 0x7890);
    struct sf_nmethod nmethod = {.scopes = {scopes, scopes + size},
                                 .metadata = {metadata, metadata + sizeof(uint64_t[3])}};
    struct sf_scope scope;
    return sf_scope_read(vm, &nmethod, 0, &scope) ? scope.bci : REFUSED;
}

#define BCI_OF(bytes) bci_of(bytes, sizeof(bytes) - 1)

static void a_scope_has_a_method_and_a_bci_or_one_of_graals_markers(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 17);
    assert_int_equal(BCI_OF("\0\1\0"), -1);
    assert_int_equal(BCI_OF("\0\3\6"), 5);
    assert_int_equal(BCI_OF("\0\1\xff\xfc\x0c"), 65534);
    assert_int_equal(BCI_OF("\0\1\xc0\xfd\x0c"), REFUSED);
    assert_int_equal(BCI_OF("\0\1\xff\xfc\xfc\xfc\xfc"), SF_NO_BCI); /* -2: UNWIND_BCI */
    assert_int_equal(BCI_OF("\0\1\xfb\xfc\xfc\xfc\xfc"),
                     SF_NO_BCI); /* -6: INVALID_FRAMESTATE_BCI */
    assert_int_equal(BCI_OF("\0\1\xfa\xfc\xfc\xfc\xfc"), REFUSED);
    assert_int_equal(BCI_OF("\0\0\6"), REFUSED); /* no Method */
    assert_int_equal(BCI_OF("\0\2\6"), REFUSED); /* one that has been cleared */
    assert_int_equal(BCI_OF("\0\4\6"), REFUSED); /* past the metadata */
    assert_int_equal(BCI_OF("\0\1"), REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_code_cache_spans_all_of_its_heaps),
        cmocka_unit_test(the_segment_map_leads_to_a_live_blob_that_holds_its_code),
        cmocka_unit_test(a_codelets_code_follows_its_aligned_header),
        cmocka_unit_test(the_list_of_stubs_is_the_longest_that_reaches_the_call_stub),
        cmocka_unit_test(a_dispatch_stub_is_named_from_the_vtable_stub_before_it),
        cmocka_unit_test(a_pc_takes_the_first_pc_desc_that_is_not_before_it),
        cmocka_unit_test(an_nmethod_needs_a_tier_and_tables_of_a_likely_size),
        cmocka_unit_test(a_scope_has_a_method_and_a_bci_or_one_of_graals_markers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
