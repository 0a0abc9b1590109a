/* Counts what the JDK's own sampler, JFR, delivers and loses. */
#include "replay/validate/validation.h"

#include <string.h>

#define SECONDS 180
#define FOLDER "jfr"
#define FIRST_RELEASE_WITH_CPU_SAMPLER 25

static json_object *record_events(const struct sf_validation *validation)
{
    struct sf_child java = {0}, print = {0};
    sf_add_java(validation, &java, "");
    sf_child_add(&java, "-XX:StartFlightRecording=filename=run.jfr,settings=profile%s",
                 validation->release >= FIRST_RELEASE_WITH_CPU_SAMPLER
                     ? ",jdk.CPUTimeSample#enabled=true"
                     : "");
    sf_add_workload(validation, &java, "pushes", validation->options->is_long ? 10 : 2);
    sf_child_add(&print, "%s/bin/jfr", validation->home);
    sf_child_add_words(&print, "print --json --stack-depth 0 --events jdk.ExecutionSample,"
                               "jdk.CPUTimeSample,jdk.CPUTimeSamplesLost run.jfr");
    sf_remove_folder(validation->folder, FOLDER);
    if (sf_child_run(&java, validation->folder, FOLDER, SECONDS) != 0 ||
        sf_child_run(&print, validation->folder, FOLDER, SECONDS) != 0)
        return NULL;
    return sf_child_json(&print);
}

/* Only jdk.CPUTimeSample (JDK 25) reports lost and failed samples. */
static struct sf_json count_events(json_object *events)
{
    int64_t samples = 0, timed = 0, failed = 0, biased = 0, lost = 0;
    for (size_t i = 0; i < sf_json_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);
        json_object *values = sf_json_get(event, "values");
        const char *type = sf_json_get_text_or(event, "type", "");
        samples += strcmp(type, "jdk.ExecutionSample") == 0;
        timed += strcmp(type, "jdk.CPUTimeSample") == 0;
        failed += json_object_get_boolean(sf_json_get(values, "failed"));
        biased += json_object_get_boolean(sf_json_get(values, "biased"));
        lost += (int64_t)sf_json_get_number(values, "lostSamples");
    }
    struct sf_json counts = sf_json_object();
    sf_json_add_number(&counts, "execution_samples", true, samples);
    sf_json_add_number(&counts, "cpu_time_samples", timed, timed);
    sf_json_add_number(&counts, "failed", timed, failed);
    sf_json_add_number(&counts, "biased", timed, biased);
    sf_json_add_number(&counts, "lost", timed, lost);
    return counts;
}

void sf_count_jfr_samples(struct sf_validation *validation)
{
    if (validation->is_zero || !sf_has_tool(validation, "jfr")) {
        sf_json_add_null(&validation->report, "jfr");
        return;
    }
    json_object *output = record_events(validation);
    json_object *events = sf_json_get(sf_json_get(output, "recording"), "events");
    sf_json_add(&validation->report, "jfr", count_events(events));
    if (sf_json_length(events))
        sf_remove_folder(validation->folder, FOLDER);
    else
        sf_add_finding(validation, SF_SUSPECT_JDK, false, "JFR gives no samples; see %s/" FOLDER,
                       validation->folder);
    json_object_put(output);
}
