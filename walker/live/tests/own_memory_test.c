/* Random reads over pages of which some are unreadable, compared with what was put there. */
#include "walker/core/base/map.h"
#include "walker/live/own_memory.h"
#include "walker/live/tests/refusal.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <cmocka.h>

#define PAGES 128
#define WALKS 12
#define READS_PER_WALK 1500 /* enough to fill the view's lines */
#define LONGEST_READ 6000

static struct sf_walk_memory memory;
static uint8_t *region;
static size_t page_size;
static bool is_readable[PAGES];

static uint64_t random_below(uint64_t limit)
{
    static uint64_t count;
    return sf_hash_word(sf_hash_word(++count)) % limit;
}

static int map_region(void **state)
{
    (void)state;
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    region = mmap(NULL, PAGES * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return region == MAP_FAILED;
}

static void rewrite_region(void)
{
    for (size_t page = 0; page < PAGES; page++) {
        uint64_t *words = (uint64_t *)(region + page * page_size);
        mprotect(words, page_size, PROT_READ | PROT_WRITE);
        for (size_t i = 0; i < page_size / sizeof *words; i++)
            words[i] = random_below(UINT64_MAX);
        is_readable[page] = random_below(6) > 0;
        mprotect(words, page_size, is_readable[page] ? PROT_READ : PROT_NONE);
    }
}

/* Mostly short, and often across the end of a page. */
static void choose_bytes(size_t *offset, size_t *size)
{
    *size = 1 + random_below(random_below(8) ? 16 : LONGEST_READ);
    *offset = (1 + random_below(PAGES - 4)) * page_size - random_below(random_below(4) ? 4096 : 16);
}

static void expect_true_read(const struct sf_memory *view)
{
    uint8_t found[LONGEST_READ + 1];
    size_t offset, size;
    choose_bytes(&offset, &size);
    bool is_all_readable = true;
    for (size_t page = offset / page_size; page <= (offset + size - 1) / page_size; page++)
        is_all_readable &= is_readable[page];
    found[size] = 'x';
    assert_int_equal(sf_read(view, (uintptr_t)region + offset, found, size), is_all_readable);
    assert_int_equal(found[size], 'x');
    if (is_all_readable)
        assert_memory_equal(found, region + offset, size);
}

static void announce_some_bytes(void)
{
    size_t offset, size;
    choose_bytes(&offset, &size);
    memory.in_process.expect(&memory.in_process, (uintptr_t)region + offset, size);
}

static void reads_give_what_is_there_now(void **state)
{
    (void)state;
    const struct sf_memory view = sf_walk_memory_view(&memory);
    for (unsigned walk = 0; walk < WALKS; walk++) {
        rewrite_region();
        for (unsigned i = 0; i < READS_PER_WALK; i++) {
            for (uint64_t left = random_below(walk % 4 + 1); left > 0; left--)
                announce_some_bytes();
            expect_true_read(i % 16 ? &view : &sf_own_memory);
        }
        sf_walk_memory_end(&memory);
    }
}

static void the_ends_of_the_address_space_are_unreadable(void **state)
{
    (void)state;
    const struct sf_memory view = sf_walk_memory_view(&memory);
    uint64_t word;
    sf_walk_memory_begin(&memory, (struct sf_range){(uintptr_t)&word, (uintptr_t)(&word + 1)},
                         (struct sf_range){0});
    for (uint64_t address = (uint64_t)-4096; address != 4096 - sizeof word; address++) {
        memory.in_process.expect(&memory.in_process, address, sizeof word);
        assert_false(sf_read_word(&view, address, &word));
    }
    sf_walk_memory_end(&memory);
}

#ifdef __linux__
static int lowest_free_descriptor(void)
{
    int descriptor = dup(STDOUT_FILENO);
    close(descriptor);
    return descriptor;
}

/* qemu has no seccomp, but lacks the call anyway. */
static void a_pipe_stands_in_for_a_refused_system_call(void **state)
{
    int before = lowest_free_descriptor();
    (void)refuse_system_call(SYS_process_vm_writev);
    assert_int_equal(process_vm_writev(getpid(), NULL, 0, NULL, 0, 0), -1);
    reads_give_what_is_there_now(state);
    assert_int_equal(lowest_free_descriptor(), before);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_give_what_is_there_now),
        cmocka_unit_test(the_ends_of_the_address_space_are_unreadable),
#ifdef __linux__
        cmocka_unit_test(a_pipe_stands_in_for_a_refused_system_call),
#endif
    };
    return cmocka_run_group_tests(tests, map_region, NULL);
}
