/* Methods, classes, objects, threads and stack chunks, in a made-up JVM. */
#include "walker/core/hotspot/chunks.h"
#include "walker/core/hotspot/heap.h"
#include "walker/core/hotspot/threads.h"
#include "walker/core/hotspot/unsigned5.h"
#include "walker/core/tests/toy_jvm.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const struct sf_vm *const vm = &toy.vm;

static void a_method_is_named_through_its_constant_pool(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t address = toy_method(toy.klass, "run");
    struct sf_method method;
    struct sf_method_symbols symbols;
    assert_needs_all_it_reads(sf_method_read(vm, address, &method));
    assert_needs_all_it_reads(sf_method_symbols(vm, &method, &symbols) && symbols.file);
    assert_needs_all_it_reads(sf_symbol_equals(vm, symbols.signature, "()V"));
    assert_true(sf_symbol_equals(vm, symbols.file, "Toy.java"));
    assert_needs_all_it_reads(sf_method_is(vm, address, "Toy", "run"));
    assert_false(sf_method_is(vm, address, "Toy", "ru") || sf_method_is(vm, address, "Boy", "run"));
    assert_false(sf_method_is_native(vm, address));

    /* Up to JDK 14 the class has the index of its source file. 0 stands for none. */
    toy_remove(SF_POOL_SOURCE_FILE);
    assert_true(sf_method_symbols(vm, &method, &symbols) && !symbols.file && !symbols.file_slot);
    toy_set(toy.klass, SF_KLASS_SOURCE_FILE, toy_pool_index(toy.klass, "Old.java"));
    assert_true(sf_method_symbols(vm, &method, &symbols) &&
                sf_symbol_equals(vm, symbols.file, "Old.java"));

    toy_set(method.const_method, SF_CONST_METHOD_SIGNATURE, toy_get(symbols.pool, SF_POOL_LENGTH));
    assert_false(sf_method_symbols(vm, &method, &symbols));
    address = toy_native_method(toy.klass, "poke");
    assert_needs_all_it_reads(sf_method_is_native(vm, address));
}

static void a_symbols_length_may_share_a_word_with_its_reference_count(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 13);
    uint64_t symbol = toy_symbol("run");
    toy.vm.layout.fields[SF_SYMBOL_LENGTH].width = 4;
    toy_set(symbol, SF_SYMBOL_LENGTH, 3 << 16 | 0xffff);
    assert_true(sf_symbol_equals(vm, symbol, "run"));
}

static void a_line_is_that_of_the_nearest_entry_at_or_before_the_bci(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 17);
    struct sf_method method;
    assert_true(sf_method_read(vm, toy_method(toy.klass, "loop"), &method));
    /* A step is bci << 3 | line, or 0xff and two numbers with their sign in the lowest bit. */
    /* clang-format off */
    static const uint8_t table[] = {
        0xff, 0, 2 * 40,    /* bci 0:  line 40 */
        9 << 3 | 7,         /* bci 9:  line 47 */
        0xff, 2 * 5 - 1, 3, /* bci 4:  line 45 */
        0 << 3 | 1,         /* bci 4:  line 46 */
        8 << 3 | 2,         /* bci 12: line 48 */
        0,
        1 << 3 | 1,         /* a decoy */
    };
    /*                               bci 0            4                   9           12 */
    static const int32_t lines[] = {40, 40, 40, 40, 40, 45, 46, 46, 46, 46, 47, 47, 47, 48, 48, 48, 48, 0};
    /* clang-format on */
    memcpy((void *)(uintptr_t)method.bytecodes.end, table, sizeof table);
    for (int32_t bci = -1; bci <= TOY_CODE_SIZE; bci++)
        assert_int_equal(sf_method_line(vm, &method, bci), lines[bci + 1]);
    assert_int_equal(sf_method_line(vm, &method, SF_NO_BCI), 0);
    assert_needs_all_it_reads(sf_method_line(vm, &method, 15));

    /* The table may not run past the ConstMethod, and a flag says whether there is one. */
    toy_set(method.const_method, SF_CONST_METHOD_WORDS,
            (method.bytecodes.end - method.const_method) / 8 + 1);
    assert_int_equal(sf_method_line(vm, &method, 15), 0);
    assert_int_equal(sf_method_line(vm, &method, 9), 47);
    toy_set(method.const_method, SF_CONST_METHOD_FLAGS, 0xfffe);
    assert_int_equal(sf_method_line(vm, &method, 9), 0);
}

static void a_compressed_integer_has_at_most_five_bytes(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 17);
    uint64_t start = toy_string("\xff\xfc\xfc\xfc\xfc\x05");
    struct sf_stream stream = {&vm->memory, start, start + 6, 0, false};
    assert_int_equal(sf_stream_unsigned(&stream), UINT32_MAX);
    assert_int_equal(sf_stream_signed(&stream), (uint32_t)-3);
    assert_false(stream.failed);
    assert_int_equal(sf_stream_byte(&stream), 0);
    stream.position = start;
    assert_int_equal(sf_stream_byte(&stream), 0);
    assert_int_equal(sf_stream_unsigned(&stream), 0);
}

static void a_jmethod_id_is_in_its_holders_table(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    toy_method(toy.klass, "first");
    uint64_t address = toy_method(toy.klass, "second");
    struct sf_method method;
    assert_int_equal(sf_method_id(vm, address), toy_method_id(address));
    assert_needs_all_it_reads(sf_method_id(vm, address));
    toy_write(toy_get(toy.klass, SF_KLASS_METHOD_IDS), 1, SF_WORD_SIZE);
    assert_int_equal(sf_method_id(vm, address), 0);

    assert_needs_all_it_reads(sf_method_read(vm, address, &method) &&
                              sf_method_is_current(vm, &method));
    toy_set(toy.klass, SF_KLASS_POOL, toy_new(0));
    assert_false(sf_method_is_current(vm, &method));
}

static uint64_t new_thread(uint64_t tid)
{
    uint64_t thread = toy_new(TOY_OBJECT_SIZE);
    uint64_t os_thread = toy_new(TOY_OBJECT_SIZE);
    toy_set(os_thread, SF_OS_THREAD_ID, tid);
    toy_set(thread, SF_THREAD_OS_THREAD, tid ? os_thread : 0);
    toy_set(thread, SF_THREAD_STATE, 10);
    toy_set(thread, SF_THREAD_STACK_BASE, 0x9000);
    toy_set(thread, SF_THREAD_STACK_SIZE, 0x1000);
    return thread;
}

static bool lists(uint64_t first, uint64_t second)
{
    struct sf_thread_cursor cursor = {0};
    static struct sf_java_thread threads[3];
    threads[1].tid = 99;
    return sf_java_thread_next(vm, &cursor, &threads[0]) && threads[0].address == first &&
           threads[0].tid == 41 && threads[0].state == 10 && threads[0].stack.start == 0x8000 &&
           threads[0].stack.end == 0x9000 && sf_java_thread_next(vm, &cursor, &threads[1]) &&
           threads[1].address == second && threads[1].tid == 0 &&
           !sf_java_thread_next(vm, &cursor, &threads[2]);
}

static void threads_are_in_an_array_or_before_jdk_10_in_a_chain(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t running = new_thread(41);
    uint64_t starting = new_thread(0);
    uint64_t list = toy_new(TOY_OBJECT_SIZE);
    toy_set(0, SF_THREADS_LIST, list);
    toy_set(list, SF_THREADS_LIST_LENGTH, 2);
    toy_set(list, SF_THREADS_LIST_ITEMS, WORDS(running, starting, running /* a decoy */));
    assert_true(lists(running, starting));
    toy_set(list, SF_THREADS_LIST_LENGTH, 1);
    struct sf_java_thread thread;
    assert_needs_all_it_reads(sf_java_thread_next(vm, &(struct sf_thread_cursor){0}, &thread) &&
                              thread.tid);

    toy.vm.layout.fields[SF_THREADS_FIRST] = (struct sf_field_layout){WORDS(running), 8};
    toy_set(running, SF_THREAD_NEXT, starting);
    assert_true(lists(running, starting));
    struct sf_anchor anchor;
    assert_needs_all_it_reads(sf_anchor_read(vm, running + TOY_ANCHOR, &anchor));
}

static void expect_reference(uint64_t field, uint64_t expected)
{
    uint64_t object;
    assert_needs_all_it_reads(sf_heap_reference(vm, field, &object));
    assert_int_equal(object, expected);
}

static void a_reference_may_be_narrow_or_lead_to_a_forwarded_object(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t object = WORDS(1);
    uint64_t old_copy = WORDS(object | 3);
    uint64_t marked = WORDS(3);
    uint64_t inflated = WORDS(object | 2);
    expect_reference(WORDS(old_copy), old_copy);
    toy.vm.heap.has_forwarding_marks = true;
    expect_reference(WORDS(old_copy), object);
    expect_reference(WORDS(marked), marked);
    expect_reference(WORDS(inflated), inflated);
    expect_reference(WORDS(0), 0);

    toy.vm.heap.has_narrow_oops = true;
    toy_set(0, SF_OOP_BASE, toy.start);
    toy_set(0, SF_OOP_SHIFT, 3);
    expect_reference(WORDS(UINT64_C(7) << 32 | (old_copy - toy.start) / 8), object);
    expect_reference(WORDS(UINT64_C(7) << 32), 0);
    toy_set(0, SF_OOP_SHIFT, 32);
    assert_false(sf_heap_reference(vm, WORDS(0), &object));
}

static void expect_class(uint64_t object, size_t header_size)
{
    uint64_t klass;
    assert_int_equal(sf_object_header_size(vm), header_size);
    assert_needs_all_it_reads(sf_object_class(vm, object, &klass));
    assert_int_equal(klass, toy.klass);
}

static void an_objects_class_is_after_its_mark_word_or_in_it(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t narrow = (toy.klass - toy.start) >> 6;
    toy_set(0, SF_NARROW_KLASS_BASE, toy.start);
    toy_set(0, SF_NARROW_KLASS_SHIFT, 6);
    expect_class(WORDS(1, toy.klass), 16);
    toy.vm.heap.has_narrow_classes = true;
    expect_class(WORDS(1, UINT64_C(7) << 32 | narrow), 12);
    toy.vm.heap.has_compact_headers = true;
    expect_class(WORDS(narrow << 42 | 1, 7), 8);

    /* The layout helper: 0 for an abstract class, negative for an array, odd for a slow path. */
    uint64_t size;
    assert_false(sf_instance_size(vm, toy.klass, &size));
    toy_set(toy.klass, SF_KLASS_LAYOUT, (uint64_t)-24);
    assert_false(sf_instance_size(vm, toy.klass, &size));
    toy_set(toy.klass, SF_KLASS_LAYOUT, 24 | 1);
    assert_needs_all_it_reads(sf_instance_size(vm, toy.klass, &size));
    assert_int_equal(size, 24);

    uint64_t subclass = toy_class("Top", toy.klass);
    assert_int_equal(sf_class_ancestor(vm, subclass, "Toy"), toy.klass);
    assert_int_equal(sf_class_ancestor(vm, toy.klass, "Top"), 0);
    toy_set(toy.klass, SF_KLASS_SUPER, subclass);
    assert_int_equal(sf_class_ancestor(vm, subclass, "in a cycle"), 0);
}

static void fields_are_numbers_in_a_stream(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 21);
    uint8_t a = (uint8_t)toy_pool_index(toy.klass, "a");
    uint8_t b = (uint8_t)toy_pool_index(toy.klass, "b");
    uint8_t c = (uint8_t)toy_pool_index(toy.klass, "c");
    toy_set(sizeof(uint64_t), SF_VM_SYMBOLS, toy_symbol("injected"));
    /* clang-format off */
    uint8_t stream[] = {
        0, 0, 0, 0, /* the array's length */
        2, 1,       /* Java fields, injected fields */
        /* name, signature, offset, access, flags */
        a, 9, 16, 0, 1 | 4 | 16, 9, 9, 9, /* initial value, generic signature, contention group */
        b, 9, 20, 0, 8,                   /* stable */
        1, 9, 24, 0, 2,                   /* injected: the name is in vmSymbols */
        c, 9, 28, 0, 0,                   /* a decoy */
    };
    /* clang-format on */
    for (size_t i = 4; i < sizeof stream; i++)
        stream[i]++;
    stream[0] = sizeof stream - 4;
    toy_set(toy.klass, SF_KLASS_FIELD_STREAM, toy_copy(stream, sizeof stream));
    assert_needs_all_it_reads(sf_class_field(vm, toy.klass, "a"));
    assert_int_equal(sf_class_field(vm, toy.klass, "a"), 16);
    assert_int_equal(sf_class_field(vm, toy.klass, "b"), 20);
    assert_int_equal(sf_class_field(vm, toy.klass, "injected"), 24);
    assert_int_equal(sf_class_field(vm, toy.klass, "c"), 0);
    assert_int_equal(sf_class_field(vm, 0, "a"), 0);
}

static void before_jdk_21_a_field_is_six_shorts(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 17);
    toy_remove(SF_KLASS_FIELD_STREAM);
    uint16_t a = (uint16_t)toy_pool_index(toy.klass, "a");
    uint16_t b = (uint16_t)toy_pool_index(toy.klass, "b");
    uint16_t c = (uint16_t)toy_pool_index(toy.klass, "c");
    /* clang-format off */
    const uint16_t fields[] = {
        18, 0, /* the array's length */
        /* access, name, signature, initial value, offset << 2 | tag */
        0, a, 9, 0, 16 << 2 | 1, 0,
        0, b, 9, 0, 20 << 2 | 1, 1,
        0, c, 9, 0, 24 << 2 | 1, 0, /* not counted */
    };
    /* clang-format on */
    toy_set(toy.klass, SF_KLASS_FIELD_ARRAY, toy_copy(fields, sizeof fields));
    toy_set(toy.klass, SF_KLASS_FIELD_COUNT, 2);
    assert_needs_all_it_reads(sf_class_field(vm, toy.klass, "a"));
    assert_int_equal(sf_class_field(vm, toy.klass, "a"), 16);
    assert_int_equal(sf_class_field(vm, toy.klass, "b"), 0x4000 + 20);
    assert_int_equal(sf_class_field(vm, toy.klass, "c"), 0);
}

static uint64_t class_with(const char *name, const char *const *fields)
{
    uint64_t klass = toy_class(name, 0);
    toy_fields(klass, fields);
    return klass;
}

#define CLASS(name, ...) class_with(name, (const char *const[]){__VA_ARGS__, NULL})
#define CHUNK "jdk/internal/vm/StackChunk"

/* In words from the start of its stack, as `start * 100 + end`; or -1 if it is refused. */
static int frames_of(uint64_t klass, int32_t size, int32_t sp, int32_t last_field)
{
    struct sf_chunk chunk = {.pc = 1};
    uint64_t object = WORDS(1, klass, 0, (uint64_t)size, (uint64_t)sp, (uint64_t)last_field);
    uint64_t stack = object + sizeof(uint64_t[6]);
    if (!sf_chunk_read(vm, &(struct sf_chunk_layout){0}, object, &chunk))
        return -1;
    assert_int_equal(chunk.pc, 0);
    assert_int_equal(chunk.whole.end, stack + 8 * (uint64_t)size);
    return (int)((chunk.frames.start - stack) / 8 * 100 + (chunk.frames.end - stack) / 8);
}

static void a_chunks_frames_lie_between_its_sp_and_its_bottom(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t klass = CLASS(CHUNK, "parent", "size", "sp", "bottom");
    assert_int_equal(frames_of(klass, 40, 12, 38), 1238);
    assert_int_equal(frames_of(klass, 40, 0, 40), 40);
    assert_int_equal(frames_of(klass, 40, 40, 38), 3838);
    assert_int_equal(frames_of(klass, 40, 41, 38), -1);
    assert_int_equal(frames_of(klass, 40, -1, 38), -1);
    assert_int_equal(frames_of(klass, 40, 12, 41), -1);
    assert_int_equal(frames_of(klass, 40, 12, -1), -1);
    assert_int_equal(frames_of(toy_class("Subclass", klass), 40, 12, 38), -1);
    assert_int_equal(frames_of(0, 40, 12, 38), -1);

    klass = CLASS(CHUNK, "parent", "size", "sp", "argsize");
    assert_int_equal(frames_of(klass, 40, 12, 2), 1238);
    assert_int_equal(frames_of(klass, 40, 12, 0), 1240);
    assert_int_equal(frames_of(CLASS(CHUNK, "other", "size", "sp", "bottom"), 40, 12, 38), -1);
    assert_int_equal(frames_of(CLASS(CHUNK, "parent", "other", "sp", "bottom"), 1, 1, 1), -1);
    assert_int_equal(frames_of(CLASS(CHUNK, "parent", "size", "other", "bottom"), 40, 12, 38), -1);
    assert_int_equal(frames_of(CLASS(CHUNK, "parent", "size", "sp", "other"), 40, 12, 38), -1);

    struct sf_chunk_layout layout = {0};
    struct sf_chunk chunk;
    uint64_t object =
        WORDS(1, CLASS(CHUNK, "parent", "size", "sp", "bottom", "pc"), 0x1230, 9, 2, 9, 0x4560);
    assert_true(sf_chunk_read(vm, &layout, object, &chunk));
    assert_needs_all_it_reads(sf_chunk_read(vm, &layout, object, &chunk));
    assert_true(chunk.parent == 0x1230 && chunk.pc == 0x4560);
}

static void a_carrier_leads_to_each_of_its_nested_continuations(void **state)
{
    (void)state;
    toy_start(SF_ARCH_X86_64, 25);
    uint64_t klass = CLASS(SF_CONTINUATION_CLASS, "parent", "tail");
    uint64_t nested[3] = {WORDS(1, toy_class("VThreadContinuation", klass), 0, 0x1230)};
    nested[1] = WORDS(1, klass, nested[0], 0);
    nested[2] = WORDS(1, klass, nested[1], 0);
    uint64_t carrier =
        WORDS(1, toy_class("CarrierThread", CLASS("java/lang/Thread", "cont")), nested[2]);
    toy_set(toy.thread, SF_THREAD_OBJECT, WORDS(carrier));
    struct sf_chunk_layout layout = {0};
    uint64_t found;
    assert_false(sf_mounted_continuation(vm, &layout, toy.thread, 3, &found));
    for (unsigned nesting = 0; nesting < 3; nesting++) {
        assert_needs_all_it_reads(
            sf_mounted_continuation(vm, &layout, toy.thread, nesting, &found));
        assert_int_equal(found, nested[nesting]);
    }
    toy_write(carrier + 16, 0, SF_WORD_SIZE);
    assert_false(sf_mounted_continuation(vm, &layout, toy.thread, 0, &found));

    assert_true(sf_continuation_tail(vm, &layout, nested[0], &found));
    assert_int_equal(found, 0x1230);
    assert_false(sf_continuation_tail(vm, &layout, carrier, &found));
    assert_int_equal(sf_continuation_enter_code(vm, &layout), 0);
    toy_set(toy_native_method(klass, SF_CONTINUATION_ENTER), SF_METHOD_CODE, 0x4560);
    assert_needs_all_it_reads(sf_continuation_enter_code(vm, &layout));
    assert_int_equal(sf_continuation_enter_code(vm, &layout), 0x4560);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_is_named_through_its_constant_pool),
        cmocka_unit_test(a_symbols_length_may_share_a_word_with_its_reference_count),
        cmocka_unit_test(a_line_is_that_of_the_nearest_entry_at_or_before_the_bci),
        cmocka_unit_test(a_compressed_integer_has_at_most_five_bytes),
        cmocka_unit_test(a_jmethod_id_is_in_its_holders_table),
        cmocka_unit_test(threads_are_in_an_array_or_before_jdk_10_in_a_chain),
        cmocka_unit_test(a_reference_may_be_narrow_or_lead_to_a_forwarded_object),
        cmocka_unit_test(an_objects_class_is_after_its_mark_word_or_in_it),
        cmocka_unit_test(fields_are_numbers_in_a_stream),
        cmocka_unit_test(before_jdk_21_a_field_is_six_shorts),
        cmocka_unit_test(a_chunks_frames_lie_between_its_sp_and_its_bottom),
        cmocka_unit_test(a_carrier_leads_to_each_of_its_nested_continuations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
