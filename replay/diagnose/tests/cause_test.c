/* The cause of a crash, from the least of a log that shows it. */
#include "replay/diagnose/cause.h"
#include "replay/read/hserr/tests/reading.h"
#include "replay/read/input/summary_json.h"

#include <stdio.h>
#include <string.h>

#define SIGNAL(name, code, rest) "siginfo: si_signo: 0 (" name "), si_code: " code ", " rest "\n"
#define MAPERR(address) SIGNAL("SIGSEGV", "1 (SEGV_MAPERR)", "si_addr: " address)
#define ACCERR(address) SIGNAL("SIGSEGV", "2 (SEGV_ACCERR)", "si_addr: " address)
#define NO_ADDRESS SIGNAL("SIGSEGV", "128 (SI_KERNEL)", "si_addr: 0x0")

/* The code is at 0x5000. A thread's stack has guard pages up to 0x704000, and another thread's
 * begin where it ends. */
#define X86(registers, code)                                                                       \
    "Registers:\nRAX=0x0, RSP=0x7ff000, RIP=0x5000\n" registers "\n"                               \
    "Instructions: (pc=0x5000)\n0x0000000000005000:   " code "\n"
#define AARCH64(registers, code)                                                                   \
    "Registers:\nR0=0x0 sp=0x7ff000 pc=0x5000\n" registers "\n"                                    \
    "Instructions: (pc=0x5000)\n0x0000000000005000:   " code "\n"
#define TOP_OF_STACK(word) "Top of Stack: (sp=0x7ff000)\n0x00000000007ff000:   " word "\n"
#define MAP                                                                                        \
    "Dynamic libraries:\n"                                                                         \
    "200000-204000 r--s 00008000 08:01 12 /data/index.db\n"                                        \
    "700000-704000 ---p 00000000 00:00 0\n"                                                        \
    "704000-800000 rw-p 00000000 00:00 0\n"                                                        \
    "800000-804000 ---p 00000000 00:00 0\n"

struct example {
    const char *log;
    enum sf_cause_kind kind;
    const char *says;
};

static struct sf_input *open_example(const char *lines)
{
    char log[4096];
    snprintf(log, sizeof log,
             "#  SIGSEGV (0xb) at pc=0x5000, pid=41, tid=42\n# Java VM: for linux-%s\n"
             "Native frames: (J=compiled Java code)\nC  [libfoo.so+0x1000]  parse+0x10\n"
             "Stack: [0x700000,0x800000]\n%s" MAP,
             strstr(lines, "R0=") ? "aarch64" : "amd64", lines);
    return open_log(log);
}

static void check(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct sf_input *input = open_example(examples[i].log);
        struct sf_cause cause;
        assert_true(sf_cause_init(&cause, input));
        assert_contains(cause.sentence, examples[i].says);
        assert_string_equal(sf_cause_kind_name(cause.kind), sf_cause_kind_name(examples[i].kind));
        assert_int_equal(sf_cause_frame(&cause) == NULL, cause.kind == SF_CAUSE_SENT_SIGNAL);
        sf_cause_deinit(&cause);
        sf_input_close(input);
    }
}

static void names_the_operand_and_the_memory_on_x86_64(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {MAPERR("0x18") X86("RDI=0x0", "8b 47 18"), /* mov eax, [rdi+0x18] */
         SF_CAUSE_NULL_POINTER, "read 0x18 through [rdi + 0x18] with rdi = 0x0"},
        {MAPERR("0x2000") X86("RDI=0x0", "89 87 00 20 00 00"), /* mov [rdi+0x2000], eax */
         SF_CAUSE_NULL_POINTER, "wrote to 0x2000 through [rdi + 0x2000]"},
        {MAPERR("0x2000") X86("RDI=0x2000", "8b 07"), SF_CAUSE_BAD_ACCESS, "is unmapped"},
        {MAPERR("0x300000") X86("RSI=0x300000, RDI=0x7ff100", "f3 a4"), /* rep movsb */
         SF_CAUSE_BAD_ACCESS, "read 0x300000 through [rsi]"},
        {MAPERR("0x300000") X86("RSI=0x7ff100, RDI=0x300000", "f3 a4"), SF_CAUSE_BAD_ACCESS,
         "wrote to 0x300000 through [rdi]"},
        {ACCERR("0x200010") X86("RDI=0x200000, RCX=0x2", "89 04 cf"), /* mov [rdi+rcx*8], eax */
         SF_CAUSE_BAD_ACCESS, "read-only data, at offset 0x8010 of the mapped file /data/index.db"},
        {SIGNAL("SIGBUS", "2 (BUS_ADRERR)", "si_addr: 0x201000") X86("RDI=0x201000", "8b 07"),
         SF_CAUSE_MAPPED_FILE, "offset 0x9000 of the mapped file /data/index.db"},
        {SIGNAL("SIGFPE", "1 (FPE_INTDIV)", "si_addr: 0x5000") X86("RCX=0x0", "f7 f9"),
         SF_CAUSE_ARITHMETIC, "idiv ecx with rcx = 0x0"},
        {SIGNAL("SIGILL", "2 (ILL_ILLOPN)", "si_addr: 0x5000") X86("", "0f 0b"),
         SF_CAUSE_ILLEGAL_INSTRUCTION, ": ud2"},
        {SIGNAL("SIGILL", "2 (ILL_ILLOPN)", "si_addr: 0x5000") X86("", "d5 18 01 c8"), /* APX */
         SF_CAUSE_ILLEGAL_INSTRUCTION, ": .byte d5 18 01 c8"},
    };
    check(examples, SF_COUNT_OF(examples));
}

static void finds_the_address_of_a_general_protection_fault(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {NO_ADDRESS X86("RDI=0xdeadbeef00000000", "8b 47 18"), SF_CAUSE_BAD_ACCESS,
         "read 0xdeadbeef00000018 through [rdi + 0x18]"},
        {MAPERR("0x0") X86("RDI=0xdeadbeef00000000", "8b 07"), SF_CAUSE_BAD_ACCESS,
         "non-canonical"},
        {NO_ADDRESS X86("RBX=0xdeadbeef00000000", "ff d3"), /* call rbx */
         SF_CAUSE_BAD_CALL, "called 0xdeadbeef00000000 through rbx"},
        {NO_ADDRESS X86("RBX=0x7f0000", "ff 53 08"), /* the log lacks the word at rbx+8 */
         SF_CAUSE_BAD_CALL, "called an address through [rbx + 8]"},
        {NO_ADDRESS X86("", "c3") TOP_OF_STACK("4141414141414141"), SF_CAUSE_BAD_RETURN,
         "returned to 0x4141414141414141"},
        {NO_ADDRESS X86("RDI=0x7ff008", "0f 28 07"), /* movaps xmm0, [rdi] */
         SF_CAUSE_MISALIGNED, "read 0x7ff008"},
    };
    check(examples, SF_COUNT_OF(examples));
}

static void takes_only_a_guard_below_sp_for_an_overflow(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {ACCERR("0x703ff8") X86("RSP=0x704000", "55"), /* push rbp */
         SF_CAUSE_STACK_OVERFLOW, "wrote to 0x703ff8 through [rsp - 8]"},
        {ACCERR("0x702000") X86("RSP=0x716000", "89 84 24 00 c0 fe ff"), /* HotSpot's probe */
         SF_CAUSE_STACK_OVERFLOW, "[rsp - 0x14000]"},
        {MAPERR("0x600000") X86("RSP=0x600000", "89 04 24"), /* a frame of a megabyte */
         SF_CAUSE_STACK_OVERFLOW, "[rsp]"},
        {ACCERR("0x703ff8") X86("RDI=0x703ff8", "8b 07"), SF_CAUSE_BAD_ACCESS, "protected"},
        {ACCERR("0x800000") X86("RDI=0x800000", "89 07"), SF_CAUSE_BAD_ACCESS, "protected"},
        {MAPERR("0x41414140") X86("RSP=0x41414140", "c3"), SF_CAUSE_BAD_ACCESS, "rsp = 0x41414140"},
    };
    check(examples, SF_COUNT_OF(examples));
}

static void names_the_operand_on_aarch64(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {MAPERR("0x18") AARCH64("R1=0x0", "b9401820"), /* ldr w0, [x1, #24] */
         SF_CAUSE_NULL_POINTER, "read 0x18 through [x1, #0x18] with x1 = 0x0"},
        {MAPERR("0x2ffff8") AARCH64("R1=0x300000 R2=0xffffffff", "f822d820"), SF_CAUSE_BAD_ACCESS,
         "wrote to 0x2ffff8 through [x1, w2, sxtw #3]"},
        {MAPERR("0x00adbeef00000000") AARCH64("R1=0xdeadbeef00000000", "f9400020"),
         SF_CAUSE_BAD_ACCESS, "x1 = 0xdeadbeef00000000. That address is non-canonical"},
        {ACCERR("0x703ff0") AARCH64("sp=0x704000", "a9bf7bfd"), /* stp x29, x30, [sp, #-16]! */
         SF_CAUSE_STACK_OVERFLOW, "[sp, #-0x10]"},
        {MAPERR("0x0") AARCH64("R3=0x0", "b8e10062"), /* ldaddal w1, w2, [x3] */
         SF_CAUSE_NULL_POINTER, "through [x3] with x3 = 0x0"},
        {MAPERR("0x6000") AARCH64("R4=0x6000 R30=0x5004 pc=0x6000", "d63f0080"), /* blr x4 */
         SF_CAUSE_BAD_CALL, "called 0x6000 through x4"},
        {MAPERR("0x6000") AARCH64("R30=0x6000 pc=0x6000", "d65f03c0"), SF_CAUSE_BAD_RETURN,
         "returned to 0x6000"},
    };
    check(examples, SF_COUNT_OF(examples));
}

static void blames_no_thread_for_a_signal_from_outside(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {SIGNAL("SIGSEGV", "0 (SI_USER)", "si_pid: 7, si_uid: 1000") X86("", "8b 07"),
         SF_CAUSE_SENT_SIGNAL, "by process 7 (uid 1000)"},
        {SIGNAL("SIGSEGV", "0 (SI_USER)", "sent from pid: 7 (uid: 1000)"), SF_CAUSE_SENT_SIGNAL,
         "by process 7 (uid 1000)"},
        {SIGNAL("SIGSEGV", "0 (SI_USER)", "si_addr: 0x3e800000007"), SF_CAUSE_SENT_SIGNAL,
         "by process 7 (uid 1000)"},
        {SIGNAL("SIGSEGV", "-6 (SI_TKILL)", "si_pid: 41 (current process), si_uid: 0"),
         SF_CAUSE_ABORT, "gave itself"},
    };
    check(examples, SF_COUNT_OF(examples));
}

static void keeps_no_data_or_path_in_a_scrubbed_crash(void **state)
{
    (void)state;
    static const char *const logs[] = {
        NO_ADDRESS X86("RDI=0x5345435245545345", "8b 07"),
        ACCERR("0x200000") X86("RDI=0x200000, RBX=0x5345435245545345", "89 07"),
    };
    for (size_t i = 0; i < SF_COUNT_OF(logs); i++) {
        struct sf_input *input = open_example(logs[i]);
        struct sf_crash crash = *input->crash;
        sf_crash_scrub(&crash);
        struct sf_json json = sf_crash_to_json(&crash);
        assert_contains(sf_json_text(&json), "[rdi]");
        assert_null(strstr(sf_json_text(&json), "53454352"));
        assert_null(strstr(sf_json_text(&json), "/data"));
        json_object_put(json.value);
        sf_input_close(input);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_operand_and_the_memory_on_x86_64),
        cmocka_unit_test(finds_the_address_of_a_general_protection_fault),
        cmocka_unit_test(takes_only_a_guard_below_sp_for_an_overflow),
        cmocka_unit_test(names_the_operand_on_aarch64),
        cmocka_unit_test(blames_no_thread_for_a_signal_from_outside),
        cmocka_unit_test(keeps_no_data_or_path_in_a_scrubbed_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
