/* What the probe (the JVMTI agent that runs the oracles) shares with the recorder (the surefoot
 * command that started the JVM).
 *
 * The recorder passes two descriptors as the agent's
 * options, "MEMORY,SOCKET": a struct sf_shared, and a socket over which the probe sends a request
 * of one byte and waits for a reply of one. If either process dies, the other's read ends. */
#ifndef SF_ORACLE_PROTOCOL_SHARED_H
#define SF_ORACLE_PROTOCOL_SHARED_H

#include "oracle/judge/coverage.h"
#include "oracle/judge/scorecard.h"
#include "oracle/protocol/options.h"

#define SF_PROBE_MAX_FRAMES 4096
#define SF_MAILBOX_ANSWERS 16
#define SF_MAILBOX_FRAMES (4 * SF_PROBE_MAX_FRAMES)

enum sf_request {
    SF_REQUEST_STARTED = 1, /* the JVM is up, and `vm` is filled in */
    SF_REQUEST_SNAPSHOT,    /* a thread is parked, and described in the mailbox */
    SF_REQUEST_JSTACK,      /* threads are suspended: run jstack for the snapshots that follow */
    SF_REQUEST_RESUME,      /* they are about to run again */
};

/* A string is an offset into the mailbox's text, and offset 0 is none. */
struct sf_mailbox_frame {
    struct sf_claim claim;
    uint32_t name;
};

struct sf_mailbox_answer {
    uint32_t source;
    int32_t status;
    uint32_t flags;
    uint32_t note;
    uint32_t frame_count; /* its frames follow those of the answer before */
};

/* The thread that is waiting to be captured, and the oracles' answers about it. */
struct sf_mailbox {
    struct sf_thread thread;
    uint64_t stack_end;
    uint64_t tid;
    uint64_t loader_changes; /* libraries loaded or unloaded so far */
    uint32_t thread_name;
    uint32_t label;
    uint32_t answer_count;
    struct sf_mailbox_answer answers[SF_MAILBOX_ANSWERS];
    struct sf_mailbox_frame frames[SF_MAILBOX_FRAMES];
    char text[4 << 20];
};

struct sf_vm_facts {
    int32_t pid;
    uint32_t arch; /* enum sf_arch */
    char name[128];
    char version[128];
    char home[PATH_MAX];
};

struct sf_shared {
    struct sf_probe_options options;
    struct sf_vm_facts vm;
    struct sf_error failure;                  /* why the probe could not start, or empty */
    _Atomic bool vm_ended;                    /* VMDeath was posted */
    _Atomic uint32_t asking[SF_GRADED_COUNT]; /* threads inside each graded walker */
    struct sf_mailbox mailbox;
    struct sf_scorecard scorecard;
    struct sf_coverage coverage;
};

#endif
