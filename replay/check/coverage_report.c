#include "replay/check/coverage_report.h"

#include "walker/api/base.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct name {
    char text[sizeof(struct sf_routine_coverage)];
};

/* The name is in memory that the JVM can overwrite, so it may lack its terminator. */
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

void sf_coverage_add_json(const struct sf_coverage *coverage, struct sf_json *report)
{
    struct sf_json list = sf_json_array();
    for (size_t i = 0; i < SF_COVERAGE_ROUTINES; i++) {
        const struct sf_routine_coverage *routine = &coverage->routines[i];
        if (!routine->name[0])
            continue;
        struct sf_json item = sf_json_object();
        sf_json_add_text(&item, "code", name_of(routine).text);
        sf_json_add_number(&item, "steps", true, (int64_t)routine->steps);
        sf_json_add_number(&item, "judged", true, (int64_t)routine->judged);
        sf_json_add_number(&item, "pcs", true, (int64_t)routine->pcs);
        sf_json_add(&list, NULL, item);
    }
    sf_json_add_number(report, "bursts", true, (int64_t)coverage->bursts);
    sf_json_add(report, "stepped", list);

    static const char *const names[SF_SITUATION_COUNT] = {"primordial_thread", "pop_frame"};
    struct sf_json situations = sf_json_object();
    for (size_t i = 0; i < SF_SITUATION_COUNT; i++)
        sf_json_add_number(&situations, names[i], true, (int64_t)coverage->judged_in[i]);
    sf_json_add(report, "judged_in", situations);
}
