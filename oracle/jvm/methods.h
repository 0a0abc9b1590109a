/* Every method of every prepared class, by jmethodID. Entries are never freed or changed, and a
 * signal handler may look them up. Filling the table also creates the ids that AGCT needs. */
#ifndef SF_ORACLE_JVM_METHODS_H
#define SF_ORACLE_JVM_METHODS_H

#include "oracle/jvm/call_table.h"

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

struct sf_probe_method {
    jmethodID id;
    const char *name;         /* as in struct sf_answer_frame */
    const uint8_t *bytecodes; /* as in the class file; NULL for native and abstract methods */
    uint32_t bytecode_size;
    uint32_t modifiers;
    const char *file; /* its class's SourceFile, or NULL */
    jvmtiLineNumberEntry *lines;
    jint line_count;
    uint64_t first_version; /* stands for the version that was prepared; 0 if it is not known */
    uint64_t selector;      /* sf_selector() of its name and signature */
    const struct sf_call_table *calls; /* of its class */
};

/* Call in Agent_OnLoad. */
void sf_methods_init(void);

void sf_methods_add_class(jvmtiEnv *jvmti, jclass type);

/* NULL if its class has not been added. */
const struct sf_probe_method *sf_methods_find(jmethodID id);

/* False if its class has been redefined, or may have been. */
bool sf_is_first_version(const struct sf_probe_method *method);

#endif
