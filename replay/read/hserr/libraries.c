#include "replay/read/hserr/libraries.h"

#include "replay/read/hserr/scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Several times what a real log has. They bound the searches below. */
#define MAX_LIBRARIES 4096
#define MAX_SYMBOLS 256
#define MAX_SEARCHES (1 << 22)

void sf_log_libraries_deinit(struct sf_log_libraries *libraries)
{
    free(libraries->list.items);
    sf_map_deinit(&libraries->index_by_base);
    free(libraries->symbols.items);
    sf_mappings_deinit(&libraries->mappings);
}

static bool add_library(struct sf_log_libraries *libraries, char *path, uint64_t base, uint64_t end)
{
    const uint64_t *index = sf_map_find(&libraries->index_by_base, base);
    if (index && end > libraries->list.items[*index].end)
        libraries->list.items[*index].end = end;
    if (index || libraries->list.count == MAX_LIBRARIES)
        return true;
    path[sf_mapping_path_length(path)] = '\0';
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return sf_array_push(&libraries->list, (struct sf_log_library){path, name, base, end, 0}) &&
           sf_map_put(&libraries->index_by_base, base, libraries->list.count - 1);
}

/* The start of the file whose last mapping this is. Its parts lie next to each other. */
static uint64_t find_base(const struct sf_mappings *mappings)
{
    enum {
        MAX_PARTS = 8
    };
    const struct sf_mapping *last = &mappings->items[mappings->count - 1];
    for (size_t back = 0; back < mappings->count && back < MAX_PARTS; back++) {
        const struct sf_mapping *part = last - back;
        if (part->offset == 0 && strcmp(part->path, last->path) == 0)
            return part->start;
    }
    return 0;
}

bool sf_log_libraries_read_map(struct sf_log_libraries *libraries, char *line)
{
    struct sf_mappings *mappings = &libraries->mappings;
    struct sf_mapping mapping;
    if (sf_mapping_parse(line, &mapping)) {
        if (mappings->count > 0 && mapping.start < mappings->items[mappings->count - 1].end)
            return true;
        if (!sf_mappings_add(mappings, &mapping))
            return false;
        uint64_t base = mapping.executable && mapping.path[0] ? find_base(mappings) : 0;
        if (!base || !add_library(libraries, mapping.path, base, mapping.end))
            return !base;
        const uint64_t *index = sf_map_find(&libraries->index_by_base, base);
        if (index)
            libraries->list.items[*index].code_end = mapping.end;
        return true;
    }
    /* Windows has "BASE - END PATH", and macOS "BASE PATH". */
    uint64_t base = 0;
    uint64_t end = 0;
    if (!sf_scan_hex(&line, &base) || (sf_scan(&line, "-") && !sf_scan_hex(&line, &end)))
        return true;
    return add_library(libraries, line + strspn(line, " "), base, end);
}

/* RBX=0x7f10: symbol+0x10 in PATH at 0x7f00, with "<offset 0x10>" where there is no symbol. */
bool sf_log_libraries_read_pointer(struct sf_log_libraries *libraries, char *line)
{
    struct sf_log_symbol symbol = {0};
    uint64_t base = 0;
    if ((!sf_scan_past(&line, "slots:") && !sf_scan_past(&line, "=")) ||
        !sf_scan_hex(&line, &symbol.address) || !sf_scan(&line, ":"))
        return true;
    char *name = sf_scan_until(&line, " in ");
    char *path = name ? sf_scan_until(&line, " at 0x") : NULL;
    if (!path)
        return true;
    line -= strlen("0x");
    if (!sf_scan_hex(&line, &base) || symbol.address < base || symbol.address == UINT64_MAX)
        return true;

    char *plus = strrchr(name, '+');
    char *offset = plus ? plus + 1 : NULL;
    if (offset && sf_scan_hex(&offset, &symbol.offset) && libraries->symbols.count < MAX_SYMBOLS) {
        symbol.name = sf_scan_cut(name, plus);
        if (!sf_array_push(&libraries->symbols, symbol))
            return false;
    }
    return add_library(libraries, path, base, symbol.address + 1);
}

/* A frame has the name by which its library was loaded, and the map that of the file behind any
 * link: libz.so.1 is libz.so.1.3, and libc.so.6 may be libc-2.17.so. */
static bool may_be_named(const char *file, const char *name)
{
    size_t length = strlen(name);
    const char *suffix = strstr(name, ".so.");
    size_t stem = suffix ? (size_t)(suffix - name) : 0;
    if (strncmp(file, name, length) == 0)
        return !file[length] || (file[length] == '.' && isdigit((unsigned char)file[length + 1]));
    return stem && strncmp(file, name, stem) == 0 && file[stem] == '-' &&
           isdigit((unsigned char)file[stem + 1]);
}

/* Two class loaders may each have unpacked one library, and then only the likely base decides. */
static struct sf_log_library *find_only(const struct sf_log_libraries *libraries, const char *name,
                                        uint64_t likely_base, size_t *count)
{
    struct sf_log_library *found = NULL;
    *count = 0;
    for (size_t i = 0; i < libraries->list.count; i++) {
        struct sf_log_library *library = &libraries->list.items[i];
        if (likely_base && library->base == likely_base)
            return library;
        if (may_be_named(library->name, name)) {
            found = library;
            ++*count;
        }
    }
    return *count == 1 ? found : NULL;
}

/* An emulator maps no code as executable. */
static bool add_unexecutable(struct sf_log_libraries *libraries, const char *name)
{
    for (size_t i = 0; i < libraries->mappings.count && libraries->searches < MAX_SEARCHES;
         i++, libraries->searches++) {
        const struct sf_mapping *mapping = &libraries->mappings.items[i];
        const char *slash = mapping->offset == 0 ? strrchr(mapping->path, '/') : NULL;
        if (slash && may_be_named(slash + 1, name))
            return add_library(libraries, mapping->path, mapping->start, mapping->end);
    }
    return true;
}

bool sf_log_libraries_place(struct sf_log_libraries *libraries, struct sf_stack_frame *frame,
                            uint64_t likely_pc)
{
    struct sf_description *names = &frame->names;
    if (!names->module[0] || names->module_offset > UINT32_MAX)
        return true;
    size_t count = 0;
    uint64_t likely_base = likely_pc ? likely_pc - names->module_offset : 0;
    struct sf_log_library *library = find_only(libraries, names->module, likely_base, &count);
    if (!library && count == 0) {
        if (!add_unexecutable(libraries, names->module))
            return false;
        library = find_only(libraries, names->module, likely_base, &count);
    }
    if (!library)
        return true;
    frame->frame.pc = library->base + names->module_offset;
    if (frame->frame.pc >= library->end)
        library->end = frame->frame.pc + 1;
    return true;
}

struct sf_log_library *sf_log_library_named(const struct sf_log_libraries *libraries,
                                            const char *name)
{
    for (size_t i = 0; i < libraries->list.count; i++) {
        if (strcmp(libraries->list.items[i].name, name) == 0)
            return &libraries->list.items[i];
    }
    return NULL;
}

const struct sf_log_library *sf_log_library_at(const struct sf_log_libraries *libraries,
                                               uint64_t address)
{
    for (size_t i = 0; i < libraries->list.count; i++) {
        const struct sf_log_library *library = &libraries->list.items[i];
        if (address >= library->base && address < library->end)
            return library;
    }
    return NULL;
}

bool sf_log_libraries_describe(const struct sf_log_libraries *libraries, uint64_t pc,
                               struct sf_description *names)
{
    const struct sf_log_library *library = sf_log_library_at(libraries, pc);
    if (!library)
        return false;
    names->module = library->name;
    names->module_offset = pc - library->base;
    for (size_t i = 0; i < libraries->symbols.count; i++) {
        if (libraries->symbols.items[i].address == pc) {
            names->name = libraries->symbols.items[i].name;
            names->symbol_offset = libraries->symbols.items[i].offset;
        }
    }
    return true;
}
