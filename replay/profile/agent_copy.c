#include "replay/profile/agent_copy.h"

#include "oracle/session/foreign_root.h"
#include "oracle/session/launch.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MUSL_AGENT "musl/" SF_AGENT_LIBRARY

static bool find_library(const struct sf_attach_target *target, char path[PATH_MAX],
                         struct sf_error *error)
{
    if (!sf_attach_mapped_file(target, "/ld-musl-", path, PATH_MAX, error))
        return sf_find_library(SF_AGENT_LIBRARY, path, error);
    return sf_find_library(MUSL_AGENT, path, error) ||
           sf_fail(error,
                   "JVM %d uses musl, which cannot load an agent that was built for glibc: "
                   "put the agent for musl at lib/" MUSL_AGENT " in Surefoot's installation",
                   (int)target->pid);
}

/* A container may have something else at the same path. */
static bool can_read_original(const struct sf_attach_target *target, const char *path,
                              const struct stat *original)
{
    struct stat seen;
    sf_act_as(target->user, target->group);
    int file = sf_root_open_file(target->root, path);
    sf_act_as_self();
    if (file < 0)
        return false;
    bool is_same = fstat(file, &seen) == 0 && seen.st_dev == original->st_dev &&
                   seen.st_ino == original->st_ino;
    close(file);
    return is_same;
}

static bool write_copy(const struct sf_agent_copy *copy, int original, off_t size)
{
    struct statvfs mount;
    if (fstatvfs(copy->folder, &mount) != 0 || mount.f_flag & (ST_NOEXEC | ST_RDONLY))
        return false;
    int file = sf_create_in(copy->folder, copy->name, 0444);
    if (file < 0)
        return false;
    off_t done = 0;
    while (done < size && sendfile(file, original, &done, (size_t)(size - done)) > 0)
        continue;
    return close(file) == 0 && done == size;
}

/* Each attach to a JVM uses the same path. By that glibc knows the library that it has already
 * loaded, so the JVM gets only one agent. */
static bool place(struct sf_agent_copy *copy, const struct sf_attach_target *target, int original,
                  const struct stat *status, struct sf_error *error)
{
    /* Containers with a read-only root often have "noexec" on all but the last. */
    static const char *const folders[] = {"/tmp", "/var/tmp", "/dev/shm", "/run", "/dev"};
    uint64_t build =
        sf_hash_word(sf_hash_word((uint64_t)status->st_mtime) ^ (uint64_t)status->st_size);
    snprintf(copy->name, sizeof copy->name, ".surefoot-agent-%d-%08" PRIx32 ".so", (int)target->pid,
             (uint32_t)build);
    for (size_t i = 0; i < SF_COUNT_OF(folders); i++) {
        snprintf(copy->path, sizeof copy->path, "%s/%s", folders[i], copy->name);
        copy->folder = sf_root_find(target->root, folders[i], O_DIRECTORY);
        if (copy->folder >= 0 && write_copy(copy, original, status->st_size))
            return true;
        sf_agent_copy_remove(copy);
    }
    return sf_fail(error,
                   "JVM %d cannot read the agent, and has nowhere to load a copy from: its /tmp, "
                   "/var/tmp, /dev/shm, /run and /dev are read-only, full or noexec",
                   (int)target->pid);
}

bool sf_agent_copy_place(struct sf_agent_copy *copy, const struct sf_attach_target *target,
                         struct sf_error *error)
{
    copy->folder = -1;
    if (!find_library(target, copy->path, error))
        return false;
    struct stat status;
    int original = open(copy->path, O_RDONLY | O_CLOEXEC);
    bool is_placed = original >= 0 && fstat(original, &status) == 0
                         ? can_read_original(target, copy->path, &status) ||
                               place(copy, target, original, &status, error)
                         : sf_fail(error, "%s: %s", copy->path, strerror(errno));
    if (original >= 0)
        close(original);
    return is_placed;
}

void sf_agent_copy_remove(struct sf_agent_copy *copy)
{
    if (copy->folder >= 0) {
        unlinkat(copy->folder, copy->name, 0);
        close(copy->folder);
    }
    copy->folder = -1;
}
