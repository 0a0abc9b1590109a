/* Everything that a user of the walker does after a walk. */
#ifndef SF_FUZZ_WALK_EXERCISE_H
#define SF_FUZZ_WALK_EXERCISE_H

#include "surefoot.h"

/* Names the frames, inspects the first, and lists the JVM's threads. */
void sf_exercise(struct sf_walker *walker, const struct sf_trace *trace);

#endif
