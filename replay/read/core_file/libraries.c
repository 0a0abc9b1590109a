#include "replay/read/core_file/libraries.h"

#include "replay/read/core_file/debuginfod.h"
#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>

struct image_search {
    struct sf_core_libraries *libraries;
    const struct sf_core_dump *core;
    struct sf_memory dumped;
    const struct sf_file_finder *finder;
    struct sf_debuginfod debuginfod;
    bool out_of_memory;
};

void sf_core_libraries_deinit(struct sf_core_libraries *libraries)
{
    free(libraries->unconfirmed.items);
}

static void record(struct image_search *search, struct sf_unconfirmed_library library)
{
    search->out_of_memory |= !sf_array_push(&search->libraries->unconfirmed, library);
}

static enum sf_match match_file(const struct image_search *search, const struct sf_image *image,
                                uint64_t address)
{
    static const unsigned char unknown[SF_UUID_SIZE];
    struct sf_bytes id = sf_image_build_id(image);
    for (size_t i = 0; i < search->core->listed.count; i++) {
        const struct sf_listed_image *listed = &search->core->listed.items[i];
        if (listed->address == address && memcmp(listed->uuid, unknown, sizeof unknown) != 0)
            return id.size == sizeof listed->uuid && memcmp(id.data, listed->uuid, id.size) == 0
                       ? SF_MATCH_SAME
                       : SF_MATCH_DIFFERENT;
    }
    return sf_image_match(image, &search->dumped, address);
}

/* Returns the matching file, or NULL with the reason in `library`. */
static struct sf_image *find_file(struct image_search *search,
                                  struct sf_unconfirmed_library *library)
{
    const struct sf_mapping *mapping = library->mapping;
    char path[PATH_MAX];
    for (unsigned i = 0; sf_file_candidate(search->finder, mapping->path, i, path); i++) {
        struct sf_error ignored;
        struct sf_image *image = sf_image_open(path, &ignored);
        if (!image)
            continue;
        enum sf_match match = match_file(search, image, mapping->start);
        if (match == SF_MATCH_UNKNOWN)
            record(search, (struct sf_unconfirmed_library){mapping, SF_LIBRARY_UNCHECKED, i});
        if (match != SF_MATCH_DIFFERENT) {
            sf_prepare_image(search->finder->options, image);
            sf_image_find_debug_file(image, "", path);
            return image;
        }
        if (library->problem == SF_LIBRARY_MISSING)
            *library = (struct sf_unconfirmed_library){mapping, SF_LIBRARY_DIFFERENT, i};
        sf_image_destroy(image);
    }
    return NULL;
}

static struct sf_image *find_supplied(const struct image_search *search, uint64_t address)
{
    const struct sf_input_options *options = search->finder->options;
    for (size_t i = 0; i < options->library_count; i++) {
        struct sf_image *image = sf_open_with_code(options->libraries[i]);
        if (image && match_file(search, image, address) == SF_MATCH_SAME) {
            sf_prepare_image(options, image);
            sf_image_find_debug_file(image, "", options->libraries[i]);
            return image;
        }
        sf_image_destroy(image);
    }
    return NULL;
}

static struct sf_image *find_substitute(struct image_search *search,
                                        struct sf_unconfirmed_library library)
{
    struct sf_error ignored;
    uint64_t start = library.mapping->start;
    struct sf_image *dumped = sf_image_read(&search->dumped, start, &ignored);
    struct sf_image *file = dumped ? sf_debuginfod_fetch_file(&search->debuginfod, dumped) : NULL;
    if (file && sf_image_match(file, &search->dumped, start) == SF_MATCH_SAME) {
        sf_image_destroy(dumped);
        return file;
    }
    sf_image_destroy(file);
    if (dumped)
        sf_prepare_image(search->finder->options, dumped);
    const char *path = library.mapping->path;
    if (dumped ? !sf_image_has_all_symbols(dumped) : strstr(path, ".so") || strstr(path, ".dylib"))
        record(search, library);
    return dumped;
}

static struct sf_image *find_image(void *context, const struct sf_mapping *mapping)
{
    struct image_search *search = context;
    struct sf_error ignored;
    if (mapping->path[0] != '/')
        return sf_image_read(&search->dumped, mapping->start, &ignored);

    struct sf_unconfirmed_library library = {mapping, SF_LIBRARY_MISSING, 0};
    struct sf_image *image = find_file(search, &library);
    if (!image)
        image = find_supplied(search, mapping->start);
    if (!image)
        image = find_substitute(search, library);
    if (!image)
        return NULL;
    sf_prepare_image(search->finder->options, image);
    if (search->finder->options->sysroot)
        sf_image_find_debug_file(image, search->finder->options->sysroot, mapping->path);
    sf_image_find_debug_file(image, "", mapping->path);
    sf_debuginfod_fetch_symbols(&search->debuginfod, image);
    return image;
}

bool sf_core_libraries_load(struct sf_core_libraries *libraries, struct sf_core_dump *core,
                            const struct sf_file_finder *finder, struct sf_module_list *modules,
                            struct sf_error *error)
{
    struct image_search search = {libraries, core, sf_core_dump_view(core), .finder = finder};
    bool loaded = (!finder->options->debuginfod || sf_debuginfod_init(&search.debuginfod, error)) &&
                  sf_module_list_update(modules, &core->mappings, find_image, &search, error) &&
                  (!search.out_of_memory || sf_fail_no_memory(error));
    sf_debuginfod_deinit(&search.debuginfod);
    return loaded;
}

static const char *effect_of_missing(const struct sf_module *module,
                                     const struct sf_mapping *mapping)
{
    if (module && sf_module_has_unwind_tables(module))
        return "only its exported functions have names";
    if (sf_is_libjvm(mapping->path) && !(module && module->variable_count > 0))
        return "Java frames and the JVM's own cannot be walked";
    return "its frames cannot be unwound or named";
}

static bool note(const struct sf_unconfirmed_library *library, const struct sf_file_finder *finder,
                 const struct sf_module *module, struct sf_input *input)
{
    const char *wanted = library->mapping->path;
    const char *cost = effect_of_missing(module, library->mapping);
    const char *option = sf_file_option(finder, wanted);
    char found[PATH_MAX];
    sf_file_candidate(finder, wanted, library->attempt, found);
    if (library->problem == SF_LIBRARY_UNCHECKED)
        return sf_input_note(input, SF_NOTE_UNCHECKED, found);
    if (library->problem == SF_LIBRARY_DIFFERENT)
        return sf_input_note(input, SF_NOTE_DIFFERENT, found, cost, option);
    return sf_input_note(input, SF_NOTE_MISSING, wanted, cost, option);
}

bool sf_core_libraries_note(const struct sf_core_libraries *libraries,
                            const struct sf_file_finder *finder, const struct sf_modules *modules,
                            const struct sf_map *on_stacks, struct sf_input *input)
{
    for (size_t i = 0; i < libraries->unconfirmed.count; i++) {
        const struct sf_unconfirmed_library *library = &libraries->unconfirmed.items[i];
        const struct sf_module *module = sf_module_at(modules, library->mapping->start);
        /* macOS has hundreds of system libraries, and no file for any of them. */
        const char *path = library->mapping->path;
        bool is_apples = strncmp(path, "/System/", strlen("/System/")) == 0 ||
                         (strncmp(path, "/usr/lib/", strlen("/usr/lib/")) == 0 &&
                          strstr(path, ".dylib") && !strstr(path, "/libsystem_kernel."));
        bool matters = (module ? sf_map_find(on_stacks, module->start) != NULL : !is_apples) ||
                       sf_is_libjvm(path);
        if (matters && !note(library, finder, module, input))
            return false;
    }
    return true;
}
