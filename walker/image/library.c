#include "walker/image/library.h"

#include "walker/core/unwind/fde.h"
#include "walker/core/unwind/unwind.h"
#include "walker/image/bare_code.h"
#include "walker/image/image_private.h"

#include <stdlib.h>
#include <string.h>

struct sf_library_tables {
    struct sf_library_tables *older;
    struct sf_symbol_table functions;
    struct sf_unwind_table bare_code;
};

/* `view` reads the image by the addresses in its file. */
static struct sf_unwind_tables find_tables(const struct sf_image *image,
                                           const struct sf_memory *view)
{
    struct sf_unwind_tables tables = {.arch = image->layout.arch};
    const Elf64_Phdr *segment = sf_image_segment(image, PT_GNU_EH_FRAME);
    if (segment)
        sf_fde_table_read(view, segment->p_vaddr, &tables.eh_frame_hdr);
    if (!image->macho)
        return tables;
    struct sf_macho_part part = image->macho->compact_unwind;
    uint8_t byte;
    if (part.size > 0 && part.size <= UINT32_MAX && sf_read_u8(view, part.address, &byte))
        tables.unwind_info = (struct sf_range){part.address, part.address + part.size};
    tables.eh_frame = image->macho->dwarf_unwind.address;
    return tables;
}

static struct sf_module describe(const struct sf_image *image, uint64_t header,
                                 const struct sf_memory *view)
{
    const struct sf_image_layout *layout = &image->layout;
    uint64_t base = header - layout->start;
    return (struct sf_module){
        .name = "",
        .base = base,
        .start = header,
        .end = base + layout->end,
        .code_start = base + layout->code_start,
        .code_end = base + layout->code_end,
        .data_start = base + layout->data_start,
        .data_end = base + layout->data_end,
        .tables = find_tables(image, view),
    };
}

bool sf_module_read(const struct sf_memory *memory, uint64_t header, struct sf_module *module)
{
    struct sf_image image = {0};
    if (sf_image_read_headers(&image, memory, header))
        return false;
    struct sf_shifted_memory loaded = {memory, header - image.layout.start};
    struct sf_memory view = sf_shifted_view(&loaded);
    *module = describe(&image, header, &view);
    return module->end > module->start;
}

void sf_module_leave_out_hole(struct sf_module *module, const char *path)
{
    if (strncmp(sf_base_name(path), "ld-", 3) == 0 &&
        module->data_start > module->code_end + (1 << 20))
        module->end = module->code_end;
}

size_t sf_loaded_segments(const struct sf_memory *memory, uint64_t header,
                          struct sf_range *segments, size_t capacity)
{
    struct sf_image image = {0};
    size_t count = 0;
    if (sf_image_read_headers(&image, memory, header))
        return 0;
    for (size_t i = 0; i < image.segment_count && count < capacity; i++) {
        const Elf64_Phdr *segment = &image.segments[i];
        uint64_t start = header - image.layout.start + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R))
            segments[count++] = (struct sf_range){start, start + segment->p_memsz};
    }
    return count;
}

bool sf_library_init(struct sf_library *library, struct sf_image *image, const char *path,
                     size_t path_length, uint64_t header)
{
    struct sf_memory view = sf_image_view(image);
    *library = (struct sf_library){.module = describe(image, header, &view),
                                   .image = image,
                                   .path = strndup(path, path_length)};
    if (!library->path || !sf_image_variables(image, &library->variables))
        return false;
    struct sf_module *module = &library->module;
    module->name = sf_base_name(library->path);
    sf_module_leave_out_hole(module, library->path);
    module->tables.file = view;
    module->variables = library->variables.symbols.items;
    module->variable_count = library->variables.symbols.count;
    return true;
}

void sf_library_deinit(struct sf_library *library)
{
    for (struct sf_library_tables *tables; (tables = library->tables); free(tables)) {
        library->tables = tables->older;
        sf_symbol_table_deinit(&tables->functions);
        sf_unwind_table_deinit(&tables->bare_code);
    }
    sf_fde_indexes_deinit(&library->indexes);
    sf_symbol_table_deinit(&library->variables);
    sf_image_destroy(library->image);
    free(library->path);
}

bool sf_library_cover(struct sf_library *library, const struct sf_wanted *wanted)
{
    struct sf_module module = library->module;
    if (!library->is_indexed && !sf_image_index_fdes(library->image, &module, &library->indexes))
        return false;
    library->is_indexed = true;
    module.tables.indexes = library->indexes.items;
    module.tables.index_count = library->indexes.count;

    struct sf_library_tables *tables = calloc(1, sizeof *tables);
    if (!tables)
        return false;
    tables->older = library->tables;
    library->tables = tables;
    if (!sf_image_functions(library->image, wanted, &tables->functions))
        return false;
    module.functions = tables->functions.symbols.items;
    module.function_count = tables->functions.symbols.count;
    module.row_count = 0;
    if (!sf_add_bare_code(library->image, &module, &tables->bare_code))
        return false;
    module.rows = tables->bare_code.rows.items;
    module.row_count = tables->bare_code.rows.count;
    module.rules = tables->bare_code.rules.items;
    module.rule_count = tables->bare_code.rules.count;

    library->module = module;
    library->is_whole = wanted->everything;
    if (library->is_whole)
        sf_image_release_pages(library->image);
    return true;
}

bool sf_library_detach(struct sf_library *library, bool keeps_image)
{
    library->module.tables.file = (struct sf_memory){0};
    if (keeps_image)
        return true;
    if (!sf_symbol_table_own_names(&library->variables) ||
        (library->tables && !sf_symbol_table_own_names(&library->tables->functions)))
        return false;
    sf_image_destroy(library->image);
    library->image = NULL;
    return true;
}
