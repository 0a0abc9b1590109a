/* Signal contexts, rules, reads, module tables and containers. */
#include "walker/core/base/array.h"
#include "walker/core/base/map.h"
#include "walker/core/unwind/unwind.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ucontext.h>

#include <cmocka.h>

#define STACK UINT64_C(0x7000000)
#define PC UINT64_C(0x400123)

struct bytes {
    const void *start;
    size_t size;
};

static bool read_stack(void *context, uint64_t address, void *out, size_t size)
{
    const struct bytes *stack = context;
    uint64_t offset = address - STACK;
    return offset <= stack->size && size <= stack->size - offset &&
           memcpy(out, (const char *)stack->start + offset, size);
}

#define VIEW(object) (&(struct sf_memory){read_stack, &(struct bytes){&(object), sizeof(object)}})

/* In each context, the register with DWARF number n holds 1000 + n. */
static void check_context(const struct sf_arch_info *arch, const struct sf_memory *memory,
                          unsigned count, uint64_t pc)
{
    struct sf_registers trampoline = {0};
    struct sf_registers found = {.known = UINT32_MAX};
    struct sf_fault fault;
    sf_register_set(&trampoline, arch->sp, STACK);
    assert_true(sf_rule_apply(arch, memory, &(struct sf_rule){SF_RULE_SIGNAL}, &trampoline, &found,
                              &fault));
    assert_int_equal(found.pc, pc);
    assert_int_equal(found.known, (UINT64_C(1) << count) - 1);
    for (unsigned number = 0; number < count; number++)
        assert_int_equal(found.value[number], 1000 + number);
}

#define X86_64_VALUES                                                                              \
    .rax = 1000, .rdx = 1001, .rcx = 1002, .rbx = 1003, .rsi = 1004, .rdi = 1005, .rbp = 1006,     \
    .rsp = 1007, .r8_to_r15 = {1008, 1009, 1010, 1011, 1012, 1013, 1014, 1015}, .rip = PC

/* Linux's struct rt_sigframe, once the handler has popped its return address. */
static void linux_saves_x86_64_registers_in_a_ucontext(void **state)
{
    (void)state;
    struct {
        uint64_t uc_flags, uc_link, uc_stack[3];
        uint64_t r8_to_r15[8], rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip;
    } frame = {X86_64_VALUES};
    check_context(sf_arch_info(SF_ARCH_X86_64), VIEW(frame), 16, PC);
}

static void linux_saves_aarch64_registers_after_a_siginfo(void **state)
{
    (void)state;
    struct {
        uint8_t info[128];
        uint64_t uc_flags, uc_link, uc_stack[3];
        uint8_t uc_sigmask[1024 / 8];
        _Alignas(16) uint64_t fault_address;
        uint64_t regs[31], sp, pc;
    } frame = {.sp = 1031, .pc = PC};
    for (unsigned i = 0; i < SF_COUNT_OF(frame.regs); i++)
        frame.regs[i] = 1000 + i;
    check_context(sf_arch_info(SF_ARCH_AARCH64), VIEW(frame), 32, PC);
    assert_int_equal(sf_arch_info(SF_ARCH_AARCH64)->signal_context_offset, sizeof frame.info);
}

/* x86_thread_state64_t and arm_thread_state64_t. Only there may the pc itself be signed. */
static void macos_saves_registers_in_a_thread_state(void **state)
{
    (void)state;
    struct {
        uint64_t rax, rbx, rcx, rdx, rdi, rsi, rbp, rsp, r8_to_r15[8], rip;
    } intel = {X86_64_VALUES};
    check_context(sf_darwin_arch_info(SF_ARCH_X86_64), VIEW(intel), 16, PC);
    struct {
        uint64_t x[29], fp, lr, sp, pc;
    } arm = {.fp = 1029, .lr = 1030, .sp = 1031, .pc = UINT64_C(0xffffc00000000000) | PC};
    for (unsigned i = 0; i < SF_COUNT_OF(arm.x); i++)
        arm.x[i] = 1000 + i;
    check_context(sf_darwin_arch_info(SF_ARCH_AARCH64), VIEW(arm), 32, UINT64_C(1) << 46 | PC);
}

static void a_context_that_is_cut_short_names_the_first_missing_word(void **state)
{
    (void)state;
    const uint64_t without_rip[5 + 16] = {0};
    const uint64_t without_r15[5 + 7] = {0};
    const struct sf_arch_info *arch = sf_arch_info(SF_ARCH_X86_64);
    const struct sf_rule rule = {SF_RULE_SIGNAL};
    struct sf_registers registers = {.pc = PC};
    struct sf_registers found;
    struct sf_fault fault;
    assert_false(sf_rule_apply(arch, VIEW(without_rip), &rule, &registers, &found, &fault));
    assert_int_equal(fault.end, SF_END_UNKNOWN_REGISTER);
    sf_register_set(&registers, SF_RSP, STACK);
    assert_false(sf_rule_apply(arch, VIEW(without_r15), &rule, &registers, &found, &fault));
    assert_int_equal(fault.address, STACK + sizeof(uint64_t[5 + 13])); /* rax */
    assert_false(sf_rule_apply(arch, VIEW(without_rip), &rule, &registers, &found, &fault));
    assert_int_equal(fault.end, SF_END_UNREADABLE_STACK);
    assert_int_equal(fault.address, STACK + sizeof without_rip);
}

static void this_machines_ucontext_gives_every_register(void **state)
{
    (void)state;
    ucontext_t context = {0};
#if defined(__APPLE__)
    __typeof__(*context.uc_mcontext) machine = {0};
    context.uc_mcontext = &machine;
#ifdef __aarch64__
    const unsigned count = 32;
    machine.__ss = (__typeof__(machine.__ss)){.__fp = 1029, .__lr = 1030, .__sp = 1031, .__pc = PC};
    for (unsigned i = 0; i < 29; i++)
        machine.__ss.__x[i] = 1000 + i;
#else
    const unsigned count = 16;
    /* clang-format off */
    machine.__ss = (__typeof__(machine.__ss)){
        .__rax = 1000, .__rdx = 1001, .__rcx = 1002, .__rbx = 1003, .__rsi = 1004, .__rdi = 1005,
        .__rbp = 1006, .__rsp = 1007, .__r8 = 1008, .__r9 = 1009, .__r10 = 1010, .__r11 = 1011,
        .__r12 = 1012, .__r13 = 1013, .__r14 = 1014, .__r15 = 1015, .__rip = PC};
    /* clang-format on */
#endif
#elif defined(__aarch64__)
    const unsigned count = 32;
    for (unsigned i = 0; i < 31; i++)
        context.uc_mcontext.regs[i] = 1000 + i;
    context.uc_mcontext.sp = 1031;
    context.uc_mcontext.pc = PC;
#else
    static const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15};
    const unsigned count = SF_COUNT_OF(by_dwarf_number);
    for (unsigned i = 0; i < count; i++)
        context.uc_mcontext.gregs[by_dwarf_number[i]] = 1000 + i;
    context.uc_mcontext.gregs[REG_RIP] = PC;
#endif
    struct sf_registers found;
    memset(&found, 0xa5, sizeof found);
    sf_registers_from_context(&context, &found);
    assert_int_equal(found.pc, PC);
    assert_int_equal(found.known, (UINT64_C(1) << count) - 1);
    for (unsigned i = 0; i < SF_REGISTER_COUNT; i++)
        assert_int_equal(found.value[i], i < count ? 1000 + i : 0);
}

static uint32_t known_in_caller(enum sf_arch id)
{
    const struct sf_arch_info *arch = sf_arch_info(id);
    struct sf_rule rule = {SF_RULE_CALLER, sf_in_register(arch->sp, 0), sf_in_register(0, 0)};
    for (size_t i = 0; i < SF_MAX_PRESERVED; i++)
        rule.preserved[i].kind = SF_LOCATION_SAME;
    struct sf_registers caller;
    struct sf_fault fault;
    assert_true(sf_rule_apply(arch, NULL, &rule, &(struct sf_registers){.known = UINT32_MAX},
                              &caller, &fault));
    return caller.known;
}

static void a_caller_keeps_the_registers_that_its_abi_preserves(void **state)
{
    (void)state;
    assert_int_equal(known_in_caller(SF_ARCH_X86_64),
                     1U << SF_RBX | 1U << SF_RBP | 1U << SF_RSP | 0xfU << SF_R12);
    assert_int_equal(known_in_caller(SF_ARCH_AARCH64), 0x7ffU << SF_X19 | 1U << SF_SP);
}

static void a_slot_may_have_an_addend(void **state)
{
    (void)state;
    const uint64_t stack[] = {0, 500};
    struct sf_registers registers = {0};
    sf_register_set(&registers, SF_RSP, STACK);
    uint64_t value;
    assert_true(sf_location_value(VIEW(stack), &registers, NULL,
                                  (struct sf_location){SF_LOCATION_SLOT, SF_RSP, -16, 8}, &value));
    assert_int_equal(value, 484);
    assert_false(
        sf_location_value(VIEW(stack), &registers, NULL, sf_in_slot(SF_BASE_CALLER_SP, 0), &value));
    assert_false(sf_location_value(VIEW(stack), &registers, NULL,
                                   (struct sf_location){SF_LOCATION_SAME, SF_RSP}, &value));
}

static void aarch64_addresses_are_as_wide_as_the_kernel_says(void **state)
{
    (void)state;
    static const unsigned widths[][2] = {{36, 36}, {39, 39}, {42, 42}, {47, 47},
                                         {48, 48}, {52, 52}, {0, 48},  {40, 48}};
    for (size_t i = 0; i < SF_COUNT_OF(widths); i++) {
        struct sf_modules modules = {.address_bits = widths[i][0]};
        struct sf_target target = {.arch = SF_ARCH_AARCH64, .modules = &modules};
        assert_int_equal(sf_target_arch_info(&target)->address_mask,
                         (UINT64_C(1) << widths[i][1]) - 1);
        target.arch = SF_ARCH_X86_64;
        assert_int_equal(sf_target_arch_info(&target)->address_mask, UINT64_MAX);
    }
    assert_int_equal(sf_target_address_bits(NULL), 0);
    assert_int_equal(sf_target_address_bits(&(struct sf_target){0}), 0);
}

static void a_string_must_end_inside_its_buffer_and_its_memory(void **state)
{
    (void)state;
    char text[150];
    char found[sizeof text + 1];
    memset(text, 'a', sizeof text);
    for (size_t length = 0; length < sizeof text; text[length++] = 'a') {
        text[length] = '\0';
        memset(found, '!', sizeof found);
        assert_false(sf_read_string(VIEW(text), STACK, found, length));
        assert_int_equal(found[0], length > 0 ? '\0' : '!');
        assert_int_equal(found[length], '!');
        assert_true(sf_read_string(VIEW(text), STACK, found, length + 1));
        assert_string_equal(found, text);
        assert_int_equal(sf_read_some(VIEW(text), STACK + length, found, sizeof found),
                         sizeof text - length);
    }
    assert_false(sf_read_string(VIEW(text), STACK, found, sizeof found));
}

static void a_modules_ranges_hold_their_start_and_not_their_end(void **state)
{
    (void)state;
    const struct sf_rule rules[2] = {{.kind = SF_RULE_ROOT}, {.kind = SF_RULE_ROOT}};
    const struct sf_unwind_row rows[] = {{0x10, 0x20, 0}, {0x30, 0x40, 1}};
    const struct sf_symbol function = {0x10, 0x10, "f"};
    const struct sf_module module = {.base = 0x1000,
                                     .start = 0x1000,
                                     .end = 0x1100,
                                     .code_start = 0x1008,
                                     .code_end = 0x1080,
                                     .rows = rows,
                                     .row_count = 2,
                                     .rules = rules,
                                     .rule_count = 1,
                                     .functions = &function,
                                     .function_count = 1};
    for (uint64_t address = 0xfff; address <= 0x1100; address++) {
        bool is_in_function = address >= 0x1010 && address < 0x1020;
        struct sf_range bounds;
        assert_int_equal(sf_module_at(&(struct sf_modules){&module, 1}, address) != NULL,
                         address != 0xfff && address != 0x1100);
        /* The second row names a rule that the module lacks. */
        assert_int_equal(sf_module_has_rule(&module, NULL, address), is_in_function);
        assert_int_equal(sf_module_routine(&module, address, &bounds), is_in_function);
        assert_int_equal(bounds.start, is_in_function ? 0x1010 : 0x1008);
        assert_int_equal(bounds.end, is_in_function ? 0x1020 : 0x1080);
    }
    assert_int_equal(sf_module_variable(&module, "gHotSpotVMStructs"), 0);
}

/*  0x0000  header, code
 *  0x1a00  .eh_frame_hdr, .eh_frame
 *  0x2000  a gap: /proc/PID/mem reads it, and process_vm_readv does not
 *  0x4000  data */
static void a_fingerprint_leaves_out_the_gap_between_segments(void **state)
{
    (void)state;
    static char file[0x4000];
    const struct sf_memory up_to_gap = {read_stack, &(struct bytes){file, 0x2000}};
    struct sf_module module = {
        .base = STACK,
        .start = STACK,
        .end = STACK + 0x5000,
        .data_start = STACK + 0x4000,
        .data_end = STACK + 0x5000,
        .tables.eh_frame_hdr = {.header = 0x1a00, .entries = 0x1a0c, .count = 28},
    };
    module.fingerprint = sf_module_fingerprint(&module, VIEW(file));
    assert_true(sf_module_is_loaded(&module, &up_to_gap));
    file[0x1ff0]++;
    assert_false(sf_module_is_loaded(&module, &up_to_gap));
}

static void a_map_keeps_the_last_value_of_each_key_until_it_is_cleared(void **state)
{
    (void)state;
    struct sf_map map = {0};
    for (uint64_t count = 1; count < 100; count++, sf_map_clear(&map)) {
        assert_true(sf_map_reserve(&map, count));
        const struct sf_map_entry *reserved = map.entries;
        for (uint64_t key = 0; key < count; key++) {
            assert_null(sf_map_find(&map, key));
            assert_true(sf_map_put(&map, key, 0) && sf_map_put(&map, key, key + 1));
        }
        assert_int_equal(map.count, count);
        assert_ptr_equal(map.entries, reserved);
        for (uint64_t key = 0; key < count; key++)
            assert_int_equal(*sf_map_find(&map, key), key + 1);
    }
    assert_false(sf_map_reserve(&map, SIZE_MAX));
    sf_map_deinit(&map);
    assert_null(map.entries);
}

static void an_array_doubles_and_refuses_an_impossible_size(void **state)
{
    (void)state;
    SF_ARRAY(int) array = {0};
    for (int i = 0; i < 64; i++)
        assert_true(sf_array_push(&array, i));
    assert_int_equal(array.capacity, 64);
    assert_false(sf_array_reserve(&array, SIZE_MAX - 10));
    assert_true(sf_array_reserve(&array, 100));
    assert_int_equal(array.capacity, 164);
    assert_int_equal(array.items[63], 63);
    free(array.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linux_saves_x86_64_registers_in_a_ucontext),
        cmocka_unit_test(linux_saves_aarch64_registers_after_a_siginfo),
        cmocka_unit_test(macos_saves_registers_in_a_thread_state),
        cmocka_unit_test(a_context_that_is_cut_short_names_the_first_missing_word),
        cmocka_unit_test(this_machines_ucontext_gives_every_register),
        cmocka_unit_test(a_caller_keeps_the_registers_that_its_abi_preserves),
        cmocka_unit_test(a_slot_may_have_an_addend),
        cmocka_unit_test(aarch64_addresses_are_as_wide_as_the_kernel_says),
        cmocka_unit_test(a_string_must_end_inside_its_buffer_and_its_memory),
        cmocka_unit_test(a_modules_ranges_hold_their_start_and_not_their_end),
        cmocka_unit_test(a_fingerprint_leaves_out_the_gap_between_segments),
        cmocka_unit_test(a_map_keeps_the_last_value_of_each_key_until_it_is_cleared),
        cmocka_unit_test(an_array_doubles_and_refuses_an_impossible_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
