#include "oracle/session/attach_target.h"

#include "oracle/session/foreign_root.h"
#include "walker/api/image.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* As in "Uid:\treal\teffective\t...". */
static unsigned effective_id(const char *line)
{
    char *rest;
    (void)strtoul(line + strlen("Uid:"), &rest, 10);
    return (unsigned)strtoul(rest, NULL, 10);
}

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
        else if (strncmp(line, "State:", 6) == 0)
            target->is_stopped = last[1] == 'T';
        else if (strncmp(line, "Uid:", 4) == 0)
            target->user = effective_id(line);
        else if (strncmp(line, "Gid:", 4) == 0)
            target->group = effective_id(line);
        else if (strncmp(line, "SigCgt:", 7) == 0)
            target->handles_sigquit = strtoull(last, NULL, 16) >> (SIGQUIT - 1) & 1;
    }
    fclose(status);
    return true;
}

bool sf_attach_mapped_file(const struct sf_attach_target *target, const char *part, char *path,
                           size_t size, struct sf_error *error)
{
    struct sf_mappings mappings = {0};
    bool is_read = sf_mappings_read(&mappings, target->pid, error);
    bool is_found = false;
    for (size_t i = 0; is_read && !is_found && i < mappings.count; i++) {
        is_found = strstr(mappings.items[i].path, part) != NULL;
        snprintf(path, size, "%s", mappings.items[i].path);
    }
    sf_mappings_deinit(&mappings);
    return is_read &&
           (is_found || sf_fail(error, "process %d is not a HotSpot JVM", (int)target->pid));
}

/* Once the socket is open, a second signal prints the dump. So commands take turns, by a lock on
 * the process's folder in /proc. */
static int take_turn(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", (int)pid);
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    for (unsigned i = 0;
         i < SF_ATTACH_POLLS && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EAGAIN; i++)
        usleep(SF_ATTACH_POLL_US);
    return lock;
}

bool sf_attach_find(pid_t pid, struct sf_attach_target *target, struct sf_error *error)
{
    char path[PATH_MAX];
    *target = (struct sf_attach_target){.pid = pid, .tmp = -1};
    if (!read_status(pid, target, error) ||
        !sf_attach_mapped_file(target, "/libjvm.so", path, sizeof path, error))
        return false;
    target->turn = take_turn(target->pid);
    target->root = openat(target->turn, "root", O_PATH | O_CLOEXEC);
    if (target->root >= 0)
        target->tmp = sf_root_find(target->root, "/tmp", O_DIRECTORY);
    if (target->tmp >= 0)
        return true;
    sf_fail(error, "cannot reach the /tmp of JVM %d, which attaching needs: %s", (int)pid,
            strerror(errno));
    sf_attach_release(target);
    return false;
}

void sf_attach_release(const struct sf_attach_target *target)
{
    const int descriptors[] = {target->tmp, target->root, target->turn};
    for (size_t i = 0; i < SF_COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}
