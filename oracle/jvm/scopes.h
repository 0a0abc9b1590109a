/* Java frames as JVMTI names them: a jmethodID and a bci. */
#ifndef SF_ORACLE_JVM_SCOPES_H
#define SF_ORACLE_JVM_SCOPES_H

#include "oracle/judge/judge.h"

#include <jni.h>

#define SF_MAX_SCOPES 32768

struct sf_code_scope {
    jmethodID method;
    int32_t bci;
};

/* A list of Java frames, innermost first. */
struct sf_scopes {
    struct sf_code_scope items[SF_MAX_SCOPES];
    size_t count;
};

struct sf_claim sf_claim_of_scope(const struct sf_code_scope *scope);

/* Whether both name the same method and, where both have one, the same bci. */
bool sf_same_scope(const struct sf_code_scope *a, const struct sf_code_scope *b);

#endif
