/* What threads wait for, and what that says about a hang (docs/hangs.md). replay/diagnose works it
 * out, and a pack stores it in the form of `walk --json`. Strings are raw, and NULL where unknown.
 */
#ifndef SF_REPLAY_READ_INPUT_FINDINGS_H
#define SF_REPLAY_READ_INPUT_FINDINGS_H

#include "replay/read/stack/contents.h"

/* A mounted virtual thread has its carrier's name and tid, under which its stack is shown. */
struct sf_thread_identity {
    const char *name;
    uint64_t tid;        /* or 0 */
    uint64_t virtual_id; /* Thread.threadId() of a virtual thread; otherwise 0 */
    const char *virtual_name;
    const char *state; /* java.lang.Thread.State */
    const char *at;    /* in a finding: its innermost Java frame outside the JDK, as text */
};

enum sf_wait_kind {
    SF_WAIT_MONITOR,      /* to enter it, perhaps again after Object.wait() */
    SF_WAIT_NOTIFICATION, /* in Object.wait() */
    SF_WAIT_JOIN,         /* for the owner to end */
    SF_WAIT_LOCK,         /* parked on an AbstractOwnableSynchronizer that a thread owns */
    SF_WAIT_READERS,      /* parked on a ReentrantReadWriteLock that readers hold */
    SF_WAIT_PARK,         /* parked on anything else, or on nothing */
    SF_WAIT_CLASS_INITIALIZATION,
    SF_WAIT_VM_MUTEX,
    SF_WAIT_VM_OPERATION, /* for the VM thread to run its operation */
    SF_WAIT_SAFEPOINT,    /* for a safepoint to end */
};

#define SF_MAX_LISTED_OWNERS 16

struct sf_wait {
    enum sf_wait_kind kind;
    struct sf_object object;
    const char *name; /* of the class or the mutex */
    bool has_timeout;
    bool is_reentry; /* of a monitor, after Object.wait() */
    /* Only readers can be several, and then these are the first few. None if it is unknown. */
    const struct sf_thread_identity *const *owners;
    size_t owner_count;
};

struct sf_finding_thread {
    const struct sf_thread_identity *identity;
    const struct sf_wait *waiting_for; /* or NULL */
};

/* In the order in which they are shown. */
enum sf_finding_kind {
    SF_FINDING_SAFEPOINT,  /* the threads that a pending safepoint waits for */
    SF_FINDING_DEADLOCK,   /* each thread waits for the next, and the last for the first */
    SF_FINDING_CONTENTION, /* all threads wait for one thing that has an owner */
    SF_FINDING_PINNED,     /* virtual threads that hold up their carriers, for one reason */
    SF_FINDING_KIND_COUNT,
};

struct sf_finding {
    enum sf_finding_kind kind;
    const struct sf_finding_thread *threads;
    size_t listed; /* at least 1 */
    size_t count;  /* more than are listed only in a pack */
    /* A safepoint: the name of a thread that asked for it. Pinned: "monitor" or "native_frame". */
    const char *cause;
};

struct sf_findings {
    bool are_known; /* false for a log, and for a pack of samples */
    /* Sorted by kind, and contention by count. */
    const struct sf_finding *items;
    size_t count;
};

/* null for NULL. */
struct sf_json sf_wait_to_json(const struct sf_wait *wait);
const struct sf_wait *sf_wait_from_json(json_object *json, struct sf_pool *pool);

/* Adds a member for each kind to `json`. Each finding lists at most `max_listed` threads. */
void sf_findings_to_json(const struct sf_findings *findings, size_t max_listed,
                         struct sf_json *json);
void sf_findings_from_json(json_object *json, struct sf_pool *pool, struct sf_findings *findings);

#endif
