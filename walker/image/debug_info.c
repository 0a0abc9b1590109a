#include "walker/image/debug_info_private.h"

#include "walker/image/cfi.h"
#include "walker/image/image_private.h"
#include "walker/image/sort.h"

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
    bool has_tried_dwarf, has_tried_shared, has_tried_mini;
    Dwarf *dwarf;
    Dwarf *shared; /* what .gnu_debugaltlink names */
    int shared_fd;
    bool is_whole;
    SF_ARRAY(uint8_t) mini_bytes;
    struct sf_image mini; /* only its `elf` is set */
};

static struct debug_info *info_of(const struct sf_image *image)
{
    return (struct debug_info *)image->extension;
}

static const struct sf_image *holder_of_dwarf(const struct sf_image *image)
{
    return image->debug && sf_image_has_dwarf(image->debug) ? image->debug : image;
}

Dwarf *sf_image_dwarf(const struct sf_image *image)
{
    struct debug_info *info = info_of(image);
    if (info && !info->has_tried_dwarf) {
        info->has_tried_dwarf = true;
        info->dwarf = dwarf_begin_elf(holder_of_dwarf(image)->elf, DWARF_C_READ, NULL);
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
        struct sf_bytes packed = sf_section_bytes(sf_image_section(image, ".gnu_debugdata"));
        if (packed.size > 0 && unpack(packed, info))
            info->mini.elf = elf_memory((char *)info->mini_bytes.items, info->mini_bytes.count);
    }
    info->has_tried_mini = true;
    return info->mini.elf ? &info->mini : NULL;
}

struct function_list {
    SF_ARRAY(struct sf_range) ranges;
};

/* In .debug_frame, an FDE begins with its address and its length as whole words. */
static bool list_functions(const struct sf_image *image, Elf_Data *data,
                           const struct sf_wanted *wanted, struct function_list *list)
{
    const unsigned char *ident = (unsigned char *)elf_getident(holder_of_dwarf(image)->elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0;
         dwarf_next_cfi(ident, data, false, at, &next, &entry) == 0 && next > at; at = next) {
        uint64_t words[2];
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof words)
            continue;
        memcpy(words, entry.fde.start, sizeof words);
        struct sf_range range = {words[0], words[0] + words[1]};
        if (range.start && range.start >= image->layout.code_start &&
            words[1] <= sf_image_bytes_at(image, range.start).size &&
            sf_wanted_includes(wanted, range.start, range.end) &&
            !sf_array_push(&list->ranges, range))
            return false;
    }
    if (list->ranges.count > 0)
        qsort(list->ranges.items, list->ranges.count, sizeof *list->ranges.items,
              sf_compare_first_words);
    return true;
}

static bool more_rules(const struct sf_image *image, const struct sf_wanted *wanted,
                       struct sf_unwind_builder *builder)
{
    Elf_Scn *section = sf_image_section(holder_of_dwarf(image), ".debug_frame");
    Dwarf *dwarf = section ? sf_image_dwarf(image) : NULL;
    Dwarf_CFI *cfi = dwarf ? dwarf_getcfi(dwarf) : NULL;
    Elf_Data *data = cfi ? elf_getdata(section, NULL) : NULL;
    struct function_list list = {0};
    bool converted = !data || !data->d_buf || list_functions(image, data, wanted, &list);
    for (size_t i = 0, done = 0; converted && i < list.ranges.count; i++) {
        struct sf_range range = list.ranges.items[i];
        if (range.start < done)
            continue;
        converted = sf_convert_cfi(cfi, image->layout.arch, range.start, range.end, builder);
        done = range.end;
    }
    free(list.ranges.items);
    return converted;
}

static void destroy(struct sf_image_extension *extension)
{
    struct debug_info *info = (struct debug_info *)extension;
    dwarf_end(info->dwarf);
    if (info->shared) {
        dwarf_end(info->shared);
        close(info->shared_fd);
    }
    elf_end(info->mini.elf);
    free(info->mini_bytes.items);
    free(info);
}

void sf_image_enable_debug_info(struct sf_image *image, const char *root)
{
    struct debug_info *info = image->macho || image->extension ? NULL : calloc(1, sizeof *info);
    if (!info)
        return;
    info->extension = (struct sf_image_extension){more_symbols, more_rules, destroy};
    info->root = root;
    image->extension = &info->extension;
}
