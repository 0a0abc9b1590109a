/* Rules that are written as .eh_frame come back the same through the walker's reader. */
#include "corpus/tests/scratch.h"
#include "replay/guest/eh_frame.h"
#include "walker/api/image.h"

#include <elf.h>
#include <string.h>

#define CODE_START 0x100
#define ROW_SIZE 4

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr load, eh_frame;
};

/* A library in which row i has rules[i]. */
static struct scratch library_with(enum sf_arch arch, const struct sf_rule *rules, size_t count)
{
    struct sf_unwind_row *rows = calloc(count, sizeof *rows);
    assert_non_null(rows);
    for (uint32_t i = 0; i < count; i++)
        rows[i] =
            (struct sf_unwind_row){CODE_START + i * ROW_SIZE, CODE_START + (i + 1) * ROW_SIZE, i};
    struct sf_module module = {.rows = rows, .row_count = count, .rules = rules};
    struct sf_buffer data = {0};
    uint64_t start = CODE_START + count * ROW_SIZE;
    sf_put_eh_frame(&data, start, sf_arch_info(arch), &module);

    uint64_t end = start + data.count;
    struct headers headers = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_DYN,
         .e_machine = arch == SF_ARCH_X86_64 ? EM_X86_64 : EM_AARCH64,
         .e_version = EV_CURRENT,
         .e_phoff = offsetof(struct headers, load),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = 2},
        {PT_LOAD, PF_R | PF_X, 0, 0, 0, end, end, 4096},
        {PT_GNU_EH_FRAME, PF_R, start, start, start, data.count, data.count, 4}};
    struct scratch file = scratch_file();
    assert_int_equal(pwrite(file.file, &headers, sizeof headers, 0), sizeof headers);
    assert_int_equal(pwrite(file.file, data.items, data.count, (off_t)start), data.count);
    free(data.items);
    free(rows);
    return file;
}

static void assert_round_trip(enum sf_arch arch, const struct sf_rule *rules, size_t count)
{
    struct sf_error error;
    struct sf_image *image = sf_image_open(library_with(arch, rules, count).path, &error);
    struct sf_library library;
    assert_non_null(image);
    assert_true(sf_library_init(&library, image, "", 0, 0));
    for (size_t i = 0; i < count; i++) {
        struct sf_row row = sf_module_row(&library.module, NULL, CODE_START + i * ROW_SIZE);
        if (rules[i].kind != SF_RULE_NONE && memcmp(&row.rule, &rules[i], sizeof row.rule) != 0)
            fail_msg("rule %zu has changed", i);
    }
    sf_library_deinit(&library);
}

static void assert_rules_of(const char *path)
{
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open(path, &error);
    assert_non_null(pack);
    const struct sf_target *target = sf_pack_target(pack);
    const struct sf_module *jvm = sf_module_of_jvm(target->modules);
    assert_true(jvm->rule_count > 20);
    assert_round_trip(target->arch, jvm->rules, jvm->rule_count);
    sf_pack_close(pack);
}

static void compilers_rules_survive(void **state)
{
    (void)state;
    assert_rules_of(PACKS "/x86_64/jdk21-signals-sampled.pack");
    assert_rules_of(PACKS "/aarch64/jdk25-mixed-stepped-safepoints.pack");
}

static struct sf_rule x86_64_rule(struct sf_location caller_sp, struct sf_location return_address,
                                  struct sf_location fp)
{
    struct sf_rule rule = {SF_RULE_CALLER, caller_sp, return_address, {fp}};
    for (unsigned i = 1; i < sf_arch_info(SF_ARCH_X86_64)->preserved_count; i++)
        rule.preserved[i].kind = SF_LOCATION_SAME;
    return rule;
}

static void rules_that_need_expressions_survive(void **state)
{
    (void)state;
    const struct sf_location pushed = sf_in_slot(SF_BASE_CALLER_SP, -8);
    const struct sf_location same = {.kind = SF_LOCATION_SAME};
    const struct sf_rule rules[] = {
        /* A realigned stack. */
        x86_64_rule(sf_in_slot(SF_RBP, -8), pushed, sf_in_slot(SF_RBP, 0)),
        x86_64_rule((struct sf_location){SF_LOCATION_SLOT, SF_RSP, 8, 4000}, pushed, same),
        /* The return address has been popped. */
        x86_64_rule(sf_in_register(SF_RSP, 0), sf_in_register(SF_RDI, 0), same),
        x86_64_rule(sf_in_register(SF_RSP, -16), pushed, sf_in_slot(SF_BASE_CALLER_SP, 12)),
        {.kind = SF_RULE_ROOT},
        {.kind = SF_RULE_SIGNAL},
    };
    assert_round_trip(SF_ARCH_X86_64, rules, SF_COUNT_OF(rules));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compilers_rules_survive),
        cmocka_unit_test(rules_that_need_expressions_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
