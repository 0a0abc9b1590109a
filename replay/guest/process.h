/* The child process in which a guest walks, as the parent sees it. */
#ifndef SF_REPLAY_GUEST_PROCESS_H
#define SF_REPLAY_GUEST_PROCESS_H

#include "surefoot.h"

#include <sys/types.h>

/* Zero-initialise one: it has no process. */
struct sf_guest_process {
    pid_t pid;
    int socket;
    int status; /* after SF_GUEST_DIED: as waitpid() gives it */
};

enum sf_guest_reply {
    SF_GUEST_WALKED,
    SF_GUEST_DIED,
    SF_GUEST_HUNG,
    SF_GUEST_FAILED, /* it cannot walk at all */
};

/* Starts a process that inherits `socket`. Returns its pid, or -1 with errno set. */
typedef pid_t sf_guest_process_starter(void *context, int socket);

bool sf_guest_process_start(struct sf_guest_process *child, sf_guest_process_starter *start,
                            void *context, struct sf_error *error);
/* Does nothing if there is no process. */
void sf_guest_process_stop(struct sf_guest_process *child);

/* Asks for one walk. After any reply but SF_GUEST_WALKED, the process is gone. */
enum sf_guest_reply sf_guest_process_ask(struct sf_guest_process *child, unsigned seconds,
                                         struct sf_error *error);

#endif
