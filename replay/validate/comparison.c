/* What has changed between two reports. */
#include "replay/validate/validation.h"

#include <stdarg.h>
#include <string.h>

/* Smaller changes of a rate, in percentage points, are within the spread between runs. */
#define NOTABLE_FOR_SUREFOOT 0.05
#define NOTABLE_FOR_OTHERS 5.0

__attribute__((format(printf, 2, 3))) static void add_change(struct sf_json *changes,
                                                             const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sf_json_add_text(changes, NULL, text);
}

/* Lists the members of `set` that `other` lacks and, with `retyped`, those whose type differs. */
static void compare_sets(struct sf_json *changes, const char *what, json_object *set,
                         json_object *other, const char *verb, bool retyped)
{
    if (!json_object_is_type(set, json_type_object))
        return;
    struct json_object_iterator end = json_object_iter_end(set);
    for (struct json_object_iterator at = json_object_iter_begin(set);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        const char *name = json_object_iter_peek_name(&at);
        const char *type = sf_json_get_text(set, name), *old_type = sf_json_get_text(other, name);
        if (!sf_json_get(other, name))
            add_change(changes, "%s %s: %s", what, verb, name);
        else if (retyped && type && old_type && strcmp(type, old_type) != 0)
            add_change(changes, "%s changed: %s, from %s to %s", what, name, old_type, type);
    }
}

static void compare_rates(struct sf_json *changes, const char *walker, json_object *baseline,
                          json_object *report, double notable)
{
    static const char *const verdicts[] = {"incomplete", "wrong"};
    json_object *before = sf_json_get(sf_json_get(baseline, "walkers"), walker);
    json_object *after = sf_json_get(sf_json_get(report, "walkers"), walker);
    for (size_t i = 0;
         sf_verdict_total(before) && sf_verdict_total(after) && i < SF_COUNT_OF(verdicts); i++) {
        double old = sf_verdict_percent(before, verdicts[i]),
               new = sf_verdict_percent(after, verdicts[i]);
        bool starts_or_stops = strcmp(verdicts[i], "wrong") == 0 && (old > 0) != (new > 0);
        if (new - old >= notable || old - new >= notable || starts_or_stops)
            add_change(changes, "rate changed: %s is %s in %.3f%% of walks, from %.3f%%", walker,
                       verdicts[i], new, old);
    }
}

struct sf_json sf_compare_reports(json_object *baseline, json_object *report)
{
    static const char *const sets[][2] = {
        {"fields", "field"}, {"shapes", "shape"}, {"stubs", "stub"}};
    struct sf_json changes = sf_json_array();
    for (size_t i = 0; i < SF_COUNT_OF(sets); i++) {
        json_object *before = sf_json_get(baseline, sets[i][0]),
                    *after = sf_json_get(report, sets[i][0]);
        if (!before || !after)
            continue;
        compare_sets(&changes, sets[i][1], before, after, "removed", false);
        compare_sets(&changes, sets[i][1], after, before, "added", true);
    }
    compare_rates(&changes, "surefoot", baseline, report, NOTABLE_FOR_SUREFOOT);
    compare_rates(&changes, "agct", baseline, report, NOTABLE_FOR_OTHERS);
    compare_rates(&changes, "guest", baseline, report, NOTABLE_FOR_OTHERS);
    return changes;
}
