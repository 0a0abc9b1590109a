#include "walker/image/dyld_list.h"

#include "walker/core/base/error.h"
#include "walker/image/library.h"
#include "walker/image/macho_format.h"
#include "walker/image/sort.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>

#define MAX_IMAGES 65536
#define MAX_WAIT_MS 1000
#define IMAGES_PER_READ 16

/* dyld_all_image_infos in dyld's mach-o/dyld_images.h, up to version 15 (macOS 10.12). dyld makes
 * `images` null while it changes them, and leaves itself out of them. */
struct infos {
    uint32_t version, count;
    uint64_t images;
    uint64_t unused[2];
    uint64_t dyld_header;
    uint64_t also_unused[18];
    uint64_t stamp;
    uint64_t dyld_path;
};

/* All zeros if they are unreadable, or in the middle of a change. */
static struct infos read_infos(const struct sf_memory *memory, uint64_t address)
{
    struct infos infos;
    bool is_valid = sf_read(memory, address, &infos, sizeof infos) && infos.version >= 15 &&
                    infos.images && infos.count <= MAX_IMAGES;
    return is_valid ? infos : (struct infos){0};
}

static struct sf_dyld_image dyld_itself(const struct infos *infos)
{
    return (struct sf_dyld_image){.header = infos->dyld_header, .path = infos->dyld_path};
}

uint64_t sf_dyld_list_stamp(const struct sf_memory *memory, uint64_t infos)
{
    struct infos now = read_infos(memory, infos);
    return now.stamp * MAX_IMAGES + now.count;
}

static bool try_to_copy(struct sf_dyld_list *list, const struct sf_memory *memory, uint64_t address)
{
    struct infos before = read_infos(memory, address);
    struct sf_dyld_image *items = before.images ? calloc(before.count + 1, sizeof *items) : NULL;
    bool is_read = items && sf_read(memory, before.images, items, before.count * sizeof *items);
    struct infos after = read_infos(memory, address);
    if (!is_read || after.images != before.images || after.count != before.count ||
        after.stamp != before.stamp) {
        free(items);
        return false;
    }
    items[before.count] = dyld_itself(&before);
    free(list->items);
    *list = (struct sf_dyld_list){items, before.count + 1};
    qsort(items, list->count, sizeof *items, sf_compare_first_words);
    return true;
}

bool sf_dyld_list_copy(struct sf_dyld_list *list, const struct sf_memory *memory, uint64_t infos)
{
    for (unsigned waited = 0; !try_to_copy(list, memory, infos); waited++) {
        uint32_t version;
        if (waited == MAX_WAIT_MS || !sf_read(memory, infos, &version, sizeof version))
            return false;
        (void)poll(NULL, 0, 1);
    }
    return true;
}

struct sf_dyld_image sf_dyld_image_below(const struct sf_memory *memory, uint64_t infos,
                                         uint64_t address)
{
    struct infos now = read_infos(memory, infos);
    struct sf_dyld_image nearest = {0}, some[IMAGES_PER_READ];
    if (now.dyld_header <= address)
        nearest = dyld_itself(&now);
    for (size_t first = 0; first < now.count; first += IMAGES_PER_READ) {
        size_t count = now.count - first < IMAGES_PER_READ ? now.count - first : IMAGES_PER_READ;
        if (!sf_read(memory, now.images + first * sizeof *some, some, count * sizeof *some))
            break;
        for (size_t i = 0; i < count; i++)
            if (some[i].header <= address && some[i].header > nearest.header)
                nearest = some[i];
    }
    return nearest;
}

enum sf_dyld_kind sf_dyld_image_kind(const struct sf_memory *memory, struct sf_dyld_image image)
{
    static const char folder[] = "/usr/lib/system/";
    char start[sizeof folder - 1];
    struct sf_macho_header header;
    if (!sf_read(memory, image.header, &header, sizeof header))
        return SF_DYLD_OWN_FILE;
    if (header.file_type == SF_MACHO_LOADER)
        return SF_DYLD_SYSTEM;
    if (!(header.flags & SF_MACHO_IN_SHARED_CACHE))
        return SF_DYLD_OWN_FILE;
    bool is_system = sf_read(memory, image.path, start, sizeof start) &&
                     memcmp(start, folder, sizeof start) == 0;
    return is_system ? SF_DYLD_SYSTEM : SF_DYLD_SHARED;
}

/* A file is quicker to read than memory, but may be gone, or be a universal one. */
static struct sf_image *find_image(void *memory, const struct sf_mapping *mapping)
{
    struct sf_error ignored;
    struct sf_image *image = sf_image_open_loaded(memory, mapping->start, "", mapping->path, true);
    return image ? image : sf_image_read(memory, mapping->start, &ignored);
}

/* One that has been unloaded meanwhile is left out. */
static bool add_mapping(struct sf_mappings *mappings, const struct sf_memory *memory,
                        struct sf_dyld_image image)
{
    char path[PATH_MAX];
    struct sf_module module;
    if (!sf_module_read(memory, image.header, &module) ||
        !sf_read_string(memory, image.path, path, sizeof path) ||
        (mappings->count > 0 && image.header < mappings->items[mappings->count - 1].end))
        return true;
    return sf_mappings_add(
        mappings,
        &(struct sf_mapping){.start = image.header,
                             .end = module.code_end,
                             .readable = true,
                             .executable = true,
                             .goes_unnamed = sf_dyld_image_kind(memory, image) == SF_DYLD_SHARED,
                             .path = path});
}

bool sf_module_list_refresh_from_dyld(struct sf_module_list *list, const struct sf_memory *memory,
                                      uint64_t infos, struct sf_error *error)
{
    struct sf_dyld_list images = {0};
    struct sf_mappings mappings = {0};
    struct sf_memory view = *memory;
    bool is_done = sf_dyld_list_copy(&images, memory, infos) ||
                   sf_fail(error, "cannot read dyld's list of images");
    for (size_t i = 0; is_done && i < images.count; i++)
        is_done = add_mapping(&mappings, memory, images.items[i]) || sf_fail_no_memory(error);
    is_done = is_done && sf_module_list_update(list, &mappings, find_image, &view, error);
    sf_mappings_deinit(&mappings);
    free(images.items);
    return is_done;
}
