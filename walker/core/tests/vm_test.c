/* What is learnt of a JVM from its VMStructs tables and flags; and ZGC, which those describe. */
#include "walker/core/hotspot/heap.h"
#include "walker/core/hotspot/stubs.h"
#include "walker/core/tests/toy_jvm.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

struct row {
    uint64_t name, member, type, is_static_or_unsigned, offset, address;
};

enum table {
    FIELDS,
    TYPES,
    INTS,
    LONGS,
    TABLE_COUNT
};

static struct {
    uint64_t start, count;
} tables[TABLE_COUNT];
static struct sf_vm vm;
static struct sf_error error;

static void add_row(enum table table, struct row row)
{
    struct row *rows = (struct row *)(uintptr_t)tables[table].start;
    rows[tables[table].count++] = row;
}

static void export_field(const char *name, const char *type, uint64_t value)
{
    const char *colons = strstr(name, "::");
    bool is_static = value >= toy.start;
    add_row(FIELDS, (struct row){toy_copy(name, (size_t)(colons - name)), toy_string(colons + 2),
                                 toy_string(type), is_static, is_static ? 0 : value,
                                 is_static ? value : 0});
}

static void export(enum table table, const char *name, uint64_t value)
{
    add_row(table, (struct row){toy_string(name), 0, 0, name[0] == 'u', value, 0});
}

static void export_variables(void)
{
    static struct sf_symbol variables[24];
    const uint64_t stride = sizeof(struct row);
    const struct {
        const char *name;
        uint64_t value;
    } values[] = {
        {"gHotSpotVMStructs", tables[FIELDS].start},
        {"gHotSpotVMStructEntryArrayStride", stride},
        {"gHotSpotVMStructEntryTypeNameOffset", offsetof(struct row, name)},
        {"gHotSpotVMStructEntryFieldNameOffset", offsetof(struct row, member)},
        {"gHotSpotVMStructEntryTypeStringOffset", offsetof(struct row, type)},
        {"gHotSpotVMStructEntryIsStaticOffset", offsetof(struct row, is_static_or_unsigned)},
        {"gHotSpotVMStructEntryOffsetOffset", offsetof(struct row, offset)},
        {"gHotSpotVMStructEntryAddressOffset", offsetof(struct row, address)},
        {"gHotSpotVMTypes", tables[TYPES].start},
        {"gHotSpotVMTypeEntryArrayStride", stride},
        {"gHotSpotVMTypeEntryTypeNameOffset", offsetof(struct row, name)},
        {"gHotSpotVMTypeEntryIsUnsignedOffset", offsetof(struct row, is_static_or_unsigned)},
        {"gHotSpotVMTypeEntrySizeOffset", offsetof(struct row, offset)},
        {"gHotSpotVMIntConstants", tables[INTS].start},
        {"gHotSpotVMIntConstantEntryArrayStride", stride},
        {"gHotSpotVMIntConstantEntryNameOffset", offsetof(struct row, name)},
        {"gHotSpotVMIntConstantEntryValueOffset", offsetof(struct row, offset)},
        {"gHotSpotVMLongConstants", tables[LONGS].start},
        {"gHotSpotVMLongConstantEntryArrayStride", stride},
        {"gHotSpotVMLongConstantEntryNameOffset", offsetof(struct row, name)},
        {"gHotSpotVMLongConstantEntryValueOffset", offsetof(struct row, offset)},
    };
    for (size_t i = 0; i < SF_COUNT_OF(values); i++)
        variables[i] = (struct sf_symbol){(uint32_t)(WORDS(values[i].value) - toy.libjvm.base),
                                          SF_WORD_SIZE, values[i].name};
    toy.libjvm.variables = variables;
    toy.libjvm.variable_count = SF_COUNT_OF(values);
}

static void start(enum sf_arch arch, int version)
{
    toy_start(arch, version);
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        tables[table].start = toy_new(sizeof(struct row[2 * SF_FIELD_COUNT]));
        tables[table].count = 0;
    }
    export_variables();
    export(TYPES, "jbyte", 1);
    export(TYPES, "u2", 2);
    export(TYPES, "int", 4);
    toy_set(0, SF_VM_MAJOR_VERSION, (uint64_t)version);
    toy_set(0, SF_VM_RELEASE, toy_string("25.0.2+10"));
    toy_set(0, SF_FLAG_TABLE, WORDS([32] = 0));
}

static void set_flag(const char *name, uint64_t value)
{
    uint64_t count = toy_get(0, SF_FLAG_COUNT);
    uint64_t flag = toy_get(0, SF_FLAG_TABLE) + count * sf_vm_offset(&toy.vm, SF_FLAG_SIZE);
    toy_set(flag, SF_FLAG_NAME, toy_string(name));
    toy_set(flag, SF_FLAG_ADDRESS, WORDS(value));
    toy_set(0, SF_FLAG_COUNT, count + 1);
}

/* Exports the toy's layout under the newest names. */
static void publish(void)
{
    static const struct {
        bool is_size;
        const char *names[4];
    } entries[] = {
#define FIELD(id, need, ...) {false, {__VA_ARGS__}},
#define SIZE(id, need, ...) {true, {__VA_ARGS__}},
#include "walker/core/hotspot/layout.def"
    };
    static const char *const types[] = {[1] = "jbyte", [2] = "u2", [4] = "const int", [8] = "int*"};
    for (size_t i = 0; i < SF_FIELD_COUNT; i++) {
        struct sf_field_layout field = toy.vm.layout.fields[i];
        if (field.width && entries[i].is_size)
            export(TYPES, entries[i].names[0], field.offset);
        else if (field.width)
            export_field(entries[i].names[0], types[field.width], field.offset);
    }
}

static bool read_jvm(void)
{
    sf_vm_deinit(&vm);
    error.message[0] = '\0';
    return sf_vm_init(&vm, &toy.target, &error);
}

static void boot(void)
{
    publish();
    assert_true(read_jvm());
}

static int forget_jvm(void **unused)
{
    (void)unused;
    sf_vm_deinit(&vm);
    return 0;
}

static void a_field_has_the_width_and_sign_of_its_type(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64, 25);
    export(INTS, "InvocationEntryBci", UINT32_MAX);
    export(LONGS, "markWord::no_hash", UINT32_MAX);
    boot();
    assert_string_equal(vm.release, "25.0.2+10");
    assert_int_equal(vm.version, 25);
    assert_int_equal(sf_vm_table_find(&vm.tables.constants, "InvocationEntryBci")->value, -1);
    assert_int_equal(sf_vm_table_find(&vm.tables.constants, "markWord::no_hash")->value,
                     UINT32_MAX);
    assert_null(sf_vm_table_find(&vm.tables.types, "int")->type);
    assert_string_equal(sf_vm_table_find(&vm.tables.fields, "Symbol::_length")->type, "u2");

    uint64_t object = WORDS(0x1234567880f08080);
    uint64_t value;
    assert_needs_all_it_reads(sf_vm_read(&vm, SF_NMETHOD_STATE, object, &value));
    assert_int_equal(value, -128);
    assert_true(sf_vm_read(&vm, SF_SYMBOL_LENGTH, object, &value));
    assert_int_equal(value, 0x8080);
    assert_true(sf_vm_read(&vm, SF_ARRAY_LENGTH, object, &value));
    assert_int_equal(value, 0xffffffff80f08080);
    assert_true(sf_vm_read(&vm, SF_ANCHOR_SP, object, &value));
    assert_int_equal(value, 0x1234567880f08080);
    assert_false(sf_vm_read(&vm, SF_THREADS_FIRST, object, &value));
}

static void boot_build(int version, uint64_t frame_size, uint64_t stub_buffer)
{
    start(SF_ARCH_X86_64, version);
    uint64_t queue = toy_get(0, SF_INTERPRETER_CODE);
    uint64_t buffer = toy_get(queue, SF_STUB_QUEUE_BUFFER);
    toy.vm.layout.fields[SF_FRAME_OBJECT_SIZE].offset = frame_size;
    toy.vm.layout.fields[SF_STUB_QUEUE_BUFFER].offset = stub_buffer;
    toy_set(queue, SF_STUB_QUEUE_BUFFER, buffer);
    boot();
}

/* The offsets are those that the classes' declarations give. */
static void exported_structures_show_a_debug_build(void **state)
{
    (void)state;
    static const struct {
        int version;
        uint8_t frame_size, stub_buffer; /* exported */
        uint8_t frame_fp, stub_next, stub_end, entry_parent;
    } builds[] = {
        {8, 48, 8, 32, 0, 40, 0},  {8, 48, 16, 32, 8, 48, 0},  /* product, and debug */
        {17, 48, 8, 32, 0, 32, 0}, {17, 48, 16, 32, 8, 40, 0}, /* no continuations yet */
        {18, 48, 8, 32, 0, 32, 0}, {18, 48, 16, 32, 8, 40, 0},
        {19, 56, 8, 40, 0, 32, 0}, {19, 64, 16, 48, 8, 40, 8}, /* the cookie comes first */
        {25, 56, 8, 40, 0, 32, 8}, {25, 64, 8, 48, 0, 32, 8},  /* it is beside the empty member */
    };
    for (size_t i = 0; i < SF_COUNT_OF(builds); i++) {
        boot_build(builds[i].version, builds[i].frame_size, builds[i].stub_buffer);
        assert_int_equal(vm.facts.frame_object.fp, builds[i].frame_fp);
        assert_int_equal(vm.facts.frame_object.unextended_sp, builds[i].frame_fp + 8);
        assert_int_equal(vm.facts.stub_descriptor.next, builds[i].stub_next);
        assert_int_equal(vm.facts.stub_descriptor.name, builds[i].stub_next + 16);
        assert_int_equal(vm.facts.stub_descriptor.begin, builds[i].stub_end - 8);
        assert_int_equal(vm.facts.stub_descriptor.end, builds[i].stub_end);
        assert_int_equal(vm.facts.continuation_entry.parent, builds[i].entry_parent);
        assert_int_equal(vm.facts.continuation_entry.continuation, builds[i].entry_parent + 8);
    }
}

static bool reads_tables(void)
{
    struct sf_vmstructs found;
    error.message[0] = '\0';
    bool is_read = sf_vmstructs_init(&found, &toy.vm.memory, &toy.libjvm, &error);
    assert_true(is_read || (strstr(error.message, "cannot read") && !found.fields.entries.items));
    sf_vmstructs_deinit(&found);
    return is_read;
}

static void tables_are_read_whole_or_not_at_all(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64, 25);
    export_field("Method::_code", "nmethod*", 8);
    export(INTS, "InvocationEntryBci", 0);
    export(LONGS, "markWord::no_hash", 0);
    assert_needs_all_it_reads(reads_tables());
}

static void expect_refusal(const char *cause)
{
    assert_false(read_jvm());
    assert_string_equal(error.message, cause);
    assert_null(vm.tables.fields.entries.items);
}

static void a_refusal_says_what_is_missing(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64, 25);
    publish();
    const struct {
        enum sf_field field;
        const char *cause;
    } holes[] = {{SF_VM_MAJOR_VERSION, "cannot read the JVM's version"},
                 {SF_VM_RELEASE, "cannot read the JVM's version"},
                 {SF_CODE_CACHE_HEAPS, "cannot read the JVM's code cache"},
                 {SF_CALL_STUB_RETURN, "cannot read the JVM's code cache"}};
    for (size_t i = 0; i < SF_COUNT_OF(holes); i++) {
        uint64_t address = sf_vm_offset(&toy.vm, holes[i].field);
        toy.hole = (struct sf_range){address, address + 1};
        expect_refusal(holes[i].cause);
    }
    toy.libjvm.variable_count--;
    expect_refusal("cannot read the JVM's gHotSpotVMLongConstantEntryValueOffset");
    toy.libjvm.variable_count = 0;
    expect_refusal("not a HotSpot JVM: no library exports gHotSpotVMStructs");
    toy.target.arch = (enum sf_arch)99;
    expect_refusal("the target's architecture is not supported");

    start(SF_ARCH_X86_64, 25);
    toy_remove(SF_BLOB_SIZE);
    publish();
    expect_refusal("this JVM's VMStructs lack CodeBlob::_size");
}

static void flags_give_the_format_of_the_heap_and_the_alignment_of_code(void **state)
{
    (void)state;
    start(SF_ARCH_AARCH64, 25);
    set_flag("UseCompressedOopsToo", 1);
    set_flag("UseCompactObjectHeaders", 0);
    boot();
    assert_memory_equal(&vm.heap, &(struct sf_heap_format){.has_narrow_classes = true},
                        sizeof vm.heap);
    assert_int_equal(vm.code_entry_alignment, 64);
    assert_false(vm.top_tier_is_jvmci || vm.zgc.kind != SF_ZGC_NONE);

    start(SF_ARCH_X86_64, 25);
    set_flag("UseCompressedOops", 1);
    set_flag("UseCompressedClassPointers", 0);
    set_flag("UseCompactObjectHeaders", 1);
    set_flag("UseShenandoahGC", 1);
    set_flag("CodeEntryAlignment", 16);
    set_flag("UseJVMCICompiler", 1);
    boot();
    assert_memory_equal(&vm.heap, &((struct sf_heap_format){true, false, true, true}),
                        sizeof vm.heap);
    assert_int_equal(vm.code_entry_alignment, 16);
    assert_true(vm.top_tier_is_jvmci);
    assert_needs_all_it_reads(sf_vm_flag_address(&vm, "UseCompressedOops"));
    toy_set(0, SF_FLAG_COUNT, 5);
    assert_int_equal(sf_vm_flag_address(&vm, "UseJVMCICompiler"), 0);
}

static void only_the_archives_of_jdk_8_and_9_have_vtable_patchers(void **state)
{
    (void)state;
    for (int version = 8; version <= 10; version++) {
        for (uint64_t is_shared = 0; is_shared <= 1; is_shared++) {
            start(SF_ARCH_X86_64, version);
            set_flag("UseSharedSpaces", is_shared);
            toy_set(0, SF_NARROW_KLASS_BASE, 0x800000000);
            boot();
            assert_int_equal(vm.vtable_patchers.end, is_shared && version < 10 ? 0x8ffffffff : 0);
        }
    }
}

static void a_blobs_kind_overrules_its_name(void **state)
{
    (void)state;
    static const struct {
        const char *constant;
        enum sf_blob_kind kind;
    } kinds[] = {{"CodeBlobKind::Buffer", SF_BLOB_STUB},
                 {"CodeBlobKind::Adapter", SF_BLOB_ADAPTER},
                 {"CodeBlobKind::Vtable", SF_BLOB_VTABLE_STUBS},
                 {"CodeBlobKind::MHAdapter", SF_BLOB_METHOD_HANDLES},
                 {"CodeBlobKind::Deoptimization", SF_BLOB_DEOPTIMIZATION},
                 {"CodeBlobKind::Safepoint", SF_BLOB_SAFEPOINT},
                 {"CodeBlobKind::UncommonTrap", SF_BLOB_DEOPTIMIZATION}};
    start(SF_ARCH_X86_64, 25);
    for (size_t i = 0; i < SF_COUNT_OF(kinds); i++)
        export(INTS, kinds[i].constant, i);
    uint64_t address = toy_blob("LLI", 0, (const struct toy_line[]){{"c3", "ret"}, {0}});
    boot();
    for (size_t i = 0; i < SF_COUNT_OF(kinds); i++) {
        struct sf_blob blob;
        toy_set(address, SF_BLOB_KIND, i);
        assert_true(sf_blob_at(&vm, address, &blob));
        assert_int_equal(blob.kind, kinds[i].kind);
    }
}

/* ZGC. An object that lay at OLD_PLACE in its page has moved, and STAYED has not. */

#define PAGE (UINT64_C(3) << 21)
#define OLD_PLACE (PAGE + 0x12340)
#define STAYED (PAGE + 0x40)
#define IN_OTHER_PAGE (UINT64_C(1) << 21)
#define NEW_PLACE(generation) ((UINT64_C(1) << 43) + 0x1000 * (uint64_t)(generation))
#define HEAP_BASE (UINT64_C(1) << 44)

enum {
    YOUNG = 1,
    OLD,
    FORWARDING_ENTRIES = 1024
};

/* ZHash::uint32_to_uint32(). */
static uint32_t z_hash(uint32_t key)
{
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

/* A granule map with one ZForwarding, in which another object's entry comes first. */
static uint64_t granules_with(uint64_t new_place)
{
    const uint64_t index = (OLD_PLACE - PAGE) >> 3;
    uint64_t forwarding = WORDS(0, PAGE, 3, FORWARDING_ENTRIES, [4 + FORWARDING_ENTRIES] = 0);
    uint64_t *entries = (uint64_t *)(uintptr_t)forwarding + 4;
    entries[z_hash((uint32_t)index) % FORWARDING_ENTRIES] = (index + 1) << 46 | 1;
    entries[(z_hash((uint32_t)index) + 1) % FORWARDING_ENTRIES] = index << 46 | new_place << 1 | 1;
    return WORDS(0, 0, 0, forwarding);
}

/* Each name starts with the collector's letter, as may the field's. */
static void export_z(char letter, const char *pattern, uint64_t value)
{
    char name[64] = "";
    for (size_t i = 0; pattern[i]; i++)
        name[i] = (char)(pattern[i] == '#' ? letter : pattern[i]);
    if (strchr(name, ':'))
        export_field(name, "void*", value);
    else
        export(TYPES, name, value);
}

/* Returns the ZHeap's words. */
static uint64_t *start_zgc(enum sf_arch arch, char letter, uint64_t bad_mask)
{
    start(arch, 21);
    set_flag("UseZGC", 1);
    uint64_t heap = toy_new(TOY_OBJECT_SIZE);
    toy.vm.layout.fields[SF_COLLECTED_HEAP].offset = WORDS(heap - 64);
    toy.vm.layout.fields[SF_Z_LOAD_BAD_MASK].offset = 8;
    export_z(letter, "#GlobalsForVMStructs::_instance_p",
             WORDS(WORDS(0, WORDS(bad_mask), WORDS(HEAP_BASE - 1))));
    export_z(letter, "#GlobalsForVMStructs::_#AddressWeakBadMask", 8);
    export_z(letter, "#GlobalsForVMStructs::_#AddressOffsetMask", 16);
    export_z(letter, "#GranuleMapForForwarding::_map", 8);
    export_z(letter, "#Forwarding::_virtual", 8);
    export_z(letter, "#Forwarding::_object_alignment_shift", 16);
    export_z(letter, "#Forwarding::_entries", 24);
    export_z(letter, "#Forwarding", 32);
    export_z(letter, "#CollectedHeap::_heap", 64);
    export_z(letter, "#Heap::_page_allocator", 8);
    export_z(letter, "#Heap::_page_table", 16);
    export_z(letter, "#Heap::_forwarding_table", 24);
    export_z(letter, "#Heap", 256);
    return (uint64_t *)(uintptr_t)heap;
}

static void expect_object(uint64_t reference, uint64_t expected)
{
    uint64_t field = WORDS(reference);
    uint64_t object;
    assert_needs_all_it_reads(sf_heap_reference(&vm, field, &object));
    assert_int_equal(object, expected);
}

static void a_single_generation_forwards_references_of_a_stale_colour(void **state)
{
    (void)state;
    const uint64_t stale = HEAP_BASE;
    const uint64_t remapped = HEAP_BASE << 2;
    for (const char *letter = "XZ"; *letter; letter++) {
        uint64_t *heap = start_zgc(SF_ARCH_X86_64, *letter, stale);
        heap[4] = granules_with(NEW_PLACE(OLD));
        if (*letter == 'X')
            set_flag("ZGenerational", 0);
        else
            toy_remove(SF_Z_LOAD_BAD_MASK);
        boot();
        expect_object(0, 0);
        expect_object(remapped | OLD_PLACE, remapped | OLD_PLACE);
        expect_object(stale | OLD_PLACE, stale | NEW_PLACE(OLD));
        expect_object(stale | STAYED, stale | STAYED);
        expect_object(stale | IN_OTHER_PAGE, stale | IN_OTHER_PAGE);
    }
}

/* zAddress.hpp: the low bits are RRRRMMmmFFrr0000. `remap` is 0 to 3, for ZPointerRemapped00 to 11.
 */
static uint64_t coloured(enum sf_arch arch, uint64_t offset, unsigned remap)
{
    if (arch == SF_ARCH_AARCH64)
        return (HEAP_BASE | offset) << 16 | (0xf000U ^ 0x1000U << remap);
    return (HEAP_BASE | offset) << (13 + remap) | 0x1000U << remap;
}

static void check_generations(enum sf_arch arch, unsigned good)
{
    const uint64_t remembered_twice = 0x30;
    uint64_t *heap = start_zgc(arch, 'Z', ~coloured(arch, 0, good) & 0xf000);
    uint64_t *old = heap + 8;
    uint64_t *young = heap + 16;
    heap[4] = old[0] = young[0] =
        (uintptr_t)&heap[1];                 /* the page allocator; the first is a decoy */
    old[1] = young[1] = (uintptr_t)&heap[2]; /* the page table */
    old[3] = granules_with(NEW_PLACE(OLD));
    young[3] = granules_with(NEW_PLACE(YOUNG));
    boot();
    expect_object(0xffff, 0);
    expect_object(coloured(arch, OLD_PLACE, good), HEAP_BASE | OLD_PLACE);
    expect_object(coloured(arch, OLD_PLACE, good ^ 1), HEAP_BASE | NEW_PLACE(YOUNG));
    expect_object(coloured(arch, OLD_PLACE, good ^ 1) | remembered_twice,
                  HEAP_BASE | NEW_PLACE(YOUNG));
    expect_object(coloured(arch, OLD_PLACE, good ^ 2), HEAP_BASE | NEW_PLACE(OLD));
    expect_object(coloured(arch, STAYED, good ^ 2), HEAP_BASE | STAYED);

    /* ZBarrier::remap_generation(), where both have moved. */
    expect_object(coloured(arch, OLD_PLACE, good ^ 3) | remembered_twice,
                  HEAP_BASE | NEW_PLACE(OLD));
    expect_object(coloured(arch, OLD_PLACE, good ^ 3) | 0x10, HEAP_BASE | NEW_PLACE(YOUNG));
    young[3] = WORDS(0, 0, 0, 0);
    expect_object(coloured(arch, OLD_PLACE, good ^ 3), HEAP_BASE | NEW_PLACE(OLD));
    expect_object(coloured(arch, OLD_PLACE, good ^ 1), HEAP_BASE | OLD_PLACE);

    uint64_t colourless = HEAP_BASE << 16 | (arch == SF_ARCH_AARCH64 ? 0xf000 : 0);
    assert_false(sf_zgc_resolve(&vm, &colourless));
}

static void a_colour_says_which_generation_has_moved_an_object(void **state)
{
    (void)state;
    for (unsigned good = 0; good < 4; good++) {
        check_generations(SF_ARCH_X86_64, good);
        check_generations(SF_ARCH_AARCH64, good);
    }
}

static void a_jvm_that_is_forgotten_keeps_no_memory(void **state)
{
    (void)state;
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
    start(SF_ARCH_X86_64, 25);
    boot();
    size_t in_use[2];
    for (size_t round = 0; round < 40; round++) { /* malloc first fills its own caches */
        sf_walker_destroy(sf_walker_create(&toy.target, &error));
        in_use[round >= 20] = mallinfo2().uordblks;
    }
    assert_in_range(in_use[1], 0, in_use[0] + 4096);
#else
    skip(); /* there is no mallinfo2() */
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_has_the_width_and_sign_of_its_type),
        cmocka_unit_test(exported_structures_show_a_debug_build),
        cmocka_unit_test(tables_are_read_whole_or_not_at_all),
        cmocka_unit_test(a_refusal_says_what_is_missing),
        cmocka_unit_test(flags_give_the_format_of_the_heap_and_the_alignment_of_code),
        cmocka_unit_test(only_the_archives_of_jdk_8_and_9_have_vtable_patchers),
        cmocka_unit_test(a_blobs_kind_overrules_its_name),
        cmocka_unit_test(a_single_generation_forwards_references_of_a_stale_colour),
        cmocka_unit_test(a_colour_says_which_generation_has_moved_an_object),
        cmocka_unit_test(a_jvm_that_is_forgotten_keeps_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, forget_jvm);
}
