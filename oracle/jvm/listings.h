/* What this JVM and its libraries say about a frame, other than where it is on the stack. */
#ifndef SF_ORACLE_JVM_LISTINGS_H
#define SF_ORACLE_JVM_LISTINGS_H

#include "oracle/judge/listing.h"

#include <jni.h>

/* Call in Agent_OnLoad. It takes a JVMTI environment of its own. */
bool sf_listings_start(JavaVM *vm, struct sf_error *error);

/* Both are safe in a signal handler, and their strings are never freed. */
struct sf_listing sf_list_code(uint64_t address);
struct sf_listing sf_list_method(jmethodID id, int32_t bci);

#endif
