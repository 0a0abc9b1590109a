/* Runs a target where there is no fuzzing engine, under any compiler and sanitizer.
 *
 *     fuzz_TARGET [-runs=N] [-seed=N] [-skip_unusable] FILE|FOLDER...
 *
 * Runs each input, then N blind mutations of them. An input that fails is left in ./crash-input. */
#include "fuzz/engine/random.h"
#include "fuzz/engine/target.h"
#include "walker/api/base.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#pragma weak LLVMFuzzerCustomMutator

enum {
    ROOM_TO_GROW = 4096,
    MUTATIONS_IN_A_ROW = 4,
    SECONDS_FOR_AN_INPUT = 60,
};

struct input {
    uint8_t *data;
    size_t size;
};

static SF_ARRAY(struct input) inputs;
static struct input running;
static uint64_t seed = 1;
static bool skips_unusable; /* AFL++ keeps inputs that the target rejects */

/* The sanitizers call these. They abort, so that the input is saved. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "abort_on_error=1:allocator_may_return_null=1";
}

const char *__ubsan_default_options(void);
const char *__ubsan_default_options(void)
{
    return "abort_on_error=1:print_stacktrace=1";
}

static void save_and_die(int number)
{
    int file = open("crash-input", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (file < 0 || write(file, running.data, running.size) < 0)
        _exit(EXIT_FAILURE);
    signal(number, SIG_DFL);
    raise(number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): POSIX allows it */
}

/* Copies the input to an allocation of its exact size, so that AddressSanitizer sees a read past
 * the end. */
static int run(const uint8_t *data, size_t size)
{
    running = (struct input){malloc(size + (size == 0)), size};
    sf_require(running.data, "the driver has memory");
    memcpy(running.data, data, size);
    alarm(SECONDS_FOR_AN_INPUT);
    int result = LLVMFuzzerTestOneInput(running.data, size);
    free(running.data);
    running = (struct input){0};
    return result;
}

static int run_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)place;
    if (type != FTW_F)
        return 0;
    struct input input = {malloc((size_t)status->st_size + 1), (size_t)status->st_size};
    FILE *file = fopen(path, "rb");
    sf_require(file && input.data && fread(input.data, 1, input.size, file) == input.size &&
                   sf_array_push(&inputs, input),
               "the driver can read its input");
    fclose(file);
    if (run(input.data, input.size) == 0)
        return 0;
    free(inputs.items[--inputs.count].data);
    if (skips_unusable)
        return 0;
    fprintf(stderr, "%s: the target could not use it\n", path);
    return 1;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size)
{
    (void)max_size;
    uint64_t *random = &seed;
    size_t at = sf_random_below(random, size);
    size_t from = sf_random_below(random, size);
    size_t length = 1 + sf_random_below(random, 8);
    if (at + length > size || from + length > size)
        return size;
    switch (sf_random_below(random, 5)) {
    case 0:
        memmove(data + at, data + from, length);
        return size;
    case 1:
        memset(data + at, sf_one_in(random, 2) ? 0 : 0xff, length);
        return size;
    case 2:
        memmove(data + at, data + at + length, size - at - length);
        return size - length;
    default:
        data[at] ^= (uint8_t)(1U << sf_random_below(random, 8));
        return size;
    }
}

static void run_mutations(uint64_t runs)
{
    for (uint64_t done = 0; done < runs;) {
        struct input input = inputs.items[sf_random_below(&seed, inputs.count)];
        size_t room = input.size + ROOM_TO_GROW;
        uint8_t *data = malloc(room);
        sf_require(data, "the driver has memory");
        memcpy(data, input.data, input.size);
        for (unsigned i = 0; i < MUTATIONS_IN_A_ROW && done < runs; i++, done++) {
            input.size =
                LLVMFuzzerCustomMutator
                    ? LLVMFuzzerCustomMutator(data, input.size, room, (unsigned)sf_random(&seed))
                    : LLVMFuzzerMutate(data, input.size, room);
            run(data, input.size);
        }
        free(data);
    }
}

int main(int argc, char **argv)
{
    unsigned long long runs = 0;
    signal(SIGABRT, save_and_die);
    signal(SIGALRM, save_and_die);
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "-runs=", 6) == 0) {
            runs = strtoull(argv[i] + 6, NULL, 10);
        } else if (strncmp(argv[i], "-seed=", 6) == 0) {
            seed = strtoull(argv[i] + 6, NULL, 10);
        } else if (strcmp(argv[i], "-skip_unusable") == 0) {
            skips_unusable = true;
        } else if (nftw(argv[i], run_file, 8, 0) != 0) {
            fprintf(stderr, "cannot run %s\n", argv[i]);
            return EXIT_FAILURE;
        }
    }
    if (inputs.count == 0) {
        fprintf(stderr, "usage: %s [-runs=N] [-seed=N] FILE|FOLDER...\n", argv[0]);
        return EXIT_FAILURE;
    }
    run_mutations(runs);
    printf("%zu inputs and %llu mutations passed\n", inputs.count, runs);
    return EXIT_SUCCESS;
}
