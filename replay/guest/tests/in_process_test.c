/* What an in-process walker finds in its host, and what a pack cannot do to that. */
#include "corpus/pack/format.h"
#include "corpus/tests/scratch.h"
#include "replay/guest/guest.h"
#include "walker/api/hotspot.h"

#include <inttypes.h>
#include <string.h>
#include <sys/personality.h>

#define MAX_FRAMES 16
#define GIB (UINT64_C(1) << 30)
/* No JVM has had memory here. */
#define FREE_ADDRESS UINT64_C(0x300000000000)

/* This one holds its jmethodIDs, so none are made for it. */
#define SAMPLED_PACK PACKS "/jdk21-mixed-method-ids.pack"

struct visit {
    struct sf_pack *pack;
    struct sf_walker *walker;
    struct sf_guest guest;
    struct sf_guest_run *run;
    const struct sf_snapshot *snapshot;
    struct sf_guest_outcome outcome;
    struct sf_error error;
    char said[1024];
};

static void begin(struct visit *visit, const char *path, const char *symbol)
{
    *visit = (struct visit){.guest = {GUESTS, symbol, 10, memfd_create("output", 0), NULL}};
    visit->pack = sf_pack_open(path, &visit->error);
    assert_non_null(visit->pack);
    visit->walker = sf_walker_create(sf_pack_target(visit->pack), &visit->error);
    assert_non_null(visit->walker);
    assert_true(sf_guest_load(&visit->guest, &visit->error));
    visit->run = sf_guest_run_create(&visit->guest, visit->pack, visit->walker, &visit->error);
    if (!visit->run)
        fail_msg("%s", visit->error.message);
}

static void end(struct visit *visit)
{
    sf_guest_run_destroy(visit->run);
    sf_walker_destroy(visit->walker);
    sf_pack_close(visit->pack);
    close(visit->guest.output);
}

static bool try_walk(struct visit *visit, size_t index)
{
    struct sf_frame frames[MAX_FRAMES];
    struct sf_trace trace = {.frames = frames, .capacity = MAX_FRAMES};
    off_t before = lseek(visit->guest.output, 0, SEEK_CUR);
    visit->snapshot = sf_pack_switch(visit->pack, index);
    bool ran =
        sf_guest_walk(visit->run, visit->snapshot, index, &trace, &visit->outcome, &visit->error);
    memset(visit->said, 0, sizeof visit->said);
    assert_true(pread(visit->guest.output, visit->said, sizeof visit->said - 1, before) >= 0);
    return ran;
}

/* Returns what the guest has printed. */
static char *walk(struct visit *visit, size_t index)
{
    if (!try_walk(visit, index))
        fail_msg("%s", visit->error.message);
    return visit->said;
}

static uint64_t next_address(char **text)
{
    char *word = strsep(text, " ");
    assert_non_null(word);
    return strtoull(word, NULL, 16);
}

static void give_address(uint64_t address)
{
    char text[32];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    setenv("ADDRESS", text, true);
}

/* Copies of a real snapshot, which the test may change. */
struct forgery {
    struct scratch file;
    struct sf_pack *source;
    struct sf_pack_writer *writer;
    struct sf_snapshot snapshot;
};

static void begin_forgery(struct forgery *forgery)
{
    struct sf_error error;
    forgery->file = scratch_file();
    forgery->source = sf_pack_open(SAMPLED_PACK, &error);
    assert_non_null(forgery->source);
    forgery->writer = scratch_writer(&forgery->file, (struct sf_pack_options){0});
    forgery->snapshot = *sf_pack_switch(forgery->source, 0);
}

static void add_snapshot(struct forgery *forgery)
{
    struct sf_error error;
    assert_true(
        sf_pack_copy_snapshot(forgery->source, &forgery->snapshot, forgery->writer, &error));
}

static const char *end_forgery(struct forgery *forgery)
{
    finish_writer(forgery->writer);
    sf_pack_close(forgery->source);
    return forgery->file.path;
}

/* Snapshot 0 has the byte, and snapshot 1 has nothing on its page. */
static const char *pack_with_byte(struct forgery *forgery, uint64_t address, uint8_t byte)
{
    begin_forgery(forgery);
    sf_pack_add_memory(forgery->writer, address, &byte, 1);
    add_snapshot(forgery);
    add_snapshot(forgery);
    give_address(address);
    return end_forgery(forgery);
}

static void is_called_as_a_signal_handler_is(void **state)
{
    (void)state;
    struct visit visit;
    begin(&visit, SAMPLED_PACK, "shows_thread");
    for (size_t i = 0; i < sf_pack_count(visit.pack); i++) {
        char *said = walk(&visit, i);
        const struct sf_thread *thread = &visit.snapshot->thread;
        uint64_t sp = thread->registers.value[SF_RSP];
        assert_int_equal(next_address(&said), thread->registers.pc);
        assert_int_equal(next_address(&said), thread->java_thread);
        assert_in_range(next_address(&said), visit.snapshot->stack_end, sp + (16 << 20));
        assert_in_range(next_address(&said), sp - 4096, sp - 128); /* the guest's own frame */
        assert_int_equal(next_address(&said), sp);
        assert_int_equal(next_address(&said), thread->registers.value[SF_RBP]);
        assert_int_equal(next_address(&said), thread->registers.value[SF_R15]);
    }
    end(&visit);
}

static void links_against_vmstructs(void **state)
{
    (void)state;
    struct visit visit;
    begin(&visit, PACKS "/jdk17-pushes-stepped.pack", "shows_jvm");
    assert_memory_equal(walk(&visit, 0), "17 17.0.18", 10);
    assert_string_equal(strrchr(visit.said, ' '), " EpsilonHeap"); /* its first row's type */
    end(&visit);
}

/* A stepped snapshot's label has the name and offset that JVMTI gave live. */
static void assert_stubs_are_jvmtis(const char *path, const char *among_them)
{
    struct visit visit;
    bool has_met = false;
    begin(&visit, path, "shows_stub");
    for (size_t i = 0; i < sf_pack_count(visit.pack); i++) {
        const char *label = sf_pack_switch(visit.pack, i)->label;
        /* JVMTI names each signature handler, of which a pack knows only the blob. */
        if (strncmp(label, "stub: ", 6) != 0 || strstr(label, "callee") ||
            strstr(label, "signature handlers"))
            continue;
        if (!*walk(&visit, i) || strstr(label, visit.said) != label)
            fail_msg("'%s' is given as '%s'", label, visit.said);
        has_met |= strstr(label, among_them) != NULL;
    }
    assert_true(has_met);
    end(&visit);
}

static void stubs_are_named_as_jvmti_names_them(void **state)
{
    (void)state;
    assert_stubs_are_jvmtis(PACKS "/jdk8-dispatch-stepped-safepoints.pack", "itable stub");
    assert_stubs_are_jvmtis(PACKS "/jdk11-mixed-stepped.pack", "vtable stub");
    assert_stubs_are_jvmtis(PACKS "/jdk21-pushes-stepped-safepoints.pack", "arraycopy");
}

static void native_code_has_symbols_and_unwind_data(void **state)
{
    (void)state;
    struct visit visit;
    size_t named = 0;
    begin(&visit, PACKS "/jdk17-mixed-sampled.pack", "shows_function");
    for (size_t i = 0; i < sf_pack_count(visit.pack); i++) {
        uint64_t pc = sf_pack_switch(visit.pack, i)->thread.registers.pc;
        const struct sf_module *module = sf_module_at(sf_pack_target(visit.pack)->modules, pc);
        const struct sf_symbol *function = module ? sf_module_function(module, pc) : NULL;
        char expected[sizeof visit.said] = "";
        if (function)
            snprintf(expected, sizeof expected, "%s %s", module->name, function->name);
        assert_string_equal(walk(&visit, i), expected);
        named += function != NULL;
    }
    assert_true(named > 5);
    end(&visit);
}

static void add_bytes(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        assert_true(sf_map_put(context, address + i, bytes[i]));
}

static void each_walk_gets_its_own_bytes(void **state)
{
    (void)state;
    struct visit visit;
    struct sf_map bytes = {0};
    begin(&visit, SAMPLED_PACK, "sums_and_scribbles");
    walk(&visit, 1);
    const char *said = walk(&visit, 0);
    sf_pack_visit_memory(visit.pack, add_bytes, &bytes);
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes.capacity; i++)
        sum += bytes.entries[i].used ? bytes.entries[i].value : 0;
    assert_int_equal(strtoull(said, NULL, 10), sum);
    sf_map_deinit(&bytes);
    end(&visit);
}

static void the_rest_of_a_page_is_zero(void **state)
{
    (void)state;
    struct forgery forgery;
    struct visit visit;
    begin_forgery(&forgery);
    sf_pack_add_memory(forgery.writer, FREE_ADDRESS, "*", 1);
    add_snapshot(&forgery);
    sf_pack_add_memory(forgery.writer, FREE_ADDRESS + 1, "*", 1);
    add_snapshot(&forgery);
    give_address(FREE_ADDRESS);
    begin(&visit, end_forgery(&forgery), "reads_address");
    assert_string_equal(walk(&visit, 0), "42");
    assert_string_equal(walk(&visit, 1), "0");
    end(&visit);
}

static void a_crash_costs_one_snapshot_and_says_where(void **state)
{
    (void)state;
    struct forgery forgery;
    struct visit visit;
    begin(&visit, pack_with_byte(&forgery, FREE_ADDRESS, 42), "reads_address");
    assert_string_equal(walk(&visit, 0), "42");
    walk(&visit, 1);
    assert_string_equal(visit.outcome.cause, "crashed after memory that the pack lacks");
    assert_non_null(strstr(visit.outcome.remark, "0x300000000000, which the pack does not hold"));
    assert_string_equal(walk(&visit, 0), "42");
    end(&visit);

    give_address(0);
    begin(&visit, SAMPLED_PACK, "reads_address");
    walk(&visit, 0);
    assert_string_equal(visit.outcome.cause, "crashed");
    assert_non_null(strstr(visit.outcome.remark, "null pointer"));
    end(&visit);
}

static void a_guest_may_handle_its_faults_or_pass_them_on(void **state)
{
    (void)state;
    struct forgery forgery;
    struct visit visit;
    begin(&visit, pack_with_byte(&forgery, FREE_ADDRESS, 42), "guards_its_read");
    assert_string_equal(walk(&visit, 1), "survived");
    assert_null(visit.outcome.cause);
    assert_non_null(strstr(visit.outcome.remark, "0x300000000000, which the pack does not hold"));
    assert_string_equal(walk(&visit, 0), "42");
    assert_string_equal(visit.outcome.remark, "");
    end(&visit);

    setenv("CHAIN", "", true);
    begin(&visit, forgery.file.path, "guards_its_read");
    walk(&visit, 1);
    assert_string_equal(visit.outcome.cause, "crashed after memory that the pack lacks");
    end(&visit);
    unsetenv("CHAIN");
}

static void a_guest_that_always_hangs_is_given_up_on(void **state)
{
    (void)state;
    struct visit visit;
    begin(&visit, SAMPLED_PACK, "hangs");
    visit.guest.seconds = 0;
    for (size_t i = 0; i < 4; i++) {
        walk(&visit, i);
        assert_string_equal(visit.outcome.cause,
                            i < 3 ? "hung" : "not run after three hangs in a row");
    }
    end(&visit);
}

static void a_packs_bytes_cannot_be_run(void **state)
{
    (void)state;
    const uint8_t ret = 0xc3;
    struct forgery forgery;
    struct visit visit;
    begin(&visit, pack_with_byte(&forgery, FREE_ADDRESS, ret), "runs_address");
    walk(&visit, 0);
    assert_string_equal(visit.outcome.cause, "crashed");
    end(&visit);
}

static void nothing_is_mapped_at_a_null_pointer(void **state)
{
    (void)state;
    struct forgery forgery;
    struct visit visit;
    begin(&visit, pack_with_byte(&forgery, 8, 42), "reads_address");
    walk(&visit, 0);
    assert_string_equal(visit.outcome.cause, "crashed");
    end(&visit);
}

/* Without randomisation, a host's addresses are those of the one before. */
static void the_host_moves_out_of_a_packs_way(void **state)
{
    (void)state;
    int usual = personality(ADDR_NO_RANDOMIZE);
    if (usual < 0)
        skip();
    struct visit visit;
    begin(&visit, SAMPLED_PACK, "shows_own_addresses");
    char *said = walk(&visit, 0);
    uint64_t in_c_library = next_address(&said);
    uint64_t in_program = next_address(&said);
    const uint64_t addresses[] = {in_c_library, in_program, next_address(&said) /* on its stack */};
    end(&visit);
    for (size_t i = 0; i < SF_COUNT_OF(addresses); i++) {
        struct forgery forgery;
        begin(&visit, pack_with_byte(&forgery, addresses[i], 42), "reads_address");
        assert_string_equal(walk(&visit, 0), "42");
        end(&visit);
        begin(&visit, forgery.file.path, "shows_jvm");
        assert_memory_equal(walk(&visit, 0), "21 ", 3);
        end(&visit);
    }
    personality((unsigned long)usual);
}

/* The kernel puts every process's stack in the top 17 GiB. */
static void a_pack_that_leaves_the_host_no_room_is_refused(void **state)
{
    (void)state;
    const uint64_t top = (UINT64_C(1) << 47) - 4097;
    struct forgery forgery;
    struct visit visit;
    begin_forgery(&forgery);
    add_snapshot(&forgery);
    for (uint64_t below = 0; below < 20 * GIB; below += 1 << 20)
        sf_pack_add_memory(forgery.writer, top - below, "", 1);
    add_snapshot(&forgery);
    begin(&visit, end_forgery(&forgery), "shows_jvm");
    assert_false(try_walk(&visit, 0));
    assert_non_null(strstr(visit.error.message, "the walker's process needs that address"));
    end(&visit);
}

static void a_snapshot_with_a_wild_sp_is_walked_on_another_stack(void **state)
{
    (void)state;
    const uint64_t wild[] = {0, 4096, UINT64_C(1) << 47, UINT64_MAX};
    struct forgery forgery;
    struct visit visit;
    begin_forgery(&forgery);
    for (size_t i = 0; i < SF_COUNT_OF(wild); i++) {
        forgery.snapshot.thread.registers.value[SF_RSP] = wild[i];
        add_snapshot(&forgery);
    }
    begin(&visit, end_forgery(&forgery), "shows_jvm");
    for (size_t i = 0; i < SF_COUNT_OF(wild); i++)
        assert_memory_equal(walk(&visit, i), "21 ", 3);
    end(&visit);
}

struct damage {
    struct sf_pack_writer *writer;
    uint64_t random;
};

/* Replaces a word in one piece of sixteen: with noise, a small number or a nearby address. */
static void add_damaged_piece(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    struct damage *damage = context;
    uint8_t copy[SF_PACK_LINE];
    uint64_t random = damage->random = sf_hash_word(damage->random + 1);
    const uint64_t words[] = {random, random >> 48, address + (random >> 56), UINT64_MAX};
    memcpy(copy, bytes, size);
    if (random % 16 == 0 && size >= SF_WORD_SIZE)
        memcpy(copy + (random >> 8) % (size / SF_WORD_SIZE) * SF_WORD_SIZE,
               &words[(random >> 4) % SF_COUNT_OF(words)], SF_WORD_SIZE);
    sf_pack_add_memory(damage->writer, address, copy, size);
}

/* SUREFOOT_DAMAGE_ROUNDS asks for more. The pack has vtable stubs, and needs ids to be made. */
static void damaged_snapshots_are_staged_like_any(void **state)
{
    (void)state;
    const char *wanted = getenv("SUREFOOT_DAMAGE_ROUNDS");
    size_t rounds = wanted ? strtoul(wanted, NULL, 10) : 60;
    struct sf_error error;
    struct scratch file = scratch_file();
    struct sf_pack *source = sf_pack_open(PACKS "/jdk11-mixed-stepped.pack", &error);
    assert_non_null(source);
    struct damage damage = {scratch_writer(&file, (struct sf_pack_options){0}), rounds};
    assert_true(sf_pack_copy_snapshot(source, sf_pack_switch(source, 0), damage.writer, &error));
    for (size_t i = 0; i < rounds; i++) {
        const struct sf_snapshot *snapshot = sf_pack_switch(source, i % sf_pack_count(source));
        const struct sf_modules *modules = sf_pack_target(source)->modules;
        for (size_t at = 0; at < modules->count; at++)
            sf_pack_add_module(damage.writer, &modules->items[at]);
        sf_pack_visit_memory(source, add_damaged_piece, &damage);
        assert_true(sf_pack_add_snapshot(damage.writer, snapshot, &error));
    }
    finish_writer(damage.writer);
    sf_pack_close(source);

    struct visit visit;
    begin(&visit, file.path, "shows_stub");
    for (size_t i = 0; i <= rounds; i++) {
        walk(&visit, i);
        assert_null(visit.outcome.cause);
    }
    end(&visit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_called_as_a_signal_handler_is),
        cmocka_unit_test(links_against_vmstructs),
        cmocka_unit_test(stubs_are_named_as_jvmti_names_them),
        cmocka_unit_test(native_code_has_symbols_and_unwind_data),
        cmocka_unit_test(each_walk_gets_its_own_bytes),
        cmocka_unit_test(the_rest_of_a_page_is_zero),
        cmocka_unit_test(a_crash_costs_one_snapshot_and_says_where),
        cmocka_unit_test(a_guest_may_handle_its_faults_or_pass_them_on),
        cmocka_unit_test(a_guest_that_always_hangs_is_given_up_on),
        cmocka_unit_test(a_packs_bytes_cannot_be_run),
        cmocka_unit_test(nothing_is_mapped_at_a_null_pointer),
        cmocka_unit_test(the_host_moves_out_of_a_packs_way),
        cmocka_unit_test(a_pack_that_leaves_the_host_no_room_is_refused),
        cmocka_unit_test(a_snapshot_with_a_wild_sp_is_walked_on_another_stack),
        cmocka_unit_test(damaged_snapshots_are_staged_like_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
