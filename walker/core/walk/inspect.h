/* What Surefoot's own tools need of the walker beyond the public interface. */
#ifndef SF_CORE_INSPECT_H
#define SF_CORE_INSPECT_H

#include "walker/core/base/rule.h"

struct sf_inspection {
    /* "nmethod", "native wrapper", "interpreter", "adapter", "stub", "native" or "unknown" */
    const char *code_kind;
    uint64_t code_start, code_end; /* the routine around the pc: decoding may begin at its start */
    struct sf_rule rule;
    struct sf_location method; /* in the interpreter */
    enum sf_place place;
    enum sf_found_by found_by;
    uint32_t length; /* of the instruction; 0 if its bytes are missing or undecodable */
    char text[192];  /* its disassembly */
};

struct sf_vm;

/* The plain walker, which defines what a walk gives. It borrows the JVM's tables from `vm`, which
 * must outlive it. With NULL it walks native frames alone, as in a JVM that cannot be read. */
struct sf_walker *sf_reference_create(const struct sf_target *target, const struct sf_vm *vm,
                                      struct sf_error *error);

/* The frames of an unmounted jdk.internal.vm.Continuation object. Its last one counts as root. */
void sf_walk_continuation(struct sf_walker *walker, uint64_t continuation, struct sf_trace *trace);

/* Forgets all that earlier walks have learnt. */
void sf_walker_forget(struct sf_walker *walker);

/* Treats `pc` as the next instruction to run. */
void sf_inspect(struct sf_walker *walker, uint64_t pc, struct sf_inspection *inspection);

#endif
