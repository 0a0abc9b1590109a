/* Usage: allocation_test FILE...
 * Makes one of Surefoot's allocations fail at a time, while it shows each file, and while it
 * captures and selects from a pack. The sanitizers watch the error paths for faults and leaks. */
#include "corpus/capture/capture.h"
#include "corpus/pack/select.h"
#include "fuzz/engine/target.h"
#include "fuzz/targets/show.h"

static unsigned long countdown;

static bool may_allocate(void)
{
    return countdown == 0 || --countdown > 0;
}

/* The linker routes the calls through these. */
#define WRAP(type, name, parameters, arguments)                                                    \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return may_allocate() ? __real_##name arguments : NULL;                                    \
    }
/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t size), (text, size))
/* NOLINTEND(bugprone-macro-parentheses) */

static void capture_and_copy(char *path)
{
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open(path, &error);
    struct sf_pack_writer *writer =
        pack ? sf_pack_writer_create("/dev/null", &(struct sf_pack_options){0}, &error) : NULL;
    struct sf_capturer *capturer =
        writer ? sf_capturer_create(sf_pack_target(pack), writer, &error) : NULL;
    if (capturer && sf_capture(capturer, sf_pack_switch(pack, 0), &error))
        sf_pack_copy_snapshot(pack, sf_pack_switch(pack, 0), writer, &error);
    sf_capturer_destroy(capturer);
    sf_pack_writer_destroy(writer);
    sf_pack_close(pack);
}

/* Fails the nth allocation, for every n near the start and the end. In between, where most come
 * from one loop, it skips some. */
static unsigned long fail_each(void (*use)(char *path), char *path)
{
    const unsigned long plenty = 1000000000;
    countdown = plenty;
    use(path);
    unsigned long total = plenty - countdown;
    unsigned long failures = 0;
    for (unsigned long n = 1; n <= total; failures++) {
        countdown = n;
        use(path);
        n += 1 + (n < total - n ? n : total - n) / 150 * 50;
    }
    return failures;
}

int main(int argc, char **argv)
{
    unsigned long failures = 0;
    for (int i = 1; i < argc; i++)
        failures += fail_each(sf_show_file, argv[i]) + fail_each(capture_and_copy, argv[i]);
    printf("%lu failed allocations were survived\n", failures);
    return failures > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
