#include "profile/attach.h"

#include "core/support/error.h"
#include "image/mappings.h"
#include "live/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PATIENCE_SECONDS 30
#define POLL_NS (20 * SF_NS_PER_MS)

static bool read_status(pid_t pid, struct sf_attach_target *target, struct sf_error *error)
{
    char line[512];
    snprintf(line, sizeof line, "/proc/%d/status", (int)pid);
    FILE *status = fopen(line, "re");
    if (!status)
        return sf_fail(error, "there is no process %d", (int)pid);
    while (fgets(line, sizeof line, status)) {
        const char *last = strrchr(line, '\t');
        if (!last)
            continue;
        if (strncmp(line, "Tgid:", 5) == 0)
            target->pid = target->own_pid = (pid_t)strtol(last, NULL, 10);
        else if (strncmp(line, "NStgid:", 7) == 0)
            target->own_pid = (pid_t)strtol(last, NULL, 10);
        else if (strncmp(line, "Uid:", 4) == 0)
            target->user = (uid_t)strtoul(last, NULL, 10);
        else if (strncmp(line, "SigCgt:", 7) == 0)
            target->handles_sigquit = strtoull(last, NULL, 16) >> (SIGQUIT - 1) & 1;
    }
    fclose(status);
    return true;
}

static bool runs_hotspot(pid_t pid, struct sf_error *error)
{
    struct sf_mappings mappings = {0};
    bool is_read = sf_mappings_read(&mappings, pid, error);
    bool has_jvm = false;
    for (size_t i = 0; is_read && i < mappings.count; i++)
        has_jvm |= strstr(mappings.items[i].path, "/libjvm.so") != NULL;
    sf_mappings_deinit(&mappings);
    return is_read && (has_jvm || sf_fail(error, "process %d is not a HotSpot JVM", (int)pid));
}

bool sf_attach_find(pid_t pid, struct sf_attach_target *target, struct sf_error *error)
{
    *target = (struct sf_attach_target){.pid = pid};
    snprintf(target->root, sizeof target->root, "/proc/%d/root", (int)pid);
    return read_status(pid, target, error) && runs_hotspot(pid, error);
}

/* A file in /tmp may be left over from another process, or planted by one. */
static int connect_to(const struct sf_attach_target *target, struct sf_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tmp/.java_pid%d", target->root, (int)target->own_pid);
    int connection = sf_os_connect(path, error);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (connection < 0 || (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                           peer.pid == target->pid))
        return connection;
    close(connection);
    sf_fail(error, "%s is another process's", path);
    return -1;
}

/* The JVM opens its socket if it finds this file when it gets SIGQUIT. */
static int summon_listener(const struct sf_attach_target *target, struct sf_error *error)
{
    if (!target->handles_sigquit) {
        sf_fail(error, "JVM %d is still starting, or allows no attaching", (int)target->pid);
        return -1;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tmp/.attach_pid%d", target->root, (int)target->own_pid);
    unlink(path);
    int file = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    bool is_summoned =
        file >= 0 && fchown(file, target->user, (gid_t)-1) == 0 && kill(target->pid, SIGQUIT) == 0;
    if (!is_summoned)
        sf_fail(error, "cannot attach to JVM %d: %s", (int)target->pid, strerror(errno));

    int connection = -1;
    uint64_t deadline = sf_os_now_ns() + PATIENCE_SECONDS / 3 * SF_NS_PER_SECOND;
    while (is_summoned && (connection = connect_to(target, error)) < 0 && sf_os_now_ns() < deadline)
        sf_os_sleep(POLL_NS);
    if (is_summoned && connection < 0)
        sf_fail(error, "JVM %d does not answer: is it stopped, or run with %s?", (int)target->pid,
                "-XX:+DisableAttachMechanism");
    if (file >= 0) {
        close(file);
        unlink(path);
    }
    return connection;
}

/* The reply is the command's status on one line, and then the agent's or a complaint. */
static bool read_reply(int connection, struct sf_error *error)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    char reply[400] = "";
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (recv(connection, reply, sizeof reply - 1, MSG_WAITALL) <= 0)
        return sf_fail(error, "the JVM does not answer the request to load the agent");
    if (strcmp(reply, "0\n0\n") == 0 || strcmp(reply, "0\nreturn code: 0\n") == 0)
        return true;
    char *complaint = reply + strcspn(reply, "\n");
    for (char *at = complaint; (at = strchr(at, '\n'));)
        *at = at[1] ? ' ' : '\0';
    return sf_fail(error, "the JVM did not load the agent:%s", complaint);
}

bool sf_attach_load(const struct sf_attach_target *target, const char *library, const char *options,
                    struct sf_error *error)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", target->root, library);
    if (access(path, F_OK) != 0)
        return sf_fail(error, "JVM %d cannot see %s: run surefoot inside its container",
                       (int)target->pid, library);
    int connection = connect_to(target, error);
    if (connection < 0)
        connection = summon_listener(target, error);
    if (connection < 0)
        return false;

    /* The protocol's version, the command, and its three arguments. */
    const char *const request[] = {"1", "load", library, "true", options};
    for (size_t i = 0; i < SF_COUNT_OF(request); i++)
        (void)sf_os_send(connection, request[i], strlen(request[i]) + 1);
    bool is_loaded = read_reply(connection, error);
    close(connection);
    return is_loaded;
}
