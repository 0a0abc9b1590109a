/* One jmethodID for all versions of a method. A version that redefinition has made obsolete goes on
 * running, but under a new id or none, while code events and older traces have the first. */
#ifndef SF_ORACLE_JVM_METHOD_IDS_H
#define SF_ORACLE_JVM_METHOD_IDS_H

#include <jvmti.h>

#include "walker/api/hotspot.h"

void sf_method_ids_init(const struct sf_vm *vm);

/* Whether JVMTI may have given this id for a method-handle linker (invokeBasic, linkToStatic, ...).
 * The JVM makes one for each signature, and they all get the id of some other method of
 * MethodHandle. */
bool sf_may_be_linker(jmethodID id);

/* The id of the Method at this address, or NULL if it has none. For a linker, the address itself.
 * Safe in a signal handler. */
jmethodID sf_id_of_method(uint64_t address);

/* The id that all versions of method `id` share. Needs a JNI local frame. */
jmethodID sf_canonical_id(jvmtiEnv *jvmti, jmethodID id);

#endif
