/* Converters take the keys of frame types and threads for their meaning, in every chunk. The JDK's
 * reader hides keys, so this looks at the bytes. */
#include "replay/profile/sample.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define LINE_AND_BCI "\x2a\x07"
#define JAVA(how, by)                                                                              \
    {                                                                                              \
        {.kind = (how), .bci = 7, .compiler = (by)},                                               \
        {                                                                                          \
            "App", "run", "()V", "", 42, "", 0, 0                                                  \
        }                                                                                          \
    }

static char *bytes;
static size_t size;

#define COUNT(text) count(text, sizeof(text) - 1)

static size_t count(const char *wanted, size_t length)
{
    size_t found = 0;
    for (const char *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), wanted, length));
         at++)
        found++;
    return found;
}

/* Two chunks, each with one sample of each thread. */
static void record(struct surefoot_frame frame)
{
    const struct sf_profiled_thread first = {.tid = 100, .name = "first"};
    const struct sf_profiled_thread second = {.tid = 100, .name = "second"};
    const struct surefoot_trace trace = {.frames = &frame, .count = 1};
    free(bytes);
    FILE *file = open_memstream(&bytes, &size);
    void *writer = sf_jfr_format.create(&(struct sf_profile_settings){file, "", 2000, false});
    for (int chunk = 0; chunk < 2; chunk++) {
        assert_true(sf_jfr_format.add(writer, &(struct sf_sample){&trace, &first, 1}));
        assert_true(sf_jfr_format.add(writer, &(struct sf_sample){&trace, &second, 1}));
        assert_true(sf_jfr_format.finish(writer));
    }
    sf_jfr_format.destroy(writer);
    assert_int_equal(fclose(file), 0);
}

static void a_frame_type_has_the_key_that_converters_expect(void **state)
{
    (void)state;
    record((struct surefoot_frame)JAVA(SF_FRAME_INTERPRETED, 0));
    assert_int_equal(COUNT(LINE_AND_BCI "\0"), 2);
    record((struct surefoot_frame)JAVA(SF_FRAME_COMPILED, SF_COMPILER_C2));
    assert_int_equal(COUNT(LINE_AND_BCI "\1"), 2);
    record((struct surefoot_frame)JAVA(SF_FRAME_INLINED, SF_COMPILER_C1));
    assert_int_equal(COUNT(LINE_AND_BCI "\2"), 2);
    record((struct surefoot_frame)JAVA(SF_FRAME_JNI, 0));
    assert_int_equal(COUNT(LINE_AND_BCI "\3"), 2);
    record((struct surefoot_frame)JAVA(SF_FRAME_STUB, 0));
    assert_int_equal(COUNT(LINE_AND_BCI "\4"), 2);
    record((struct surefoot_frame)JAVA(SF_FRAME_COMPILED, SF_COMPILER_C1));
    assert_int_equal(COUNT(LINE_AND_BCI "\6"), 2);
}

/* A string is the byte 3, its length and its text. */
static void a_thread_has_its_tid_as_its_key(void **state)
{
    (void)state;
    record((struct surefoot_frame)JAVA(SF_FRAME_COMPILED, 0));
    assert_int_equal(COUNT("\x64\3\5first"), 2);
    assert_int_equal(COUNT("\xe4\x80\x80\x02\3\6second"), 2);
}

static void the_interval_is_a_setting(void **state)
{
    (void)state;
    record((struct surefoot_frame)JAVA(SF_FRAME_COMPILED, 0));
    assert_int_equal(COUNT("interval\3\7"
                           "2000000"),
                     2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_type_has_the_key_that_converters_expect),
        cmocka_unit_test(a_thread_has_its_tid_as_its_key),
        cmocka_unit_test(the_interval_is_a_setting),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(bytes);
    return failures;
}
