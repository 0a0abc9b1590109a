#include "replay/triage/triage.h"

#include "replay/batch/file_list.h"
#include "replay/batch/jobs.h"
#include "replay/diagnose/hangs/hangs.h"
#include "replay/read/open.h"
#include "replay/show/stack_text.h"
#include "replay/triage/groups.h"
#include "replay/triage/signature.h"

#include <inttypes.h>

struct triage {
    const struct sf_triage_options *options;
    struct sf_file_list files;
    struct sf_json incidents, unreadable;
};

/* False if memory ran out. */
static bool sign(struct sf_input *input, struct sf_signature *signature, struct sf_json *incident)
{
    if (!input->crash) {
        bool is_diagnosed = sf_diagnose_hangs(input, false);
        sf_sign_hang(&input->findings, signature);
        return is_diagnosed;
    }
    struct sf_cause cause;
    bool is_diagnosed = sf_cause_init(&cause, input);
    if (is_diagnosed) {
        sf_sign_crash(input->crash, &cause, signature);
        sf_json_add_text(incident, "cause", cause.sentence);
    }
    sf_cause_deinit(&cause);
    return is_diagnosed;
}

static struct sf_json read_incident(void *context, size_t index)
{
    const struct triage *triage = context;
    struct sf_json incident = sf_json_object();
    struct sf_error error;
    sf_json_add_text(&incident, "path", triage->files.paths.items[index]);
    struct sf_input *input =
        sf_input_open(&triage->files.paths.items[index], 1, &triage->options->input, &error);
    if (!input) {
        sf_json_add_text(&incident, "error", error.message);
        return incident;
    }
    struct sf_signature signature = {0};
    incident.failed |= !sign(input, &signature, &incident);
    sf_signature_to_json(&signature, &incident);
    sf_json_add_text(&incident, "version", input->vm.version);
    sf_input_close(input);
    return incident;
}

static void keep_incident(void *context, size_t index, json_object *incident, const char *trouble)
{
    struct triage *triage = context;
    const char *path = triage->files.paths.items[index];
    struct sf_error error;
    if (trouble) {
        sf_fail(&error, "%s: reading it did not finish: %s", path, trouble);
    } else if (sf_json_get(incident, "error")) {
        sf_fail(&error, "%s", sf_json_get_text(incident, "error"));
    } else {
        sf_json_add(&triage->incidents, NULL, sf_json_share(incident));
        return;
    }
    struct sf_json entry = sf_json_object();
    sf_json_add_text(&entry, "path", path);
    sf_json_add_text(&entry, "error", error.message);
    sf_json_add(&triage->unreadable, NULL, entry);
    sf_print_message("%s", error.message);
}

static void print_group(json_object *group)
{
    printf("\n%5" PRIu64, sf_json_get_number(group, "count"));
    sf_print_between(stdout, "  ", sf_json_get_text(group, "signature"), "\n");
    const char *separator = "       JDK ";
    json_object_iter version;
    json_object_object_foreachC(sf_json_get(group, "versions"), version)
    {
        sf_print_between(stdout, separator, version.key, "");
        printf(" (%" PRIu64 ")", json_object_get_uint64(version.val));
        separator = ", ";
    }
    sf_print_between(stdout, "\n       Example: ", sf_json_get_text_or(group, "example", ""), "\n");
    sf_print_between(stdout, "         ", sf_json_get_text(group, "cause"), "\n");
    uint64_t inferred = sf_json_get_number(group, "inferred");
    if (inferred)
        printf("       %" PRIu64 " of them lack symbols, lines or frames, and fit no other group\n",
               inferred);
}

static void print_groups(json_object *groups, size_t inputs, size_t unreadable)
{
    size_t count = sf_json_length(groups);
    printf("%zu input%s in %zu group%s", inputs, inputs == 1 ? "" : "s", count,
           count == 1 ? "" : "s");
    if (unreadable)
        printf("; %zu more could not be read", unreadable);
    putchar('\n');
    for (size_t i = 0; i < count; i++)
        print_group(json_object_array_get_idx(groups, i));
}

static enum sf_result report(const struct triage *triage)
{
    size_t inputs = sf_json_length(triage->incidents.value);
    size_t unreadable = sf_json_length(triage->unreadable.value);
    struct sf_json json = sf_json_object();
    sf_json_add_number(&json, "schema", true, 1);
    sf_json_add(&json, "groups", sf_group_incidents(triage->incidents.value));
    sf_json_add(&json, "unreadable", sf_json_share(triage->unreadable.value));
    json.failed |= triage->incidents.failed || triage->unreadable.failed;
    if (triage->options->json || json.failed) {
        if (!sf_print_json(json))
            return SF_RESULT_UNUSABLE;
    } else {
        print_groups(sf_json_get(json.value, "groups"), inputs, unreadable);
        json_object_put(json.value);
    }
    if (!inputs)
        return SF_RESULT_UNUSABLE;
    return unreadable ? SF_RESULT_PARTIAL : SF_RESULT_OK;
}

enum sf_result sf_triage(const struct sf_triage_options *options, char *const *paths)
{
    struct triage triage = {options, {{0}}, sf_json_array(), sf_json_array()};
    struct sf_error error;
    bool is_listed = true;
    for (; is_listed && *paths; paths++)
        is_listed = sf_file_list_add(&triage.files, *paths, "", &error);
    is_listed =
        is_listed && (triage.files.paths.count || sf_fail(&error, "there are no files to read"));
    if (is_listed)
        sf_jobs_run(&(struct sf_jobs){triage.files.paths.count, options->jobs, "files", &triage,
                                      read_incident, keep_incident});
    enum sf_result result = is_listed ? report(&triage) : sf_report_unusable(&error);
    json_object_put(triage.incidents.value);
    json_object_put(triage.unreadable.value);
    sf_file_list_deinit(&triage.files);
    return result;
}
