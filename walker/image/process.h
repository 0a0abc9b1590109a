/* The modules of a running process, which may be this one. */
#ifndef SF_IMAGE_PROCESS_H
#define SF_IMAGE_PROCESS_H

#include "walker/image/module_list.h"

/* Copies all `size` bytes, or returns false and sets errno. Never faults. */
bool sf_process_read(pid_t pid, uint64_t address, void *out, size_t size);

/* The same as a view, with no cache. `pid` must outlive it. */
struct sf_memory sf_process_view(pid_t *pid);

/* sf_module_list_update() from /proc/PID/maps, the vDSO included. Call it again after a dlopen.
 * Works across mount namespaces, and for libraries whose file was deleted or replaced.
 *
 *     list = sf_module_list_create();
 *     sf_module_list_refresh(list, getpid(), &error) && sf_module_list_cover_all(list, &error);
 */
bool sf_module_list_refresh(struct sf_module_list *list, pid_t pid, struct sf_error *error);

/* Is given each new image, before its debug file is looked for. */
struct sf_image_hook {
    void (*prepare)(const void *context, struct sf_image *image);
    const void *context;
};

bool sf_module_list_refresh_with(struct sf_module_list *list, pid_t pid,
                                 const struct sf_image_hook *hook, struct sf_error *error);

/* The same for a list that follows the process, and so must not map its files. */
bool sf_module_list_refresh_running(struct sf_module_list *list, pid_t pid, struct sf_error *error);

#endif
