/* What the files that check the edges of one region share. */
#ifndef SF_REPLAY_AUDIT_CHECKER_H
#define SF_REPLAY_AUDIT_CHECKER_H

#include "replay/audit/facts.h"
#include "replay/audit/graph.h"

struct state {
    struct sf_facts facts;
    bool has_interpreted_caller;
    bool has_foreign_frame; /* on some path, a stub was entered with its frame in place */
};

struct block {
    struct sf_node *first;
    bool is_reached, is_queued;
    struct state state;
};

struct checker {
    const struct sf_auditee *auditee;
    const struct sf_arch_info *arch;
    const struct sf_code_region *region;
    struct sf_code_graph graph;
    SF_ARRAY(struct block) blocks; /* a node's `block` is an index plus 1, or 0 inside one */
    SF_ARRAY(uint32_t) queue;
    struct sf_audit_findings *findings;
    bool is_comparing;
};

/* The values that a rule leads to. */
struct links {
    struct sf_term of[SF_LINK_COUNT];
};

/* One instruction, and the caller that its rule gave before it ran. */
struct step {
    const struct sf_node *node;
    struct links links;
    struct sf_term sp;
};

/* links.c */

struct links sf_links_of_claim(const struct sf_arch_info *arch, struct sf_facts *facts,
                               const struct sf_pc_claim *claim);

/* SF_LINK_COUNT if none differs. Only an interpreted frame has a Method to compare. */
enum sf_link sf_first_different_link(const struct links *a, const struct links *b);

bool sf_claim_leads_to(const struct checker *checker, struct sf_facts facts,
                       const struct sf_pc_claim *claim, const struct links *links);

struct sf_pc_claim sf_frame_claim(unsigned base, int32_t size);

/* The conventions are written out again here, so that the walker's own cannot vouch for it. */
struct sf_pc_claim sf_declared_claim(const struct checker *checker, enum sf_convention convention);

/* differences.c */

bool sf_links_agree_but_for(const struct links *a, struct links b, enum sf_link link);

/* A stub's rule may give the return address that the stub is going to store: from a register, or
 * from memory that is not the stack. If the stub then does not, a later edge is inconsistent. */
bool sf_foresees_return_address(const struct checker *checker, const struct sf_pc_claim *claim);

/* Code may really change its caller. Any other difference is the walker's fault. */
enum sf_finding_type sf_explain_difference(const struct checker *checker, const struct step *step,
                                           const struct state *after,
                                           const struct sf_pc_claim *claim,
                                           enum sf_compared_with comparison);

#endif
