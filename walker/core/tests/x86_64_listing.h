/* The rules and routines of x86-64 listings. */
#ifndef SF_TESTS_X86_64_LISTING_H
#define SF_TESTS_X86_64_LISTING_H

#include "walker/core/tests/listing.h"

/* The return address is `depth` bytes up, with the caller's fp below it or still in rbp. */
#define SAVED(depth) IS(SF_RSP, (depth) + 8), AT(SF_RSP, depth), AT(SF_RSP, (depth)-8)
#define UNSAVED(depth) IS(SF_RSP, (depth) + 8), AT(SF_RSP, depth), SAME
#define NO_FRAME UNSAVED(0)
#define FP_FRAME IS(SF_RBP, 16), AT(SF_RBP, 8), AT(SF_RBP, 0)
#define INTERPRETED AT(SF_RBP, -8), AT(SF_RBP, 8), AT(SF_RBP, 0), AT(SF_RBP, -24)
#define ENTERING(...) PROLOGUE, IS(SF_R13, 0), __VA_ARGS__, IS(SF_RBX, 0)
#define BEHIND_SAVED_SP(size)                                                                      \
    {SF_LOCATION_SLOT, SF_RSP, size, 0}, AT(SF_BASE_CALLER_SP, -8), AT(SF_BASE_CALLER_SP, -16)
#define PC_DESC .has_pc_desc = true
#define QUICK .is_quick = true

#define ANCHOR 0x2f0

static inline void check_method(int32_t frame_size, const struct sf_line *lines)
{
    sf_check_listing(SF_ARCH_X86_64,
                     (struct sf_routine){.frame_size = frame_size,
                                         .is_compiled_java = true,
                                         .anchor_offset = ANCHOR,
                                         .thread_register = SF_R15},
                     lines);
}

static inline void check_stub(int32_t frame_size, const struct sf_line *lines)
{
    sf_check_listing(SF_ARCH_X86_64,
                     (struct sf_routine){.frame_size = frame_size,
                                         .anchor_offset = ANCHOR,
                                         .thread_register = SF_R15},
                     lines);
}

#endif
