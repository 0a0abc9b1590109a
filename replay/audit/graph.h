/* The instructions of a region, found by following its code from each entry. */
#ifndef SF_REPLAY_AUDIT_GRAPH_H
#define SF_REPLAY_AUDIT_GRAPH_H

#include "replay/audit/findings.h"

struct sf_node {
    uint64_t pc;
    struct sf_operation operation;
    struct sf_pc_claim claim;
    struct sf_node *next;   /* where it falls through to, or NULL */
    struct sf_node *target; /* where in the region it jumps or calls to, or NULL */
    uint32_t arrivals;      /* how many nodes lead here */
    bool is_entry;
    uint32_t block; /* for the checker */
};

/* Zero-initialise one. It may be used for one region after another. */
struct sf_code_graph {
    const struct sf_code_region *region;
    SF_ARRAY(struct sf_node) nodes; /* in address order */
    SF_ARRAY(uint8_t) marks;        /* for each byte */
    SF_ARRAY(uint64_t) pending;
};

/* Counts the instructions, and reports the bytes that are none. False if memory ran out. */
bool sf_code_graph_build(struct sf_code_graph *graph, const struct sf_auditee *auditee,
                         const struct sf_code_region *region, struct sf_audit_findings *findings);
void sf_code_graph_deinit(struct sf_code_graph *graph);

/* NULL if no instruction starts there. */
struct sf_node *sf_code_graph_node_at(const struct sf_code_graph *graph, uint64_t pc);

#endif
