/* Shared by the files that analyse each kind of code. */
#ifndef SF_CORE_SITE_PARTS_H
#define SF_CORE_SITE_PARTS_H

#include "core/walk/site.h"

/* What any generated code shares: the thread register, the anchor and the interpreter's layout. */
struct sf_routine sf_generated_routine(const struct sf_vm *vm, struct sf_range code,
                                       int32_t frame_size);

void sf_site_take_rule(struct sf_site *site, const struct sf_flow_result *result);

void sf_site_find_rule(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                       struct sf_site *site);

SF_RARE bool sf_site_in_interpreter(const struct sf_site_source *source, struct sf_site *site,
                                    struct sf_range *bounds, enum sf_end *failure);

SF_RARE bool sf_site_in_native_code(const struct sf_site_source *source, struct sf_site *site);
bool sf_native_site_is_current(const struct sf_vm *vm, const struct sf_site *site);

bool sf_site_in_nmethod(const struct sf_site_source *source, const struct sf_blob *blob,
                        struct sf_site *site);

#endif
