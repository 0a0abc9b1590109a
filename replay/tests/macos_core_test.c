/* A core as the macOS kernel writes it, made by hand around a library that ld64.lld linked.
 * An argument names a file to keep it in, for the fuzzers. */
#include "replay/read/core_file/core_input.h"
#include "replay/read/input/thread_walk.h"
#include "replay/tests/macho_writer.h"
#include "replay/tests/testing.h"
#include "walker/api/base.h"

#include <elf.h>
#include <unistd.h>

#define LIBRARY UINT64_C(0x180000000)
#define STACK_TOP (LIBRARY + offsetof(struct process, stack))
#define SIGNED(address) ((address) | UINT64_C(0x2b5a8) << 44) /* bit 47 too */

static struct process {
    unsigned char library[1 << 16];
    uint64_t stack[512];
} process;

static bool read_process(void *context, uint64_t address, void *out, size_t size)
{
    memcpy(out, (char *)context + (address - LIBRARY), size);
    return true;
}

static uint64_t function(const char *name)
{
    char command[64];
    snprintf(command, sizeof command, "llvm-nm \"$LIBRARY\" | grep ' _%s$'", name);
    assert_int_equal(setenv("LIBRARY", FIXTURE, 1), 0);
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)
    assert_non_null(fgets(command, sizeof command, output));
    assert_int_equal(pclose(output), 0);
    return LIBRARY + strtoull(command, NULL, 16);
}

static void load_as_system_library(void)
{
    FILE *file = fopen(FIXTURE, "rb");
    assert_true(fread(process.library, 1, sizeof process.library, file) > 0);
    assert_int_equal(fclose(file), 0);
    struct sf_macho_header header;
    memcpy(&header, process.library, sizeof header);
    header.flags |= SF_MACHO_IN_SHARED_CACHE;
    memcpy(process.library, &header, sizeof header);
}

/* thread_start has called top, which faults after pushing x27 and x28, the first of its 96 bytes.
 * The handler is abort itself. Functions with a frame return 12 bytes past their start. */
static struct sf_registers build_stack(void)
{
    enum {
        SIGTRAMP_FRAME = 0, /* fp and lr, then 104 bytes of siginfo_t and 56 of ucontext_t */
        THREAD_STATE = 2 + 13 + 7 + 2,
        TOP_FRAME = 200,
        THREAD_START_FRAME = TOP_FRAME + 12,
    };
    uint64_t *stack = process.stack;
    stack[SIGTRAMP_FRAME] = STACK_TOP + sizeof *stack * THREAD_START_FRAME;
    stack[SIGTRAMP_FRAME + 1] = SIGNED(function("thread_start") + 12); /* a decoy that skips top */
    stack[THREAD_STATE + SF_X29] = stack[SIGTRAMP_FRAME];
    stack[THREAD_STATE + SF_X30] = SIGNED(function("thread_start") + 12);
    stack[THREAD_STATE + SF_SP] = STACK_TOP + sizeof *stack * TOP_FRAME;
    stack[THREAD_STATE + SF_SP + 1] = SIGNED(function("top") + 4);

    struct sf_registers registers = {.pc = function("abort")};
    registers.value[SF_X29] = registers.value[SF_SP] = STACK_TOP;
    registers.value[SF_X30] = SIGNED(function("_sigtramp") + 12);
    return registers;
}

static void walks_through_a_signal_to_the_root(void **state)
{
    load_as_system_library();
    struct sf_core_thread threads[] = {{.registers = {.pc = function("thread_start")}},
                                       {.registers = build_stack()}};
    struct sf_core_segment segments[] = {
        {LIBRARY, STACK_TOP, 0, sizeof process.library, PF_R | PF_X},
        {STACK_TOP, STACK_TOP + sizeof process.stack, 0, sizeof process.stack, PF_R | PF_W},
    };
    struct sf_core_dump core = {.threads = {threads, 2, 2}, .segments = {segments, 2, 2}};
    char scratch[] = "/tmp/surefoot-core-XXXXXX";
    assert_int_equal(close(mkstemp(scratch)), 0);
    const char *path = *state ? *state : scratch;
    assert_true(write_macho_core(path, &core, &(struct sf_memory){read_process, &process}));

    struct sf_error error;
    struct sf_input_options options = {0};
    struct sf_input *input = sf_core_input_open(path, &options, &error);
    unlink(scratch);
    assert_non_null(input);
    assert_string_equal(input->vm.os, "macos");
    assert_non_null(input->crash);
    assert_int_equal(input->crash->pc, function("top") + 4);

    static const char *const expected[] = {"abort", "_sigtramp", "top", "thread_start"};
    struct sf_stack stack = {0};
    assert_true(sf_input_walk(input, input->ops->thread(input, 0), &stack));
    assert_true(sf_stack_is_complete(&stack));
    assert_int_equal(stack.frames.count, SF_COUNT_OF(expected));
    for (size_t i = 0; i < stack.frames.count; i++) {
        assert_string_equal(stack.frames.items[i].names.name, expected[i]);
        assert_string_equal(stack.frames.items[i].names.module, "libjvm.dylib");
    }
    sf_stack_deinit(&stack);
    sf_input_close(input);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(walks_through_a_signal_to_the_root, argc > 1 ? argv[1] : NULL)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
