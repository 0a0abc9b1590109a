#include "walker/image/image_private.h"

#include "walker/core/base/error.h"
#include "walker/core/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Several times the loaded size of the largest libraries in use. */
#define MAX_COPY_SIZE (UINT64_C(1) << 30)
#define MAX_READ_SIZE (32 << 20)

static void widen(uint64_t *start, uint64_t *end, const Elf64_Phdr *segment)
{
    if (*end == 0 || segment->p_vaddr < *start)
        *start = segment->p_vaddr;
    if (segment->p_vaddr + segment->p_memsz > *end)
        *end = segment->p_vaddr + segment->p_memsz;
}

static const char *measure(struct sf_image *image)
{
    struct sf_image_layout *layout = &image->layout;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        /* Module tables hold 32-bit offsets. */
        if (segment->p_vaddr > UINT32_MAX || segment->p_memsz > UINT32_MAX - segment->p_vaddr)
            return "it has a segment beyond 4 GiB";
        widen(&layout->start, &layout->end, segment);
        if (segment->p_flags & PF_X)
            widen(&layout->code_start, &layout->code_end, segment);
        if (segment->p_flags & PF_W)
            widen(&layout->data_start, &layout->data_end, segment);
    }
    layout->start -= layout->start % SF_IMAGE_PAGE_SIZE;
    return layout->end > layout->start ? NULL : "it has nothing to load";
}

static const char *read_elf_headers(struct sf_image *image, const struct sf_memory *memory,
                                    uint64_t address)
{
    Elf64_Ehdr header;
    if (!sf_read(memory, address, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return "it is not an ELF or 64-bit Mach-O file";
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return "it is not for x86-64 or AArch64";
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return "it is not an executable or a shared library";
    if (header.e_phnum > SF_MAX_SEGMENTS || header.e_phentsize != sizeof(Elf64_Phdr) ||
        !sf_read(memory, address + header.e_phoff, image->segments,
                 header.e_phnum * sizeof(Elf64_Phdr)))
        return "its program headers are damaged";
    image->entry = header.e_entry;
    image->segment_count = header.e_phnum;
    image->layout.arch = header.e_machine == EM_X86_64 ? SF_ARCH_X86_64 : SF_ARCH_AARCH64;
    return NULL;
}

const char *sf_image_read_headers(struct sf_image *image, const struct sf_memory *memory,
                                  uint64_t address)
{
    uint32_t magic = 0;
    bool is_macho = sf_read(memory, address, &magic, sizeof magic) && magic == SF_MACHO_MAGIC;
    const char *problem = (is_macho ? sf_macho_load : read_elf_headers)(image, memory, address);
    return problem ? problem : measure(image);
}

static bool load_headers(struct sf_image *image, const struct sf_memory *memory, uint64_t address,
                         struct sf_error *error)
{
    const char *problem = sf_image_read_headers(image, memory, address);
    return !problem || sf_fail(error, "%s", problem);
}

static bool read_file(void *context, uint64_t offset, void *out, size_t size)
{
    return offset <= INT64_MAX && pread(*(int *)context, out, size, (off_t)offset) == (ssize_t)size;
}

struct sf_memory sf_file_view(int *fd)
{
    return (struct sf_memory){read_file, fd};
}

static bool read_bytes(void *context, uint64_t offset, void *out, size_t size)
{
    const struct sf_bytes *bytes = context;
    return size > 0 && offset < bytes->size &&
           sf_bytes_item((struct sf_bytes){bytes->data + offset, bytes->size - offset}, 0, out,
                         size);
}

struct sf_memory sf_bytes_view(const struct sf_bytes *bytes)
{
    return (struct sf_memory){read_bytes, (void *)bytes};
}

static bool read_image(void *context, uint64_t address, void *out, size_t size)
{
    const struct sf_image *image = context;
    if (image->macho && !image->path)
        return sf_macho_read(image->macho, address, out, size);
    return size > 0 && sf_bytes_item(sf_image_bytes_at(image, address), 0, out, size);
}

struct sf_memory sf_image_view(const struct sf_image *image)
{
    return (struct sf_memory){read_image, (void *)image};
}

/* Gives the image the file's pages, or with no file zeroed ones. NULL on failure. */
static unsigned char *map(struct sf_image *image, int fd, size_t size)
{
    image->is_shared = fd >= 0;
    void *bytes =
        fd >= 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0)
                : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    image->file = (struct sf_bytes){bytes, size};
    return bytes;
}

static bool map_file(struct sf_image *image, int fd, bool may_change, struct sf_error *error)
{
    struct sf_memory file = sf_file_view(&fd);
    if (!load_headers(image, &file, 0, error))
        return false;
    if (fstat(fd, &image->status) != 0)
        return sf_fail(error, "%s", strerror(errno));
    size_t size = (size_t)image->status.st_size;
    bool is_copied = may_change && size <= MAX_READ_SIZE;
    unsigned char *bytes = map(image, is_copied ? -1 : fd, size);
    if (!bytes)
        return sf_fail(error, "%s", strerror(errno));
    if (is_copied && !sf_read(&file, 0, bytes, size))
        return sf_fail(error, "it changed while it was read");
    if (image->macho)
        image->macho->memory = sf_image_view(image);
    else
        sf_image_find_sections(image);
    return true;
}

static bool open_file(struct sf_image *image, const char *path, bool may_change,
                      struct sf_error *error)
{
    /* Paths come from the target, and opening a device or a pipe can block or have effects. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return sf_fail(error, "it is not a regular file");
    if (!(image->path = strdup(path)))
        return sf_fail_no_memory(error);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return sf_fail(error, "%s", strerror(errno));
    bool mapped = map_file(image, fd, may_change, error);
    close(fd);
    return mapped;
}

static struct sf_image *create(struct sf_error *error)
{
    struct sf_image *image = calloc(1, sizeof *image);
    if (!image)
        sf_fail_no_memory(error);
    return image;
}

static struct sf_image *open_image(const char *path, bool may_change, struct sf_error *error)
{
    struct sf_image *image = create(error);
    if (image && open_file(image, path, may_change, error))
        return image;
    sf_image_destroy(image);
    return NULL;
}

struct sf_image *sf_image_open(const char *path, struct sf_error *error)
{
    return open_image(path, false, error);
}

struct sf_image *sf_image_open_loaded(const struct sf_memory *memory, uint64_t header,
                                      const char *root, const char *path, bool may_change)
{
    char whole_path[PATH_MAX];
    struct sf_error ignored;
    int length = snprintf(whole_path, sizeof whole_path, "%s%s", root, path);
    if (path[0] != '/' || length < 0 || (size_t)length >= sizeof whole_path)
        return NULL;
    struct sf_image *image = open_image(whole_path, may_change, &ignored);
    if (image && sf_image_match(image, memory, header) == SF_MATCH_SAME)
        return image;
    sf_image_destroy(image);
    return NULL;
}

static void copy_segment(const struct sf_image *image, const struct sf_memory *memory,
                         const Elf64_Phdr *segment, unsigned char *copy)
{
    for (uint64_t done = 0; done < segment->p_filesz;) {
        uint64_t address = image->copy_base + segment->p_vaddr + done;
        uint64_t size = SF_IMAGE_PAGE_SIZE - address % SF_IMAGE_PAGE_SIZE;
        if (size > segment->p_filesz - done)
            size = segment->p_filesz - done;
        /* A page that the view lacks stays zero. */
        (void)sf_read(memory, address, copy + segment->p_offset + done, size);
        done += size;
    }
}

static bool copy_image(struct sf_image *image, const struct sf_memory *memory, uint64_t address,
                       struct sf_error *error)
{
    uint64_t size = sizeof(Elf64_Ehdr);
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > MAX_COPY_SIZE || segment->p_filesz > MAX_COPY_SIZE)
            return sf_fail(error, "it has a segment of more than 1 GiB");
        if (segment->p_offset + segment->p_filesz > size)
            size = segment->p_offset + segment->p_filesz;
    }
    unsigned char *copy = map(image, -1, size);
    if (!copy)
        return sf_fail_no_memory(error);
    image->copy_base = address - image->layout.start;
    for (size_t i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type == PT_LOAD)
            copy_segment(image, memory, &image->segments[i], copy);
    }
    return true;
}

struct sf_image *sf_image_read(const struct sf_memory *memory, uint64_t address,
                               struct sf_error *error)
{
    struct sf_image *image = create(error);
    if (image && load_headers(image, memory, address, error) &&
        (image->macho || copy_image(image, memory, address, error))) {
        if (image->macho)
            image->macho->memory = *memory;
        return image;
    }
    sf_image_destroy(image);
    return NULL;
}

void sf_image_destroy(struct sf_image *image)
{
    while (image) {
        struct sf_image *debug = image->debug;
        if (image->extension)
            image->extension->destroy(image->extension);
        if (image->file.data)
            munmap((void *)image->file.data, image->file.size);
        free(image->path);
        free(image);
        image = debug;
    }
}

void sf_image_release_pages(const struct sf_image *image)
{
    for (; image; image = image->debug)
        if (image->is_shared)
            (void)madvise((void *)image->file.data, image->file.size, MADV_DONTNEED);
}

const struct sf_image_layout *sf_image_layout(const struct sf_image *image)
{
    return &image->layout;
}

bool sf_image_is_copy(const struct sf_image *image)
{
    return !image->path;
}

uint64_t sf_image_offset(const struct sf_image *image, uint64_t address)
{
    struct sf_bytes bytes = sf_image_bytes_at(image, address);
    return bytes.size ? (uint64_t)(bytes.data - image->file.data) : UINT64_MAX;
}

bool sf_image_constant_page(const struct sf_image *image, uint64_t address, void *page, size_t size)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t offset = segment->p_offset + (address - segment->p_vaddr);
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W || offset >= image->file.size ||
            address + size <= segment->p_vaddr || address >= segment->p_vaddr + segment->p_memsz)
            continue;
        memset(page, 0, size);
        memcpy(page, image->file.data + offset,
               image->file.size - offset < size ? image->file.size - offset : size);
        return true;
    }
    return false;
}

struct sf_bytes sf_image_bytes_at(const struct sf_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t within = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || within >= segment->p_filesz ||
            segment->p_offset > image->file.size)
            continue;
        uint64_t size = image->file.size - segment->p_offset;
        if (size > segment->p_filesz)
            size = segment->p_filesz;
        if (within < size)
            return (struct sf_bytes){image->file.data + segment->p_offset + within, size - within};
    }
    return (struct sf_bytes){0};
}

const Elf64_Phdr *sf_image_segment(const struct sf_image *image, uint32_t type)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    }
    return NULL;
}

static bool find_dynamic(const struct sf_image *image, int64_t tag, Elf64_Dyn *entry)
{
    const Elf64_Phdr *segment = sf_image_segment(image, PT_DYNAMIC);
    if (!segment)
        return false;
    struct sf_bytes entries = sf_image_bytes_at(image, segment->p_vaddr);
    for (size_t i = 0; sf_bytes_item(entries, i, entry, sizeof *entry) && entry->d_tag; i++) {
        if (entry->d_tag == tag)
            return true;
    }
    return false;
}

uint64_t sf_image_dynamic(const struct sf_image *image, int64_t tag)
{
    Elf64_Dyn entry;
    return find_dynamic(image, tag, &entry) ? entry.d_un.d_val : 0;
}

bool sf_image_has_text_relocations(const struct sf_image *image)
{
    Elf64_Dyn entry;
    return find_dynamic(image, DT_TEXTREL, &entry) ||
           sf_image_dynamic(image, DT_FLAGS) & DF_TEXTREL;
}

struct sf_bytes sf_image_dynamic_table(const struct sf_image *image, int64_t tag, int64_t size_tag)
{
    uint64_t address = sf_image_dynamic(image, tag);
    if (address == 0)
        return (struct sf_bytes){0};
    /* glibc relocates these entries in place; musl and the vDSO leave them. */
    if (address >= image->layout.end)
        address -= image->copy_base;
    struct sf_bytes table = sf_image_bytes_at(image, address);
    uint64_t size = size_tag == DT_NULL ? table.size : sf_image_dynamic(image, size_tag);
    if (size < table.size)
        table.size = size;
    return table;
}

bool sf_bytes_item(struct sf_bytes table, size_t index, void *item, size_t item_size)
{
    if (index >= table.size / item_size)
        return false;
    memcpy(item, table.data + index * item_size, item_size);
    return true;
}
