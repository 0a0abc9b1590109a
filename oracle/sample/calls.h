/* Evidence from class files: whether the bytecode at a bci can call a given method. */
#ifndef SF_ORACLE_SAMPLE_CALLS_H
#define SF_ORACLE_SAMPLE_CALLS_H

#include "oracle/jvm/methods.h"

/* False only if `callee` cannot be the next Java frame above `caller` at `bci`. Safe in a signal
 * handler. */
bool sf_can_call(const struct sf_probe_method *caller, int32_t bci,
                 const struct sf_probe_method *callee);

#endif
