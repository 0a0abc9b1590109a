#include "replay/read/input/findings.h"

static const char *const wait_kinds[] = {
    [SF_WAIT_MONITOR] = "monitor",
    [SF_WAIT_NOTIFICATION] = "notification",
    [SF_WAIT_JOIN] = "join",
    [SF_WAIT_LOCK] = "lock",
    [SF_WAIT_READERS] = "readers",
    [SF_WAIT_PARK] = "park",
    [SF_WAIT_CLASS_INITIALIZATION] = "class_initialization",
    [SF_WAIT_VM_MUTEX] = "vm_mutex",
    [SF_WAIT_VM_OPERATION] = "vm_operation",
    [SF_WAIT_SAFEPOINT] = "safepoint",
};

static const char *const finding_members[SF_FINDING_KIND_COUNT] = {
    [SF_FINDING_SAFEPOINT] = "pending_safepoints",
    [SF_FINDING_DEADLOCK] = "deadlocks",
    [SF_FINDING_CONTENTION] = "contention",
    [SF_FINDING_PINNED] = "pinned",
};

static struct sf_json identity_to_json(const struct sf_thread_identity *identity)
{
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "name", identity->name);
    sf_json_add_number(&json, "tid", identity->tid != 0, (int64_t)identity->tid);
    sf_json_add_number(&json, "virtual_id", identity->virtual_id != 0,
                       (int64_t)identity->virtual_id);
    sf_json_add_text(&json, "virtual_name", identity->virtual_name);
    sf_json_add_text(&json, "state", identity->state);
    sf_json_add_text(&json, "at", identity->at);
    return json;
}

static const char *copy_member(json_object *json, const char *key, struct sf_pool *pool)
{
    return sf_pool_copy_text(pool, sf_json_get_text(json, key));
}

static const struct sf_thread_identity *identity_from_json(json_object *json, struct sf_pool *pool)
{
    static const struct sf_thread_identity unknown;
    const struct sf_thread_identity identity = {
        .name = copy_member(json, "name", pool),
        .tid = sf_json_get_number(json, "tid"),
        .virtual_id = sf_json_get_number(json, "virtual_id"),
        .virtual_name = copy_member(json, "virtual_name", pool),
        .state = copy_member(json, "state", pool),
        .at = copy_member(json, "at", pool),
    };
    const struct sf_thread_identity *copy = sf_pool_copy(pool, &identity, 1, sizeof identity);
    return copy ? copy : &unknown;
}

struct sf_json sf_wait_to_json(const struct sf_wait *wait)
{
    if (!wait)
        return (struct sf_json){0};
    bool has_readers = wait->kind == SF_WAIT_READERS;
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "kind", wait_kinds[wait->kind]);
    sf_object_to_json(&wait->object, &json);
    sf_json_add_text(&json, "name", wait->name);
    sf_json_add_flag(&json, "timeout", wait->has_timeout);
    sf_json_add_flag(&json, "reentry", wait->is_reentry);
    if (wait->owner_count == 1)
        sf_json_add(&json, "owner", identity_to_json(wait->owners[0]));
    else
        sf_json_add_null(&json, "owner");
    struct sf_json readers = has_readers ? sf_json_array() : (struct sf_json){0};
    for (size_t i = 0; has_readers && i < wait->owner_count; i++)
        sf_json_add(&readers, NULL, identity_to_json(wait->owners[i]));
    sf_json_add(&json, "readers", readers);
    return json;
}

const struct sf_wait *sf_wait_from_json(json_object *json, struct sf_pool *pool)
{
    unsigned kind = sf_name_index(wait_kinds, SF_COUNT_OF(wait_kinds),
                                  sf_json_get_text(json, "kind"), SF_COUNT_OF(wait_kinds));
    if (kind == SF_COUNT_OF(wait_kinds))
        return NULL;
    json_object *owner = sf_json_get(json, "owner");
    json_object *readers = sf_json_get(json, "readers");
    const struct sf_thread_identity *owners[SF_MAX_LISTED_OWNERS];
    size_t count = 0;
    if (owner)
        owners[count++] = identity_from_json(owner, pool);
    for (; !owner && count < sf_json_length(readers) && count < SF_MAX_LISTED_OWNERS; count++)
        owners[count] = identity_from_json(json_object_array_get_idx(readers, count), pool);
    struct sf_wait wait = {
        .kind = (enum sf_wait_kind)kind,
        .object = sf_object_from_json(json, pool),
        .name = copy_member(json, "name", pool),
        .has_timeout = json_object_get_boolean(sf_json_get(json, "timeout")),
        .is_reentry = json_object_get_boolean(sf_json_get(json, "reentry")),
        .owners = (const struct sf_thread_identity *const *)sf_pool_copy(pool, (const void *)owners,
                                                                         count, sizeof(void *)),
    };
    wait.owner_count = wait.owners ? count : 0;
    return sf_pool_copy(pool, &wait, 1, sizeof wait);
}

static struct sf_json finding_to_json(const struct sf_finding *finding, size_t max_listed)
{
    struct sf_json threads = sf_json_array();
    for (size_t i = 0; i < finding->listed && i < max_listed; i++) {
        struct sf_json thread = identity_to_json(finding->threads[i].identity);
        sf_json_add(&thread, "waiting_for", sf_wait_to_json(finding->threads[i].waiting_for));
        sf_json_add(&threads, NULL, thread);
    }
    struct sf_json json = sf_json_object();
    sf_json_add_number(&json, "count", true, (int64_t)finding->count);
    sf_json_add_text(&json, "cause", finding->cause);
    sf_json_add(&json, "threads", threads);
    return json;
}

void sf_findings_to_json(const struct sf_findings *findings, size_t max_listed,
                         struct sf_json *json)
{
    size_t next = 0;
    for (unsigned kind = 0; kind < SF_FINDING_KIND_COUNT; kind++) {
        struct sf_json list = findings->are_known ? sf_json_array() : (struct sf_json){0};
        for (; next < findings->count && findings->items[next].kind == kind; next++)
            sf_json_add(&list, NULL, finding_to_json(&findings->items[next], max_listed));
        sf_json_add(json, finding_members[kind], list);
    }
}

static bool finding_from_json(json_object *json, struct sf_pool *pool, struct sf_finding *finding)
{
    json_object *list = sf_json_get(json, "threads");
    finding->listed = sf_json_length(list);
    struct sf_finding_thread *threads = sf_pool_allocate(pool, finding->listed, sizeof *threads);
    for (size_t i = 0; threads && i < finding->listed; i++) {
        json_object *thread = json_object_array_get_idx(list, i);
        threads[i].identity = identity_from_json(thread, pool);
        threads[i].waiting_for = sf_wait_from_json(sf_json_get(thread, "waiting_for"), pool);
    }
    uint64_t count = sf_json_get_number(json, "count");
    finding->threads = threads;
    finding->count = count > finding->listed ? (size_t)count : finding->listed;
    finding->cause = copy_member(json, "cause", pool);
    return threads != NULL;
}

void sf_findings_from_json(json_object *json, struct sf_pool *pool, struct sf_findings *findings)
{
    size_t room = 0;
    for (unsigned kind = 0; kind < SF_FINDING_KIND_COUNT; kind++)
        room += sf_json_length(sf_json_get(json, finding_members[kind]));
    struct sf_finding *items = sf_pool_allocate(pool, room, sizeof *items);
    *findings = (struct sf_findings){
        .are_known = sf_json_get(json, finding_members[SF_FINDING_DEADLOCK]) != NULL,
        .items = items,
    };
    for (unsigned kind = 0; items && kind < SF_FINDING_KIND_COUNT; kind++) {
        json_object *list = sf_json_get(json, finding_members[kind]);
        for (size_t i = 0; i < sf_json_length(list); i++) {
            struct sf_finding *finding = &items[findings->count];
            finding->kind = (enum sf_finding_kind)kind;
            findings->count += finding_from_json(json_object_array_get_idx(list, i), pool, finding);
        }
    }
}
