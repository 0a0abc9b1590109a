/* Crashes a real JVM on the stack that surefoot.Crash is built to have, and reads its log. */
#include "replay/read/hserr/tests/reading.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* From this release on, a log has [MachCode] for the methods on the stack. */
#define FIRST_WITH_MACHINE_CODE 17

static long release(void)
{
    const char *number = getenv("SUREFOOT_JDK");
    return number ? strtol(number, NULL, 10) : 0;
}

static char *crash(const char *place)
{
    static const char script[] =
        "exec \"$JAVA_HOME/bin/java\" $(cat \"${SUREFOOT_WORKLOADS%/*}/crash.flags\") "
        "-XX:ErrorFile=$0.log -cp \"$SUREFOOT_WORKLOADS\" surefoot.Crash $0 >$0.out 2>&1";
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        execl("/bin/sh", "sh", "-c", script, place, NULL);
        _exit(1);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    char path[64];
    snprintf(path, sizeof path, "%s.log", place);
    return read_text(path);
}

/* The kinds and names of the frames, which do not depend on who found them. */
static const char *plain(const char *shown)
{
    static char text[1 << 16];
    char *out = text;
    for (const char *line = shown; *line; line = strchr(line, '\n') + 1) {
        line += strspn(line, "WR ");
        size_t length = strcspn(line, "(\n");
        const char *colon = memrchr(line, ':', length);
        if (colon && colon[1] >= '0' && colon[1] <= '9')
            length = (size_t)(colon - line);
        while (length > 0 && line[length - 1] == ' ')
            length--;
        out += sprintf(out, "%.*s\n", (int)length, line);
    }
    return text;
}

static const char *callers_of_inner(void)
{
    return release() >= FIRST_WITH_MACHINE_CODE ? "inlined surefoot.Crash.inner\n"
                                                  "C2 surefoot.Crash.leaf\n"
                                                  "inlined surefoot.Crash.middle\n"
                                                  "C2 surefoot.Crash.outer\n"
                                                  "interpreted surefoot.Crash.main\n"
                                                  "stub call_stub\n"
                                                : "C2 surefoot.Crash.leaf\n"
                                                  "C2 surefoot.Crash.outer\n"
                                                  "interpreted surefoot.Crash.main\n"
                                                  "stub call_stub\n";
}

static void assert_called_by_inner(const char *shown, const char *top)
{
    char expected[1024];
    snprintf(expected, sizeof expected, "%s%s", top, callers_of_inner());
    assert_contains(plain(shown), expected);
}

static const char *faulting_instruction(const struct sf_crash *summary)
{
    for (size_t i = 0; i < summary->context_count; i++) {
        if (summary->context[i].address == summary->pc)
            return summary->context[i].text;
    }
    return "";
}

static void in_compiled_code(void **state)
{
    (void)state;
    char *text = crash("java");
    struct sf_input *input = open_log(text);
    assert_string_equal(input->crash->signal, "SIGSEGV");
    assert_string_equal(input->crash->code, "SEGV_ACCERR");
    assert_contains(faulting_instruction(input->crash), "movsx");
    assert_string_equal(input->ops->thread(input, 0)->name, "main");
    const char *shown = show_stack(input, 0);
    assert_called_by_inner(shown, "");
    assert_contains(shown, "WR C2 surefoot.Crash.leaf");
    /* The 32 bytes that JDK 8 shows after the pc need not reach a return. */
    if (release() > 8) {
        assert_contains(shown, "WR C2 surefoot.Crash.outer");
        assert_string_equal(input->crash->place, "body");
    }
    sf_input_close(input);
    assert_forms_agree(text);
    free(text);
}

/* From JDK 11 on, the JVM gives up after the stub. */
static void in_a_stub(void **state)
{
    (void)state;
    char *text = crash("stub");
    const char *shown = show_log(text);
    assert_contains(plain(shown), "stub jbyte_disjoint_arraycopy");
    assert_contains(plain(shown), " surefoot.Crash.leaf\n");
    if (release() >= FIRST_WITH_MACHINE_CODE)
        assert_contains(shown, "\nW C2 surefoot.Crash.leaf");
    assert_null(strstr(shown, "(not "));
    free(text);
}

static void in_the_vm(void **state)
{
    (void)state;
    char *text = crash("vm");
    assert_called_by_inner(show_log(text), "native Java_java_lang_reflect_Array_getByte\n"
                                           "jni java.lang.reflect.Array.getByte\n");
    free(text);
}

static void assert_library_is_not_used(const char *text, const char *note)
{
    struct sf_input *input = open_log(text);
    assert_contains(show_stack(input, 0), "R jni surefoot.Crash.read");
    struct sf_stack walked = {0};
    assert_true(input->ops->walk(input, input->ops->thread(input, 0), &walked));
    for (size_t i = 0; i < walked.frames.count; i++)
        assert_int_not_equal(walked.frames.items[i].frame.found_by, SF_FOUND_BY_CFI);
    sf_stack_deinit(&walked);
    bool noted = false;
    for (size_t i = 0; i < input->notes.count; i++)
        noted |= strstr(input->notes.items[i], note) != NULL;
    assert_true(noted);
    sf_input_close(input);
}

static void assert_only_the_same_library_is_used(const char *text)
{
    char *changed = strdup(text);
    for (char *path = changed; (path = strstr(path, "/surefoot/libworkloads.so")); path++)
        path[1] = 'S';
    assert_library_is_not_used(changed, "libworkloads.so is not here");

    /* As if the library had been rebuilt with another instruction at the pc. */
    memcpy(changed, text, strlen(text) + 1);
    char line[32];
    struct sf_input *input = open_log(text);
    snprintf(line, sizeof line, "0x%016" PRIx64 ":   ", input->crash->pc);
    sf_input_close(input);
    char *digit = strstr(changed, line) + strlen(line);
    *digit = *digit == '9' ? '8' : '9';
    assert_library_is_not_used(changed, "libworkloads.so is here in another build");
    free(changed);
}

/* The library keeps no frame pointers, so the JVM gives up after its first frame. */
static void in_jni_code(void **state)
{
    (void)state;
    char *text = crash("jni");
    const char *shown = show_log(text);
    assert_contains(plain(shown), "native read_byte\nnative read_indirectly\n");
    assert_contains(shown, "WR native read_byte");
    assert_contains(shown, "\nW native read_indirectly");
    assert_contains(shown, "\nW native Java_surefoot_Crash_read");
    /* The 64 bytes of stack that JDK 11 shows end before the return into Java. */
    assert_called_by_inner(
        shown, release() == 11 ? "gap\njni surefoot.Crash.read\n"
                               : "native Java_surefoot_Crash_read\njni surefoot.Crash.read\n");
    assert_only_the_same_library_is_used(text);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_compiled_code),
        cmocka_unit_test(in_a_stub),
        cmocka_unit_test(in_the_vm),
        cmocka_unit_test(in_jni_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
