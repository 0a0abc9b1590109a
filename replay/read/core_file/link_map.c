#include "replay/read/core_file/link_map.h"

#include "walker/api/base.h"

#include <limits.h>
#include <stdio.h>

#define MAX_LOADER_SIZE (1 << 21)
#define MAX_LIBRARIES 16384

/* The 64-bit struct r_debug and struct link_map of <link.h>. */
struct debug_record {
    uint32_t version;
    uint64_t first_library, breakpoint, state, loader_base;
};

struct library_record {
    uint64_t base, name, dynamic_section, next;
};

/* The program's DT_DEBUG points to the record too, but finding that takes the program's file. */
static uint64_t find_first_library(const struct sf_memory *memory, uint64_t loader)
{
    for (uint64_t offset = 0; loader && offset < MAX_LOADER_SIZE; offset += SF_WORD_SIZE) {
        struct debug_record record;
        if (sf_read(memory, loader + offset, &record, sizeof record) &&
            record.loader_base == loader && (record.version == 1 || record.version == 2) &&
            record.breakpoint - loader < MAX_LOADER_SIZE)
            return record.first_library;
    }
    return 0;
}

static bool add_library(struct sf_core_dump *core, const struct library_record *library,
                        bool is_program)
{
    struct sf_memory memory = sf_core_dump_view(core);
    char path[PATH_MAX];
    /* The loader's name is in the program's text, which may not have been dumped. */
    if (!sf_read_string(&memory, is_program ? core->program_path : library->name, path,
                        sizeof path) &&
        library->base == core->loader)
        snprintf(path, sizeof path, "%s",
                 core->arch == SF_ARCH_X86_64 ? "/lib64/ld-linux-x86-64.so.2"
                                              : "/lib/ld-linux-aarch64.so.1");

    const struct sf_core_segment *first =
        sf_core_segment_at(core, is_program ? core->program_headers : library->base);
    const struct sf_core_segment *last = sf_core_segment_at(core, library->dynamic_section);
    if (path[0] != '/' || !first || !last || last->end <= library->base || last < first)
        return true;
    struct sf_mapping mapping = {.start = is_program ? first->start : library->base,
                                 .end = last->end,
                                 .readable = true,
                                 .executable = true,
                                 .path = path};
    return sf_mappings_add(&core->mappings, &mapping);
}

bool sf_add_mappings_from_link_map(struct sf_core_dump *core)
{
    struct sf_memory memory = sf_core_dump_view(core);
    struct library_record library = {.next = find_first_library(&memory, core->loader)};
    for (size_t i = 0; i < MAX_LIBRARIES && library.next &&
                       sf_read(&memory, library.next, &library, sizeof library);
         i++) {
        if (!add_library(core, &library, i == 0))
            return false;
    }
    return true;
}
