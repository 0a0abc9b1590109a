/* Files under another process's root, which may be a container's and is not trusted. */
#ifndef SF_ORACLE_SESSION_FOREIGN_ROOT_H
#define SF_ORACLE_SESSION_FOREIGN_ROOT_H

#include <sys/types.h>

/* An O_PATH descriptor, or -1. Links and ".." stay inside `root`, as they do for that process;
 * before Linux 5.6 they are refused. `flags` may have O_DIRECTORY or O_NOFOLLOW. */
int sf_root_find(int root, const char *path, int flags);

/* Opens a regular file for reading, and never a device or a FIFO. -1 on failure. */
int sf_root_open_file(int root, const char *path);

/* A path by which this process reaches the descriptor's file, or with `name` a file in it. */
struct sf_descriptor_path {
    char text[96];
};

struct sf_descriptor_path sf_descriptor_path(int descriptor, const char *name);

/* Root then uses files as that user, until sf_act_as_self(). Nothing changes for other users. */
void sf_act_as(uid_t user, gid_t group);

/* A file system that a user namespace has mounted lets only that namespace's users create files. */
void sf_act_as_owner_of(int folder);

/* Keeps errno. */
void sf_act_as_self(void);

/* Replaces whatever has this name with a new file, opened for writing. -1 on failure. */
int sf_create_in(int folder, const char *name, mode_t mode);

#endif
