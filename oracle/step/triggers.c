#include "step/triggers.h"

#include "core/support/array.h"
#include "step/code_events.h"
#include "step/own_blobs.h"

#include <stdatomic.h>
#include <string.h>

#define BREAKPOINT 0xcc
#define TURNS 3

static struct trigger {
    volatile uint8_t *code;
    uint8_t original;
    _Atomic int turns;
} triggers[512];

static _Atomic size_t trigger_count;
static bool armed;

static struct trigger *find(uint64_t pc)
{
    for (size_t i = 0; i < trigger_count; i++) {
        if ((uintptr_t)triggers[i].code == pc)
            return &triggers[i];
    }
    return NULL;
}

/* A blob with a frame is one routine. Other events may be for data, and the stubs of foreign calls
 * may be freed. */
static bool is_runtime_stub(const struct sf_code_event *stub)
{
    struct sf_own_blob blob;
    return sf_own_blob_at(stub->start, &blob) && blob.has_frame && !strstr(blob.name, "invoker");
}

static void add_new_stubs(void)
{
    static const struct sf_code_event *newest_known;
    const struct sf_code_event *newest = sf_code_newest_stub();
    for (const struct sf_code_event *stub = newest; stub != newest_known; stub = stub->older_stub) {
        if (trigger_count < SF_COUNT_OF(triggers) && is_runtime_stub(stub) && !find(stub->start)) {
            volatile uint8_t *code = (volatile uint8_t *)stub->start;
            triggers[trigger_count] = (struct trigger){code, *code, TURNS};
            trigger_count++;
        }
    }
    newest_known = newest;
}

void sf_triggers_arm(void)
{
    add_new_stubs();
    for (size_t i = 0; i < trigger_count; i++) {
        if (triggers[i].turns > 0)
            *triggers[i].code = BREAKPOINT;
    }
    armed = true;
}

void sf_triggers_disarm(void)
{
    for (size_t i = 0; armed && i < trigger_count; i++)
        *triggers[i].code = triggers[i].original;
    armed = false;
}

bool sf_trigger_fire(uint64_t pc)
{
    struct trigger *trigger = find(pc);
    if (trigger) {
        *trigger->code = trigger->original;
        trigger->turns--;
    }
    return trigger;
}

void sf_trigger_reward(uint64_t pc)
{
    struct trigger *trigger = find(pc);
    if (trigger)
        trigger->turns++;
}
