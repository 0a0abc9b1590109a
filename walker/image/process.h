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

/* The same for the calling process, which may unload a library and rewrite its file at any time. */
bool sf_module_list_refresh_own(struct sf_module_list *list, struct sf_memory memory,
                                bool (*is_permanent)(uint64_t address), struct sf_error *error);

/* A value for sf_modules.address_bits. The mask is the kernel's NT_ARM_PAC_MASK, which is the same
 * for every process on a machine. */
unsigned sf_address_bits_below(uint64_t signature_mask);

#endif
