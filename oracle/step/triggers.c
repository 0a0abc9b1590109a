#include "oracle/step/triggers.h"

#include "corpus/stub_names.h"
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/vmstructs.h"
#include "oracle/step/follow.h"
#include "oracle/step/processor.h"
#include "walker/api/base.h"

#include <stdatomic.h>

#define MAX_FIRINGS 3

static struct trigger {
    uint64_t pc;
    uint32_t original;
    _Atomic int firings_left;
} triggers[1024];

static _Atomic size_t trigger_count;
static bool armed;

static struct trigger *find(uint64_t pc)
{
    for (size_t i = 0; i < trigger_count; i++) {
        if (triggers[i].pc == pc)
            return &triggers[i];
    }
    return NULL;
}

/* Other events may be for data. The stubs of foreign calls may be freed. */
static bool is_runtime_stub(const struct sf_code_event *stub)
{
    struct sf_own_blob blob;
    if (!sf_own_blob_at(stub->start, &blob) || sf_name_means(blob.name, SF_NAMES_FOREIGN_CALL_STUB))
        return false;
    return blob.has_frame ||
           (sf_name_means(blob.name, SF_NAMES_STUB_BUFFER) && sf_links_frame_at(stub->start));
}

static void add_new_stubs(void)
{
    static const struct sf_code_event *newest_known;
    const struct sf_code_event *newest = sf_code_newest_stub();
    for (const struct sf_code_event *stub = newest; stub != newest_known; stub = stub->older_stub) {
        if (trigger_count < SF_COUNT_OF(triggers) && is_runtime_stub(stub) && !find(stub->start)) {
            triggers[trigger_count] =
                (struct trigger){stub->start, (uint32_t)sf_own_int(stub->start, 0), MAX_FIRINGS};
            trigger_count++;
        }
    }
    newest_known = newest;
}

void sf_triggers_arm(void)
{
    add_new_stubs();
    for (size_t i = 0; i < trigger_count; i++) {
        if (triggers[i].firings_left > 0)
            sf_set_breakpoint(triggers[i].pc, triggers[i].original, true);
    }
    armed = true;
}

void sf_triggers_disarm(void)
{
    for (size_t i = 0; armed && i < trigger_count; i++)
        sf_set_breakpoint(triggers[i].pc, triggers[i].original, false);
    armed = false;
}

bool sf_trigger_fire(uint64_t pc)
{
    struct trigger *trigger = find(pc);
    if (trigger) {
        sf_set_breakpoint(pc, trigger->original, false);
        trigger->firings_left--;
    }
    return trigger;
}

void sf_trigger_refund(uint64_t pc)
{
    struct trigger *trigger = find(pc);
    if (trigger)
        trigger->firings_left++;
}

/* Stubs for exceptions and safepoint polls begin without a call's return address on top. */
static bool starts_at_return_address(const struct sf_code_position *stub)
{
    return stub->role != SF_ROLE_HANDLER_LOOKUP && stub->role != SF_ROLE_UNCALLED;
}

bool sf_trigger_shadow(struct sf_shadow *shadow, const struct sf_cpu_state *now)
{
    sf_shadow_clear(shadow);
    sf_shadow_push_unknown(shadow);
    /* Its Java frames stay as they are until the interpreter has them. */
    if (now->position.role == SF_ROLE_DEOPT_BLOB)
        return !sf_follow_from(shadow, now);

    struct sf_cpu_state call = *now;
    call.position = sf_code_position_at(sf_return_address(now));
    call.sp += sf_return_address_size;
    call.effect = SF_EFFECT_CALL;
    if (!starts_at_return_address(&now->position) || call.position.kind != SF_IN_NMETHOD ||
        !call.position.event || call.position.role != SF_ROLE_NONE)
        return false;
    const struct sf_shadow_frame caller = sf_shadow_adopted_frame(&call.position, call.sp);
    sf_shadow_push(shadow, &caller);
    return !sf_follow(shadow, &call, now);
}
