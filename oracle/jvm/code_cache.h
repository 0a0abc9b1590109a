/* Which block of this process's code cache holds an address now. */
#ifndef SF_ORACLE_JVM_CODE_CACHE_H
#define SF_ORACLE_JVM_CODE_CACHE_H

#include "surefoot.h"

struct sf_own_blob {
    uint64_t start; /* the CodeBlob */
    uint64_t end;
    const char *name;
    bool is_nmethod;    /* a compiled method, a native wrapper or a method-handle linker */
    bool has_frame;     /* it declares a frame size, as buffers of many stubs do not */
    int32_t compile_id; /* nmethods: never used twice */
    uint64_t stubs;     /* nmethods: where their call stubs and handlers begin */
    uint64_t exception_handler;
};

/* Works as early as Agent_OnLoad. */
bool sf_own_blobs_init(struct sf_error *error);

/* Safe in a signal handler. False outside the code cache and in its free blocks. */
bool sf_own_blob_at(uint64_t address, struct sf_own_blob *blob);

#endif
