/* A method's bytecodes, as HotSpot has rewritten them. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_BYTECODES_H
#define SF_REPLAY_DIAGNOSE_FRAMES_BYTECODES_H

#include "replay/diagnose/frames/inspector.h"

/* JVMS 4.6 and 6.5. */
enum {
    SF_ACC_STATIC = 0x8,
    SF_ACC_SYNCHRONIZED = 0x20,
};

enum {
    SF_IRETURN = 172,
    SF_RETURN = 177,
    SF_MONITORENTER = 194,
    SF_MONITOREXIT = 195,
};

static inline uint16_t sf_method_access_flags(const struct sf_vm *vm, uint64_t method)
{
    uint64_t flags = 0;
    return sf_vm_read(vm, SF_METHOD_ACCESS_FLAGS, method, &flags) ? (uint16_t)flags : 0;
}

#endif
