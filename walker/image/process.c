#include "walker/image/process.h"

#include "walker/core/base/memory.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* For qemu, which lacks process_vm_readv(). */
static ssize_t read_through_proc(pid_t pid, uint64_t address, void *out, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", (int)pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t copied = address <= INT64_MAX ? pread(fd, out, size, (off_t)address) : 0;
    close(fd);
    return copied < 0 ? 0 : copied;
}

bool sf_process_read(pid_t pid, uint64_t address, void *out, size_t size)
{
    struct iovec local = {out, size};
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t copied = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    if (copied < 0 && errno == ENOSYS)
        copied = read_through_proc(pid, address, out, size);
    if (copied >= 0 && (size_t)copied < size)
        errno = EFAULT;
    return copied >= 0 && (size_t)copied == size;
}

static bool read_process(void *context, uint64_t address, void *out, size_t size)
{
    return sf_process_read(*(pid_t *)context, address, out, size);
}

struct sf_memory sf_process_view(pid_t *pid)
{
    return (struct sf_memory){read_process, pid};
}

struct image_search {
    pid_t pid;
    struct sf_memory memory;
    bool may_change;
    const struct sf_image_hook *hook; /* or NULL */
};

static struct sf_image *prepare(const struct image_search *search, struct sf_image *image)
{
    if (image && search->hook)
        search->hook->prepare(search->hook->context, image);
    return image;
}

static struct sf_image *open_if_loaded(const struct image_search *search, const char *root,
                                       const struct sf_mapping *mapping)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)sf_mapping_path_length(mapping->path), mapping->path);
    struct sf_image *image =
        sf_image_open_loaded(&search->memory, mapping->start, root, path, search->may_change);
    if (image)
        sf_image_find_debug_file(prepare(search, image), root, mapping->path);
    return image;
}

static struct sf_image *find_image(void *context, const struct sf_mapping *mapping)
{
    const struct image_search *search = context;
    const struct sf_memory memory = search->memory;
    struct sf_error ignored;
    char root[64];
    snprintf(root, sizeof root, "/proc/%d/root", (int)search->pid);

    /* The kernel gives paths within another mount namespace, but from outside a chroot. */
    struct sf_image *image = open_if_loaded(search, root, mapping);
    if (!image)
        image = open_if_loaded(search, "", mapping);
    /* Linux loads only ELF, and that is copied, so `memory` need not outlive this call. */
    char magic[SELFMAG];
    if (image || !sf_read(&memory, mapping->start, magic, sizeof magic) ||
        memcmp(magic, ELFMAG, sizeof magic) != 0)
        return image;
    return prepare(search, sf_image_read(&memory, mapping->start, &ignored));
}

static bool refresh(struct sf_module_list *list, struct image_search *search,
                    struct sf_error *error)
{
    sf_module_list_set_address_bits(list, sf_host_address_bits());
    struct sf_mappings mappings = {0};
    bool refreshed = sf_mappings_read(&mappings, search->pid, error) &&
                     sf_module_list_update(list, &mappings, find_image, search, error);
    sf_mappings_deinit(&mappings);
    return refreshed;
}

bool sf_module_list_refresh(struct sf_module_list *list, pid_t pid, struct sf_error *error)
{
    return sf_module_list_refresh_with(list, pid, NULL, error);
}

bool sf_module_list_refresh_with(struct sf_module_list *list, pid_t pid,
                                 const struct sf_image_hook *hook, struct sf_error *error)
{
    return refresh(list, &(struct image_search){pid, sf_process_view(&pid), false, hook}, error);
}

bool sf_module_list_refresh_running(struct sf_module_list *list, pid_t pid, struct sf_error *error)
{
    return refresh(list, &(struct image_search){pid, sf_process_view(&pid), true, NULL}, error);
}
