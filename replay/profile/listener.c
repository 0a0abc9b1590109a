#include "replay/profile/listener.h"

#include "oracle/session/foreign_root.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static bool bind_in(int socket, int folder, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s",
             sf_descriptor_path(folder, name).text);
    mode_t mask = umask(0);
    sf_act_as_owner_of(folder);
    bool is_bound = bind(socket, (const struct sockaddr *)&address, sizeof address) == 0;
    sf_act_as_self();
    umask(mask);
    return is_bound;
}

bool sf_listener_open(struct sf_listener *listener, int tmp, const char *terms,
                      struct sf_error *error)
{
    uint64_t number = 0;
    *listener = (struct sf_listener){.socket = -1, .tmp = fcntl(tmp, F_DUPFD_CLOEXEC, 0)};
    if (listener->tmp >= 0 && getrandom(&number, sizeof number, 0) == sizeof number)
        listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    snprintf(listener->name, sizeof listener->name, ".surefoot-%012" PRIx64, number >> 16);
    snprintf(listener->agent_options, sizeof listener->agent_options, "%s,socket=/tmp/%s", terms,
             listener->name);
    if (listener->socket >= 0 && bind_in(listener->socket, tmp, listener->name) &&
        listen(listener->socket, SOMAXCONN) == 0)
        return true;
    sf_fail(error, "cannot create a socket in the JVM's /tmp, which must be writable: %s",
            strerror(errno));
    if (listener->socket < 0 && listener->tmp >= 0)
        close(listener->tmp);
    sf_listener_close(listener);
    return false;
}

void sf_listener_close(struct sf_listener *listener)
{
    if (listener->socket < 0)
        return;
    unlinkat(listener->tmp, listener->name, 0);
    close(listener->tmp);
    close(listener->socket);
    listener->socket = -1;
}

int sf_listener_accept(const struct sf_listener *listener,
                       bool (*is_welcome)(const struct ucred *peer, const void *context),
                       const void *context)
{
    /* Strangers may call without end. */
    for (unsigned i = 0; listener->socket >= 0 && i < SOMAXCONN; i++) {
        struct ucred peer;
        socklen_t size = sizeof peer;
        int connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 || (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                               is_welcome(&peer, context)))
            return connection;
        close(connection);
    }
    return -1;
}
