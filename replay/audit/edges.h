/* The check itself: the rules at the two ends of each edge must lead to the same caller. */
#ifndef SF_REPLAY_AUDIT_EDGES_H
#define SF_REPLAY_AUDIT_EDGES_H

#include "replay/audit/findings.h"

/* False if memory ran out. */
bool sf_audit_region(const struct sf_auditee *auditee, const struct sf_code_region *region,
                     struct sf_audit_findings *findings);

#endif
