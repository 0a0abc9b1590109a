#include "judging/coverage_report.h"

#include "core/support/array.h"
#include "judging/score_report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct name {
    char text[sizeof(struct sf_routine_coverage)];
};

/* The program could have written anything there. */
static struct name name_of(const struct sf_routine_coverage *routine)
{
    struct name name = {{0}};
    memcpy(name.text, routine->name, sizeof routine->name);
    return name;
}

static void print_kind(const struct sf_coverage *coverage, const char *kind)
{
    uint64_t steps = 0;
    uint64_t pcs = 0;
    for (size_t i = 0; i < SF_COVERAGE_ROUTINES; i++) {
        struct name name = name_of(&coverage->routines[i]);
        name.text[strcspn(name.text, ":")] = '\0';
        if (strcmp(name.text, kind) == 0) {
            steps += coverage->routines[i].steps;
            pcs += coverage->routines[i].pcs;
        }
    }
    printf("%10" PRIu64 "  %-15s at %" PRIu64 " pcs\n", steps, kind, pcs);
}

void sf_coverage_print(const struct sf_coverage *coverage)
{
    static const char *const kinds[] = {"nmethod", "native wrapper", "interpreter", "stub",
                                        "native"};
    printf("\nstepped, in %" PRIu64 " bursts:\n", coverage->bursts);
    for (size_t i = 0; i < SF_COUNT_OF(kinds); i++)
        print_kind(coverage, kinds[i]);
}

void sf_coverage_add_json(const struct sf_coverage *coverage, struct json_object *report)
{
    struct json_object *list = json_object_new_array();
    for (size_t i = 0; i < SF_COVERAGE_ROUTINES; i++) {
        const struct sf_routine_coverage *routine = &coverage->routines[i];
        if (!routine->name[0])
            continue;
        struct json_object *item = json_object_new_object();
        sf_score_add_text(item, "code", name_of(routine).text);
        json_object_object_add(item, "steps", json_object_new_uint64(routine->steps));
        json_object_object_add(item, "pcs", json_object_new_uint64(routine->pcs));
        json_object_array_add(list, item);
    }
    json_object_object_add(report, "bursts", json_object_new_uint64(coverage->bursts));
    json_object_object_add(report, "stepped", list);
}
