#include "replay/guest/process.h"

#include "oracle/session/subprocess.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool sf_guest_process_start(struct sf_guest_process *child, sf_guest_process_starter *start,
                            void *context, struct sf_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        return sf_fail(error, "cannot create a socket: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    pid_t pid = start(context, ends[1]);
    if (pid > 0) {
        *child = (struct sf_guest_process){pid, ends[0], 0};
    } else {
        sf_fail(error, "cannot run the guest walker: %s", strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
    return pid > 0;
}

void sf_guest_process_stop(struct sf_guest_process *child)
{
    if (!child->pid)
        return;
    /* A process that is already dying keeps its own status. */
    kill(child->pid, SIGKILL);
    close(child->socket);
    *child = (struct sf_guest_process){.status = sf_subprocess_wait(child->pid)};
}

static enum sf_guest_reply receive(int socket, unsigned seconds, struct sf_error *error)
{
    struct pollfd readable = {socket, POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&readable, 1, (int)seconds * 1000)) == 0)
        return SF_GUEST_HUNG;
    char reply[sizeof error->message] = "";
    if (TEMP_FAILURE_RETRY(recv(socket, reply, sizeof reply - 1, 0)) <= 0)
        return SF_GUEST_DIED;
    if (!reply[0])
        return SF_GUEST_WALKED;
    sf_fail(error, "%s", reply);
    return SF_GUEST_FAILED;
}

enum sf_guest_reply sf_guest_process_ask(struct sf_guest_process *child, unsigned seconds,
                                         struct sf_error *error)
{
    TEMP_FAILURE_RETRY(send(child->socket, "", 1, MSG_NOSIGNAL));
    enum sf_guest_reply reply = receive(child->socket, seconds, error);
    if (reply != SF_GUEST_WALKED)
        sf_guest_process_stop(child);
    return reply;
}
