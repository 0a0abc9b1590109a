/* Each question is one mask of 64 slots, carried forwards along every path. A store clears a slot's
 * bit, unless it is of the type that the mask stands for. */
#include "replay/diagnose/frames/slot_flow.h"

#include <string.h>

#define MASK_BITS 64U
/* In place of a type: the mask of slots that still hold what they did at the start. */
#define UNWRITTEN (SF_SLOT_NONE + 1)
#define MAX_STEPS (1 << 23)

struct node {
    uint64_t mask; /* before the instruction */
    bool is_reached;
    bool is_pending;
};

struct flow {
    const struct sf_method_body *body;
    unsigned first_slot;
    struct node *nodes; /* by bci */
    uint32_t *pending;
    size_t pending_count;
    int64_t steps_left;
    bool failed;
    uint64_t loaded; /* slots that an instruction has loaded while their bit was set */
};

static uint64_t bit_of(const struct flow *flow, unsigned slot)
{
    return slot - flow->first_slot < MASK_BITS ? UINT64_C(1) << (slot - flow->first_slot) : 0;
}

static void reach(struct flow *flow, int64_t bci, uint64_t mask)
{
    flow->failed |= bci < 0 || bci >= flow->body->code.size;
    if (flow->failed)
        return;
    struct node *node = &flow->nodes[bci];
    if (!node->is_pending && (!node->is_reached || (mask & ~node->mask))) {
        node->is_pending = true;
        flow->pending[flow->pending_count++] = (uint32_t)bci;
    }
    node->is_reached = true;
    node->mask |= mask;
}

static void step(struct flow *flow, uint32_t bci, unsigned type)
{
    const struct sf_method_body *body = flow->body;
    struct sf_bytecode bytecode;
    if (!sf_bytecode_decode(&body->code, bci, &bytecode)) {
        flow->failed = true;
        return;
    }
    uint64_t mask = flow->nodes[bci].mask;
    for (size_t i = 0; i < body->handler_count; i++) {
        if (bci >= body->handlers[i].start && bci < body->handlers[i].end)
            reach(flow, body->handlers[i].bci, mask);
    }
    uint64_t bit = bytecode.type == SF_SLOT_NONE ? 0 : bit_of(flow, bytecode.slot);
    uint64_t upper = sf_slot_width(bytecode.type) == 2 ? bit_of(flow, bytecode.slot + 1U) : 0;
    if (bytecode.is_store)
        mask = (mask & ~(bit | upper)) | (bytecode.type == type ? bit : 0) |
               (type == SF_SLOT_NONE ? upper : 0);
    else
        flow->loaded |= mask & bit;
    if (bytecode.falls_through)
        reach(flow, bci + bytecode.length, mask);
    for (uint32_t i = 0; i < bytecode.target_count; i++)
        reach(flow, sf_bytecode_target(&body->code, bci, &bytecode, i), mask);
    flow->steps_left -= 1 + (int64_t)body->handler_count + bytecode.target_count;
    flow->failed |= flow->steps_left < 0;
}

static void run(struct flow *flow, uint32_t start, uint64_t mask, unsigned type)
{
    memset(flow->nodes, 0, flow->body->code.size * sizeof *flow->nodes);
    flow->pending_count = 0;
    flow->loaded = 0;
    reach(flow, start, mask);
    while (flow->pending_count > 0 && !flow->failed) {
        uint32_t bci = flow->pending[--flow->pending_count];
        flow->nodes[bci].is_pending = false;
        step(flow, bci, type);
    }
}

/* A slot has a type if it may have that one, and may neither have another nor be unset. */
static void analyse_window(struct flow *flow, uint32_t bci, struct sf_slot_facts *facts)
{
    unsigned first = flow->first_slot;
    uint64_t masks[SF_SLOT_NONE + 1];
    uint64_t seen = 0;
    uint64_t mixed = 0;
    for (unsigned type = 0; type <= SF_SLOT_NONE; type++) {
        uint64_t at_entry = 0;
        for (unsigned slot = first; slot < first + MASK_BITS; slot++)
            at_entry |= flow->body->entry_types[slot] == type ? bit_of(flow, slot) : 0;
        run(flow, 0, at_entry, type);
        masks[type] = flow->nodes[bci].mask;
        mixed |= seen & masks[type];
        seen |= masks[type];
    }
    run(flow, bci, UINT64_MAX, UNWRITTEN);
    for (unsigned slot = first; slot < first + MASK_BITS; slot++) {
        facts->is_live[slot] = flow->loaded & bit_of(flow, slot);
        for (unsigned type = 0; type < SF_SLOT_NONE; type++) {
            if (masks[type] & ~mixed & bit_of(flow, slot))
                facts->types[slot] = (uint8_t)type;
        }
    }
}

static void know_nothing(struct sf_slot_facts *facts)
{
    memset(facts->types, SF_SLOT_NONE, sizeof facts->types);
    memset(facts->is_live, false, sizeof facts->is_live);
}

bool sf_analyse_slots(const struct sf_method_body *body, uint32_t bci, struct sf_slot_facts *facts)
{
    struct sf_pool pool = {0};
    struct flow flow = {
        .body = body,
        .nodes = sf_pool_allocate(&pool, body->code.size, sizeof *flow.nodes),
        .pending = sf_pool_allocate(&pool, body->code.size, sizeof *flow.pending),
        .steps_left = MAX_STEPS,
    };
    bool is_done = !pool.failed;
    flow.failed = !flow.nodes || !flow.pending || bci >= body->code.size;
    know_nothing(facts);
    for (; !flow.failed && flow.first_slot < body->slot_count && flow.first_slot < SF_MAX_SLOTS;
         flow.first_slot += MASK_BITS)
        analyse_window(&flow, bci, facts);
    if (flow.failed)
        know_nothing(facts);
    sf_pool_deinit(&pool);
    return is_done;
}
