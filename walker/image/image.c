#include "walker/image/image_private.h"

#include "walker/core/base/error.h"
#include "walker/core/base/memory.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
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

bool sf_image_measure(struct sf_image *image, struct sf_error *error)
{
    struct sf_image_layout *layout = &image->layout;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        /* Module tables hold 32-bit offsets. */
        if (segment->p_vaddr > UINT32_MAX || segment->p_memsz > UINT32_MAX - segment->p_vaddr)
            return sf_fail(error, "it has a segment beyond 4 GiB");
        widen(&layout->start, &layout->end, segment);
        if (segment->p_flags & PF_X)
            widen(&layout->code_start, &layout->code_end, segment);
        if (segment->p_flags & PF_W)
            widen(&layout->data_start, &layout->data_end, segment);
    }
    layout->start -= layout->start % SF_IMAGE_PAGE_SIZE;
    return layout->end > layout->start || sf_fail(error, "it has nothing to load");
}

/* Takes the headers from a memory view, which serves files and loaded images alike. */
static bool read_headers(struct sf_image *image, const struct sf_memory *memory, uint64_t address,
                         Elf64_Ehdr *header, struct sf_error *error)
{
    if (!sf_read(memory, address, header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return sf_fail(error, "it is not an ELF or 64-bit Mach-O file");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        (header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64))
        return sf_fail(error, "it is not for x86-64 or AArch64");
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return sf_fail(error, "it is not an executable or a shared library");
    if (header->e_phnum > SF_MAX_SEGMENTS || header->e_phentsize != sizeof(Elf64_Phdr) ||
        !sf_read(memory, address + header->e_phoff, image->segments,
                 header->e_phnum * sizeof(Elf64_Phdr)))
        return sf_fail(error, "its program headers are damaged");
    image->entry = header->e_entry;
    image->segment_count = header->e_phnum;
    image->layout.arch = header->e_machine == EM_X86_64 ? SF_ARCH_X86_64 : SF_ARCH_AARCH64;
    return sf_image_measure(image, error);
}

static bool read_file(void *context, uint64_t offset, void *out, size_t size)
{
    return offset <= INT64_MAX && pread(*(int *)context, out, size, (off_t)offset) == (ssize_t)size;
}

struct sf_memory sf_file_view(int *fd)
{
    return (struct sf_memory){read_file, fd};
}

static bool is_macho(const struct sf_memory *memory, uint64_t address)
{
    uint32_t magic = 0;
    return sf_read(memory, address, &magic, sizeof magic) && magic == SF_MACHO_MAGIC;
}

static bool map_macho_file(struct sf_image *image, int fd, struct sf_error *error)
{
    off_t size = lseek(fd, 0, SEEK_END);
    void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return sf_fail(error, "%s", strerror(errno));
    image->file = (struct sf_bytes){bytes, (size_t)size};
    image->is_mapped = true;
    image->macho->memory = sf_macho_file_view(image);
    return true;
}

static bool map_file(struct sf_image *image, int fd, bool may_change, struct sf_error *error)
{
    struct sf_memory file = sf_file_view(&fd);
    if (is_macho(&file, 0))
        return sf_macho_load(image, &file, 0, error) && map_macho_file(image, fd, error);
    Elf64_Ehdr header;
    if (!read_headers(image, &file, 0, &header, error))
        return false;
    image->is_read = may_change && lseek(fd, 0, SEEK_END) <= MAX_READ_SIZE;
    image->elf = elf_begin(fd, image->is_read ? ELF_C_READ : ELF_C_READ_MMAP, NULL);
    image->file.data = (const unsigned char *)elf_rawfile(image->elf, &image->file.size);
    if (!image->file.data || elf_cntl(image->elf, ELF_C_FDDONE) != 0)
        return sf_fail(error, "%s", elf_errmsg(-1));
    return true;
}

static bool open_file(struct sf_image *image, const char *path, bool may_change,
                      struct sf_error *error)
{
    /* Paths come from the target, and opening a device or a pipe can block or have effects. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return sf_fail(error, "it is not a regular file");
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return sf_fail(error, "%s", strerror(errno));
    bool mapped = map_file(image, fd, may_change, error);
    close(fd);
    return mapped;
}

static struct sf_image *create(struct sf_error *error)
{
    elf_version(EV_CURRENT);
    struct sf_image *image = calloc(1, sizeof *image);
    if (!image)
        sf_fail_no_memory(error);
    return image;
}

struct sf_image *sf_image_open(const char *path, struct sf_error *error)
{
    return sf_image_open_changing(path, false, error);
}

struct sf_image *sf_image_open_changing(const char *path, bool may_change, struct sf_error *error)
{
    struct sf_image *image = create(error);
    if (image && open_file(image, path, may_change, error))
        return image;
    sf_image_destroy(image);
    return NULL;
}

static void copy_segment(struct sf_image *image, const struct sf_memory *memory,
                         const Elf64_Phdr *segment)
{
    for (uint64_t done = 0; done < segment->p_filesz;) {
        uint64_t address = image->copy_base + segment->p_vaddr + done;
        uint64_t size = SF_IMAGE_PAGE_SIZE - address % SF_IMAGE_PAGE_SIZE;
        if (size > segment->p_filesz - done)
            size = segment->p_filesz - done;
        /* A page that the view lacks stays zero. */
        (void)sf_read(memory, address, image->copy + segment->p_offset + done, size);
        done += size;
    }
}

static bool copy_image(struct sf_image *image, const struct sf_memory *memory, uint64_t address,
                       struct sf_error *error)
{
    Elf64_Ehdr header;
    if (!read_headers(image, memory, address, &header, error))
        return false;
    uint64_t size = sizeof header;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > MAX_COPY_SIZE || segment->p_filesz > MAX_COPY_SIZE)
            return sf_fail(error, "it has a segment of more than 1 GiB");
        if (segment->p_offset + segment->p_filesz > size)
            size = segment->p_offset + segment->p_filesz;
    }
    image->copy = calloc(1, size);
    if (!image->copy)
        return sf_fail_no_memory(error);
    image->file = (struct sf_bytes){image->copy, size};
    image->copy_base = address - image->layout.start;
    for (size_t i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type == PT_LOAD)
            copy_segment(image, memory, &image->segments[i]);
    }

    /* Section headers are not loaded. */
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(image->copy, &header, sizeof header);
    image->elf = elf_memory((char *)image->copy, size);
    return image->elf || sf_fail(error, "%s", elf_errmsg(-1));
}

struct sf_image *sf_image_read(const struct sf_memory *memory, uint64_t address,
                               struct sf_error *error)
{
    struct sf_image *image = create(error);
    if (image && (is_macho(memory, address) ? sf_macho_load(image, memory, address, error)
                                            : copy_image(image, memory, address, error))) {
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
        elf_end(image->elf);
        if (image->is_mapped)
            munmap((void *)image->file.data, image->file.size);
        free(image->macho);
        free(image->copy);
        free(image);
        image = debug;
    }
}

void sf_image_release_pages(const struct sf_image *image)
{
    for (; image; image = image->debug)
        if (!sf_image_is_copy(image) && !image->is_read)
            (void)madvise((void *)image->file.data, image->file.size, MADV_DONTNEED);
}

const struct sf_image_layout *sf_image_layout(const struct sf_image *image)
{
    return &image->layout;
}

bool sf_image_is_copy(const struct sf_image *image)
{
    return image->copy || (image->macho && !image->is_mapped);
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

struct sf_bytes sf_image_build_id(const struct sf_image *image)
{
    if (image->macho)
        return (struct sf_bytes){image->macho->uuid, image->macho->has_uuid ? SF_UUID_SIZE : 0};
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);
    return (struct sf_bytes){id, size > 0 ? (size_t)size : 0};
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

Elf_Scn *sf_image_section(const struct sf_image *image, const char *name)
{
    size_t names = 0;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = elf_nextscn(image->elf, NULL); section;
         section = elf_nextscn(image->elf, section)) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *found = header ? elf_strptr(image->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct sf_bytes sf_section_bytes(Elf_Scn *section)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    return data && data->d_buf ? (struct sf_bytes){data->d_buf, data->d_size}
                               : (struct sf_bytes){0};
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
