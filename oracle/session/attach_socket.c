#include "oracle/session/attach_socket.h"

#include "oracle/session/attachable.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 10
#define POLL_US 20000
#define POLLS (TIMEOUT_SECONDS * 1000000 / POLL_US)

/* Before JDK 10 the JVM hangs up on a caller whose effective user or group is not its own, root
 * included. `file` is the socket's, opened while we could still reach it. */
static bool connect_as_owner(int connection, int file, const struct sf_attach_target *target)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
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
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tmp/.java_pid%d", target->root, (int)target->own_pid);
    int file = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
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
static bool create_attach_file(const char *path, uid_t user, struct sf_error *error)
{
    unlink(path);
    int file = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    if (file < 0)
        return sf_fail(error, "cannot create %s: %s", path, strerror(errno));
    struct stat status;
    bool is_owned =
        fchown(file, user, (gid_t)-1) == 0 && fstat(file, &status) == 0 && status.st_uid == user;
    close(file);
    if (!is_owned)
        unlink(path);
    return is_owned || sf_fail(error, "cannot give %s to the JVM's user", path);
}

/* The JVM opens its socket if it finds the .attach_pid file when it gets SIGQUIT. */
static int start_listener(const struct sf_attach_target *target, struct sf_error *error)
{
    char attach_file[PATH_MAX];
    snprintf(attach_file, sizeof attach_file, "%s/tmp/.attach_pid%d", target->root,
             (int)target->own_pid);
    if (!sf_is_attachable(target, error) || !create_attach_file(attach_file, target->user, error))
        return -1;
    if (kill(target->pid, SIGQUIT) != 0) {
        sf_fail(error, "cannot attach to JVM %d: %s", (int)target->pid, strerror(errno));
        unlink(attach_file);
        return -1;
    }
    for (unsigned i = 0; i < POLLS; i++) {
        int connection = try_to_connect(target);
        if (connection >= 0) {
            unlink(attach_file);
            return connection;
        }
        usleep(POLL_US);
    }
    /* The file stays, since the JVM may still handle the signal. */
    sf_fail(error, "JVM %d does not answer", (int)target->pid);
    return -1;
}

/* Once the socket is open, a second signal prints the dump. So commands take turns, by a lock on
 * the process's folder in /proc. */
int sf_attach_connect(const struct sf_attach_target *target, struct sf_error *error)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", (int)target->pid);
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    for (unsigned i = 0; i < POLLS && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EAGAIN; i++)
        usleep(POLL_US);
    int connection = try_to_connect(target);
    if (connection < 0)
        connection = start_listener(target, error);
    if (lock >= 0)
        close(lock);
    return connection;
}
