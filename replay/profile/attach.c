#include "replay/profile/attach.h"

#include "walker/api/base.h"
#include "walker/live/os.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 30

/* The reply is the command's status on one line, and then the agent's status or an error message.
 */
static bool read_reply(int connection, const char *hint, struct sf_error *error)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    char reply[400] = "";
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    if (recv(connection, reply, sizeof reply - 1, MSG_WAITALL) <= 0)
        return sf_fail(error, "the JVM does not answer the request to load the agent");
    if (strcmp(reply, "0\n0\n") == 0 || strcmp(reply, "0\nreturn code: 0\n") == 0)
        return true;
    char *complaint = reply + strcspn(reply, "\n");
    for (char *at = complaint; (at = strchr(at, '\n'));)
        *at = at[1] ? ' ' : '\0';
    return sf_fail(error, "the JVM did not load the agent:%s%s", complaint, hint);
}

bool sf_attach_load(const struct sf_attach_target *target, const char *library, const char *options,
                    struct sf_error *error)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", target->root, library);
    if (faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) != 0)
        return sf_fail(error, "JVM %d cannot see %s: run surefoot inside its container",
                       (int)target->pid, library);
    int connection = sf_attach_connect(target, error);
    if (connection < 0)
        return false;

    /* The protocol's version, the command, and its three arguments. */
    const char *const request[] = {"1", "load", library, "true", options};
    for (size_t i = 0; i < SF_COUNT_OF(request); i++)
        (void)sf_os_send(connection, request[i], strlen(request[i]) + 1);
    const char *hint = target->user == geteuid() ? "" : "; can its user read the library?";
    bool is_loaded = read_reply(connection, hint, error);
    close(connection);
    return is_loaded;
}
