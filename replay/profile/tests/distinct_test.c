/* A profile takes only a few bytes for each frame, even if no two stacks are alike. */
#include "replay/profile/sample.h"
#include "walker/api/base.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    SAMPLES = 3000,
    DEPTH = 300,
    BYTES_PER_FRAME = 4,
};

/* Under a sanitizer, the C library's allocator is not in use and this is 0. */
static size_t allocated(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static ssize_t note_peak(void *peak, const char *bytes, size_t size)
{
    (void)bytes;
    size_t now = allocated();
    if (now > *(size_t *)peak)
        *(size_t *)peak = now;
    return (ssize_t)size;
}

/* The most that is allocated while the file is written. */
static size_t peak_of(const struct sf_profile_format *format)
{
    static const char *const names[] = {"left", "right"};
    static struct surefoot_frame frames[DEPTH];
    const struct sf_profiled_thread thread = {.tid = 1, .name = "main"};
    const struct surefoot_trace trace = {.frames = frames, .count = DEPTH};
    size_t before = allocated();
    size_t peak = before;
    FILE *file = fopencookie(&peak, "w", (cookie_io_functions_t){.write = note_peak});
    void *writer = format->create(&(struct sf_profile_settings){file, "", 1000, false});
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        for (uint64_t i = 0; i < DEPTH; i++)
            frames[i] = (struct surefoot_frame){
                {.kind = SF_FRAME_COMPILED},
                {"Tree", names[sf_hash_word(sample) >> i % 64 & 1], "()V", "", 0, "", 0, 0}};
        assert_true(format->add(writer, &(struct sf_sample){&trace, &thread, 1}));
    }
    assert_true(format->finish(writer));
    assert_int_equal(fclose(file), 0);
    format->destroy(writer);
    return peak - before;
}

static void a_frame_takes_a_few_bytes(void **state)
{
    (void)state;
    assert_in_range(peak_of(&sf_collapsed_format), 0, SAMPLES * DEPTH * BYTES_PER_FRAME);
    assert_in_range(peak_of(&sf_flame_graph_format), 0, SAMPLES * DEPTH * BYTES_PER_FRAME);
}

static void a_recording_keeps_one_chunk(void **state)
{
    (void)state;
    assert_in_range(peak_of(&sf_jfr_format), 0, 5 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_takes_a_few_bytes),
        cmocka_unit_test(a_recording_keeps_one_chunk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
