/* The search that both directions of flow analysis share: every path from a pc, depth first, with
 * each instruction visited once. */
#ifndef SF_CORE_PATHS_H
#define SF_CORE_PATHS_H

#include "walker/core/analysis/decoder.h"
#include "walker/core/analysis/flow.h"
#include "walker/core/analysis/state.h"

/* Limits of one analysis. Unrolled cryptography stubs come nearest to them. */
#define SF_MAX_FLOW_INSTRUCTIONS 32768
#define SF_MAX_FLOW_SPAN (1U << 20)
#define SF_MAX_PENDING_PATHS 128

/* A frame's links: its caller's sp, pc and fp, and its own Method if it is interpreted. */
struct sf_links {
    struct sf_value sp, return_address, fp, method;
};

struct sf_path {
    uint64_t pc;
    struct sf_value anchor; /* the sp that the code stored in the thread, or unknown */
    struct sf_links links;  /* followed only when looking behind */
    struct sf_value sp_after_first, fp_after_first; /* after the first instruction */
    /* Looking ahead, an sp that is loaded gets a new root. These are that root and the load. */
    struct sf_value loaded_sp, loaded_from;
    bool has_grown;    /* sp has been lower than at the start */
    bool has_saved_fp; /* the initial fp has been stored */
    bool has_anchored; /* so `links` are those of the declared frame */
    bool has_polled;   /* passed a poll, a branch, or a store into the thread */
    bool is_in_caller; /* the interpreter has gone on in its caller's frame */
    bool has_started;  /* an instruction has taken effect */
    struct sf_state state;
};

struct sf_flow {
    const struct sf_arch_info *arch;
    struct sf_memory memory;

    const struct sf_routine *routine;
    struct sf_range span; /* the part of the routine that `visited` covers */
    unsigned budget;      /* instructions left */
    bool looks_behind;    /* then calls to code inside the routine are followed too */

    struct sf_range buffered;
    uint8_t buffer[256];
    unsigned pending_count;

    struct sf_decoder decoder;
    struct sf_path pending[SF_MAX_PENDING_PATHS];
    uint8_t visited[SF_MAX_FLOW_SPAN / 8]; /* a bit for each byte of code */
};

/* The flow must be zeroed. */
bool sf_flow_init(struct sf_flow *flow, enum sf_arch arch, const struct sf_memory *memory,
                  struct sf_error *error);
void sf_flow_deinit(struct sf_flow *flow);

enum sf_visit {
    SF_VISIT_CONTINUE,
    SF_VISIT_END_PATH,
    SF_VISIT_DONE,
};

/* Called before each instruction takes effect. */
typedef enum sf_visit (*sf_visitor)(void *context, struct sf_path *path,
                                    const struct sf_instruction *instruction);

/* Starts an analysis of the routine around `pc`, with nothing visited. */
void sf_paths_begin(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc);

void sf_path_init(const struct sf_flow *flow, struct sf_path *path, uint64_t pc);

/* True if the visitor said that it is done. */
bool sf_paths_explore(struct sf_flow *flow, struct sf_path *path, sf_visitor visit, void *context);

bool sf_paths_visited(const struct sf_flow *flow, uint64_t pc);

/* Lets another path reach the instruction that is being visited. */
void sf_paths_forget(struct sf_flow *flow, uint64_t pc);

/* The links of a whole frame, which ends at `caller_sp`, and of code that has just been called. */
struct sf_links sf_links_below(const struct sf_path *path, struct sf_value caller_sp);
struct sf_links sf_entry_links(const struct sf_flow *flow, const struct sf_path *path);

#endif
