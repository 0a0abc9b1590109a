/* Shared by the files that analyse each kind of code. */
#ifndef SF_CORE_SITE_KINDS_H
#define SF_CORE_SITE_KINDS_H

#include "walker/core/site/site.h"

/* What any generated code shares: the thread register, the anchor and the interpreter's layout. */
struct sf_routine sf_generated_routine(const struct sf_vm *vm, struct sf_range code,
                                       int32_t frame_size);

void sf_site_take_rule(struct sf_site *site, const struct sf_flow_result *result);

/* These give the site the rule, if any, of sf_flow_behind() and of sf_flow_find(). */
bool sf_site_look_behind(struct sf_flow *flow, const struct sf_routine *routine,
                         enum sf_entry_kind kind, uint64_t entry, struct sf_site *site);
void sf_site_find_rule(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                       struct sf_site *site);

/* The same for Continuation.doYield. */
void sf_site_in_yield(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                      struct sf_site *site);

bool sf_site_in_interpreter(struct sf_site_analyser *analyser, struct sf_site *site,
                            enum sf_end *failure);

bool sf_site_in_native_code(struct sf_site_analyser *analyser, struct sf_site *site);

bool sf_site_in_nmethod(struct sf_site_analyser *analyser, const struct sf_blob *blob,
                        struct sf_site *site);

void sf_site_in_stub(struct sf_site_analyser *analyser, const struct sf_blob *blob,
                     struct sf_site *site);

/* These two are false if the code is not of their kind. */
bool sf_site_in_archive(struct sf_site_analyser *analyser, struct sf_site *site);
bool sf_site_in_preempt_stub(struct sf_site_analyser *analyser, struct sf_range code,
                             struct sf_site *site);

#endif
