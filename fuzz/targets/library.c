/* Converts any bytes, as an ELF or Mach-O file and as a loaded image, to symbols and unwind rules.
 */
#include "fuzz/engine/target.h"
#include "fuzz/targets/show.h"
#include "walker/api/debug_info.h"

#include <string.h>

enum {
    LOADED_AT = 0x10000000
};

static bool read_image(void *context, uint64_t address, void *out, size_t size)
{
    const struct sf_bytes *bytes = context;
    uint64_t offset = address - LOADED_AT;
    if (offset > bytes->size || size > bytes->size - offset)
        return false;
    memcpy(out, bytes->data + offset, size);
    return true;
}

static void convert(const struct sf_image *image, const struct sf_wanted *wanted)
{
    struct sf_unwind_table unwind = {0};
    if (sf_image_unwind_rules(image, wanted, &unwind)) {
        const struct sf_unwind_row *rows = unwind.rows.items;
        for (size_t i = 0; i < unwind.rows.count; i++)
            sf_require(rows[i].rule < unwind.rules.count && rows[i].start <= rows[i].end &&
                           (i == 0 || rows[i - 1].start <= rows[i].start),
                       "unwind rows are sorted, and their rules exist");
    }
    sf_unwind_table_deinit(&unwind);

    struct sf_symbol_table table = {0};
    if (sf_image_functions(image, wanted, &table)) {
        char name[256];
        for (size_t i = 0; i < table.symbols.count; i++)
            sf_require(sf_demangle(table.symbols.items[i].name, name, sizeof name),
                       "every function has a name");
    }
    sf_symbol_table_deinit(&table);
}

static void examine(struct sf_image *image, const struct sf_memory *memory)
{
    if (!image)
        return;
    const uint64_t address = sf_image_layout(image)->code_start + 0x140;
    struct sf_source sources[SF_MAX_SOURCES];
    sf_image_enable_debug_info(image, "");
    for (uint64_t at = address - 0x140; at < address + 0x140; at += 16)
        sf_image_sources(image, at, sources);
    convert(image, &(struct sf_wanted){.everything = true});
    convert(image, &(struct sf_wanted){.addresses = &address, .count = 1});
    struct sf_symbol_table variables = {0};
    sf_image_variables(image, &variables);
    sf_symbol_table_deinit(&variables);
    sf_image_match(image, memory, LOADED_AT);
    sf_image_destroy(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sf_error error;
    struct sf_bytes bytes = {data, size};
    const struct sf_memory memory = {read_image, &bytes};
    examine(sf_image_open(sf_file_of(data, size), &error), &memory);
    examine(sf_image_read(&memory, LOADED_AT, &error), &memory);
    return 0;
}
