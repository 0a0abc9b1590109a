/* MacroAssembler::stop() reports a failed assertion with a call that ends the JVM, and a trap. It
 * keeps nothing for a return, so on its last instructions there may be no caller left to find. */
#ifndef SF_REPLAY_AUDIT_STOPS_H
#define SF_REPLAY_AUDIT_STOPS_H

#include "replay/audit/graph.h"

/* Sets `is_lost` in the claims that have no rule, where the code shows that there can be none. */
void sf_mark_fatal_stops(struct sf_code_graph *graph, const struct sf_arch_info *arch,
                         const struct sf_code_region *region);

#endif
