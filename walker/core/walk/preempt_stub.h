/* Since JDK 24 the VM can freeze a virtual thread that has called it, as at a contended
 * monitorenter. The thread then goes to a stub that drops its frames from the stack. */
#ifndef SF_CORE_PREEMPT_STUB_H
#define SF_CORE_PREEMPT_STUB_H

#include "core/walk/site.h"

/* False if the routine is not that stub. */
bool sf_site_in_preempt_stub(const struct sf_site_source *source, struct sf_range code,
                             struct sf_site *site);

/* The offset of the thread's field from which the code at pc takes sp, directly or not; or 0. */
int32_t sf_source_of_sp(const struct sf_site_source *source, uint64_t pc);

#endif
