/* Adoption: when control returns to a Java frame that was built before the burst, a physical frame
 * replaces the logical or unknown frames that stood for it on the shadow stack. */
#ifndef SF_ORACLE_STEP_ADOPT_H
#define SF_ORACLE_STEP_ADOPT_H

#include "oracle/step/shadow.h"

/* The top frame must be logical or unknown. Returns NULL, or why the truth is lost. */
const char *sf_adopt(struct sf_shadow *shadow, const struct sf_cpu_state *now);

#endif
