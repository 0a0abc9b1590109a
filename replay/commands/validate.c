#include "commands/command.h"
#include "core/support/error.h"
#include "judging/guest.h"
#include "judging/score_report.h"
#include "output/junit.h"
#include "output/markup.h"
#include "output/text.h"
#include "session/launch.h"
#include "validate/validation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH_SIZE (PATH_MAX + 32)

enum {
    OPTION_BASELINE = 256,
    OPTION_JOBS,
    OPTION_JSON,
    OPTION_LONG,
    OPTION_ONLY,
    OPTION_REQUIRE,
    OPTION_WALKER,
};

struct request {
    struct sf_validate_options options;
    const char *folder;
    const char *baseline;
    bool json;
    char walker[PATH_MAX + 256];
};

/* The runs have working folders of their own, so the library needs its whole path. */
static bool take_walker(const char *text, struct request *request)
{
    struct sf_probe_options guest;
    char path[PATH_MAX];
    if (!sf_guest_option(text, &guest))
        return false;
    snprintf(request->walker, sizeof request->walker, "%s:%s",
             realpath(guest.guest_library, path) ? path : guest.guest_library, guest.guest_symbol);
    request->options.walker = request->walker;
    return true;
}

static bool take_option(int option, struct request *request)
{
    struct sf_validate_options *options = &request->options;
    switch (option) {
    case 'o':
        request->folder = optarg;
        return true;
    case OPTION_BASELINE:
        request->baseline = optarg;
        return true;
    case OPTION_JOBS:
        return sf_option_number("--jobs", optarg, 1, SF_MAX_VALIDATE_JOBS, &options->jobs);
    case OPTION_JSON:
        request->json = true;
        return true;
    case OPTION_LONG:
        options->is_long = true;
        return true;
    case OPTION_ONLY:
        options->only = optarg;
        return true;
    case OPTION_REQUIRE:
        options->requires_agct = strcmp(optarg, "agct") == 0;
        if (!options->requires_agct)
            sf_usage_error("--require takes 'agct', not '%s'", optarg);
        return options->requires_agct;
    case OPTION_WALKER:
        return take_walker(optarg, request);
    default:
        return false;
    }
}

/* Files in it get replaced, so a folder that is in use must be an earlier validation's. */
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
        !claim_folder(validation->folder, error) || !sf_identify_jdk(validation, home, error))
        return false;
    sf_message("validating %s", validation->home);
    if (sf_survey_jdk(validation)) {
        if (!sf_run_battery(validation, error))
            return false;
        sf_try_crash(validation);
        sf_try_jfr(validation);
    }
    sf_conclude(validation);
    return !validation->report.failed || sf_fail_no_memory(error);
}

/* NULL on failure. */
static json_object *validate(const struct sf_validate_options *options, const char *home,
                             const char *folder, struct sf_error *error)
{
    struct sf_validation validation = {options, folder, .report = sf_json_object(),
                                       .findings = sf_json_array()};
    sf_json_add_number(&validation.report, "schema", true, 1);
    bool is_whole = run_stages(&validation, home, error);
    if (sf_is_interrupted())
        is_whole = sf_fail(error, "interrupted");
    json_object_put(validation.findings.value);
    if (is_whole)
        return validation.report.value;
    json_object_put(validation.report.value);
    return NULL;
}

static json_object *load_baseline(const struct request *request, struct sf_error *error)
{
    struct stat status;
    if (stat(request->baseline, &status) != 0) {
        sf_fail(error, "%s: %s", request->baseline, strerror(errno));
        return NULL;
    }
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/bin/java", request->baseline);
    if (access(path, F_OK) == 0) {
        snprintf(path, sizeof path, "%s/baseline", request->folder);
        return claim_folder(request->folder, error)
                   ? validate(&request->options, request->baseline, path, error)
                   : NULL;
    }
    snprintf(path, sizeof path, S_ISDIR(status.st_mode) ? "%s/report.json" : "%s",
             request->baseline);
    json_object *report = json_object_from_file(path);
    if (sf_json_get_number(report, "schema") == 1 && sf_member(report, "jdk"))
        return report;
    json_object_put(report);
    sf_fail(error, "%s is neither a JDK nor a report of validate", request->baseline);
    return NULL;
}

static void add_comparison(json_object *report, json_object *baseline)
{
    struct sf_json comparison = sf_json_object();
    sf_json_add_text(&comparison, "version",
                     sf_json_get_text(sf_member(baseline, "jdk"), "version"));
    sf_json_add(&comparison, "changes", sf_compare_reports(baseline, report));
    sf_json_add(&(struct sf_json){report, false}, "baseline", comparison);
}

/* Each run is a test, as are the crash and the verdict on the whole. */
static bool write_junit(json_object *report, const char *path, struct sf_error *error)
{
    json_object *runs = sf_member(report, "runs");
    struct sf_json tests = sf_json_array(), whole = sf_json_object();
    for (size_t i = 0; i < sf_length(runs); i++)
        sf_json_add(&tests, NULL, sf_json_share(json_object_array_get_idx(runs, i)));
    if (sf_member(report, "crash"))
        sf_json_add(&tests, NULL, sf_json_share(sf_member(report, "crash")));
    sf_json_add_text(&whole, "name", "verdict");
    json_object *findings = sf_member(report, "findings");
    for (size_t i = sf_length(findings); i-- > 0;) {
        json_object *finding = json_object_array_get_idx(findings, i);
        if (json_object_get_boolean(sf_member(finding, "fatal")))
            sf_json_add_text(&whole, "failure", sf_json_get_text(finding, "text"));
    }
    sf_json_add(&tests, NULL, whole);
    bool is_written = tests.failed ? sf_fail_no_memory(error)
                                   : sf_junit_write(path, "surefoot validate", tests.value, error);
    json_object_put(tests.value);
    return is_written;
}

static bool write_json(json_object *report, const char *path, struct sf_error *error)
{
    const char *text = sf_json_text(&(struct sf_json){report, false});
    FILE *file = text ? sf_report_open(path, error) : NULL;
    if (!file)
        return text ? false : sf_fail_no_memory(error);
    sf_text_print(file, text);
    putc('\n', file);
    return sf_report_close(file, path, error);
}

static int publish(const struct request *request, json_object *report)
{
    if (request->json) {
        sf_score_print_json(sf_json_share(report));
    } else {
        sf_print_validation(stdout, report, true);
        putchar('\n');
        sf_print_conclusion(stdout, report);
        putchar('\n');
    }
    struct sf_error error;
    char json[PATH_SIZE], junit[PATH_SIZE], page[PATH_SIZE];
    snprintf(json, sizeof json, "%s/report.json", request->folder);
    snprintf(junit, sizeof junit, "%s/junit.xml", request->folder);
    snprintf(page, sizeof page, "%s/report.html", request->folder);
    if (!write_json(report, json, &error) || !write_junit(report, junit, &error) ||
        !sf_write_validation_page(report, page, &error))
        return sf_unusable(&error);
    sf_message("wrote %s, and report.json and junit.xml beside it", page);
    return json_object_get_boolean(sf_member(report, "passed")) ? SF_EXIT_OK : SF_EXIT_PARTIAL;
}

static int run(int argc, char **argv)
{
    static const struct option known[] = {
        {"baseline", required_argument, NULL, OPTION_BASELINE},
        {"jobs", required_argument, NULL, OPTION_JOBS},
        {"json", no_argument, NULL, OPTION_JSON},
        {"long", no_argument, NULL, OPTION_LONG},
        {"only", required_argument, NULL, OPTION_ONLY},
        {"output", required_argument, NULL, 'o'},
        {"require", required_argument, NULL, OPTION_REQUIRE},
        {"walker", required_argument, NULL, OPTION_WALKER},
        {0},
    };
    struct request request = {.options.jobs = sf_default_jobs(SF_MAX_VALIDATE_JOBS),
                              .folder = "surefoot-validation"};
    for (int option; (option = sf_next_option(argc, argv, "o:", known)) != -1;)
        if (!take_option(option, &request))
            return SF_EXIT_USAGE;
    if (argc - optind != 1)
        return sf_usage_error("validate needs the home folder of one JDK or JRE");

    sf_children_watch();
    struct sf_error error;
    json_object *baseline = request.baseline ? load_baseline(&request, &error) : NULL;
    json_object *report = request.baseline && !baseline
                              ? NULL
                              : validate(&request.options, argv[optind], request.folder, &error);
    if (report && baseline)
        add_comparison(report, baseline);
    int status = report ? publish(&request, report) : sf_unusable(&error);
    json_object_put(report);
    json_object_put(baseline);
    return sf_is_interrupted() ? SF_EXIT_PARTIAL : status;
}

const struct sf_command sf_validate_command = {
    "validate",
    "test whether stack walking works on a JDK",
    "Usage: surefoot validate [OPTION]... JAVA_HOME\n"
    "Checks a JDK's VMStructs, steps and samples every hard case, reads back a crash, and grades\n"
    "the JDK's own AsyncGetCallTrace and JFR. Fails on a wrong walk, a missing field, a case that\n"
    "was not reached, or more than 0.1% of walks incomplete.\n\n"
    "  -o, --output FOLDER   for report.html, report.json, junit.xml and the failures' packs\n"
    "                        (default: surefoot-validation)\n"
    "  --baseline PATH       show only what has changed since an earlier report, or another JDK\n"
    "  --walker LIB:SYMBOL   hold a walker with AGCT's signature to being never wrong, too\n"
    "  --require agct        also fail if the JDK's AsyncGetCallTrace crashes or never works\n"
    "  --long                run four times as long, and every workload under every collector\n"
    "  --only PATTERN        run only those whose names match a regular expression\n"
    "  --jobs N              JVMs to run at once (default: one for each processor)\n"
    "  --json                print the report as JSON\n\n"
    "Examples:\n"
    "  surefoot validate /opt/jdk-25\n"
    "  surefoot validate --baseline /opt/jdk-24 /opt/jdk-25\n"
    "  surefoot validate --only 'virtual-threads|deoptimization' /opt/jdk-25\n",
    run,
};
