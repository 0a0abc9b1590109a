/* Makes jmethodIDs ahead of the walks that need them, since a signal handler cannot. */
#ifndef SF_AGENT_METHOD_IDS_H
#define SF_AGENT_METHOD_IDS_H

#include <jvmti.h>

/* Also enters the class's methods in the walkers' cache, so that no walk has to look them up. */
void sf_make_method_ids(jvmtiEnv *jvmti, jclass type);

#endif
