/* Compiled methods, and the PcDescs and ScopeDescs that say which Java frames a pc stands for. */
#ifndef SF_CORE_NMETHOD_H
#define SF_CORE_NMETHOD_H

#include "walker/core/hotspot/code_cache.h"

#define SF_TOP_TIER 4

struct sf_nmethod {
    struct sf_blob blob;
    uint64_t method;
    uint8_t tier;
    bool is_osr;
    int32_t osr_bci;
    uint64_t verified_entry; /* the OSR entry, if it has one */
    uint64_t stubs;          /* where the method's own instructions end */
    uint64_t exception_handler;
    uint64_t deopt_handlers[2]; /* the second serves method handle call sites */
    int32_t original_pc_slot;   /* orig_pc_offset: from sp to the pc that deopt replaced */

    /* Inside the blob or outside the code cache, depending on the release. */
    struct sf_range pc_descs;
    struct sf_range scopes;
    struct sf_range metadata; /* an array of pointers: Methods, among others */
};

struct sf_pc_desc {
    uint64_t pc;    /* the end of the code that it describes */
    uint32_t scope; /* its scope_decode_offset; 0 if it has no scope */
};

/* A ScopeDesc: one Java frame of an inline chain. */
struct sf_scope {
    uint64_t method;
    int32_t bci;
    uint32_t caller; /* the sender's decode offset, or 0 in the outermost scope */
};

bool sf_nmethod_read(const struct sf_vm *vm, const struct sf_blob *blob,
                     struct sf_nmethod *nmethod);

/* The first PcDesc at or after `pc`; all zeros if there is none. Fails if they are unreadable. */
bool sf_pc_desc_from(const struct sf_vm *vm, const struct sf_nmethod *nmethod, uint64_t pc,
                     struct sf_pc_desc *pc_desc);

bool sf_scope_read(const struct sf_vm *vm, const struct sf_nmethod *nmethod, uint32_t offset,
                   struct sf_scope *scope);

#endif
