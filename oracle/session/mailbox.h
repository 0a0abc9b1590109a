/* Reads the snapshot that the probe has left in the mailbox. */
#ifndef SF_ORACLE_SESSION_MAILBOX_H
#define SF_ORACLE_SESSION_MAILBOX_H

#include "oracle/protocol/shared.h"
#include "oracle/session/jstack.h"

struct sf_received_snapshot {
    struct sf_snapshot snapshot; /* its strings stay in the mailbox, and in jstack's text */
    struct sf_answer answers[SF_MAILBOX_ANSWERS + 1];
    struct sf_answer_frame frames[SF_MAILBOX_FRAMES];
};

/* Adds jstack's answer if the thread is suspended. A JVM with corrupt memory may have written
 * anything in the mailbox, so whatever is out of bounds is left out. */
void sf_mailbox_read(struct sf_received_snapshot *received, struct sf_mailbox *mailbox,
                     const struct sf_jstack *jstack);

#endif
