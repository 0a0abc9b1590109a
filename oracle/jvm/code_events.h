/* What JVMTI has said about generated code: the inline records of compiled methods, and the names
 * and bounds of stubs. Look-ups are safe in a signal handler, and their results are never freed.
 *
 * Events are posted late, and the code cache reuses addresses. So each event is keyed by its blob's
 * identity (for an nmethod, with the compile id), and a look-up starts from the blob that holds the
 * pc now. */
#ifndef SF_ORACLE_JVM_CODE_EVENTS_H
#define SF_ORACLE_JVM_CODE_EVENTS_H

#include "oracle/jvm/scopes.h"
#include "surefoot.h"

#include <jvmti.h>

/* A PcDesc and its ScopeDescs, as JVMTI reports them. It covers the instructions up to `pc`. */
struct sf_code_record {
    uint64_t pc;
    const struct sf_code_scope *scopes; /* innermost first; the last is the compiled method */
    size_t depth;
};

struct sf_code_event {
    uint64_t start, end; /* a method's exception and deopt handlers may lie past `end` */
    const char *name;    /* stubs; NULL for a method */
    jmethodID method;    /* methods; NULL for a stub */
    const struct sf_code_record *records; /* sorted by pc; none for a native method */
    size_t record_count;
    const struct sf_code_event *older_stub;
};

/* Call in Agent_OnLoad. It takes a JVMTI environment of its own. */
bool sf_code_events_start(JavaVM *vm, struct sf_error *error);

/* The method whose blob holds `pc`, or the smallest stub around it. NULL outside the code cache,
 * and until the event for the code that is there now has been posted. */
const struct sf_code_event *sf_code_event_at(uint64_t pc);

/* Any one event for this method, or NULL. It searches the whole table. */
const struct sf_code_event *sf_code_event_of(jmethodID method);

/* The head of the list that `older_stub` links. Its stubs may since have been freed. */
const struct sf_code_event *sf_code_newest_stub(void);

/* The first record whose pc is greater than `pc`, or NULL: the one that covers the instruction at
 * `pc`. For a caller's frame, pass the return address minus one. */
const struct sf_code_record *sf_code_record_after(const struct sf_code_event *code, uint64_t pc);

#endif
