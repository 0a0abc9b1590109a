/* What the JVM leaves in a thread from an earlier exception must not change a walk. */
#include "core/walk/walker.h"
#include "tests/scratch.h"

#include <glob.h>
#include <string.h>

#define CAPACITY 2048

/* A pack's memory, with another value in one word. */
static struct overlay {
    struct sf_memory memory;
    uint64_t address, value;
} overlay;

static bool read_overlay(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    if (address == overlay.address && size == sizeof overlay.value)
        return memcpy(out, &overlay.value, size);
    return sf_read(&overlay.memory, address, out, size);
}

static bool is_catcher(const struct sf_frame *stub)
{
    char name[64] = "";
    (void)sf_read_some(&overlay.memory, stub->stub_name, name, sizeof name - 1);
    return strstr(name, "exception") || strstr(name, "Exception");
}

/* A frame of C1's beneath a stub that has nothing to do with exceptions, or NULL. */
static const struct sf_frame *caller_of_stub(const struct sf_trace *trace)
{
    for (const struct sf_frame *frame = trace->frames + 1; frame < trace->frames + trace->count;
         frame++)
        if (frame[-1].kind == SF_FRAME_STUB && frame->compiler == SF_COMPILER_C1)
            return is_catcher(frame - 1) ? NULL : frame;
    return NULL;
}

static bool walks_the_same(struct sf_walker *walker, const struct sf_thread *thread)
{
    static struct sf_frame frames[2][CAPACITY];
    struct sf_trace before = {.frames = frames[0], .capacity = CAPACITY};
    struct sf_trace after = {.frames = frames[1], .capacity = CAPACITY};
    overlay.address = 0;
    sf_walk(walker, thread, &before);
    const struct sf_frame *caller = caller_of_stub(&before);
    if (!caller)
        return false;

    /* As if a method of C2's had thrown there, before this one took its memory. */
    overlay.address = thread->java_thread + sf_vm_offset(&walker->vm, SF_THREAD_EXCEPTION_PC);
    overlay.value = caller->pc - 8;
    sf_walk(walker, thread, &after);
    assert_int_equal(after.end, before.end);
    assert_int_equal(after.count, before.count);
    for (size_t i = 0; i < before.count; i++) {
        assert_int_equal(frames[1][i].pc, frames[0][i].pc);
        assert_int_equal(frames[1][i].bci, frames[0][i].bci);
    }
    return true;
}

static size_t count_same_walks(const char *path)
{
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open(path, &error);
    assert_non_null(pack);
    (void)sf_pack_switch(pack, 0);
    struct sf_target target = *sf_pack_target(pack);
    overlay = (struct overlay){.memory = target.memory};
    target.memory = (struct sf_memory){read_overlay, NULL};
    struct sf_walker *walker = sf_walker_create(&target, &error);
    assert_non_null(walker);
    size_t count = 0;
    for (size_t i = 0; i < sf_pack_count(pack); i++)
        count += walks_the_same(walker, &sf_pack_switch(pack, i)->thread);
    sf_walker_destroy(walker);
    sf_pack_close(pack);
    return count;
}

static void an_old_exception_pc_moves_no_frame(void **state)
{
    (void)state;
    glob_t packs;
    assert_int_equal(glob(PACKS "/*/*.pack", 0, NULL, &packs), 0);
    size_t count = 0;
    for (size_t i = 0; i < packs.gl_pathc; i++)
        count += count_same_walks(packs.gl_pathv[i]);
    globfree(&packs);
    assert_in_range(count, 100, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_old_exception_pc_moves_no_frame)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
