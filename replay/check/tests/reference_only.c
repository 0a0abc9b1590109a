/* What the judge calls of the accelerator, for a program that is built without it. */
#include "walker/api/inspection.h"
#include "walker/core/walk/walker.h"

struct sf_walker *sf_walker_create(const struct sf_target *target, struct sf_error *error)
{
    return sf_walker_read_jvm(sf_reference_create(target, NULL, error), target, error);
}

struct sf_walker *sf_fast_create(const struct sf_target *target, const struct sf_vm *vm,
                                 struct sf_in_process *in_process, struct sf_method_cache *methods,
                                 struct sf_error *error)
{
    (void)in_process;
    (void)methods;
    return sf_reference_create(target, vm, error);
}

void sf_fast_prune_chains(struct sf_walker *walker, struct sf_trace *trace)
{
    sf_prune_chains(walker, trace);
}
