/* The socket to which agents connect. It is a file in the JVM's /tmp, since that works across
 * network namespaces. Anyone may connect, and is then accepted or not by who it is. */
#ifndef SF_REPLAY_PROFILE_LISTENER_H
#define SF_REPLAY_PROFILE_LISTENER_H

#include "surefoot.h"

#include <sys/socket.h>

struct sf_listener {
    int socket; /* -1 while it is closed */
    int tmp;
    char name[32];
    char agent_options[160];
};

/* `tmp` stays the caller's. `terms` are the agent's options, but for the socket. */
bool sf_listener_open(struct sf_listener *listener, int tmp, const char *terms,
                      struct sf_error *error);
void sf_listener_close(struct sf_listener *listener);

/* The next waiting connection that is welcome, or -1. It does not wait. */
int sf_listener_accept(const struct sf_listener *listener,
                       bool (*is_welcome)(const struct ucred *peer, const void *context),
                       const void *context);

#endif
