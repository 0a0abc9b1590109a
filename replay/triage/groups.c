#include "replay/triage/groups.h"

#include "replay/triage/signature.h"

#include <stdlib.h>
#include <string.h>

/* JSON objects serve as maps from a signature. */
struct grouping {
    json_object *certain; /* signatures that a whole incident has */
    json_object *fuller;  /* to the one signature that it may be a part of; null if several */
    json_object *groups;
    bool failed;
};

static const char *signature_of(json_object *incident, size_t index)
{
    return json_object_get_string(
        json_object_array_get_idx(sf_json_get(incident, "signatures"), index));
}

static bool is_partial(json_object *incident)
{
    return json_object_get_boolean(sf_json_get(incident, "partial"));
}

static void put(struct grouping *grouping, json_object *map, const char *key, json_object *value)
{
    if (json_object_object_add(map, key, value) != 0) {
        json_object_put(value);
        grouping->failed = true;
    }
}

/* The signature of the incident's group. It follows the chain from a partial signature to fuller
 * ones, which recursion can make a cycle. */
static const char *resolve(const struct grouping *grouping, const char *signature)
{
    const char *at = signature;
    for (size_t steps = 0; steps < SF_MAX_SIGNATURES; steps++) {
        const char *fuller = sf_json_get_text(grouping->fuller, at);
        if (!fuller || json_object_object_get_ex(grouping->certain, at, NULL))
            return at;
        at = fuller;
    }
    return signature;
}

/* Whether the incident lists the signature, as its own or as a poorer one. */
static bool lists(json_object *incident, const char *signature)
{
    for (size_t i = 0; i < sf_json_length(sf_json_get(incident, "signatures")); i++)
        if (strcmp(signature_of(incident, i), signature) == 0)
            return true;
    return false;
}

/* Whole incidents go first. A partial one then adds only what they have not settled. */
static void note_signatures(struct grouping *grouping, json_object *incident)
{
    const char *own = signature_of(incident, 0);
    if (!is_partial(incident))
        put(grouping, grouping->certain, own, NULL);
    for (size_t i = 1; i < sf_json_length(sf_json_get(incident, "signatures")); i++) {
        const char *poorer = signature_of(incident, i);
        const char *fuller = sf_json_get_text(grouping->fuller, poorer);
        if (strcmp(poorer, own) == 0)
            continue;
        if (!json_object_object_get_ex(grouping->fuller, poorer, NULL))
            put(grouping, grouping->fuller, poorer, json_object_new_string(own));
        else if (fuller && strcmp(resolve(grouping, fuller), resolve(grouping, own)) != 0 &&
                 !lists(incident, fuller))
            put(grouping, grouping->fuller, poorer, NULL);
    }
}

static void count_one(struct grouping *grouping, json_object *counts, const char *key)
{
    put(grouping, counts, key, json_object_new_uint64(sf_json_get_number(counts, key) + 1));
}

static json_object *group_for(struct grouping *grouping, const char *signature)
{
    if (!sf_json_get(grouping->groups, signature)) {
        struct sf_json group = sf_json_object();
        sf_json_add_text(&group, "signature", signature);
        sf_json_add_number(&group, "count", true, 0);
        sf_json_add_number(&group, "inferred", true, 0);
        sf_json_add(&group, "versions", sf_json_object());
        sf_json_add_null(&group, "example");
        sf_json_add_null(&group, "cause");
        sf_json_add(&group, "inputs", sf_json_array());
        grouping->failed |= group.failed;
        put(grouping, grouping->groups, signature, group.value);
    }
    return grouping->failed ? NULL : sf_json_get(grouping->groups, signature);
}

static void join_group(struct grouping *grouping, json_object *incident)
{
    const char *signature = resolve(grouping, signature_of(incident, 0));
    json_object *group = group_for(grouping, signature);
    if (!group)
        return;
    json_object *path = sf_json_get(incident, "path");
    count_one(grouping, group, "count");
    count_one(grouping, sf_json_get(group, "versions"),
              sf_json_get_text_or(incident, "version", "unknown"));
    grouping->failed |=
        json_object_array_add(sf_json_get(group, "inputs"), json_object_get(path)) != 0;
    if (strcmp(signature, signature_of(incident, 0)) != 0) {
        count_one(grouping, group, "inferred");
    } else if (!sf_json_get(group, "example")) {
        put(grouping, group, "example", json_object_get(path));
        put(grouping, group, "cause", json_object_get(sf_json_get(incident, "cause")));
    }
}

static int largest_first(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left;
    json_object *b = *(json_object *const *)right;
    uint64_t a_count = sf_json_get_number(a, "count");
    uint64_t b_count = sf_json_get_number(b, "count");
    if (a_count != b_count)
        return a_count > b_count ? -1 : 1;
    return strcmp(sf_json_get_text_or(a, "signature", ""), sf_json_get_text_or(b, "signature", ""));
}

static void list_groups(const struct grouping *grouping, struct sf_json *list)
{
    json_object_iter entry;
    json_object_object_foreachC(grouping->groups, entry)
        sf_json_add(list, NULL, sf_json_share(entry.val));
    if (!list->failed && sf_json_length(list->value))
        json_object_array_sort(list->value, largest_first);
}

struct sf_json sf_group_incidents(json_object *incidents)
{
    struct grouping grouping = {json_object_new_object(), json_object_new_object(),
                                json_object_new_object(), false};
    grouping.failed = !grouping.certain || !grouping.fuller || !grouping.groups;
    size_t count = sf_json_length(incidents);
    for (int partial = 0; partial <= 1; partial++) {
        for (size_t i = 0; !grouping.failed && i < count; i++) {
            json_object *incident = json_object_array_get_idx(incidents, i);
            if (is_partial(incident) == partial)
                note_signatures(&grouping, incident);
        }
    }
    for (size_t i = 0; !grouping.failed && i < count; i++)
        join_group(&grouping, json_object_array_get_idx(incidents, i));

    struct sf_json list = sf_json_array();
    list.failed |= grouping.failed;
    if (!list.failed)
        list_groups(&grouping, &list);
    json_object_put(grouping.certain);
    json_object_put(grouping.fuller);
    json_object_put(grouping.groups);
    return list;
}
