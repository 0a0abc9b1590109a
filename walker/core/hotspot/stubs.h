/* The routines in a blob of stubs. HotSpot's list of StubCodeDesc names and bounds most. */
#ifndef SF_CORE_STUBS_H
#define SF_CORE_STUBS_H

#include "walker/core/hotspot/code_cache.h"

#define SF_MAX_STUBS 4096

/* A stub's name is the address of a string in the JVM or, where it has none, one of these. */
enum sf_synthetic_stub_name {
    SF_STATIC_CALL_STUB_NAME = 1, /* a call's own stub, inside the caller's blob */
    SF_ADAPTER_NAME,
    SF_VTABLE_STUB_NAME,
    SF_ITABLE_STUB_NAME,
    SF_TRAMPOLINE_NAME,
    SF_VTABLE_PATCHER_NAME,
};

/* NULL if `name` is an address. */
const char *sf_synthetic_stub_name(uint64_t name);

struct sf_stub {
    struct sf_range code;
    uint64_t name;
    uint64_t next; /* the next descriptor, or 0 */
};

/* Finds StubCodeDesc::_list among libjvm's variables, or returns 0. It is not exported and .symtab
 * may be stripped, but it is the one list that covers the call stub. */
uint64_t sf_stub_list_locate(const struct sf_vm *vm, const struct sf_module *jvm);

bool sf_stub_read(const struct sf_vm *vm, uint64_t descriptor, struct sf_stub *stub);

/* The smallest routine around the address. */
bool sf_stub_at(const struct sf_vm *vm, uint64_t address, struct sf_stub *stub);

/* Reads the VtableStub at this address, if there is one. Its size is not stored, so `code` ends at
 * the jump to the method, which only an itable stub's jump for a missing interface follows. */
bool sf_vtable_stub_read(const struct sf_vm *vm, uint64_t address, struct sf_stub *stub);

/* In a blob of vtable and itable stubs, the name of the one around the pc; else the blob's. */
uint64_t sf_vtable_stub_name(const struct sf_vm *vm, const struct sf_blob *blob, uint64_t pc);

#endif
