#include "oracle/session/foreign_root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ONLY_FIND (O_PATH | O_CLOEXEC)

/* A link in the middle fails as no folder. One at the end is returned, and is no file either. */
static int find_without_links(int root, const char *path, int flags)
{
    char names[PATH_MAX];
    char *rest = NULL;
    snprintf(names, sizeof names, "%s", path);
    int at = openat(root, ".", ONLY_FIND);
    for (char *name = strtok_r(names, "/", &rest); name && at >= 0;) {
        char *following = strtok_r(NULL, "/", &rest);
        int kind = following ? O_DIRECTORY : flags;
        errno = EXDEV;
        int next = strcmp(name, "..") == 0 ? -1 : openat(at, name, ONLY_FIND | O_NOFOLLOW | kind);
        close(at);
        at = next;
        name = following;
    }
    return at;
}

int sf_root_find(int root, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)(ONLY_FIND | flags),
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int found = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    /* A seccomp filter may answer EPERM for a call that it does not know. */
    return found < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN)
               ? find_without_links(root, path, flags)
               : found;
}

struct sf_descriptor_path sf_descriptor_path(int descriptor, const char *name)
{
    struct sf_descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d%s%s", descriptor, name ? "/" : "",
             name ? name : "");
    return path;
}

int sf_root_open_file(int root, const char *path)
{
    int found = sf_root_find(root, path, 0);
    if (found < 0)
        return -1;
    struct stat status;
    struct sf_descriptor_path same = sf_descriptor_path(found, NULL);
    int file = fstat(found, &status) == 0 && S_ISREG(status.st_mode)
                   ? open(same.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                   : -1;
    close(found);
    return file;
}

void sf_act_as(uid_t user, gid_t group)
{
    if (geteuid() == 0) {
        setfsgid(group);
        setfsuid(user);
    }
}

void sf_act_as_owner_of(int folder)
{
    struct stat status;
    if (fstat(folder, &status) == 0)
        sf_act_as(status.st_uid, status.st_gid);
}

void sf_act_as_self(void)
{
    int saved_errno = errno;
    sf_act_as(geteuid(), getegid());
    errno = saved_errno;
}

int sf_create_in(int folder, const char *name, mode_t mode)
{
    unlinkat(folder, name, 0);
    mode_t mask = umask(0);
    sf_act_as_owner_of(folder);
    int file = openat(folder, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    sf_act_as_self();
    umask(mask);
    return file;
}
