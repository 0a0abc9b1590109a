#include "replay/validate/validate.h"

#include "oracle/session/launch.h"
#include "replay/show/markup.h"
#include "replay/validate/validation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH_SIZE (PATH_MAX + 32)

/* A validation replaces files, so it takes only a new or empty folder, or one that an earlier
 * validation has marked. */
static bool claim_folder(const char *folder, struct sf_error *error)
{
    char marker[PATH_SIZE];
    snprintf(marker, sizeof marker, "%s/.surefoot-validation", folder);
    if (access(marker, F_OK) == 0)
        return true;
    rmdir(folder);
    if (mkdir(folder, 0777) != 0)
        return sf_fail(error, "%s: %s", folder,
                       errno == EEXIST ? "it holds other files; choose a new folder with -o"
                                       : strerror(errno));
    FILE *file = sf_report_open(marker, error);
    return file && sf_report_close(file, marker, error);
}

static bool run_stages(struct sf_validation *validation, const char *home, struct sf_error *error)
{
    if (!sf_find_installed("share/surefoot", validation->data, error) ||
        !sf_find_installed("libexec/surefoot-primordial", validation->primordial_launcher, error) ||
        !claim_folder(validation->folder, error) || !sf_identify_jdk(validation, home, error))
        return false;
    sf_print_message("validating %s", validation->home);
    if (sf_survey_jdk(validation)) {
        sf_check_staged_process(validation);
        if (!sf_run_plan(validation, error))
            return false;
        sf_audit_code_caches(validation, sf_count_jfr_samples, sf_check_crash_round_trip);
    }
    sf_conclude(validation);
    return !validation->report.failed || sf_fail_no_memory(error);
}

/* NULL on failure. */
static json_object *validate(const struct sf_validate_options *options, const char *home,
                             const char *folder, struct sf_error *error)
{
    struct sf_validation validation = {options, folder, .report = sf_json_object(),
                                       .findings = sf_json_array(), .abilities = sf_json_array()};
    sf_json_add_number(&validation.report, "schema", true, 1);
    sf_json_add_text(&validation.report, "only", options->only);
    if (options->walker)
        sf_json_add_text(&validation.report, "guest", strrchr(options->walker, ':') + 1);
    bool is_whole = run_stages(&validation, home, error);
    if (sf_is_interrupted())
        is_whole = sf_fail(error, "interrupted");
    free(validation.flags.all.items);
    json_object_put(validation.findings.value);
    json_object_put(validation.abilities.value);
    if (is_whole)
        return validation.report.value;
    json_object_put(validation.report.value);
    return NULL;
}

static json_object *load_baseline(const struct sf_validate_options *options, struct sf_error *error)
{
    struct stat status;
    if (stat(options->baseline, &status) != 0) {
        sf_fail(error, "%s: %s", options->baseline, strerror(errno));
        return NULL;
    }
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/bin/java", options->baseline);
    if (access(path, F_OK) == 0) {
        snprintf(path, sizeof path, "%s/baseline", options->folder);
        return claim_folder(options->folder, error)
                   ? validate(options, options->baseline, path, error)
                   : NULL;
    }
    snprintf(path, sizeof path, S_ISDIR(status.st_mode) ? "%s/report.json" : "%s",
             options->baseline);
    json_object *report = json_object_from_file(path);
    if (sf_json_get_number(report, "schema") == 1 && sf_json_get(report, "jdk"))
        return report;
    json_object_put(report);
    sf_fail(error, "%s is neither a JDK nor a report of validate", options->baseline);
    return NULL;
}

static void add_comparison(json_object *report, json_object *baseline)
{
    struct sf_json comparison = sf_json_object();
    sf_json_add_text(&comparison, "version",
                     sf_json_get_text(sf_json_get(baseline, "jdk"), "version"));
    sf_json_add(&comparison, "changes", sf_compare_reports(baseline, report));
    sf_json_add(&(struct sf_json){report, false}, "baseline", comparison);
}

enum sf_result sf_publish_validation(const struct sf_validate_options *options, json_object *report)
{
    if (options->json) {
        sf_print_json(sf_json_share(report));
    } else {
        sf_print_validation(stdout, report, options->folder);
        putchar('\n');
        sf_print_conclusion(stdout, report);
        putchar('\n');
    }
    struct sf_error error;
    if (!sf_write_validation_files(report, options->folder, &error))
        return sf_report_unusable(&error);
    return json_object_get_boolean(sf_json_get(report, "passed")) ? SF_RESULT_OK
                                                                  : SF_RESULT_PARTIAL;
}

enum sf_result sf_validate(const struct sf_validate_options *options, const char *home)
{
    sf_children_watch();
    struct sf_error error;
    json_object *baseline = options->baseline ? load_baseline(options, &error) : NULL;
    json_object *report =
        options->baseline && !baseline ? NULL : validate(options, home, options->folder, &error);
    if (report && baseline)
        add_comparison(report, baseline);
    enum sf_result status =
        report ? sf_publish_validation(options, report) : sf_report_unusable(&error);
    json_object_put(report);
    json_object_put(baseline);
    return sf_is_interrupted() ? SF_RESULT_PARTIAL : status;
}
