/* Libraries linked by ld64.lld, against LLVM's tools and against what their code really does. */
#include "walker/core/base/memory.h"
#include "walker/core/unwind/compact_encoding.h"
#include "walker/core/walk/reference.h"
#include "walker/image/library.h"
#include "walker/image/macho_format.h"
#include "walker/image/tests/fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

#define ROOM (1 << 16)
#define HOST (SF_HOST_ARCH == SF_ARCH_X86_64 ? "x86_64" : "arm64")

/* Its file is mapped as it is, which puts __TEXT and __DATA where they belong. */
struct library {
    char path[512];
    unsigned char *bytes;
    struct sf_module_list *list;
    const struct sf_module *module;
};

static struct sf_image *open_image(void *context, const struct sf_mapping *mapping)
{
    (void)context;
    struct sf_error error;
    return sf_image_open(mapping->path, &error);
}

static void load_library(struct library *library, const char *arch, const char *variant)
{
    snprintf(library->path, sizeof library->path, "%s/%s-%s/libjvm.dylib", FIXTURE_FOLDER, arch,
             variant);
    int fd = open(library->path, O_RDONLY);
    library->bytes = mmap(NULL, ROOM, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    assert_true(library->bytes != MAP_FAILED);
    close(fd);

    struct sf_error error;
    uint64_t base = (uintptr_t)library->bytes;
    struct sf_mapping mapping = {base, base + ROOM, .executable = true, .path = library->path};
    library->list = sf_module_list_create();
    assert_true(sf_module_list_update(library->list, &(struct sf_mappings){&mapping, 1, 1},
                                      open_image, NULL, &error));
    assert_true(sf_module_list_cover_all(library->list, &error));
    library->module = module_at(library->list, base);
}

static void unload(struct library *library)
{
    sf_module_list_destroy(library->list);
    munmap(library->bytes, ROOM);
}

static FILE *run_on(const char *command, const struct library *library)
{
    char line[256];
    snprintf(line, sizeof line, "%s \"$LIBRARY\"", command);
    assert_int_equal(setenv("LIBRARY", library->path, 1), 0);
    FILE *output = popen(line, "r"); // NOLINT(cert-env33-c)
    assert_non_null(output);
    return output;
}

static void compare_symbols(const struct library *library)
{
    FILE *output = run_on("llvm-nm", library);
    size_t functions = 0;
    for (char line[256]; fgets(line, sizeof line, output);) {
        char *rest = NULL;
        uint64_t address = library->module->base + strtoull(line, &rest, 16);
        const char *name = rest + strlen(" T _");
        line[strcspn(line, "\n")] = '\0';
        if (rest[1] == 'D')
            assert_int_equal(sf_module_variable(library->module, name), address);
        else if (++functions)
            assert_string_equal(function_at(library->list, address), name);
    }
    assert_int_equal(pclose(output), 0);
    assert_true(functions >= 8);
}

static void compare_unwind_info(const struct library *library)
{
    const struct sf_image *image = sf_module_list_image(library->list, library->module->base);
    FILE *output = run_on("llvm-objdump --unwind-info", library);
    size_t compared = 0;
    for (char line[256]; fgets(line, sizeof line, output);) {
        if (!strstr(line, "function offset=") || !strstr(line, "encoding["))
            continue;
        uint64_t start = strtoull(strchr(line, '=') + 1, NULL, 16);
        uint32_t encoding = (uint32_t)strtoul(strrchr(line, '=') + 1, NULL, 16);
        struct sf_memory file = sf_image_view(image);
        struct sf_rule expected =
            sf_compact_rule(sf_image_layout(image)->arch, &file, start, encoding);
        const struct sf_rule *rule = rule_at(library->list, library->module->base + start);
        if (sf_compact_is_dwarf(sf_image_layout(image)->arch, encoding))
            assert_non_null(rule);
        else if (encoding && ++compared)
            assert_memory_equal(rule, &expected, sizeof expected);
    }
    assert_int_equal(pclose(output), 0);
    assert_true(compared >= 2);
}

static void agrees_with_llvm(void **state)
{
    (void)state;
    static const char *const archs[] = {"x86_64", "arm64"};
    static const char *const variants[] = {"framed", "frameless"};
    for (size_t i = 0; i < 4; i++) {
        struct library library;
        load_library(&library, archs[i / 2], variants[i % 2]);
        compare_symbols(&library);
        compare_unwind_info(&library);
        unload(&library);
    }
}

static uint64_t function_address(const struct library *library, const char *name)
{
    for (size_t i = 0; i < library->module->function_count; i++) {
        if (strcmp(library->module->functions[i].name, name) == 0)
            return library->module->base + library->module->functions[i].start;
    }
    return 0;
}

static void a_stripped_function_takes_no_neighbours_name(void **state)
{
    (void)state;
    struct library whole;
    struct library stripped;
    load_library(&whole, "arm64", "framed");
    load_library(&stripped, "arm64", "stripped");
    uint64_t bottom = function_address(&whole, "bottom") - whole.module->base;
    assert_int_equal(function_address(&stripped, "bottom"), 0);
    assert_string_equal(function_at(stripped.list, stripped.module->base + bottom), "");
    assert_string_equal(function_at(stripped.list, stripped.module->base + bottom - 4),
                        "only_dwarf");

    pid_t pid = getpid();
    struct sf_memory memory = sf_process_view(&pid);
    const struct sf_image *image = sf_module_list_image(whole.list, whole.module->base);
    assert_int_equal(sf_image_match(image, &memory, whole.module->base), SF_MATCH_SAME);
    assert_int_equal(sf_image_match(image, &memory, stripped.module->base), SF_MATCH_DIFFERENT);
    unload(&stripped);
    unload(&whole);
}

/* As the agent has it: first from the headers alone, in a signal handler, and then with symbols. */
static void compare_with_loaded(const struct library *file, uint32_t flags)
{
    static unsigned char slid[ROOM];
    static pid_t pid;
    pid = getpid();
    const struct sf_memory memory = sf_process_view(&pid);
    const uint64_t header = (uintptr_t)slid;
    assert_true(sf_read_some(&memory, file->module->base, slid, ROOM) > 0);
    for (size_t i = 0; i < sizeof flags; i++)
        slid[offsetof(struct sf_macho_header, flags) + i] |= (uint8_t)(flags >> 8 * i);

    struct sf_error error;
    struct sf_module bare;
    struct sf_library named;
    assert_true(sf_module_read(&memory, header, &bare));
    assert_true(sf_library_init(&named, sf_image_read(&memory, header, &error), "", 0, header) &&
                sf_library_cover(&named, &(struct sf_wanted){.everything = true}) &&
                sf_library_detach(&named, false));
    /* In the shared cache, an image's data lies among that of others. */
    assert_int_equal(bare.end == bare.code_end, flags != 0);
    assert_int_equal(named.module.function_count, file->module->function_count);

    size_t bare_rules = 0;
    for (size_t i = 0; i < named.module.function_count; i++) {
        const struct sf_symbol *function = &file->module->functions[i];
        assert_string_equal(named.module.functions[i].name, function->name);
        /* These have their rules by name, the first only in a system library. */
        if (strstr(function->name, "start") || strcmp(function->name, "_sigtramp") == 0)
            continue;
        uint64_t middle = function->start + function->size / 2;
        struct sf_row expected = sf_module_row(file->module, NULL, file->module->base + middle);
        struct sf_row found = sf_module_row(&named.module, &memory, header + middle);
        assert_memory_equal(&found.rule, &expected.rule, sizeof found.rule);
        found = sf_module_row(&bare, &memory, header + middle);
        if (found.rule.kind != SF_RULE_NONE && ++bare_rules)
            assert_memory_equal(&found.rule, &expected.rule, sizeof found.rule);
    }
    assert_true(bare_rules >= 5);
    sf_library_deinit(&named);
}

static void a_loaded_image_says_what_its_file_does(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        struct library file;
        load_library(&file, i ? "arm64" : "x86_64", "framed");
        compare_with_loaded(&file, 0);
        compare_with_loaded(&file, SF_MACHO_IN_SHARED_CACHE);
        unload(&file);
    }
}

/* What the handler saw while the library's code ran. */
static struct fixture_run {
    struct library library;
    struct sf_target target;
    struct sf_walker *walker;
    struct sf_registers in_top; /* by the tables alone, from the trap in bottom() */
    bool trapped;
    size_t steps, wrong_steps;
} run;

static const char *const chain[] = {"top",   "saves_some", "saves_all",
                                    "large", "only_dwarf", "bottom"};

static void unwind_to_top(struct sf_registers registers)
{
    for (size_t i = 1; i < SF_COUNT_OF(chain); i++) {
        const struct sf_rule *rule = rule_in(run.library.module, registers.pc - 1);
        struct sf_fault fault;
        if (!rule || !sf_rule_apply(sf_darwin_arch_info(SF_HOST_ARCH), &run.target.memory, rule,
                                    &registers, &run.in_top, &fault))
            return;
        registers = run.in_top;
    }
}

/* Each function is called from only one place, so the pc alone tells the true stack. */
static bool walks_truly(const struct sf_registers *registers)
{
    struct sf_frame frames[16];
    struct sf_trace trace = {.frames = frames, .capacity = SF_COUNT_OF(frames)};
    sf_walk(run.walker, &(struct sf_thread){.registers = *registers}, &trace);
    size_t depth = 0;
    while (strcmp(chain[depth], function_at(run.library.list, registers->pc)) != 0)
        depth++;
    for (size_t i = 1; i <= depth; i++) {
        if (i >= trace.count || !sf_module_at(run.target.modules, frames[i].pc) ||
            strcmp(function_at(run.library.list, frames[i].pc - 1), chain[depth - i]) != 0)
            return false;
    }
    return trace.count == depth + 1;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct sf_registers registers;
    sf_registers_from_context(context, &registers);
    bool inside = sf_module_at(run.target.modules, registers.pc) != NULL;
    if (inside) {
        run.steps++;
        run.wrong_steps += !walks_truly(&registers);
    }
    if (inside && info->si_code != TRAP_TRACE) {
        unwind_to_top(registers);
        run.trapped = true;
    }
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    enum {
        TRAP_FLAG = 0x100
    };
    if (inside || !run.trapped)
        machine->gregs[REG_EFL] |= TRAP_FLAG;
    else
        machine->gregs[REG_EFL] &= ~TRAP_FLAG;
#else
    machine->pc += 4;
#endif
}

static void run_variant(const char *variant)
{
    static pid_t pid;
    struct sf_error error;
    pid = getpid();
    run = (struct fixture_run){0};
    load_library(&run.library, HOST, variant);
    run.target = (struct sf_target){SF_HOST_ARCH, sf_process_view(&pid),
                                    sf_module_list_modules(run.library.list)};
    run.walker = sf_reference_create(&run.target, NULL, &error);
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(SIGTRAP, &action, NULL), 0);
    void (*top)(void) = (void (*)(void))(uintptr_t)function_address(&run.library, "top");
#ifdef __x86_64__
    __asm__ volatile("int3"); /* starts single-stepping */
#endif
    if (top)
        top();

    static const uint8_t set_by_top[][5] = {{SF_RBX, SF_R12, SF_R13, SF_R14, SF_R15},
                                            {19, 22, 23, 26, 28}};
    assert_true(run.trapped);
    assert_string_equal(function_at(run.library.list, run.in_top.pc), "top");
    for (unsigned i = 0; i < 5; i++)
        assert_int_equal(run.in_top.value[set_by_top[SF_HOST_ARCH][i]], 101 + i);
    assert_true(run.steps >= (SF_HOST_ARCH == SF_ARCH_X86_64 ? 60 : 1));
    assert_int_equal(run.wrong_steps, 0);
    sf_walker_destroy(run.walker);
    unload(&run.library);
}

static void unwinds_running_code(void **state)
{
    (void)state;
    run_variant("framed");
    run_variant("frameless");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_llvm),
        cmocka_unit_test(a_stripped_function_takes_no_neighbours_name),
        cmocka_unit_test(a_loaded_image_says_what_its_file_does),
        cmocka_unit_test(unwinds_running_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
