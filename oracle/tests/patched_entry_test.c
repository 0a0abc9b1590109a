/* HotSpot makes an nmethod not entrant by writing a jump over its verified entry. What the fast
 * walker has cached for that pc is then out of date. */
#include "corpus/pack/reader.h"
#include "oracle/judge/fast_path.h"
#include "walker/api/inspection.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MAX_FRAMES 8
#define NOT_ENTRANT 2

static const uint8_t jump_out[] = {0xe9, 0x00, 0x00, 0xf0, 0xff}; /* jmp .-1M */
static struct sf_memory recorded;
static uint64_t patched_entry, patched_state; /* 0 until the patch */

static bool read_patched(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    uint8_t *bytes = out;
    if (!sf_read(&recorded, address, out, size))
        return false;
    for (size_t i = 0; patched_entry && i < size; i++) {
        if (address + i - patched_entry < sizeof jump_out)
            bytes[i] = jump_out[address + i - patched_entry];
        if (address + i == patched_state)
            bytes[i] = NOT_ENTRANT;
    }
    return true;
}

static bool is_at_verified_entry(const struct sf_vm *vm, uint64_t pc, struct sf_blob *blob)
{
    struct sf_nmethod nmethod;
    return sf_blob_at(vm, pc, blob) && blob->kind == SF_BLOB_NMETHOD &&
           sf_nmethod_read(vm, blob, &nmethod) && nmethod.verified_entry == pc;
}

static void a_cached_entry_lapses_when_it_is_patched(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_pack *pack =
        sf_pack_open(PACKS "/x86_64/jdk17-calls-stepped-safepoints.pack", &error);
    assert_non_null(pack);
    struct sf_target target = *sf_pack_target(pack);
    recorded = target.memory;
    target.memory = (struct sf_memory){read_patched, NULL};
    struct sf_walker *walker = sf_walker_create(&target, &error);
    assert_non_null(walker);
    struct sf_fast_path *comparer = sf_fast_path_create(walker, NULL, MAX_FRAMES, &error);
    assert_non_null(comparer);

    const struct sf_vm *vm = sf_walker_vm(walker);
    struct sf_frame frames[MAX_FRAMES];
    struct sf_trace trace = {.frames = frames, .capacity = MAX_FRAMES};
    const struct sf_thread *thread;
    struct sf_blob blob;
    size_t index = 0;
    do {
        assert_true(index < sf_pack_count(pack));
        thread = &sf_pack_switch(pack, index++)->thread;
    } while (!is_at_verified_entry(vm, thread->registers.pc, &blob));

    assert_null(sf_fast_path_walk(comparer, thread, &trace).difference);
    patched_entry = thread->registers.pc;
    patched_state = blob.whole.start + sf_vm_offset(vm, SF_NMETHOD_STATE);
    struct sf_comparison comparison = sf_fast_path_walk(comparer, thread, &trace);
    assert_true(comparison.is_made);
    assert_string_equal(comparison.difference ? comparison.difference : "", "");

    sf_fast_path_destroy(comparer);
    sf_walker_destroy(walker);
    sf_pack_close(pack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cached_entry_lapses_when_it_is_patched)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
