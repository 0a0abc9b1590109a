/* Turns logical or unknown frames into a physical one, when control returns to Java code whose
 * frame was built before the burst. */
#ifndef SF_ORACLE_STEP_ADOPT_H
#define SF_ORACLE_STEP_ADOPT_H

#include "oracle/step/shadow.h"

/* The top frame must be logical or unknown. Returns NULL, or why the truth is lost. */
const char *sf_adopt(struct sf_shadow *shadow, const struct sf_moment *now);

#endif
