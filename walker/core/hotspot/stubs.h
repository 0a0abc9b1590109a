/* HotSpot's list of StubCodeDesc, which names and bounds each routine in a blob of stubs. */
#ifndef SF_CORE_STUBS_H
#define SF_CORE_STUBS_H

#include "core/hotspot/code_cache.h"

#define SF_MAX_STUBS 4096

struct sf_stub {
    struct sf_range code;
    uint64_t name;
    uint64_t next; /* the next descriptor, or 0 */
};

/* Finds the list's head among libjvm's variables, or returns 0. It is not exported and .symtab
 * may be stripped, but it is the one list that covers the call stub. */
uint64_t sf_stub_list_locate(const struct sf_vm *vm, const struct sf_module *jvm);

bool sf_stub_read(const struct sf_vm *vm, uint64_t descriptor, struct sf_stub *stub);

/* The smallest routine around the address. */
bool sf_stub_at(const struct sf_vm *vm, uint64_t address, struct sf_stub *stub);

#endif
