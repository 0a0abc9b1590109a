/* What the accelerator saves, and when it must not. toy_expect_walk() compares its results. */
#include "walker/core/fast/caches.h"
#include "walker/core/tests/toy_walk.h"
#include "walker/core/walk/prune.h"
#include "walker/core/walk/reference.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sf_walker *walker;
static struct sf_fast_walker *fast;
static struct sf_in_process in_process;
static struct sf_range announced[256];
static size_t announced_count, steps;

static uint64_t inner, outer;
static struct toy_code code;

static void announce(struct sf_in_process *self, uint64_t address, size_t size)
{
    (void)self;
    assert_true(address >= toy.start && announced_count < SF_COUNT_OF(announced));
    announced[announced_count++] = (struct sf_range){address, address + size};
}

static const struct sf_site *count_step(struct sf_walker *self, uint64_t pc, bool interrupted,
                                        enum sf_end *failure)
{
    steps++;
    return sf_fast_find_site(self, pc, interrupted, failure);
}

static void boot(void)
{
    static struct sf_walker_functions counting;
    toy_boot(25);
    inner = toy_method(toy.klass, "inner");
    outer = toy_method(toy.klass, "outer");
    code = toy_compile(4, CHAIN({inner, 3}, {outer, 7}));
    in_process =
        (struct sf_in_process){.stack = {SLOT(0), SLOT(TOY_STACK_WORDS)}, .expect = announce};
    announced_count = 0;
    sf_walker_destroy(walker);
    walker = sf_fast_create(&toy.target, &toy.vm, &in_process, NULL, &(struct sf_error){0});
    fast = sf_fast_of(walker);
    counting = *walker->functions;
    counting.find_site = count_step;
    walker->functions = &counting;
    /* clang-format off */
    DRAW(COMPILED(0, SLOT(16), code.after_call),
         COMPILED(4, SLOT(16), toy_pcs.after_invoke),
         INTERPRETED(16, inner, 0, SLOT(18), SLOT(26), toy_pcs.after_invoke),
         INTERPRETED(26, outer, 1, SLOT(28), SLOT(34), toy_pcs.call_stub),
         FIRST_ENTRY(34));
    /* clang-format on */
}

static int destroy_walker(void **unused)
{
    (void)unused;
    sf_walker_destroy(walker);
    return 0;
}

static bool lies_in(struct sf_range read, const struct sf_range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (read.start >= ranges[i].start && read.end <= ranges[i].end)
            return true;
    return false;
}

static size_t reads_outside(const struct sf_range *ranges, size_t count)
{
    size_t outside = 0;
    for (size_t i = 0; i < toy.read_count; i++)
        outside += !lies_in(toy.reads[i], ranges, count);
    return outside;
}

static struct sf_java_frame frames[8];

static size_t walk_from(uint64_t pc)
{
    struct sf_frame scratch[16];
    struct sf_thread thread = toy_thread_at(pc, 0);
    struct sf_java_frames java = {frames, SF_COUNT_OF(frames)};
    steps = toy.read_count = 0;
    sf_walk_java_frames(walker, &thread, &(struct sf_trace){scratch, SF_COUNT_OF(scratch)}, &java);
    assert_true(java.is_whole);
    return java.count;
}

static void a_repeated_walk_takes_no_reference_step_and_reads_no_metadata(void **state)
{
    (void)state;
    boot();
    assert_int_equal(walk_from(code.body), 6);
    assert_int_equal(steps, 2); /* the first interpreted frame, and the call stub */
    uint64_t wrapper = *(const uint64_t *)(uintptr_t)SLOT(28);
    const struct sf_range own[] = {in_process.stack,
                                   {toy.thread, toy.thread + TOY_OBJECT_SIZE},
                                   {wrapper, wrapper + TOY_OBJECT_SIZE}};
    /* The second pc was passed in the analysis of the first. */
    for (uint64_t pc = code.body; pc <= code.body + 2; pc += 2) {
        assert_int_equal(walk_from(pc), 6);
        assert_int_equal(steps, 0);
        assert_int_equal(reads_outside(own, SF_COUNT_OF(own)), 0);
    }
    struct sf_frame whole[16];
    struct sf_thread thread = toy_thread_at(code.body, 0);
    sf_walk(walker, &thread, &(struct sf_trace){whole, SF_COUNT_OF(whole)});
    assert_int_equal(steps, 2); /* the call stub and the root */

    /* A pc that needs the full analysis gets it once. */
    walk_from(code.epilogue);
    assert_int_equal(walk_from(code.epilogue), 5);
    assert_int_equal(reads_outside(own, SF_COUNT_OF(own)), 0);
    sf_walker_forget(walker);
    assert_false(sf_fast_cached_method_id(fast, inner, false));
    walk_from(code.body);
    assert_int_equal(steps, 2);
}

/* Redefinition passes the id to the new version, and JVMTI may make another for the old one. */
static uint64_t make_obsolete(uint64_t method)
{
    uint64_t number = toy_get(toy_get(method, SF_METHOD_CONST), SF_CONST_METHOD_ID_NUMBER);
    toy_write(toy_method_id(method), 0, SF_WORD_SIZE);
    toy_write(toy_get(toy.klass, SF_KLASS_METHOD_IDS) + (1 + number) * SF_WORD_SIZE, WORDS(method),
              SF_WORD_SIZE);
    return toy_method_id(method);
}

static void code_that_is_out_of_use_asks_for_its_ids_again(void **state)
{
    (void)state;
    boot();
    walk_from(code.body);
    toy_set(code.blob, SF_NMETHOD_STATE, 1); /* not_entrant */
    const uint64_t ids[] = {make_obsolete(inner), make_obsolete(outer)};
    assert_int_equal(walk_from(code.body), 6);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(frames[i].method_id, ids[i % 2]);
}

static const struct sf_site *site_at(uint64_t pc, bool interrupted)
{
    enum sf_end failure;
    return sf_fast_find_site(walker, pc, interrupted, &failure);
}

static bool is_cached(uint64_t pc, bool interrupted)
{
    const struct sf_site *site = site_at(pc, interrupted);
    return site && site != &walker->site;
}

#define assert_lapses(pc, interrupted, change)                                                     \
    do {                                                                                           \
        site_at(pc, interrupted);                                                                  \
        assert_true(is_cached(pc, interrupted));                                                   \
        change;                                                                                    \
        assert_false(is_cached(pc, interrupted));                                                  \
    } while (0)

static void a_site_lapses_with_its_code(void **state)
{
    (void)state;
    boot();
    uint64_t pc;
    uint64_t stub =
        toy_blob("stub", 0,
                 (const struct toy_line[]){{"90", "nop"}, {"90", "nop", &pc}, {"c3", "ret"}, {0}});
    assert_lapses(pc, true, toy_write(pc, 0xc3, 1));
    assert_lapses(pc, true, toy_set(stub, SF_BLOB_NAME, toy_string("another")));
    assert_lapses(pc, true, toy_set(stub, SF_BLOB_SIZE, TOY_OBJECT_SIZE + 8));
    site_at(pc, true);
    assert_needs_all_it_reads(is_cached(pc, true));
    assert_lapses(pc, true,
                  toy_set(stub - sf_vm_offset(&toy.vm, SF_HEAP_BLOCK_SIZE), SF_HEAP_BLOCK_USED, 0));

    assert_lapses(code.entry, true, toy_set(code.blob, SF_NMETHOD_STATE, 1));
    assert_lapses(code.after_call, false, toy_set(code.blob, SF_NMETHOD_COMPILE_ID, 0));
    toy_set(code.blob, SF_NMETHOD_STATE, 0);
    assert_true(is_cached(code.after_call, false));
    struct toy_code wrapper = toy_compile(0, CHAIN({toy_native_method(toy.klass, "peek")}));
    assert_lapses(wrapper.after_call, false, toy_set(wrapper.blob, SF_NMETHOD_COMPILE_ID, 0));

    assert_lapses(toy.leaf, true, toy.libjvm.row_count--);
    assert_lapses(toy.framed, true, toy.libjvm.rows++; toy.libjvm.row_count--);
    assert_lapses(toy.framed, true, toy.libjvm.name = "libother.so");
    assert_lapses(toy_pcs.in_template, true, sf_walker_forget(walker));
    site_at(toy.no_rule, true);
    assert_false(is_cached(toy.no_rule, true));
}

static bool read_and_patch(void *context, uint64_t address, void *out, size_t size)
{
    bool is_read = toy.vm.memory.read(context, address, out, size);
    toy_patch_entry(&code);
    return is_read;
}

/* The VM writes the jump before it sets the state, and may do both during an analysis. */
static void a_site_lapses_as_soon_as_its_entry_is_patched(void **state)
{
    (void)state;
    boot();
    assert_lapses(code.epilogue, true, toy_patch_entry(&code));

    boot();
    walker->flow.memory.read = read_and_patch;
    site_at(code.epilogue, true);
    assert_false(is_cached(code.epilogue, true));
    assert_true(is_cached(code.epilogue, true));
}

static void two_pcs_with_the_same_hash_are_both_kept(void **state)
{
    (void)state;
    static char nops[2 * SF_CACHED_CALLS + 1];
    for (size_t i = 0; i + 1 < sizeof nops; i++)
        nops[i] = i % 2 ? '0' : '9';
    boot();
    uint64_t pcs[2];
    uint64_t blob =
        toy_nmethod(outer, 4, 2, (const struct toy_line[]){{nops, "nop", &pcs[0]}, {0}});
    /* There are more pcs than pairs. */
    uint64_t last_in_pair[SF_CACHED_CALLS / 2] = {0};
    for (pcs[1] = pcs[0], pcs[0] = 0; !pcs[0];) {
        uint64_t *last = &last_in_pair[(sf_call_pair(fast, ++pcs[1]) - fast->calls[0]) / 2];
        pcs[0] = *last;
        *last = pcs[1];
    }
    assert_ptr_equal(sf_site_pair(fast, pcs[0], false), sf_site_pair(fast, pcs[1], false));
    for (int32_t i = 0; i < 2; i++)
        toy_pc_desc(blob, pcs[i], CHAIN({outer, i}));
    for (int32_t i = 0; i < 2; i++) {
        sf_learn_call(fast, pcs[i], false);
        site_at(pcs[i], false);
    }
    sf_learn_call(fast, pcs[1], false);
    for (int32_t i = 0; i < 2; i++) {
        assert_int_equal(sf_find_call(fast, &fast->identity, pcs[i])->bci_plus_one, i + 1);
        assert_true(is_cached(pcs[i], false));
        assert_int_equal(site_at(pcs[i], false)->scopes->bci, i);
    }
}

static void caches_start_again_when_their_scopes_run_out(void **state)
{
    (void)state;
    boot();
    struct toy_code other = toy_compile(4, CHAIN({inner, 9}));
    site_at(toy.leaf, true);
    site_at(code.after_call, false);
    fast->site_scopes_used = SF_CACHED_SITE_SCOPES - SF_MAX_INLINE_DEPTH + 1;
    site_at(other.after_call, false);
    assert_int_equal(fast->site_scopes_used, 1);
    assert_true(is_cached(toy.leaf, true));
    assert_int_equal(site_at(code.after_call, false)->scopes->bci, 3);

    sf_learn_call(fast, other.after_call, false);
    fast->scopes_used = SF_CACHED_SCOPES - SF_MAX_INLINE_DEPTH + 1;
    assert_int_equal(walk_from(code.body), 6);
    assert_int_equal(fast->scopes_used, 2);
    assert_null(sf_find_call(fast, &fast->identity, other.after_call));
}

static void only_the_body_and_its_calls_are_learnt(void **state)
{
    (void)state;
    boot();
    toy_pc_desc(code.blob, code.epilogue, CHAIN({0}));
    assert_null(sf_learn_call(fast, code.epilogue, false));
    assert_null(sf_learn_call(fast, code.after_call, true));
    assert_null(sf_learn_call(fast, code.body, false));
    assert_null(sf_learn_call(fast, code.entry, true));
    assert_null(sf_learn_call(fast, toy_pcs.call_stub, false));
    assert_non_null(sf_learn_call(fast, code.body, true));

    /* Code near a handler, or among the stubs, is the reference's. */
    const struct {
        enum sf_field field;
        uint64_t value;
    } marks[] = {{SF_NMETHOD_STUBS, code.body - code.blob},
                 {SF_NMETHOD_EXCEPTION_HANDLER, code.body - code.blob},
                 {SF_NMETHOD_DEOPT_HANDLER, code.body},
                 {SF_NMETHOD_DEOPT_MH_HANDLER, code.body}};
    for (size_t i = 0; i < SF_COUNT_OF(marks); i++) {
        uint64_t old = toy_get(code.blob, marks[i].field);
        toy_set(code.blob, marks[i].field, marks[i].value);
        assert_null(sf_learn_call(fast, code.body, true));
        toy_set(code.blob, marks[i].field, old);
    }
}

static void only_a_live_methods_own_code_has_its_debug_information_pinned(void **state)
{
    (void)state;
    boot();
    site_at(code.entry, true);
    assert_int_equal(in_process.pinned[0].end, 0); /* its jmethodID is not yet known */
    sf_fast_method_id(fast, outer);
    toy_set(outer, SF_METHOD_CODE, 0);
    sf_learn_call(fast, code.after_call, false);
    assert_int_equal(in_process.pinned[0].end, 0);

    toy_set(outer, SF_METHOD_CODE, code.blob);
    uint64_t data = toy_get(code.blob, SF_NMETHOD_IMMUTABLE_DATA);
    uint64_t metadata = toy_get(code.blob, SF_BLOB_MUTABLE_DATA);
    const struct sf_range expected[] = {{data + toy_get(code.blob, SF_NMETHOD_PC_DESCS),
                                         data + toy_get(code.blob, SF_NMETHOD_IMMUTABLE_SIZE)},
                                        {metadata, metadata + 16}};
    sf_learn_call(fast, code.after_call, false);
    assert_memory_equal(in_process.pinned, expected, sizeof expected);
    memset(in_process.pinned, 0, sizeof in_process.pinned);
    site_at(code.epilogue, true);
    assert_memory_equal(in_process.pinned, expected, sizeof expected);

    /* A native method's flags are about to be read. */
    uint64_t peek = toy_native_method(toy.klass, "peek");
    uint64_t flags = peek + sf_vm_offset(&toy.vm, SF_METHOD_ACCESS_FLAGS);
    struct sf_method method;
    sf_fast_method_id(fast, peek);
    assert_true(sf_fast_find_method(walker, peek, &method, NULL) &&
                sf_fast_find_method(walker, outer, &method, NULL));
    assert_true(in_process.pinned[1].start == flags &&
                in_process.pinned[1].end == flags + SF_WORD_SIZE);
}

static struct sf_frame with_id(struct sf_frame frame)
{
    announced_count = 0;
    sf_fast_add_method_ids(walker, &(struct sf_trace){&frame, 1, 1}, true);
    return frame;
}

/* Returns how many reads the kernel would have had to make. */
static size_t describe_frame(struct sf_frame frame)
{
    char text[128];
    struct sf_description expected;
    struct sf_description found;
    sf_describe(walker, &frame, &expected);
    toy.read_count = 0;
    sf_fast_describe(walker, &frame, &(struct sf_text_buffer){text, text + sizeof text, "", false},
                     &found);
    assert_string_equal(found.class_name, expected.class_name);
    assert_string_equal(found.name, expected.name);
    assert_string_equal(found.signature, expected.signature);
    assert_string_equal(found.file, expected.file);
    assert_string_equal(found.module, expected.module);
    assert_true(found.line == expected.line && found.module_offset == expected.module_offset &&
                found.symbol_offset == expected.symbol_offset);
    return toy.read_count;
}

static size_t describe(uint64_t method)
{
    return describe_frame(with_id((struct sf_frame){.method = method, .bci = 3}));
}

static void names_are_read_once(void **state)
{
    (void)state;
    boot();
    uint64_t lambda = toy_method(toy_class("Toy$$Lambda", 0), "get"); /* it has no source file */
    const uint64_t methods[] = {lambda, inner, outer};
    for (size_t i = 0; i < SF_COUNT_OF(methods); i++) {
        assert_true(describe(methods[i]) > 0);
        assert_int_equal(describe(methods[i]), 0);
    }
    describe(0);
    const struct sf_frame native = {.pc = toy.framed, .kind = SF_FRAME_NATIVE};
    size_t used = fast->text_used;
    describe_frame(native);
    assert_true(fast->text_used > used);
    used = fast->text_used;
    describe_frame(native);
    assert_int_equal(fast->text_used, used);

    /* When the text runs out, all is forgotten. */
    uint64_t last = toy_method(toy.klass, "last");
    fast->text_used = sizeof fast->text - UINT16_MAX + 1;
    describe(last);
    assert_true(describe(last) == 0 && describe(inner) > 0);
}

static void a_key_lasts_only_as_long_as_its_names(void **state)
{
    (void)state;
    boot();
    struct sf_frame frame = {.pc = toy.framed, .kind = SF_FRAME_NATIVE};
    uint64_t key = sf_names_key(walker, &frame);
    toy.libjvm.fingerprint++;
    assert_true(key && sf_names_key(walker, &frame) != key);
    toy.libjvm.fingerprint--;
    toy.libjvm.function_count--;
    assert_true(sf_names_key(walker, &frame) != key);

    /* A method of a new class has the address of one that was unloaded. */
    frame = with_id((struct sf_frame){.method = inner});
    key = sf_names_key(walker, &frame);
    make_obsolete(inner);
    frame = with_id((struct sf_frame){.method = inner});
    assert_true(key && frame.method_id == toy_method_id(inner));
    assert_true(sf_names_key(walker, &frame) != key);
    assert_int_equal(sf_names_key(walker, &(struct sf_frame){.method = inner}), 0);
}

static void names_lapse_with_their_version_of_the_method(void **state)
{
    (void)state;
    boot();
    uint64_t constant = toy_get(inner, SF_METHOD_CONST);
    describe(inner);
    toy_write(toy_bcp(inner, TOY_CODE_SIZE), 5, 1); /* only a line has changed */
    describe(inner);
    toy_set(constant, SF_CONST_METHOD_POOL,
            toy_copy((void *)(uintptr_t)toy_get(toy.klass, SF_KLASS_POOL), TOY_OBJECT_SIZE + 64));
    assert_true(describe(inner) > 0);

    describe(outer);
    make_obsolete(outer);
    assert_true(describe(outer) > 0);
    toy_set(outer, SF_METHOD_CONST, constant);
    assert_true(describe(outer) > 0);

    /* A name that could not be read is asked for again. */
    uint64_t late = toy_method(toy.klass, "late");
    struct sf_method method;
    struct sf_method_symbols symbols = {0};
    assert_true(sf_method_read(&toy.vm, late, &method) &&
                sf_method_symbols(&toy.vm, &method, &symbols));
    const uint64_t holes[] = {symbols.class_name, symbols.name, symbols.signature, 0};
    for (size_t i = 0; i < SF_COUNT_OF(holes); i++) {
        toy.hole = (struct sf_range){holes[i], holes[i] ? holes[i] + 1 : 0};
        describe(late);
    }
}

static void any_line_table_gives_the_references_lines(void **state)
{
    (void)state;
    boot();
    struct sf_frame frame = with_id((struct sf_frame){.method = inner});
    struct sf_method method;
    unsigned lines = 0;
    assert_true(sf_fast_mapped_method(fast, inner, &method));
    for (uint64_t seed = 1; seed <= 3000; seed++) {
        for (uint64_t i = 0; i < TOY_CODE_SIZE; i++) {
            uint64_t noise = sf_hash_word(sf_hash_word(seed) + i);
            toy_write(method.bytecodes.end + i,
                      noise % 7 ? noise >> 8 & (seed % 2 ? 15 : 255) : 255, 1);
        }
        toy_set(method.const_method, SF_CONST_METHOD_FLAGS, seed % 50 != 0);
        for (frame.bci = -2; frame.bci <= TOY_CODE_SIZE; frame.bci++) {
            toy.read_count = 0;
            int32_t line = sf_fast_line(walker, &frame);
            assert_int_equal(toy.read_count, 0);
            assert_int_equal(line, sf_method_line(&toy.vm, &method, frame.bci));
            lines += line > 0;
        }
    }
    assert_true(lines > 10000);
}

/* Returns how many frames are dropped, and leaves the reads of the accelerator's pruning. */
static size_t prune_from(uint64_t pc)
{
    struct sf_frame found[16], expected[16];
    struct sf_thread thread = toy_thread_at(pc, 0);
    struct sf_trace trace = {found, SF_COUNT_OF(found)};
    sf_walk(walker, &thread, &trace);
    announced_count = 0;
    sf_fast_add_method_ids(walker, &trace, false);
    struct sf_trace reference = trace;
    size_t count = trace.count;
    reference.frames = memcpy(expected, found, sizeof found);
    sf_prune_chains(walker, &reference);
    toy.read_count = 0;
    sf_fast_prune_chains(walker, &trace);
    assert_int_equal(trace.count, reference.count);
    for (size_t i = 0; i < trace.count; i++)
        assert_true(found[i].method == expected[i].method && found[i].bci == expected[i].bci &&
                    found[i].flags == expected[i].flags);
    return count - trace.count;
}

static void a_chain_is_pruned_once_for_each_nmethod(void **state)
{
    (void)state;
    const uint8_t putfield = 181;
    boot();
    uint64_t maps = toy_new(TOY_OBJECT_SIZE);
    toy_set(code.blob, SF_BLOB_OOP_MAPS, maps);
    toy_set(outer, SF_METHOD_CODE, 0);
    assert_int_equal(prune_from(code.body), 0);
    assert_true(toy.read_count > 0 && in_process.pinned[0].start < maps);
    assert_int_equal(prune_from(code.body + 2), 0);
    assert_int_equal(toy.read_count, 0);

    toy_write(toy_bcp(outer, 7), putfield, 1);
    toy_set(code.blob, SF_NMETHOD_COMPILE_ID, 4711);
    toy_set(outer, SF_METHOD_CODE, code.blob);
    assert_int_equal(prune_from(code.body), 1);
    assert_true(
        sf_range_holds(in_process.pinned[0], maps + sf_vm_offset(&toy.vm, SF_OOP_MAP_COUNT)));
    const struct sf_range bytecode = {toy_bcp(outer, 7), toy_bcp(outer, 8)};
    assert_int_equal(reads_outside(&bytecode, 1), toy.read_count);
    prune_from(code.epilogue);
}

static void all_that_ids_and_names_need_is_announced_first(void **state)
{
    (void)state;
    boot();
    struct sf_frame chain[] = {{.method = inner, .bci = 3, .flags = SF_FRAME_APPROXIMATE},
                               {.method = inner},
                               {.kind = SF_FRAME_STUB},
                               {.method = outer},
                               {.method = 8 /* not asked for */}};
    toy.read_count = 0;
    sf_fast_add_method_ids(walker, &(struct sf_trace){chain, 4, 4}, false);
    assert_int_equal(reads_outside(announced, announced_count), 2); /* the ids, to cache them */
    assert_true(chain[1].method_id == toy_method_id(inner) && !chain[2].method_id &&
                chain[3].method_id == toy_method_id(outer));
    toy.read_count = 0;
    sf_pruning_of(&toy.vm, (struct sf_frame_chain){chain, 1, NULL}, false);
    assert_true(toy.read_count > 0 && reads_outside(announced, announced_count) == 0);

    for (enum sf_detail detail = SF_DETAIL_ALL; detail <= SF_DETAIL_NAMES; detail++) {
        struct sf_description ignored;
        toy.read_count = announced_count = 0;
        sf_prefetch_names(walker, chain, 4, detail);
        sf_describe_in_detail(walker, &chain[0], detail, &ignored);
        sf_describe_in_detail(walker, &chain[3], detail, &ignored);
        assert_int_equal(reads_outside(announced, announced_count), 0);
    }
    size_t for_two = announced_count;
    announced_count = 0;
    sf_prefetch_names(walker, chain + 1, 1, SF_DETAIL_NAMES);
    assert_int_equal(2 * announced_count + 1, for_two); /* only a bytecode for the recursive call */

    describe(outer);
    announced_count = 0;
    sf_prefetch_names(walker, &chain[3], 1, SF_DETAIL_ALL);
    assert_int_equal(announced_count, 0);
}

static bool count_read(void *count, uint64_t address, void *out, size_t size)
{
    ++*(size_t *)count;
    return sf_read(&toy.target.memory, address, out, size);
}

static void a_slow_view_is_read_by_the_page_and_anew_for_each_walk(void **state)
{
    (void)state;
    size_t reads[2] = {0};
    for (size_t is_slow = 0; is_slow < 2; is_slow++) {
        boot();
        toy_new(TOY_OBJECT_SIZE + 4096); /* so that the last page in use is whole */
        struct sf_modules modules = *toy.vm.modules;
        modules.slow_read = is_slow ? count_read : NULL;
        struct sf_walker *remote = sf_fast_create(
            &(struct sf_target){toy.target.arch, {count_read, &reads[is_slow]}, &modules}, &toy.vm,
            NULL, NULL, &(struct sf_error){0});
        struct sf_frame walked[16];
        struct sf_trace trace = {.frames = walked, .capacity = SF_COUNT_OF(walked)};
        const struct sf_thread thread = toy_thread_at(code.body, 0);
        sf_walk(remote, &thread, &trace);
        assert_int_equal(trace.end, SF_END_ROOT);
        size_t depth = trace.count;

        /* clang-format off */
        DRAW(COMPILED(0, SLOT(34), toy_pcs.call_stub),
             FIRST_ENTRY(34));
        /* clang-format on */
        uint64_t word = 0;
        assert_true(sf_read_word(&sf_walker_vm(remote)->memory, SLOT(3), &word));
        assert_int_equal(word, toy_pcs.call_stub);
        sf_walk(remote, &thread, &trace);
        assert_true(trace.count < depth);
        sf_walker_destroy(remote);
    }
    assert_true(reads[1] < reads[0] / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_walk_takes_no_reference_step_and_reads_no_metadata),
        cmocka_unit_test(code_that_is_out_of_use_asks_for_its_ids_again),
        cmocka_unit_test(a_site_lapses_with_its_code),
        cmocka_unit_test(a_site_lapses_as_soon_as_its_entry_is_patched),
        cmocka_unit_test(two_pcs_with_the_same_hash_are_both_kept),
        cmocka_unit_test(caches_start_again_when_their_scopes_run_out),
        cmocka_unit_test(only_the_body_and_its_calls_are_learnt),
        cmocka_unit_test(only_a_live_methods_own_code_has_its_debug_information_pinned),
        cmocka_unit_test(a_slow_view_is_read_by_the_page_and_anew_for_each_walk),
        cmocka_unit_test(names_are_read_once),
        cmocka_unit_test(names_lapse_with_their_version_of_the_method),
        cmocka_unit_test(a_key_lasts_only_as_long_as_its_names),
        cmocka_unit_test(any_line_table_gives_the_references_lines),
        cmocka_unit_test(a_chain_is_pruned_once_for_each_nmethod),
        cmocka_unit_test(all_that_ids_and_names_need_is_announced_first),
    };
    return cmocka_run_group_tests(tests, NULL, destroy_walker);
}
