#include "replay/profile/agent_link.h"

#include "oracle/session/launch.h"
#include "replay/profile/attach.h"
#include "walker/api/base.h"
#include "walker/live/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define AGENT "libsurefoot-agent.so"
#define POLL_MS 50

/* A socket in the JVM's /tmp, in a folder that only its user may enter. */
struct listener {
    int socket;
    char folder[80]; /* empty until it exists */
    struct sockaddr_un address;
    char agent_options[192];
};

static bool listen_in(const char *root, uid_t user, const struct sf_profile_options *options,
                      struct listener *listener, struct sf_error *error)
{
    char folder[sizeof listener->folder];
    *listener = (struct listener){.socket = -1, .address.sun_family = AF_UNIX};
    snprintf(folder, sizeof folder, "%s/tmp/surefoot-XXXXXX", root);
    if (!mkdtemp(folder))
        return sf_fail(error, "cannot create a folder in %s/tmp: %s", root, strerror(errno));
    memcpy(listener->folder, folder, sizeof folder);

    char *path = listener->address.sun_path;
    snprintf(path, sizeof listener->address.sun_path, "%s/socket", folder);
    snprintf(listener->agent_options, sizeof listener->agent_options,
             "no-method-ids,profile=%s,interval=%" PRIu64 "%s", path + strlen(root),
             options->interval_us * UINT64_C(1000),
             options->format->shows_only_names ? ",only-names" : "");
    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return (listener->socket >= 0 &&
            bind(listener->socket, (const struct sockaddr *)&listener->address,
                 sizeof listener->address) == 0 &&
            listen(listener->socket, 1) == 0 && lchown(path, user, (gid_t)-1) == 0 &&
            lchown(folder, user, (gid_t)-1) == 0) ||
           sf_fail(error, "cannot listen on %s: %s", path, strerror(errno));
}

static void stop_listening(const struct listener *listener)
{
    if (listener->socket >= 0)
        close(listener->socket);
    if (listener->folder[0]) {
        unlink(listener->address.sun_path);
        rmdir(listener->folder);
    }
}

static int accept_agent(const struct listener *listener)
{
    return accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
}

/* Leaves the child to be waited for. */
static bool is_running(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

int sf_launch_and_connect(const struct sf_profile_options *options, pid_t *child,
                          struct sf_error *error)
{
    struct listener listener;
    char *const *command = options->command;
    int connection = -1;
    if (listen_in("", geteuid(), options, &listener, error) &&
        sf_launch_with_agent(command, AGENT, listener.agent_options, false, child, error)) {
        struct pollfd call = {listener.socket, POLLIN, 0};
        while (poll(&call, 1, POLL_MS) == 0 && is_running(*child))
            continue;
        connection = accept_agent(&listener);
        if (connection < 0)
            sf_fail(error, "%s did not start a JVM with the agent in it", command[0]);
    }
    stop_listening(&listener);
    return connection;
}

/* An agent that refuses to start still connects, to give its reason. */
int sf_attach_and_connect(const struct sf_profile_options *options, struct sf_error *error)
{
    pid_t pid = options->pid;
    struct sf_attach_target target;
    char library[PATH_MAX];
    if (!sf_attach_find(pid, &target, error) || !sf_find_library(AGENT, library, error))
        return -1;
    struct listener listener;
    int connection = -1;
    if (listen_in(target.root, target.user, options, &listener, error)) {
        bool is_loaded = sf_attach_load(&target, library, listener.agent_options, error);
        connection = accept_agent(&listener);
        if (is_loaded && connection < 0)
            sf_fail(error, "JVM %d has loaded the agent, which does not call back", (int)pid);
    }
    stop_listening(&listener);
    return connection;
}
