#include "walker/image/fde_index.h"

#include "walker/core/unwind/fde.h"
#include "walker/image/image_private.h"

#include <stdlib.h>

void sf_fde_indexes_deinit(struct sf_fde_indexes *indexes)
{
    for (size_t i = 0; i < indexes->count; i++)
        free((void *)indexes->items[i].places);
    *indexes = (struct sf_fde_indexes){0};
}

static int compare_places(const void *left, const void *right)
{
    const struct sf_fde_place *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* The FDE of a function that the linker has dropped says that it is at 0. */
static bool is_code(const struct sf_image_layout *layout, struct sf_range range)
{
    return range.start > 0 && range.start < range.end && range.start >= layout->code_start &&
           range.end <= layout->code_end;
}

static bool add_index(const struct sf_image *image, struct sf_memory memory, bool is_debug_frame,
                      struct sf_range section, struct sf_fde_indexes *indexes)
{
    SF_ARRAY(struct sf_fde_place) places = {0};
    for (uint64_t at = section.start, next;
         at < section.end && at <= UINT32_MAX && (next = sf_cfi_next_record(&memory, at));
         at = next) {
        struct sf_fde fde;
        if (sf_fde_read(&memory, is_debug_frame, at, &fde) && is_code(&image->layout, fde.code) &&
            !sf_array_push(&places,
                           (struct sf_fde_place){(uint32_t)fde.code.start, (uint32_t)at})) {
            free(places.items);
            return false;
        }
    }
    if (places.count == 0)
        return true;
    qsort(places.items, places.count, sizeof *places.items, compare_places);
    indexes->items[indexes->count++] = (struct sf_fde_index){
        is_debug_frame ? memory : (struct sf_memory){0}, places.items, places.count};
    return true;
}

/* Before release 17, ld64.lld does not say in __unwind_info where a function's FDE is. */
static struct sf_range unsearchable_eh_frame(const struct sf_image *image,
                                             const struct sf_module *module)
{
    struct sf_macho_part part = {0};
    if (image->macho) {
        part = image->macho->dwarf_unwind;
    } else if (module->tables.eh_frame_hdr.count == 0) {
        Elf64_Shdr header = sf_image_section(image, ".eh_frame").header;
        part = (struct sf_macho_part){header.sh_addr, header.sh_size};
    }
    return (struct sf_range){part.address, part.address + part.size};
}

bool sf_image_index_fdes(const struct sf_image *image, const struct sf_module *module,
                         struct sf_fde_indexes *indexes)
{
    sf_fde_indexes_deinit(indexes);
    if (image->extension)
        indexes->debug_frame = image->extension->debug_frame(image);
    return add_index(image, sf_image_view(image), false, unsearchable_eh_frame(image, module),
                     indexes) &&
           add_index(image, sf_bytes_view(&indexes->debug_frame), true,
                     (struct sf_range){0, indexes->debug_frame.size}, indexes);
}
