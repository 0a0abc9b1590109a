/* Small hand-written logs, each with one feature of real ones. */
#include "replay/read/hserr/tests/reading.h"

#include <stdlib.h>
#include <string.h>

#define HEADER "# A fatal error has been detected by the Java Runtime Environment:\n"
#define NATIVE_FRAMES                                                                              \
    "Native frames: (J=compiled Java code, j=interpreted, Vv=VM code, C=native code)\n"
#define JAVA_FRAMES "Java frames: (J=compiled Java code, j=interpreted, Vv=VM code)\n"

static void reads_every_kind_of_frame(void **state)
{
    (void)state;
    static const char log[] = NATIVE_FRAMES
        "V  [libjvm.so+0x10]  report(char const*) [clone .part.0]+0x4  (debug.cpp:271)\n"
        "C  [libstdc++.so.6+0x20]\n"
        "v  ~RuntimeStub::_new_array_Java 0x0000000000007000\n"
        "J 12% c2 a.B.loop(I)V app@1.0 (20 bytes) @ 0x0000000000008010 [0x0000000000008000+0x10]\n"
        "J 13 C1 a.B$C.<init>([[JLa/B;)V (5 bytes) @ 0x0000000000009010 [0x0000000000009000+0x10]\n"
        "J 14  a.B.sleep(J)V (0 bytes) @ 0x000000000000a010 [0x000000000000a000+0x10]\n"
        "j  a.BKt.adds (small) numbers()Z+17 app@1.0\n"
        "j  a.B$$Lambda+0x00007f0000001000.run()V+4\n"
        "v  ~StubRoutines::call_stub\n"
        "...<more frames>...\n";
    assert_string_equal(show_log(log), "R native report(char const*) [clone .part.0]:271\n"
                                       "R native libstdc++.so.6\n"
                                       "R stub _new_array_Java\n"
                                       "R C2 osr a.B.loop\n"
                                       "R C1 a.B$C.<init>\n"
                                       "R jni a.B.sleep\n"
                                       "R interpreted a.BKt.adds (small) numbers\n"
                                       "R interpreted a.B$$Lambda/0x00007f0000001000.run\n"
                                       "R stub call_stub\n"
                                       "end report_truncated\n");
    assert_forms_agree(log);
}

static void joins_the_two_lists_with_gaps_where_c_frames_are_missing(void **state)
{
    (void)state;
    assert_string_equal(show_log(NATIVE_FRAMES "C  [libz.so+0x10]  inflate+0x8\n" JAVA_FRAMES
                                               "j  a.B.inflate()V+0\n"
                                               "v  ~StubRoutines::call_stub\n"
                                               "j  a.B.main()V+3\n"),
                        "R native inflate\n"
                        "gap\n"
                        "R interpreted a.B.inflate\n"
                        "R stub call_stub\n"
                        "gap\n"
                        "R interpreted a.B.main\n"
                        "end end_of_report\n");
}

static void disputes_a_frame_that_the_java_list_rules_out(void **state)
{
    (void)state;
    assert_string_equal(show_log(NATIVE_FRAMES "C  [libz.so+0x10]  inflate+0x8\n"
                                               "j  a.B.inflate()V+0\n"
                                               "C  0x000000070e800c00\n" JAVA_FRAMES
                                               "j  a.B.inflate()V+0\n"
                                               "j  a.B.main()V+3\n"),
                        "R native inflate\n"
                        "R interpreted a.B.inflate\n"
                        "R interpreted a.B.main (not 0x70e800c00)\n"
                        "end end_of_report\n");
}

static void keeps_a_scanned_threads_frames_apart_from_the_collectors(void **state)
{
    (void)state;
    struct sf_input *input = open_log(
        "Current thread (0x1000):  GCTaskThread [stack: 0x1,0x2] [id=7]\n" NATIVE_FRAMES
        "V  [libjvm.so+0x10]  frame::oops_do()+0x8\n"
        "JavaThread 0x2000 (nid = 9) was being processed\n" JAVA_FRAMES "j  a.B.main()V+3\n"
        "Java Threads: ( => current thread )\n"
        "  0x2000 JavaThread \"w\xc3\xb6rker \"1\" id=5\" daemon [_thread_blocked, id=9, "
        "stack(0x3,0x4)]\n");
    assert_int_equal(input->thread_count, 2);
    assert_string_equal(input->ops->thread(input, 0)->name, "GCTaskThread");
    assert_string_equal(show_stack(input, 0), "R native frame::oops_do()\nend end_of_report\n");
    const struct sf_input_thread *scanned = input->ops->thread(input, 1);
    assert_string_equal(scanned->name, "w\xc3\xb6rker \"1\" id=5");
    assert_string_equal(scanned->vm_state, "blocked");
    assert_int_equal(scanned->tid, 9);
    assert_string_equal(show_stack(input, 1), "R interpreted a.B.main\nend end_of_report\n");
    sf_input_close(input);
}

/* a.B.callee faults at PC, and the JVM gives up there. Its frame has 32 bytes:
 *
 *   8000  mov [rsp-0x14000],eax      f000  local
 *   8007  push rbp                   f008  0x9008, a decoy
 *   8008  sub rsp,0x10               f010  the caller's rbp
 *   800c  mov eax,[rsi]              f018  0x9010, the return address into a.B.caller
 *   800e  add rsp,0x10
 *   8012  pop rbp
 *   8013  test [r10],eax
 *   8016  ret */
#define COMPILED_CRASH(pc, sp)                                                                     \
    NATIVE_FRAMES                                                                                  \
    "J 1 c2 a.B.callee()I (8 bytes) @ " pc " [0x8000+0x0]\n"                                       \
    "siginfo: si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x0000000000000008\n"     \
    "Registers:\n"                                                                                 \
    "RAX=0x0, RSP=" sp ", RBP=0x5\n"                                                               \
    "Top of Stack: (sp=" sp ")\n"                                                                  \
    "0x000000000000f000:   0000000000000000 0000000000009008\n"                                    \
    "0x000000000000f010:   0000000000000005 0000000000009010\n"                                    \
    "Instructions: (pc=" pc ")\n"                                                                  \
    "Stack slot to memory mapping:\n"                                                              \
    "Compiled method (c2) 50 1  4  a.B::callee (8 bytes)\n"                                        \
    " main code [0x8000,0x8017] = 23\n"                                                            \
    "[MachCode]\n"                                                                                 \
    "[Verified Entry Point]\n"                                                                     \
    "  #  [sp+0x20]  (sp of caller)\n"                                                             \
    "  0x8000: 8984 2400 | c0fe ff55 | 4883 ec10 | 8b06 4883 | c410 5d41 | 8502 c3\n"              \
    "[/MachCode]\n"                                                                                \
    "Compiled method (c1) 40 2  3  a.B::caller (8 bytes)\n"                                        \
    " main code [0x9000,0x9020] = 32\n"                                                            \
    "[MachCode]\n"                                                                                 \
    "  0x9004: ;*invokestatic decoy\n"                                                             \
    "          ; - a.B::caller@0 (line 19)\n"                                                      \
    "  0x900c: ;*invokestatic callee\n"                                                            \
    "          ; - (reexecute) a.C::helper@4 (line 31)\n"                                          \
    "          ; - a.B::caller@2 (line 20)\n"                                                      \
    "[/MachCode]\n"

static void walks_on_from_each_place_in_a_method(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {COMPILED_CRASH("0x8000", "0xf018"), "prologue", "mov dword ptr [rsp - 0x14000], eax"},
        {COMPILED_CRASH("0x8008", "0xf010"), "prologue", "sub rsp, 0x10"},
        {COMPILED_CRASH("0x800c", "0xf000"), "body", "mov eax, dword ptr [rsi]"},
        {COMPILED_CRASH("0x8012", "0xf010"), "epilogue", "pop rbp"},
        {COMPILED_CRASH("0x8013", "0xf018"), "return_poll", "test dword ptr [r10], eax"},
    };
    for (size_t i = 0; i < SF_COUNT_OF(cases); i++) {
        struct sf_input *input = open_log(cases[i][0]);
        assert_string_equal(input->crash->place, cases[i][1]);
        const struct sf_crash_line *line = input->crash->context;
        while (line->address < input->crash->pc)
            line++;
        assert_string_equal(line->text, cases[i][2]);
        assert_contains(show_stack(input, 0), "WR C2 a.B.callee\n"
                                              "W inlined a.C.helper:31\n"
                                              "W C1 a.B.caller:20\n");
        sf_input_close(input);
    }
    assert_forms_agree(cases[0][0]);
}

/* The JVM leaves the frame at 0 out, and dumps the caller's code. */
static void finds_the_caller_of_a_null_function_pointer(void **state)
{
    (void)state;
    struct sf_input *input =
        open_log(NATIVE_FRAMES
                 "C  [libfoo.so+0x1010]  notify+0x10\n"
                 "siginfo: si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x0\n"
                 "Registers:\n"
                 "RAX=0x0, RSP=0xf000, RIP=0x0\n"
                 "Top of Stack: (sp=0xf000)\n"
                 "0x000000000000f000:   0000000000005010 0000000000000000   .P..............\n"
                 "Instructions: (pc=0x5010)\n"
                 "0x0000000000005010:   c9 c3\n"
                 "Stack slot to memory mapping:\n"
                 "stack at sp + 0 slots: 0x5010: notify+0x10 in /absent/libfoo.so at 0x4000\n");
    assert_int_equal(input->crash->pc, 0);
    assert_int_equal(input->crash->context_count, 0);
    assert_contains(show_stack(input, 0), "W native ?\nWR native notify\n");
    sf_input_close(input);
}

#define LINUX_8                                                                                    \
    "# Java VM: OpenJDK 64-Bit Server VM (25.402-b06 mixed mode linux-amd64 compressed oops)\n"

/* The bad pc was in a page that could be run, and the fault is on the page after it. */
static void gives_a_bad_pc_no_callers_name(void **state)
{
    (void)state;
    static const char listed[] =
        "#  SIGSEGV (0xb) at pc=0x7400, pid=1, tid=2\n" NATIVE_FRAMES
        "C  [libfoo.so+0x1010]  notify+0x10\n"
        "siginfo: si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x8000\n"
        "Registers:\n"
        "RAX=0x0, RSP=0xf000, RIP=0x7400, ERR=0x14\nTRAPNO=0xe\n"
        "Top of Stack: (sp=0xf000)\n"
        "0x000000000000f000:   0000000000005010 0000000000000000\n"
        "Dynamic libraries:\n"
        "4000-6000 r--p 00000000 08:01 11 /absent/libfoo.so.1.2\n";
    assert_string_equal(show_log(listed), "W native ?\nWR native notify\nend end_of_report\n");
}

static void shows_a_frame_at_pc_zero_once(void **state)
{
    (void)state;
    struct sf_input *input =
        open_log("#  SIGSEGV (0xb) at pc=0x0000000000000000, pid=1, tid=2\n" LINUX_8
                 "# Problematic frame:\n# C  0x0000000000000000\n"
                 "Registers:\nRAX=0x0, RSP=0xf000, RIP=0x0\n");
    assert_string_equal(show_stack(input, 0), "WR native ?\nend end_of_report\n");
    assert_true(input->crash->has_pc);
    assert_string_equal(input->vm.arch, "x86-64");
    sf_input_close(input);
}

static void shows_a_stub_once_though_its_anchor_has_another_pc(void **state)
{
    (void)state;
    assert_string_equal(show_log(NATIVE_FRAMES "v  ~RuntimeStub::nep_invoker_blob 0x7078\n"
                                               "j  a.B.main()V+3\n" JAVA_FRAMES
                                               "v  ~RuntimeStub::nep_invoker_blob 0x704c\n"
                                               "j  a.B.main()V+3\n"),
                        "R stub nep_invoker_blob\nR interpreted a.B.main\nend end_of_report\n");
}

static void drops_no_frame_that_was_edited(void **state)
{
    (void)state;
    assert_string_equal(
        show_log(NATIVE_FRAMES "j  a.B.edited(Lprivate/)V+40\n"
                               "J 7 c2 a.B.cut(...) (9 bytes) @ 0x8010 [0x8000+0x10]\n"
                               "j  <removed>\n"
                               "j  a.B.main()V+3\n"),
        "R interpreted a.B.edited\nR C2 a.B.cut\ngap\nR interpreted a.B.main\nend end_of_report\n");
}

static void reads_machine_code_that_follows_the_frames(void **state)
{
    (void)state;
    assert_string_equal(
        show_log("#  Internal Error (debug.cpp:271), pid=1, tid=2\n" NATIVE_FRAMES
                 "V  [libjvm.so+0x10]  VMError::report_and_die()+0x4  (debug.cpp:271)\n"
                 "J 2 c2 a.B.caller()V (8 bytes) @ 0x9010 [0x9000+0x10]\n"
                 "Compiled method (c2) 40 2  4  a.B::caller (8 bytes)\n"
                 " main code [0x9000,0x9020] = 32\n"
                 "[MachCode]\n"
                 "  0x900c: ;*newarray\n"
                 "          ; - a.C::helper@4 (line 31)\n"
                 "          ; - a.B::caller@2 (line 20)\n"
                 "[/MachCode]\n"),
        "R native VMError::report_and_die()\nR inlined a.C.helper:31\nR C2 a.B.caller:20\nend "
        "end_of_report\n");
}

static void takes_no_error_of_the_jvm_for_a_signal(void **state)
{
    (void)state;
    struct sf_input *input = open_log(
        HEADER "#  INVALID (0xe0000000) at pc=0x0000000000000000, pid=1, tid=0x7f00\n"
               "#  stop: any words\n#  on for two lines\n#\n# Core dump written.\n" LINUX_8);
    assert_null(input->crash->signal);
    assert_false(input->crash->has_pc);
    assert_string_equal(input->crash->message, "Internal Error; stop: any words; on for two lines");
    sf_input_close(input);
}

static void reads_the_summary_of_jdk_7(void **state)
{
    (void)state;
    struct sf_input *input = open_log(
        "# JRE version: 7.0_45-b18\n"
        "siginfo:si_signo=SIGBUS: si_errno=0, si_code=2 (BUS_ADRERR), si_addr=0x0000000000004008\n"
        "Error accessing class data sharing archive. Mapped file inaccessible\n"
        "vm_info: Server VM (24.45-b08) for linux-amd64 JRE (1.7.0_45-b18), built on Oct 8 (x)\n");
    assert_string_equal(input->vm.version, "1.7.0_45-b18");
    assert_string_equal(input->vm.os, "linux");
    assert_string_equal(input->crash->signal, "SIGBUS");
    assert_string_equal(input->crash->code, "BUS_ADRERR");
    assert_int_equal(input->crash->address, 0x4008);
    assert_contains(input->crash->message, "class data sharing");
    sf_input_close(input);
}

static void summarises_a_lack_of_memory(void **state)
{
    (void)state;
    struct sf_input *input =
        open_log("# There is insufficient memory for the Java Runtime Environment to continue.\n"
                 "# Native memory allocation (mmap) failed to map 4096 bytes.\n"
                 "# Possible reasons:\n"
                 "#  Out of Memory Error (os_linux.cpp:2749), pid=41, tid=0x00007f0000000700\n"
                 "# JRE version:  (8.0_472-b08) (build )\n"
                 "# Java VM: OpenJDK 64-Bit Server VM (25.472-b08 mixed mode linux-ppc64le "
                 "compressed oops)\n");
    assert_string_equal(
        input->crash->message,
        "There is insufficient memory for the Java Runtime Environment to continue. "
        "Native memory allocation (mmap) failed to map 4096 bytes. "
        "Out of Memory Error (os_linux.cpp:2749)");
    assert_null(input->crash->signal);
    assert_int_equal(input->vm.pid, 41);
    assert_string_equal(input->vm.version, "8.0_472-b08");
    assert_string_equal(input->vm.arch, "ppc64le");
    sf_input_close(input);
}

static void takes_the_first_whole_log_of_a_file(void **state)
{
    (void)state;
    struct sf_input *input =
        open_log("java: " HEADER
                 "java: # Problematic frame:\njava: # j  a.Console.copy()V+1\n" HEADER NATIVE_FRAMES
                 "j  a.First.run()V+1\n" HEADER NATIVE_FRAMES "j  a.Second.run()V+1\n");
    assert_string_equal(show_stack(input, 0), "R interpreted a.First.run\nend end_of_report\n");
    assert_contains(input->notes.items[0], "more than one crash");
    sf_input_close(input);
}

static void reads_docker_json_and_utf16(void **state)
{
    (void)state;
    static const char expected[] = "R interpreted a.B.<init>\nend end_of_report\n";
    assert_string_equal(
        show_log("{\"log\":\"Java frames: (J=compiled)\\n\",\"stream\":\"stdout\"}\n"
                 "{\"log\":\"j  a.B.\\u003cinit\\u003e()V+1\\n\",\"stream\":\"stdout\"}\n"),
        expected);

    static const char narrow[] = JAVA_FRAMES "j  a.B.<init>()V+1";
    char wide[2 * sizeof narrow] = "\xff\xfe";
    for (size_t i = 0; narrow[i]; i++)
        wide[2 + 2 * i] = narrow[i];
    struct sf_error error;
    struct sf_input *input = try_log(wide, sizeof wide, &error);
    assert_non_null(input);
    assert_string_equal(show_stack(input, 0), expected);
    sf_input_close(input);
}

static void refuses_what_is_no_log(void **state)
{
    (void)state;
    struct sf_error error;
    assert_null(try_log("j  a.B.c()V+1\n", strlen("j  a.B.c()V+1\n"), &error));
    assert_string_equal(error.message, "not a pack, a core file or an hs_err log");
    assert_null(sf_hserr_open("/dev/zero", &(struct sf_input_options){0}, &error));
    assert_contains(error.message, "64 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_kind_of_frame),
        cmocka_unit_test(joins_the_two_lists_with_gaps_where_c_frames_are_missing),
        cmocka_unit_test(disputes_a_frame_that_the_java_list_rules_out),
        cmocka_unit_test(keeps_a_scanned_threads_frames_apart_from_the_collectors),
        cmocka_unit_test(walks_on_from_each_place_in_a_method),
        cmocka_unit_test(finds_the_caller_of_a_null_function_pointer),
        cmocka_unit_test(gives_a_bad_pc_no_callers_name),
        cmocka_unit_test(shows_a_frame_at_pc_zero_once),
        cmocka_unit_test(shows_a_stub_once_though_its_anchor_has_another_pc),
        cmocka_unit_test(drops_no_frame_that_was_edited),
        cmocka_unit_test(reads_machine_code_that_follows_the_frames),
        cmocka_unit_test(takes_no_error_of_the_jvm_for_a_signal),
        cmocka_unit_test(reads_the_summary_of_jdk_7),
        cmocka_unit_test(summarises_a_lack_of_memory),
        cmocka_unit_test(takes_the_first_whole_log_of_a_file),
        cmocka_unit_test(reads_docker_json_and_utf16),
        cmocka_unit_test(refuses_what_is_no_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
