/* What is written to a pack comes back, and nothing else does. */
#include "corpus/tests/scratch.h"
#include "walker/api/base.h"

#include <string.h>

static void add_snapshot(struct sf_pack_writer *writer, struct sf_snapshot snapshot)
{
    struct sf_error error;
    assert_true(sf_pack_add_snapshot(writer, &snapshot, &error));
}

static bool sees(struct sf_pack *pack, uint64_t address, const char *text)
{
    char found[64];
    return sf_read(&sf_pack_target(pack)->memory, address, found, strlen(text)) &&
           memcmp(found, text, strlen(text)) == 0;
}

static bool is_readable(struct sf_pack *pack, uint64_t address)
{
    uint8_t byte;
    return sf_read_u8(&sf_pack_target(pack)->memory, address, &byte);
}

static void a_snapshot_comes_back_whole(void **state)
{
    (void)state;
    const struct sf_answer_frame frames[] = {
        {"Callee.run()V", 0x7f0000001000, 0x7ffe00002000, -1, 12, UINT32_MAX},
        {NULL, UINT64_MAX, 0, SF_NO_BCI, INT32_MAX, 0},
    };
    const struct sf_answer answers[] = {
        {SF_SOURCE_AGCT, -5, 3, "not walkable", NULL, 0},
        {SF_SOURCE_STEPPING, 0, 0, NULL, frames, 2},
    };
    struct sf_snapshot written = {.thread = {{.pc = 0x1234}, .java_thread = 0x5000},
                                  .stack_end = 0x7ffe00008000,
                                  .tid = 42,
                                  .thread_name = "main",
                                  .label = "",
                                  .answers = answers,
                                  .answer_count = 2};
    sf_register_set(&written.thread.registers, 31, UINT64_MAX);
    struct scratch scratch = scratch_file();
    struct sf_pack_writer *writer =
        scratch_writer(&scratch, (struct sf_pack_options){.arch = SF_ARCH_AARCH64});
    add_snapshot(writer, written);
    finish_writer(writer);

    struct sf_pack *pack = scratch_open(&scratch);
    assert_int_equal(sf_pack_count(pack), 1);
    assert_false(sf_pack_is_cut_off(pack) || sf_pack_is_raw(pack));
    assert_int_equal(sf_pack_target(pack)->arch, SF_ARCH_AARCH64);
    const struct sf_snapshot *read = sf_pack_switch(pack, 0);
    assert_int_equal(read->thread.registers.pc, 0x1234);
    assert_int_equal(read->thread.registers.known, 1U << 31);
    assert_int_equal(read->thread.registers.value[31], UINT64_MAX);
    assert_int_equal(read->thread.java_thread, 0x5000);
    assert_int_equal(read->stack_end, 0x7ffe00008000);
    assert_int_equal(read->tid, 42);
    assert_string_equal(read->thread_name, "main");
    assert_string_equal(read->label, "");
    assert_null(read->details);
    assert_int_equal(read->answer_count, 2);
    assert_true(read->answers[0].status == -5 && read->answers[0].flags == 3);
    assert_string_equal(read->answers[0].note, "not walkable");
    assert_int_equal(read->answers[1].source, SF_SOURCE_STEPPING);
    assert_int_equal(read->answers[1].frame_count, 2);
    const struct sf_answer_frame *found = read->answers[1].frames;
    assert_string_equal(found[0].name, "Callee.run()V");
    assert_null(found[1].name);
    for (size_t i = 0; i < 2; i++)
        assert_true(found[i].pc == frames[i].pc && found[i].sp == frames[i].sp &&
                    found[i].bci == frames[i].bci && found[i].line == frames[i].line &&
                    found[i].flags == frames[i].flags);
    sf_pack_close(pack);
}

static void descriptions_are_merged(void **state)
{
    (void)state;
    struct scratch scratch = scratch_file();
    struct sf_error error;
    struct sf_pack_writer *writer =
        scratch_writer(&scratch, (struct sf_pack_options){.description = "{\"a\": 1, \"b\": 2}"});
    assert_true(sf_pack_writer_describe(writer, "{\"b\": \"x/y\"}", &error));
    assert_false(sf_pack_writer_describe(writer, "[1]", &error));
    assert_false(sf_pack_writer_describe(writer, "{} {}", &error));
    finish_writer(writer);
    struct sf_pack *pack = scratch_open(&scratch);
    assert_string_equal(sf_pack_description(pack), "{\"a\":1,\"b\":\"x/y\"}");
    assert_int_equal(sf_pack_count(pack), 0);
    sf_pack_close(pack);
}

static void a_snapshot_sees_only_its_own_moment(void **state)
{
    (void)state;
    struct scratch scratch = scratch_file();
    struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
    sf_pack_add_memory(writer, 0x1000, "call first, and then return", 27);
    add_snapshot(writer, (struct sf_snapshot){0});
    sf_pack_add_constant_memory(writer, 0x3000, "tables", 6);
    add_snapshot(writer, (struct sf_snapshot){0});
    sf_pack_add_memory(writer, 0x1000, "call First, and then return", 27);
    add_snapshot(writer, (struct sf_snapshot){0});
    finish_writer(writer);

    struct sf_pack *pack = scratch_open(&scratch);
    sf_pack_switch(pack, 2);
    assert_true(sees(pack, 0x1005, "First") && sees(pack, 0x3000, "tables"));
    sf_pack_switch(pack, 1);
    assert_true(!is_readable(pack, 0x1005) && sees(pack, 0x3000, "tables"));
    sf_pack_switch(pack, 0);
    assert_true(sees(pack, 0x1005, "first") && !is_readable(pack, 0x3000));
    assert_false(is_readable(pack, 0xfff) || is_readable(pack, 0x1000 + 27));
    sf_pack_close(pack);
}

static void tracked_reads_are_unchanged_until_a_piece_changes(void **state)
{
    (void)state;
    static const char *const methods[] = {"run", "run", "fly"};
    struct scratch scratch = scratch_file();
    struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
    for (size_t i = 0; i < SF_COUNT_OF(methods); i++) {
        sf_pack_add_memory(writer, 0x1000, "Class", 5);
        sf_pack_add_memory(writer, 0x2000, methods[i], 3);
        sf_pack_add_memory(writer, 0x3000, &i, sizeof i);
        add_snapshot(writer, (struct sf_snapshot){0});
    }
    finish_writer(writer);

    struct sf_pack *pack = scratch_open(&scratch);
    struct sf_read_set named;
    struct sf_read_set failed;
    sf_pack_track_reads(pack, &named);
    assert_true(sees(pack, 0x1000, "Class") && sees(pack, 0x2000, "run"));
    sf_pack_track_reads(pack, &failed);
    assert_false(is_readable(pack, 0x4000));
    sf_pack_track_reads(pack, NULL);
    assert_false(sf_pack_reads_are_unchanged(pack, &failed));
    sf_pack_switch(pack, 1);
    assert_true(sf_pack_reads_are_unchanged(pack, &named));
    sf_pack_switch(pack, 2);
    assert_false(sf_pack_reads_are_unchanged(pack, &named));
    sf_pack_close(pack);
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

enum {
    SPACE = 8192,
    MOMENTS = 200,
    BASE = 0x7f0300,
};

struct moment {
    uint8_t bytes[SPACE];
    bool captured[SPACE];
};

static void assert_moment(struct sf_pack *pack, size_t index, const struct moment *moment)
{
    sf_pack_switch(pack, index);
    for (size_t at = 0; at + 8 <= SPACE; at += 3) {
        uint8_t found[8];
        bool captured = !memchr(moment->captured + at, false, sizeof found);
        assert_int_equal(sf_read(&sf_pack_target(pack)->memory, BASE + at, found, 8), captured);
        if (captured)
            assert_memory_equal(found, moment->bytes + at, sizeof found);
    }
}

static void overlapping_and_changing_memory_matches_a_model(void **state)
{
    (void)state;
    static struct moment moments[MOMENTS];
    uint64_t seed = 1;
    struct scratch scratch = scratch_file();
    struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
    for (size_t i = 1; i < MOMENTS; i++) {
        memcpy(moments[i].bytes, moments[i - 1].bytes, SPACE);
        for (size_t changes = i % 10 == 1 ? SPACE : 5; changes > 0; changes--)
            moments[i].bytes[next_random(&seed) % SPACE] ^= (uint8_t)i;
        for (int region = 0; region < 6; region++) {
            size_t start = next_random(&seed) % 12 * 500;
            size_t size = 1 + next_random(&seed) % 4 * 700;
            sf_pack_add_memory(writer, BASE + start, moments[i].bytes + start, size);
            memset(moments[i].captured + start, true, size);
        }
        add_snapshot(writer, (struct sf_snapshot){0});
    }
    finish_writer(writer);

    struct sf_pack *pack = scratch_open(&scratch);
    for (size_t i = 0; i < MOMENTS; i++) {
        size_t index = next_random(&seed) % (MOMENTS - 1);
        assert_moment(pack, index, &moments[index + 1]);
    }
    const size_t chosen[] = {150, 3, 4, 77};
    struct scratch small = scratch_file();
    struct sf_error error;
    assert_true(sf_pack_select(pack, chosen, SF_COUNT_OF(chosen), small.path, &error));
    assert_false(sf_pack_select(pack, (size_t[]){MOMENTS}, 1, small.path, &error));
    sf_pack_close(pack);
    pack = scratch_open(&small);
    for (size_t i = 0; i < SF_COUNT_OF(chosen); i++)
        assert_moment(pack, i, &moments[chosen[i] + 1]);
    sf_pack_close(pack);
}

static void a_patch_costs_a_few_bytes(void **state)
{
    (void)state;
    static uint8_t code[1 << 16];
    uint64_t seed = 2;
    for (size_t i = 0; i < sizeof code; i++)
        code[i] = (uint8_t)next_random(&seed);
    struct scratch scratch = scratch_file();
    struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
    for (size_t i = 0; i < 100; i++) {
        code[i * 600] ^= 1;
        sf_pack_add_memory(writer, 0x10000, code, sizeof code);
        add_snapshot(writer, (struct sf_snapshot){0});
    }
    assert_in_range(sf_pack_writer_file_size(writer), sizeof code, sizeof code + 100 * 100UL);
    finish_writer(writer);
}

static const struct sf_rule rules[] = {
    {SF_RULE_CALLER,
     {SF_LOCATION_REGISTER, SF_RSP, 0, 8},
     {SF_LOCATION_SLOT, SF_BASE_CALLER_SP, -4, -8},
     {[10] = {SF_LOCATION_SAME, 0, 0, 0}}},
    {.kind = SF_RULE_ROOT},
};
static const struct sf_module library = {
    .name = "libone.so",
    .base = 0x70000,
    .start = 0x70000,
    .end = 0x72000,
    .code_start = 0x70100,
    .code_end = 0x71000,
    .rows =
        (const struct sf_unwind_row[]){
            {0x100, 0x104, 0}, {0x104, 0x140, 1}, {0x140, 0x180, 0}, {0x200, 0x280, 1}},
    .row_count = 4,
    .rules = rules,
    .rule_count = 2,
    .functions = (const struct sf_symbol[]){{0x100, 0x40, "first"}, {0x140, 0x40, "second"}},
    .function_count = 2,
    .variables = (const struct sf_symbol[]){{0x1800, 8, "gHotSpotVMStructs"}},
    .variable_count = 1,
};

static void modules_come_and_go_with_the_parts_that_were_used(void **state)
{
    (void)state;
    const struct sf_module successor = {.name = "libtwo.so", .start = 0x70000, .end = 0x71000};
    struct scratch scratch = scratch_file();
    struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
    sf_pack_add_module(writer, &library);
    sf_pack_add_function(writer, &library, 0x70210);
    add_snapshot(writer, (struct sf_snapshot){.thread.registers.pc = 0x70210});
    sf_pack_add_module(writer, &library);
    sf_pack_add_function(writer, &library, 0x70120);
    add_snapshot(writer, (struct sf_snapshot){.thread.registers.pc = 0x70120});
    sf_pack_add_module(writer, &successor);
    add_snapshot(writer, (struct sf_snapshot){0});
    finish_writer(writer);

    struct sf_pack *pack = scratch_open(&scratch);
    const struct sf_modules *modules = sf_pack_target(pack)->modules;
    sf_pack_switch(pack, 2);
    assert_int_equal(modules->count, 1);
    assert_string_equal(modules->items[0].name, "libtwo.so");
    sf_pack_switch(pack, 1);
    const struct sf_module *module = sf_module_at(modules, 0x70120);
    assert_string_equal(sf_module_function(module, 0x70120)->name, "first");
    struct sf_row row = sf_module_row(module, NULL, 0x70100);
    assert_memory_equal(&row.rule, &rules[0], sizeof rules[0]);
    assert_int_equal(sf_module_row(module, NULL, 0x70210).rule.kind, SF_RULE_ROOT);
    assert_false(sf_module_has_rule(module, NULL, 0x70150));
    assert_int_equal(sf_module_variable(module, "gHotSpotVMStructs"), 0x71800);

    struct scratch small = scratch_file();
    struct sf_error error;
    assert_true(sf_pack_select(pack, (size_t[]){1}, 1, small.path, &error));
    sf_pack_close(pack);
    pack = scratch_open(&small);
    module = sf_module_at(sf_pack_target(pack)->modules, 0x70120);
    assert_true(sf_module_has_rule(module, NULL, 0x70120));
    assert_false(sf_module_has_rule(module, NULL, 0x70210));
    sf_pack_close(pack);
}

static void a_raw_snapshot_stays_marked_raw(void **state)
{
    (void)state;
    struct scratch raw = scratch_file();
    struct scratch copy = scratch_file();
    struct sf_error error;
    struct sf_pack_writer *writer = scratch_writer(&raw, (struct sf_pack_options){.raw = true});
    add_snapshot(writer, (struct sf_snapshot){0});
    finish_writer(writer);

    struct sf_pack *pack = scratch_open(&raw);
    writer = scratch_writer(&copy, (struct sf_pack_options){0});
    assert_false(sf_pack_copy_snapshot(pack, sf_pack_switch(pack, 0), writer, &error));
    sf_pack_writer_destroy(writer);
    assert_true(sf_pack_select(pack, (size_t[]){0}, 1, copy.path, &error));
    sf_pack_close(pack);
    pack = scratch_open(&copy);
    assert_true(sf_pack_is_raw(pack));
    sf_pack_close(pack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_comes_back_whole),
        cmocka_unit_test(descriptions_are_merged),
        cmocka_unit_test(a_snapshot_sees_only_its_own_moment),
        cmocka_unit_test(tracked_reads_are_unchanged_until_a_piece_changes),
        cmocka_unit_test(overlapping_and_changing_memory_matches_a_model),
        cmocka_unit_test(a_patch_costs_a_few_bytes),
        cmocka_unit_test(modules_come_and_go_with_the_parts_that_were_used),
        cmocka_unit_test(a_raw_snapshot_stays_marked_raw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
