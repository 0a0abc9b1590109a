#include "walker/image/debug_info_private.h"

#include "walker/image/image_private.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of .gnu_debugdata once unpacked, and of xz's working memory. libjvm's has 6 MiB. */
#define MAX_MINI_SIZE (128 << 20)

struct debug_info {
    struct sf_image_extension extension;
    const char *root;
    bool has_tried_elf, has_tried_dwarf, has_tried_shared, has_tried_mini;
    Elf *elf; /* of the file that has the DWARF */
    Dwarf *dwarf;
    Dwarf *shared; /* what .gnu_debugaltlink names */
    int shared_fd;
    bool is_whole;
    SF_ARRAY(uint8_t) mini_bytes;
    struct sf_image mini; /* only its file and sections are set */
};

static struct debug_info *info_of(const struct sf_image *image)
{
    return (struct debug_info *)image->extension;
}

static const struct sf_image *holder_of_dwarf(const struct sf_image *image)
{
    return image->debug && sf_image_has_dwarf(image->debug) ? image->debug : image;
}

/* libelf changes its section headers as it decompresses, so it maps the file for itself. */
static Elf *open_again(const struct sf_image *image)
{
    struct stat status;
    int fd = image->path ? open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    bool is_same = fstat(fd, &status) == 0 && status.st_dev == image->status.st_dev &&
                   status.st_ino == image->status.st_ino;
    Elf *elf = is_same ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    if (elf && (!elf_rawfile(elf, NULL) || elf_cntl(elf, ELF_C_FDDONE) != 0)) {
        elf_end(elf);
        elf = NULL;
    }
    close(fd);
    return elf;
}

static Elf *elf_of(const struct sf_image *image)
{
    struct debug_info *info = info_of(image);
    if (!info->has_tried_elf && sf_image_has_dwarf(holder_of_dwarf(image)))
        info->elf = open_again(holder_of_dwarf(image));
    info->has_tried_elf = true;
    return info->elf;
}

/* libdw decompresses every section that it knows, and passes over those with no bytes. */
static Elf *without_unused_sections(const struct sf_image *holder, Elf *elf)
{
    static const char *const unused[] = {".debug_loc", ".debug_loclists", ".debug_macinfo",
                                         ".debug_macro", ".debug_pubnames"};
    for (size_t i = 0; elf && i < SF_COUNT_OF(unused); i++) {
        size_t index = sf_image_section_index(holder, unused[i]);
        Elf64_Shdr *header = index ? elf64_getshdr(elf_getscn(elf, index)) : NULL;
        if (header)
            header->sh_type = SHT_NOBITS;
    }
    return elf;
}

Dwarf *sf_image_dwarf(const struct sf_image *image)
{
    struct debug_info *info = info_of(image);
    if (info && !info->has_tried_dwarf) {
        info->has_tried_dwarf = true;
        Elf *elf = without_unused_sections(holder_of_dwarf(image), elf_of(image));
        info->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    }
    return info ? info->dwarf : NULL;
}

static bool open_shared(struct debug_info *info, const char *path, struct sf_bytes id)
{
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    Dwarf *shared = dwarf_begin(fd, DWARF_C_READ);
    const void *found = NULL;
    if (!shared || dwelf_elf_gnu_build_id(dwarf_getelf(shared), &found) != (ssize_t)id.size ||
        memcmp(found, id.data, id.size) != 0) {
        dwarf_end(shared);
        close(fd);
        return false;
    }
    info->shared = shared;
    info->shared_fd = fd;
    dwarf_setalt(info->dwarf, shared);
    return true;
}

/* libdw would look for the file by itself, but only on this machine, and take it unchecked. */
static bool find_shared(struct debug_info *info)
{
    const char *link = NULL;
    const void *id_bytes = NULL;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &link, &id_bytes);
    if (id_size <= 0)
        return id_size == 0;
    struct sf_bytes id = {id_bytes, (size_t)id_size};
    const char *const roots[] = {info->root, ""};
    char path[PATH_MAX];
    for (size_t i = 0; i < SF_COUNT_OF(roots); i++) {
        if (sf_build_id_path(id, roots[i], path) && open_shared(info, path, id))
            return true;
        if (link[0] == '/' && snprintf(path, sizeof path, "%s%s", roots[i], link) < PATH_MAX &&
            open_shared(info, path, id))
            return true;
    }
    return false;
}

bool sf_image_dwarf_is_whole(const struct sf_image *image)
{
    struct debug_info *info = info_of(image);
    if (!sf_image_dwarf(image))
        return false;
    if (!info->has_tried_shared)
        info->is_whole = find_shared(info);
    info->has_tried_shared = true;
    return info->is_whole;
}

void sf_image_load_debug_info(const struct sf_image *image)
{
    (void)sf_image_dwarf_is_whole(image);
}

static bool unpack(struct sf_bytes packed, struct debug_info *info)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_MINI_SIZE, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && info->mini_bytes.count < MAX_MINI_SIZE &&
           sf_array_reserve(&info->mini_bytes, BUFSIZ)) {
        stream.next_out = info->mini_bytes.items + info->mini_bytes.count;
        stream.avail_out = info->mini_bytes.capacity - info->mini_bytes.count;
        status = lzma_code(&stream, LZMA_FINISH);
        info->mini_bytes.count = stream.total_out;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

/* Fedora and its kin keep the symbols that are not exported as an ELF file, packed with xz. */
static const struct sf_image *more_symbols(const struct sf_image *image)
{
    struct debug_info *info = info_of(image);
    if (!info->has_tried_mini) {
        struct sf_bytes packed = sf_image_section(image, ".gnu_debugdata").bytes;
        if (packed.size > 0 && unpack(packed, info))
            info->mini.file = (struct sf_bytes){info->mini_bytes.items, info->mini_bytes.count};
        sf_image_find_sections(&info->mini);
    }
    info->has_tried_mini = true;
    return info->mini.sections.size ? &info->mini : NULL;
}

static struct sf_bytes debug_frame(const struct sf_image *image)
{
    size_t index = sf_image_section_index(holder_of_dwarf(image), ".debug_frame");
    Elf_Scn *section = index ? elf_getscn(elf_of(image), index) : NULL;
    const Elf64_Shdr *header = elf64_getshdr(section);
    if (!header || ((header->sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0))
        return (struct sf_bytes){0};
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (struct sf_bytes){data->d_buf, data->d_size}
                               : (struct sf_bytes){0};
}

static void destroy(struct sf_image_extension *extension)
{
    struct debug_info *info = (struct debug_info *)extension;
    dwarf_end(info->dwarf);
    if (info->shared) {
        dwarf_end(info->shared);
        close(info->shared_fd);
    }
    elf_end(info->elf);
    free(info->mini_bytes.items);
    free(info);
}

void sf_image_enable_debug_info(struct sf_image *image, const char *root)
{
    struct debug_info *info = image->macho || image->extension ? NULL : calloc(1, sizeof *info);
    if (!info)
        return;
    info->extension = (struct sf_image_extension){more_symbols, debug_frame, destroy};
    info->root = root;
    image->extension = &info->extension;
}
