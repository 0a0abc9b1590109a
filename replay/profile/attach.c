#include "replay/profile/attach.h"

#include "oracle/session/attach_socket.h"
#include "replay/profile/agent_copy.h"
#include "replay/profile/listener.h"
#include "walker/api/base.h"
#include "walker/live/os.h"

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

static bool load(const struct sf_attach_target *target, const struct sf_agent_copy *agent,
                 const char *options, struct sf_error *error)
{
    int connection = sf_attach_connect(target, error);
    if (connection < 0)
        return false;

    /* The protocol's version, the command, and its three arguments. */
    const char *const request[] = {"1", "load", agent->path, "true", options};
    for (size_t i = 0; i < SF_COUNT_OF(request); i++)
        (void)sf_os_send(connection, request[i], strlen(request[i]) + 1);
    const char *hint = agent->folder < 0 ? "" : "; is its C library too old for the agent?";
    bool is_loaded = read_reply(connection, hint, error);
    close(connection);
    return is_loaded;
}

static bool is_target(const struct ucred *peer, const void *target)
{
    return peer->pid == ((const struct sf_attach_target *)target)->pid;
}

/* An agent that refuses to start still connects, to give its reason. */
static int load_and_accept(const struct sf_attach_target *target, const char *terms,
                           struct sf_error *error)
{
    struct sf_listener listener;
    struct sf_agent_copy agent;
    int connection = -1;
    if (!sf_listener_open(&listener, target->tmp, terms, error))
        return -1;
    if (sf_agent_copy_place(&agent, target, error)) {
        bool is_loaded = load(target, &agent, listener.agent_options, error);
        sf_agent_copy_remove(&agent);
        connection = sf_listener_accept(&listener, is_target, target);
        if (is_loaded && connection < 0)
            sf_fail(error, "JVM %d has loaded the agent, which does not call back",
                    (int)target->pid);
    }
    sf_listener_close(&listener);
    return connection;
}

int sf_attach_agent(pid_t pid, const char *terms, struct sf_error *error)
{
    struct sf_attach_target target;
    if (!sf_attach_find(pid, &target, error))
        return -1;
    int connection = load_and_accept(&target, terms, error);
    sf_attach_release(&target);
    return connection;
}
