#include "oracle/session/attach_target.h"

#include "walker/api/image.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
        snprintf(path, size, "%s%s", target->root, mappings.items[i].path);
    }
    sf_mappings_deinit(&mappings);
    return is_read &&
           (is_found || sf_fail(error, "process %d is not a HotSpot JVM", (int)target->pid));
}

bool sf_attach_find(pid_t pid, struct sf_attach_target *target, struct sf_error *error)
{
    char path[PATH_MAX];
    *target = (struct sf_attach_target){.pid = pid};
    snprintf(target->root, sizeof target->root, "/proc/%d/root", (int)pid);
    return read_status(pid, target, error) &&
           sf_attach_mapped_file(target, "/libjvm.so", path, sizeof path, error);
}
