/* AArch64 signs a return address in the bits above the address, and the kernel says which those
 * are. */
#include "corpus/tests/scratch.h"
#include "replay/read/core_file/core_input.h"
#include "replay/read/pack/extract.h"
#include "walker/api/image.h"
#include "walker/api/inspection.h"

#include <elf.h>
#include <string.h>

#define SIGNATURE_BITS(address_bits) ((UINT64_C(1) << 55) - (UINT64_C(1) << (address_bits)))

static const unsigned widths[] = {36, 39, 42, 47, 48, 52};

static void write_note(FILE *file, const char *owner, uint32_t type, const void *body, size_t size)
{
    Elf64_Nhdr header = {(uint32_t)strlen(owner) + 1, (uint32_t)size, type};
    char padded[8] = "";
    memcpy(padded, owner, header.n_namesz);
    assert_int_equal(fwrite(&header, sizeof header, 1, file), 1);
    assert_int_equal(fwrite(padded, sizeof padded, 1, file), 1);
    assert_int_equal(fwrite(body, size, 1, file), 1);
}

/* A core of one thread that names a libjvm, and holds no memory. A mask of 0 leaves its note out.
 */
static struct scratch write_core(uint64_t signature_mask)
{
    static const uint8_t status[392];
    static const struct {
        uint64_t count, page_size, start, end, page;
        char path[24];
    } files = {1, 4096, 0x10000, 0x20000, 0, "/absent/libjvm.so"};
    const uint64_t masks[] = {signature_mask, signature_mask};
    struct {
        Elf64_Ehdr file;
        Elf64_Phdr notes;
    } headers = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_CORE,
         .e_machine = EM_AARCH64,
         .e_version = EV_CURRENT,
         .e_phoff = sizeof(Elf64_Ehdr),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = 1},
        {.p_type = PT_NOTE, .p_offset = sizeof headers},
    };
    struct scratch core = scratch_file();
    FILE *file = fopen(core.path, "wbe");
    assert_int_equal(fseek(file, sizeof headers, SEEK_SET), 0);
    write_note(file, "CORE", NT_PRSTATUS, status, sizeof status);
    write_note(file, "CORE", NT_FILE, &files, sizeof files);
    if (signature_mask)
        write_note(file, "LINUX", NT_ARM_PAC_MASK, masks, sizeof masks);
    headers.notes.p_filesz = (uint64_t)ftell(file) - sizeof headers;
    assert_int_equal(fclose(file), 0);
    assert_int_equal(pwrite(core.file, &headers, sizeof headers, 0), sizeof headers);
    return core;
}

static struct sf_input *open_core(uint64_t signature_mask)
{
    static const struct sf_input_options options;
    struct scratch core = write_core(signature_mask);
    struct sf_error error;
    struct sf_input *input = sf_core_input_open(core.path, &options, &error);
    if (!input)
        fail_msg("%s", error.message);
    return input;
}

/* The caller's pc, at the first instruction of a function that has this in x30. */
static uint64_t caller_of(const struct sf_target *target, uint64_t link)
{
    const struct sf_arch_info *arch = sf_target_arch_info(target);
    struct sf_rule rule = sf_entry_rule(arch);
    struct sf_registers callee = {0};
    struct sf_registers caller;
    struct sf_fault fault;
    sf_register_set(&callee, SF_SP, 0x7000);
    sf_register_set(&callee, SF_X30, link);
    assert_true(sf_rule_apply(arch, &target->memory, &rule, &callee, &caller, &fault));
    return caller.pc;
}

static void expect_width(const struct sf_target *target, unsigned bits)
{
    uint64_t highest_pc = (UINT64_C(1) << bits) - 4;
    assert_int_equal(caller_of(target, highest_pc | SIGNATURE_BITS(bits)), highest_pc);
}

static void a_core_gives_the_width_to_its_walker_and_its_packs(void **state)
{
    (void)state;
    for (size_t i = 0; i < SF_COUNT_OF(widths); i++) {
        struct sf_input *core = open_core(SIGNATURE_BITS(widths[i]));
        expect_width(core->target, widths[i]);
        assert_ptr_equal(sf_walker_vm(core->walker)->arch, sf_target_arch_info(core->target));

        struct sf_error error;
        uint64_t size;
        struct scratch extracted = scratch_file();
        size_t count = 0;
        const struct sf_selection none = {.thread = "no such thread"};
        assert_true(sf_extract(core, &none, extracted.path, false, &count, &size, &error));
        sf_input_close(core);

        struct scratch selected = scratch_file();
        struct sf_pack *pack = scratch_open(&extracted);
        assert_true(sf_pack_select(pack, NULL, 0, selected.path, &error));
        sf_pack_close(pack);
        pack = scratch_open(&selected);
        expect_width(sf_pack_target(pack), widths[i]);
        sf_pack_close(pack);
    }
}

static void a_core_that_does_not_say_has_48_bits(void **state)
{
    (void)state;
    struct sf_input *core = open_core(0);
    expect_width(core->target, 48);
    sf_input_close(core);
}

#ifdef __aarch64__
/* Under qemu, QEMU_CPU=max makes the signatures real. */
static void a_process_has_the_width_that_its_processor_signs_above(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_process *process = sf_process_open(getpid(), &error);
    assert_non_null(process);
    const struct sf_target *target = sf_process_target(process);
    const uint64_t pc = (uintptr_t)expect_width;
    uint64_t signatures = 0;
    for (uint64_t salt = 0; salt < 64; salt++) {
        register uint64_t pointer __asm__("x17") = pc;
        register uint64_t modifier __asm__("x16") = salt;
        __asm__("hint #8" : "+r"(pointer) : "r"(modifier)); /* PACIA1716 */
        uint64_t link = pointer;
        signatures |= link ^ pc;
        assert_int_equal(caller_of(target, link), pc);
    }
    assert_int_equal(sf_target_address_bits(target), sf_address_bits_below(signatures));
    sf_process_close(process);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_core_gives_the_width_to_its_walker_and_its_packs),
        cmocka_unit_test(a_core_that_does_not_say_has_48_bits),
#ifdef __aarch64__
        cmocka_unit_test(a_process_has_the_width_that_its_processor_signs_above),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
