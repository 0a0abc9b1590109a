#include "replay/check/check_jobs.h"

#include "replay/show/message.h"

#include <inttypes.h>
#include <stdio.h>

struct pack_jobs {
    struct sf_check *check;
    char *const *paths;
    struct sf_check_outcome *outcome;
};

static struct sf_json check_in_child(void *context, size_t index)
{
    const struct pack_jobs *packs = context;
    struct sf_json failures = sf_json_array();
    struct sf_json result = sf_json_object();
    struct sf_error error;
    if (!sf_check_pack(packs->check, packs->paths[index], &failures, &error))
        sf_json_add_text(&result, "error", error.message);
    sf_json_add(&result, "failures", failures);
    return result;
}

static void add_test(struct sf_check_outcome *outcome, const char *path, const char *error,
                     json_object *failures)
{
    char summary[512] = "";
    size_t count = failures ? json_object_array_length(failures) : 0;
    for (size_t i = 0; i < count; i++)
        sf_json_add(&outcome->failures, NULL,
                    sf_json_share(json_object_array_get_idx(failures, i)));
    if (count) {
        json_object *first = json_object_array_get_idx(failures, 0);
        snprintf(summary, sizeof summary, "%s is %s in snapshot %" PRIu64 "%s",
                 sf_json_get_text(first, "walker"), sf_json_get_text(first, "verdict"),
                 sf_json_get_number(first, "snapshot"), count > 1 ? ", and more fail" : "");
    }
    struct sf_json test = sf_json_object();
    sf_json_add_text(&test, "name", path);
    sf_json_add_text(&test, "failure", error ? error : summary);
    sf_json_add(&outcome->tests, NULL, test);
}

static void finish(void *context, size_t index, json_object *result, const char *trouble)
{
    const struct pack_jobs *packs = context;
    const char *path = packs->paths[index];
    const char *error = sf_json_get_text_or(result, "error", trouble);
    if (trouble)
        sf_print_message("%s: the check did not finish: %s", path, trouble);
    else if (error)
        sf_print_message("%s", error);
    packs->outcome->has_unusable_input |= error != NULL;
    add_test(packs->outcome, path, error, sf_json_get(result, "failures"));
}

void sf_check_packs(struct sf_check *check, char *const *paths, size_t count, size_t jobs,
                    struct sf_check_outcome *outcome)
{
    *outcome = (struct sf_check_outcome){sf_json_array(), sf_json_array(), false};
    struct pack_jobs packs = {check, paths, outcome};
    sf_jobs_run(&(struct sf_jobs){count, jobs, "packs", &packs, check_in_child, finish});
}
