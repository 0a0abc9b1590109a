/* What an audit has counted and found. */
#ifndef SF_REPLAY_AUDIT_FINDINGS_H
#define SF_REPLAY_AUDIT_FINDINGS_H

#include "replay/audit/region.h"

/* Kept for each kind of code and type of finding. The counts go on. */
#define SF_MAX_FINDINGS 50
#define SF_FINDING_CONTEXT 3

enum sf_finding_type {
    SF_INCONSISTENT, /* counted in edges */
    SF_NO_RULE,      /* in instructions */
    SF_UNDECODED,    /* in bytes, as is the next */
    SF_UNREACHED,
    /* The rest count edges that could not be checked. */
    SF_UNCHECKED_SWITCH,
    SF_UNCHECKED_NEW_RETURN,
    SF_UNCHECKED_EXTENSION,
    SF_UNCHECKED_IN_CALLER,
    SF_UNCHECKED_FOREIGN_FRAME,
    SF_UNCHECKED_NO_RETURN,
    SF_UNCHECKED_STOP,
    SF_UNCHECKED_THREAD,
    SF_UNCHECKED_NO_RULE,
    SF_UNCHECKED_COMPUTED,
    SF_UNCHECKED_LEAVES,
    SF_FINDING_TYPE_COUNT,
};

#define SF_FIRST_UNCHECKED SF_UNCHECKED_SWITCH

/* What the rule at a finding's pc was compared with. */
enum sf_compared_with {
    SF_WITH_NOTHING,
    SF_WITH_NEXT_RULE,
    SF_WITH_RETURN_RULE, /* the one for a call's return address */
    SF_WITH_ENTRY,
    SF_WITH_FRAME_SIZE,
    SF_WITH_RETURN,
};

struct sf_audit_finding {
    enum sf_code_kind kind;
    enum sf_finding_type type;
    enum sf_compared_with comparison;
    enum sf_link link; /* that differs */
    uint64_t count;
    uint64_t pc;
    uint64_t target;                     /* the edge's other end, or 0 */
    uint64_t before[SF_FINDING_CONTEXT]; /* the instructions that lead up to pc, or 0 */
};

struct sf_counts {
    uint64_t blobs;
    uint64_t bytes;
    uint64_t filler; /* bytes of padding and headers */
    uint64_t instructions;
    uint64_t edges;        /* those that could not be checked too */
    uint64_t declarations; /* the edges that were comparisons with what HotSpot declares */
    uint64_t of[SF_FINDING_TYPE_COUNT];
};

/* Zero-initialise one, and free(findings.list.items) at the end. */
struct sf_audit_findings {
    struct sf_counts counts[SF_CODE_KIND_COUNT];
    SF_ARRAY(struct sf_audit_finding) list;
    uint16_t listed[SF_CODE_KIND_COUNT][SF_FINDING_TYPE_COUNT];
    bool out_of_memory;
};

void sf_audit_findings_add(struct sf_audit_findings *findings, struct sf_audit_finding finding);

/* Leaves the list in order of kind, type and address. */
void sf_audit_findings_merge(struct sf_audit_findings *findings,
                             const struct sf_audit_findings *more);

struct sf_counts sf_audit_findings_total(const struct sf_audit_findings *findings);
uint64_t sf_unchecked_edges(const struct sf_counts *counts);

/* No edge is inconsistent, and at most 1 instruction in 100,000 lacks a rule. */
bool sf_counts_pass(const struct sf_counts *counts);

#endif
