/* Other people's logs, which are no part of the project. Each must give a report. */
#include "replay/read/hserr/tests/reading.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_SKIPPED 77

static void gives_the_same_report_in_every_form(void **state)
{
    char *text = read_text(*state);
    struct sf_input *input = open_log(text);
    assert_non_null(input->vm.version);
    assert_non_null(input->vm.arch);
    assert_true(input->crash->signal || input->crash->message);
    if (strstr(text, "\nInstructions: (pc="))
        assert_int_not_equal(input->crash->context_count, 0);
    char *whole = strdup(show_stack(input, 0));
    sf_input_close(input);
    assert_contains(whole, "R ");
    assert_forms_agree(text);

    char *section = thread_section(text);
    if (section)
        assert_string_equal(show_log(section), whole);
    free(section);
    free(whole);
    free(text);
}

int main(void)
{
    char pattern[PATH_MAX];
    const char *folder = getenv("SUREFOOT_SAMPLE_LOGS");
    snprintf(pattern, sizeof pattern, "%s/*.log", folder && *folder ? folder : ".");
    glob_t logs;
    if (glob(pattern, 0, NULL, &logs) != 0) {
        printf("Skipped: there is no %s\n", pattern);
        return EXIT_SKIPPED;
    }
    int failures = 0;
    for (size_t i = 0; i < logs.gl_pathc; i++) {
        const struct CMUnitTest tests[] = {
            {.name = logs.gl_pathv[i],
             .test_func = gives_the_same_report_in_every_form,
             .initial_state = logs.gl_pathv[i]},
        };
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    globfree(&logs);
    return failures > 0;
}
