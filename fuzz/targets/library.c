/* Reads any bytes, as an ELF or Mach-O file and as a loaded image, for symbols and unwind rules. */
#include "fuzz/engine/target.h"
#include "fuzz/targets/show.h"
#include "walker/api/debug_info.h"

#include <string.h>

enum {
    LOADED_AT = 0x10000000,
    MAX_ROWS = 256,
};

static void use(const struct sf_module *module, const struct sf_memory *memory)
{
    uint64_t at = module->code_start;
    for (unsigned i = 0; i < MAX_ROWS && at < module->code_end; i++) {
        struct sf_row row = sf_module_row(module, memory, at);
        sf_require(module->base + row.end > at, "a row ends after the address that it is for");
        at = module->base + row.end;
    }
    char name[256];
    for (size_t i = 0; i < module->function_count; i++)
        sf_require(sf_demangle(module->functions[i].name, name, sizeof name),
                   "every function has a name");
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
    sf_image_match(image, memory, LOADED_AT);
    sf_image_find_variable(image, "gHotSpotVMStructs");
    struct sf_library library;
    if (sf_library_init(&library, image, "", 0, LOADED_AT) &&
        sf_library_cover(&library, &(struct sf_wanted){.addresses = &address, .count = 1}) &&
        sf_library_cover(&library, &(struct sf_wanted){.everything = true}))
        use(&library.module, NULL);
    sf_library_deinit(&library);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sf_error error;
    struct sf_bytes bytes = {data, size};
    const struct sf_memory file = sf_bytes_view(&bytes);
    struct sf_shifted_memory loaded = {&file, 0 - (uint64_t)LOADED_AT};
    const struct sf_memory memory = sf_shifted_view(&loaded);
    struct sf_module module;
    if (sf_module_read(&memory, LOADED_AT, &module)) {
        module.fingerprint = sf_module_fingerprint(&module, &memory);
        sf_require(sf_module_is_loaded(&module, &memory), "a library is itself");
        use(&module, &memory);
    }
    examine(sf_image_open(sf_file_of(data, size), &error), &memory);
    examine(sf_image_read(&memory, LOADED_AT, &error), &memory);
    return 0;
}
