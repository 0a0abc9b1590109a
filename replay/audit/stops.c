#include "replay/audit/stops.h"

#include <string.h>

/* The next instruction, if nothing else leads to it. */
static struct sf_node *only_next(const struct sf_node *node)
{
    struct sf_node *next = node->next;
    return next && next->arrivals == 1 && !next->is_entry ? next : NULL;
}

/* The trap after this call, or NULL. */
static struct sf_node *trap_after(const struct sf_node *node)
{
    struct sf_node *next =
        node && node->operation.control == SF_CONTROL_CALL ? only_next(node) : NULL;
    return next && next->operation.control == SF_CONTROL_TRAP ? next : NULL;
}

static void mark(struct sf_node *node)
{
    node->claim.is_lost = !node->claim.has_rule;
}

/* Unless sp lies a known way below the aligned caller of a declared frame, nothing says by how much
 * that moves sp. */
static bool rounds_sp_blindly(const struct sf_arch_info *arch, const struct sf_code_region *region,
                              const struct sf_node *node)
{
    const struct sf_transfer *first = node->operation.transfers;
    return (region->frame_size == 0 || node->claim.links[SF_LINK_SP].base != arch->sp) &&
           node->operation.transfer_count == 1 && first->kind == SF_MASK && first->reg == arch->sp;
}

static bool needs_register(const struct sf_pc_claim *claim, unsigned reg)
{
    for (unsigned link = 0; link < SF_LINK_METHOD && claim->has_rule; link++)
        if (claim->links[link].base == reg)
            return true;
    return false;
}

static bool needs_scratch_register(const struct sf_arch_info *arch, const struct sf_pc_claim *claim)
{
    for (unsigned reg = 0; reg < arch->register_count; reg++)
        if (reg != arch->sp && !memchr(arch->preserved, (int)reg, arch->preserved_count) &&
            needs_register(claim, reg))
            return true;
    return false;
}

static void mark_after_rounding(struct sf_node *rounding)
{
    struct sf_node *first = only_next(rounding);
    /* A far call loads its target first. */
    struct sf_node *call =
        first && first->operation.control == SF_CONTROL_NEXT ? only_next(first) : first;
    struct sf_node *trap = trap_after(call);
    if (!trap)
        return;
    mark(first);
    mark(call);
    mark(trap);
}

void sf_mark_fatal_stops(struct sf_code_graph *graph, const struct sf_arch_info *arch,
                         const struct sf_code_region *region)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct sf_node *node = &graph->nodes.items[i];
        if (rounds_sp_blindly(arch, region, node) && needs_register(&node->claim, arch->sp))
            mark_after_rounding(node);
        else if (trap_after(node) && needs_scratch_register(arch, &node->claim))
            mark(trap_after(node));
    }
}
