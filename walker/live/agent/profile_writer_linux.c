#include "walker/core/base/error.h"
#include "walker/live/agent/options.h"
#include "walker/live/agent/profile_writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS 30000

static _Atomic int last_answers = -1;

static bool find_command(char *path, size_t size, struct sf_error *error)
{
    Dl_info self;
    char library[PATH_MAX];
    if (!dladdr((const void *)&last_answers, &self) || !realpath(self.dli_fname, library))
        return sf_fail(error, "the agent cannot find its own file");
    *strrchr(library, '/') = '\0';
    snprintf(path, size, "%s/../bin/surefoot", library);
    return access(path, X_OK) == 0 ||
           sf_fail(error, "the option profile needs the command %s: %s", path, strerror(errno));
}

/* Returns 0 or an errno value. The process forks at once, and the copy does the work. */
static int spawn(const char *path, const struct sf_profile_order *order, int input, int output)
{
    const char *words[11] = {"surefoot", "profile", "--for-agent", "--output", order->file};
    const char **next = words + 5;
    if (order->interval) {
        *next++ = "--interval";
        *next++ = order->interval;
    }
    if (order->duration) {
        *next++ = "--duration";
        *next++ = order->duration;
    }
    if (order->by_thread)
        *next = "--threads";

    pid_t child = 0;
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    if (!(failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)) &&
        !(failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO)))
        failure = posix_spawn(&child, path, &actions, NULL, (char *const *)(void *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!failure && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return failure;
}

static bool await_readable(int descriptor)
{
    uint64_t end_ns = sf_os_now_ns() + PATIENCE_MS * SF_NS_PER_MS;
    int ready;
    while ((ready = poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, PATIENCE_MS)) < 0 &&
           errno == EINTR && sf_os_now_ns() < end_ns)
        continue;
    return ready > 0;
}

static bool read_answer(int answers, struct sf_profile_order *order, struct sf_error *error)
{
    char text[128] = "";
    struct sf_agent_options answer = {0};
    if (!await_readable(answers) || read(answers, text, sizeof text - 1) <= 0)
        return sf_fail(error, "cannot write the profile %s", order->file);
    if (!sf_agent_options_parse(text, &answer, error))
        return false;
    order->interval_ns = answer.profile.interval_ns;
    order->detail = answer.profile.detail;
    return true;
}

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

int sf_profile_writer_start(struct sf_profile_order *order, struct sf_error *error)
{
    char path[PATH_MAX + 32];
    if (!find_command(path, sizeof path, error))
        return -1;
    int connection[2] = {-1, -1}, answers[2] = {-1, -1};
    int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, connection) == 0 &&
                          pipe2(answers, O_CLOEXEC) == 0
                      ? spawn(path, order, connection[1], answers[1])
                      : errno;
    close_if_open(connection[1]);
    close_if_open(answers[1]);
    if (failure ? sf_fail(error, "cannot run %s: %s", path, strerror(failure))
                : read_answer(answers[0], order, error)) {
        close_if_open(atomic_exchange(&last_answers, answers[0]));
        return connection[0];
    }
    close_if_open(connection[0]);
    close_if_open(answers[0]);
    return -1;
}

void sf_profile_writer_await(void)
{
    int answers = atomic_exchange(&last_answers, -1);
    if (answers >= 0)
        (void)await_readable(answers);
    close_if_open(answers);
}
