/* Makes jmethodIDs ahead of the walks that need them, since a signal handler cannot. */
#ifndef SF_AGENT_METHOD_IDS_H
#define SF_AGENT_METHOD_IDS_H

#include <jvmti.h>

/* Also enters the class's methods in the walkers' cache, so that no walk has to look them up. */
void sf_make_method_ids(jvmtiEnv *jvmti, jclass type);

/* The same, until these calls have taken a second of CPU time since the budget was renewed. On JDK
 * 8 each new id takes time linear in its class loader's, and up to JDK 25 none is ever freed. */
void sf_make_method_ids_cheaply(jvmtiEnv *jvmti, jclass type);
void sf_renew_method_id_budget(void);

#endif
