/* Reads the snapshot that the probe has left in the mailbox. */
#ifndef SF_ORACLE_SESSION_MAIL_H
#define SF_ORACLE_SESSION_MAIL_H

#include "oracle/protocol/shared.h"
#include "oracle/session/jstack.h"

struct sf_mail {
    struct sf_snapshot snapshot; /* its strings stay in the mailbox, and in jstack's text */
    struct sf_answer answers[SF_MAILBOX_ANSWERS + 1];
    struct sf_answer_frame frames[SF_MAILBOX_FRAMES];
};

/* Adds jstack's answer if the thread is a stopped one. A JVM that has gone astray may have written
 * anything in the mailbox, so whatever is out of bounds is left out. */
void sf_mail_read(struct sf_mail *mail, struct sf_mailbox *mailbox, const struct sf_jstack *jstack);

#endif
