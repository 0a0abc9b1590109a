/* What Surefoot's own tools need of the walker beyond the public interface. */
#ifndef SF_CORE_INSPECT_H
#define SF_CORE_INSPECT_H

#include "core/walk/rule.h"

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

/* A walker of native frames alone, for a process whose JVM cannot be read. */
struct sf_walker *sf_walker_create_native(const struct sf_target *target, struct sf_error *error);

struct sf_vm;
struct sf_in_process;

/* A walker of a JVM whose tables have been read. `vm` must outlive it. `in_process` belongs to the
 * target's view, or is NULL. */
struct sf_walker *sf_walker_create_twin(const struct sf_vm *vm, const struct sf_target *target,
                                        struct sf_in_process *in_process, bool is_spare,
                                        struct sf_error *error);

/* Asks for a huge page for the caches. A spare walker has small ones until then, and few. */
void sf_walker_expect_use(struct sf_walker *walker);

/* The frames of an unmounted jdk.internal.vm.Continuation object. Its last one counts as root. */
void sf_walk_continuation(struct sf_walker *walker, uint64_t continuation, struct sf_trace *trace);

/* Empties the walker's cache. */
void sf_walker_forget(struct sf_walker *walker);

/* Treats `pc` as the next instruction to run. */
void sf_inspect(struct sf_walker *walker, uint64_t pc, struct sf_inspection *inspection);

#endif
