/* conclude FOLDER GUEST STRICT MAX_INCOMPLETE <RUNS
 *
 * Does what `validate` does once its JVMs have run, with stored results in their place. RUNS is a
 * JSON array of what `verify` printed for each run, with its "name". An argument that is not wanted
 * is empty. */
#include "replay/validate/run_result.h"

#include <stdlib.h>
#include <unistd.h>

static struct sf_json results_of(struct sf_validation *validation, json_object *outputs)
{
    struct sf_json results = sf_json_array();
    for (size_t i = 0; i < sf_json_length(outputs); i++) {
        json_object *output = json_object_array_get_idx(outputs, i);
        struct sf_planned_run run = {.cases = "", .is_drawn = sf_json_get(output, "is_drawn")};
        struct sf_child child = {0};
        snprintf(run.name, sizeof run.name, "%s", sf_json_get_text(output, "name"));
        snprintf(child.folder, sizeof child.folder, "%s/%s", validation->folder, run.name);
        sf_json_add(&results, NULL, sf_run_result(validation, &run, &child, output));
    }
    return results;
}

int main(int argc, char **argv)
{
    if (argc != 5) /* as when it is taken for `surefoot`, and asked to explain a snapshot */
        return 64;
    struct sf_validate_options options = {.folder = argv[1],
                                          .walker = *argv[2] ? argv[2] : NULL,
                                          .limits = {*argv[3], *argv[4], strtod(argv[4], NULL)}};
    struct sf_validation validation = {&options, argv[1], .report = sf_json_object(),
                                       .findings = sf_json_array()};
    json_object *outputs = json_object_from_fd(STDIN_FILENO);
    sf_children_watch();
    sf_json_add_text(&validation.report, "guest", options.walker);
    sf_json_add(&validation.report, "runs", results_of(&validation, outputs));
    sf_conclude(&validation);
    enum sf_result result = sf_publish_validation(&options, validation.report.value);
    json_object_put(validation.report.value);
    json_object_put(validation.findings.value);
    json_object_put(outputs);
    return result == SF_RESULT_OK ? 0 : 1;
}
