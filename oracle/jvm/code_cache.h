/* Finds the CodeBlob that holds an address in this process's code cache. */
#ifndef SF_ORACLE_JVM_CODE_CACHE_H
#define SF_ORACLE_JVM_CODE_CACHE_H

#include "surefoot.h"

struct sf_own_blob {
    uint64_t start; /* the CodeBlob */
    uint64_t end;
    uint64_t code_end; /* or 0 */
    const char *name;
    bool is_nmethod;    /* a compiled method, a native wrapper or a method-handle linker */
    bool has_frame;     /* _frame_size > 0, unlike in a BufferBlob */
    int32_t compile_id; /* nmethods: never used twice */
};

/* Works as early as Agent_OnLoad. */
bool sf_own_blobs_init(struct sf_error *error);

/* Safe in a signal handler. False outside the code cache and in its free blocks. */
bool sf_own_blob_at(uint64_t address, struct sf_own_blob *blob);

#endif
