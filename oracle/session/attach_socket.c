#include "oracle/session/attach_socket.h"

#include "oracle/session/attachable.h"
#include "oracle/session/foreign_root.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Before JDK 10 the JVM hangs up on a caller whose effective user or group is not its own, root
 * included. `file` is the socket's, opened while we could still reach it. */
static bool connect_as_owner(int connection, int file, const struct sf_attach_target *target)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", sf_descriptor_path(file, NULL).text);
    uid_t user = geteuid();
    gid_t group = getegid();
    bool has_changed = user == 0 && setegid(target->group) == 0;
    if (has_changed && seteuid(target->user) != 0)
        errno = 0; /* later JDKs accept root as it is */
    bool is_connected = connect(connection, (const struct sockaddr *)&address, sizeof address) == 0;
    return (!has_changed || (seteuid(user) == 0 && setegid(group) == 0)) && is_connected;
}

/* A file in /tmp may be left over from another process, or planted by one. */
static int try_to_connect(const struct sf_attach_target *target)
{
    const struct timeval timeout = {.tv_sec = SF_ATTACH_TIMEOUT_SECONDS};
    char name[32];
    snprintf(name, sizeof name, ".java_pid%d", (int)target->own_pid);
    int file = openat(target->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return -1;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (connection >= 0 &&
        !(setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
          connect_as_owner(connection, file, target) &&
          getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
          peer.pid == target->pid)) {
        close(connection);
        connection = -1;
    }
    close(file);
    return connection;
}

/* Some file systems let a change of owner pass without making it. */
static bool create_attach_file(const struct sf_attach_target *target, const char *name,
                               struct sf_error *error)
{
    int file = sf_create_in(target->tmp, name, 0600);
    if (file < 0)
        return sf_fail(error, "cannot create %s in the JVM's /tmp: %s", name, strerror(errno));
    struct stat status;
    bool is_owned = fchown(file, target->user, (gid_t)-1) == 0 && fstat(file, &status) == 0 &&
                    status.st_uid == target->user;
    close(file);
    if (!is_owned)
        unlinkat(target->tmp, name, 0);
    return is_owned || sf_fail(error, "cannot give /tmp/%s to the JVM's user", name);
}

/* The JVM opens its socket if it finds the .attach_pid file when it gets SIGQUIT. */
static int start_listener(const struct sf_attach_target *target, struct sf_error *error)
{
    char attach_file[32];
    snprintf(attach_file, sizeof attach_file, ".attach_pid%d", (int)target->own_pid);
    if (!sf_is_attachable(target, error) || !create_attach_file(target, attach_file, error))
        return -1;
    if (kill(target->pid, SIGQUIT) != 0) {
        sf_fail(error, "cannot attach to JVM %d: %s", (int)target->pid, strerror(errno));
        unlinkat(target->tmp, attach_file, 0);
        return -1;
    }
    for (unsigned i = 0; i < SF_ATTACH_POLLS; i++) {
        int connection = try_to_connect(target);
        if (connection >= 0) {
            unlinkat(target->tmp, attach_file, 0);
            return connection;
        }
        usleep(SF_ATTACH_POLL_US);
    }
    /* The file stays, since the JVM may still handle the signal. */
    sf_fail(error, "JVM %d does not answer", (int)target->pid);
    return -1;
}

int sf_attach_connect(const struct sf_attach_target *target, struct sf_error *error)
{
    int connection = try_to_connect(target);
    return connection >= 0 ? connection : start_listener(target, error);
}
