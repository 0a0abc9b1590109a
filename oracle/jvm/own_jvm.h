/* The JVM that the probe has been loaded into. Throughout oracle/jvm, "own" means "of this
 * process", as opposed to a walker's target. */
#ifndef SF_ORACLE_JVM_OWN_JVM_H
#define SF_ORACLE_JVM_OWN_JVM_H

#include <jvmti.h>
#include <stdbool.h>

struct sf_own_jvm {
    JavaVM *vm;
    /* The first JVMTI environment, so it gets each event first. An oracle takes another from
     * GetEnv(): by the time that gets an event, the class's methods are known to sf_methods_find(),
     * and the thread to sf_probe_thread(). */
    jvmtiEnv *jvmti;
    int release; /* 8, 11, ... */
    bool is_zero;
};

/* Call in Agent_OnLoad. False if the JVM has no JVMTI. */
bool sf_own_jvm_init(JavaVM *vm);
const struct sf_own_jvm *sf_own_jvm(void);

/* Leaves `out` alone if there is no such system property. */
void sf_own_jvm_property(const char *name, char *out, size_t size);

#endif
