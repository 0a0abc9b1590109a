/* For the other parts: flow analysis, the reference walker, and the routes that the agent takes. */
#ifndef SF_API_INSPECTION_H
#define SF_API_INSPECTION_H

#include "walker/api/hotspot.h"
#include "walker/core/fast/fast.h"
#include "walker/core/site/archive.h"
#include "walker/core/site/site.h"
#include "walker/core/walk/java_frames.h"
#include "walker/core/walk/reference.h"

struct sf_inspection {
    /* "nmethod", "native wrapper", "interpreter", "adapter", "stub", "native" or "unknown" */
    const char *code_kind;
    uint64_t code_start, code_end; /* the routine around the pc: decoding may begin at its start */
    struct sf_rule rule;
    struct sf_location method; /* in the interpreter */
    bool has_inner_frame;      /* fp points at the fp that those two mean */
    enum sf_place place;
    enum sf_found_by found_by;
    uint32_t length; /* of the instruction; 0 if its bytes are missing or undecodable */
    char text[192];  /* its disassembly */
};

/* Treats `pc` as the next instruction to run. */
void sf_inspect(struct sf_walker *walker, uint64_t pc, struct sf_inspection *inspection);

/* The same, or else as a return address. */
void sf_inspect_as(struct sf_walker *walker, uint64_t pc, bool interrupted,
                   struct sf_inspection *inspection);

/* The reference's site, whichever walker this is. Its scopes last until the walker's next use. */
bool sf_inspect_site(struct sf_walker *walker, uint64_t pc, bool interrupted, struct sf_site *site);

/* Has the walker decode each instruction once, until its bytes change. Free the result after the
 * walker. NULL if there is no memory, and then the walker is only slower. */
void *sf_decode_once(struct sf_walker *walker);

/* For flow analysis without a walker. */
struct sf_flow *sf_flow_create(enum sf_arch arch, const struct sf_memory *memory,
                               struct sf_error *error);
void sf_flow_destroy(struct sf_flow *flow);

/* Capstone's own account, with details, until the next use of `flow`. NULL if it has none. */
const struct cs_insn *sf_flow_capstone(struct sf_flow *flow, uint64_t pc);

/* ".byte 62 f1 fe 2f 7f 07": the text of an instruction that Capstone lacks. */
void sf_bytes_text(const uint8_t *bytes, size_t count, char *text, size_t text_size);

/* sf_flow_decode(), with the instruction's text. */
bool sf_flow_disassemble(struct sf_flow *flow, uint64_t pc, struct sf_instruction *instruction,
                         char *text, size_t text_size);

#endif
