/* Has workloads fill a code cache each, and audits those. This process is the JVMs' parent, so it
 * may read them where others may not. */
#include "replay/audit/report.h"
#include "replay/read/process/process_input.h"
#include "replay/show/markup.h"
#include "replay/validate/plan.h"

#include <pthread.h>
#include <signal.h>

#define FILLING_CPU_SECONDS 2
#define PATIENCE_SECONDS 180

/* The first is always audited. --long adds it under each collector, and the rest. */
static const struct {
    const char *name, *flags;
    int first_release;
} workloads[] = {
    {"javac", "", 8},
    {"intrinsics", "", 8},
    {"method-handles", "", 8},
    {"jni", "", 8},
    {"panama", "--enable-native-access=ALL-UNNAMED", 21},
    {"virtual-threads", "", 21},
};

struct audited_jvm {
    char name[128];
    struct sf_child java;
    struct sf_input *input;
    struct sf_audit *audit;
    unsigned jobs;
    bool is_done;
    struct sf_error error; /* unless it is done */
};

/* False if the run is not wanted. */
static bool start(const struct sf_validation *validation, struct audited_jvm *jvm, size_t workload,
                  const struct sf_collector *collector)
{
    *jvm = (struct audited_jvm){.jobs = (unsigned)validation->options->jobs};
    snprintf(jvm->name, sizeof jvm->name, "%s%s%s-audited", workloads[workload].name,
             collector ? "-" : "", collector ? collector->name : "");
    const char *only = validation->options->only;
    if (validation->is_zero || validation->release < workloads[workload].first_release ||
        (only && !sf_regex_matches(only, jvm->name)))
        return false;
    sf_add_java(validation, &jvm->java, workloads[workload].flags);
    if (collector) {
        sf_child_add_words(&jvm->java, "-XX:+UnlockExperimentalVMOptions -Xmx512m");
        sf_child_add(&jvm->java, "%s", collector->flag);
    }
    sf_add_workload(validation, &jvm->java, workloads[workload].name, PATIENCE_SECONDS);
    sf_remove_folder(validation->folder, jvm->name);
    return sf_child_start(&jvm->java, validation->folder, jvm->name, PATIENCE_SECONDS);
}

static void copy_when_filled(struct audited_jvm *jvm)
{
    static const struct sf_input_options options;
    if (!sf_child_wait_for_cpu(&jvm->java, FILLING_CPU_SECONDS)) {
        sf_fail(&jvm->error, "the JVM ended too soon");
        return;
    }
    jvm->input = sf_process_input_open(jvm->java.pid, &options, &jvm->error);
    if (jvm->input)
        jvm->audit = sf_audit_create(jvm->input, &jvm->error);
    /* It stays until its methods have been named, but takes no more time. */
    if (jvm->audit)
        kill(jvm->java.pid, SIGSTOP);
}

static void *check(void *context)
{
    struct audited_jvm *jvm = context;
    jvm->is_done = jvm->audit && sf_audit_run(jvm->audit, jvm->jobs, NULL, &jvm->error);
    return NULL;
}

static void keep_report(const struct audited_jvm *jvm, json_object *report)
{
    char path[PATH_MAX + sizeof "/audit.txt"];
    struct sf_error error;
    snprintf(path, sizeof path, "%s/audit.txt", jvm->java.folder);
    FILE *file = sf_report_open(path, &error);
    if (file)
        sf_print_audit(file, report);
    if (!file || !sf_report_close(file, path, &error))
        sf_report_unusable(&error);
}

static void finish(struct sf_validation *validation, struct audited_jvm *jvm,
                   struct sf_json *results)
{
    bool has_failed = jvm->is_done && !sf_audit_passed(jvm->audit);
    struct sf_json result = jvm->is_done ? sf_audit_to_json(jvm->audit) : sf_json_object();
    const char *failure = "the walker's rules for its code are inconsistent or missing";
    if (has_failed && !result.failed) {
        keep_report(jvm, result.value);
        sf_add_finding(validation, SF_SUSPECT_SUREFOOT, true, "%s: %s; see %s/audit.txt", jvm->name,
                       failure, jvm->java.folder);
    } else if (!jvm->is_done) {
        sf_add_finding(validation, SF_SUSPECT_JDK, false, "%s was skipped: %s", jvm->name,
                       jvm->error.message);
    } else if (!result.failed) {
        json_object_object_del(result.value, "findings");
    }
    sf_json_add_text(&result, "name", jvm->name);
    sf_json_add_text(&result, "failure", has_failed ? failure : NULL);
    sf_json_add_text(&result, "skipped", jvm->is_done ? NULL : jvm->error.message);
    sf_json_add(results, NULL, result);
    sf_audit_destroy(jvm->audit);
    sf_input_close(jvm->input);
    sf_child_stop(&jvm->java);
    if (jvm->is_done && !has_failed)
        sf_remove_folder(validation->folder, jvm->name);
}

static void audit_alone(struct sf_validation *validation, size_t workload,
                        const struct sf_collector *collector, struct sf_json *results)
{
    struct audited_jvm jvm;
    if (!start(validation, &jvm, workload, collector))
        return;
    copy_when_filled(&jvm);
    check(&jvm);
    finish(validation, &jvm, results);
}

void sf_audit_code_caches(struct sf_validation *validation, sf_stage *while_filling,
                          sf_stage *while_checking)
{
    struct sf_json results = sf_json_array();
    struct audited_jvm jvm;
    bool is_started = start(validation, &jvm, 0, NULL);
    while_filling(validation);
    if (is_started)
        copy_when_filled(&jvm);
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, check, &jvm) == 0;
    while_checking(validation);
    if (has_thread)
        pthread_join(thread, NULL);
    else
        check(&jvm);
    if (is_started)
        finish(validation, &jvm, &results);

    for (size_t i = 0; validation->options->is_long && i < SF_COLLECTOR_COUNT; i++)
        if (validation->has_collector[i])
            audit_alone(validation, 0, &sf_collectors[i], &results);
    for (size_t i = 1; validation->options->is_long && i < SF_COUNT_OF(workloads); i++)
        audit_alone(validation, i, NULL, &results);
    sf_json_add(&validation->report, "audits", results);
}
