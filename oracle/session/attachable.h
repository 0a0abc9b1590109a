/* Whether SIGQUIT will make a JVM open its attach socket. Where it will not, the signal prints a
 * thread dump into the program's output, or kills it. */
#ifndef SF_ORACLE_SESSION_ATTACHABLE_H
#define SF_ORACLE_SESSION_ATTACHABLE_H

#include "oracle/session/attach_target.h"

/* Does not disturb the JVM. `error` says why not. */
bool sf_is_attachable(const struct sf_attach_target *target, struct sf_error *error);

#endif
