/* Creating the reference walker, and the operations on a walker that surefoot.h leaves out. */
#ifndef SF_CORE_REFERENCE_H
#define SF_CORE_REFERENCE_H

#include "surefoot.h"

struct sf_vm;

/* The plain walker, which defines what a walk gives. It borrows the JVM's tables from `vm`, which
 * must outlive it. With NULL it walks native frames alone, as in a JVM that cannot be read. */
struct sf_walker *sf_reference_create(const struct sf_target *target, const struct sf_vm *vm,
                                      struct sf_error *error);

/* The frames of an unmounted jdk.internal.vm.Continuation object. Its last one counts as root. */
void sf_walk_continuation(struct sf_walker *walker, uint64_t continuation, struct sf_trace *trace);

/* Forgets all that earlier walks have learnt. */
void sf_walker_forget(struct sf_walker *walker);

#endif
