/* Mach-O symbols have no sizes: a function ends where the next one starts. */
#include "walker/core/base/memory.h"
#include "walker/image/image_private.h"
#include "walker/image/macho.h"
#include "walker/image/sort.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NAME_SIZE 4096

enum {
    TYPE_MASK = 0xee, /* the bits of a debugging symbol, and the type */
    IN_SECTION = 0x0e,
    EXTERNAL = 0x01,
};

struct nlist {
    uint32_t name;
    uint8_t type, section;
    uint16_t description;
    uint64_t value;
};

struct start {
    uint64_t address;
    uint32_t name; /* 0 for none */
    bool external;
};

struct starts {
    struct start *items;
    size_t count;
    size_t capacity;
};

/* Collects the symbols that are defined within `range`. */
static bool add_symbols(const struct sf_macho *macho, struct sf_macho_part range,
                        struct starts *starts)
{
    unsigned char *bytes = NULL;
    bool added = sf_macho_copy(macho, macho->symbols, &bytes);
    struct sf_bytes table = {bytes, bytes ? macho->symbols.size : 0};
    struct nlist symbol;
    for (size_t i = 0; added && sf_bytes_item(table, i, &symbol, sizeof symbol); i++) {
        struct start start = {symbol.value - macho->linked_address, symbol.name,
                              symbol.type & EXTERNAL};
        if ((symbol.type & TYPE_MASK) == IN_SECTION && start.address - range.address < range.size)
            added = sf_array_push(starts, start);
    }
    free(bytes);
    return added;
}

/* LC_FUNCTION_STARTS survives stripping: the distance to each function, in LEB128. */
static bool add_function_starts(const struct sf_macho *macho, struct starts *starts)
{
    unsigned char *bytes = NULL;
    bool added = sf_macho_copy(macho, macho->function_starts, &bytes);
    uint64_t address = 0;
    unsigned shift = 0;
    for (size_t i = 0; added && bytes && i < macho->function_starts.size && shift < 64; i++) {
        address += (uint64_t)(bytes[i] & 0x7f) << shift;
        shift = bytes[i] & 0x80 ? shift + 7 : 0;
        if (shift == 0 && address - macho->text.address < macho->text.size)
            added = sf_array_push(starts, (struct start){.address = address});
    }
    free(bytes);
    return added;
}

/* Of several at one address, the best name comes first. */
static int compare_starts(const void *left, const void *right)
{
    const struct start *a = left;
    const struct start *b = right;
    if (a->address != b->address)
        return sf_compare_first_words(a, b);
    if (a->external != b->external)
        return b->external - a->external;
    return (a->name < b->name) - (a->name > b->name);
}

/* Without the underscore that C names get. */
static const char *read_name(const struct sf_macho *macho, uint32_t offset,
                             char buffer[MAX_NAME_SIZE])
{
    if (offset == 0 || offset >= macho->names.size ||
        !sf_read_string(&macho->memory, macho->header + macho->names.address + offset, buffer,
                        MAX_NAME_SIZE))
        return "";
    return buffer + (buffer[0] == '_');
}

bool sf_macho_functions(const struct sf_macho *macho, const struct sf_wanted *wanted,
                        struct sf_symbol_table *table)
{
    struct starts starts = {0};
    bool added = add_symbols(macho, macho->text, &starts) && add_function_starts(macho, &starts);
    if (starts.count > 0)
        qsort(starts.items, starts.count, sizeof *starts.items, compare_starts);
    for (size_t i = 0, next = 0; added && i < starts.count; i = next) {
        const struct start *start = &starts.items[i];
        while (next < starts.count && starts.items[next].address == start->address)
            next++;
        uint64_t end = next < starts.count ? starts.items[next].address
                                           : macho->text.address + macho->text.size;
        char name[MAX_NAME_SIZE];
        if (sf_wanted_includes(wanted, start->address, end))
            added = sf_symbol_table_add_copy(table, start->address, end - start->address,
                                             read_name(macho, start->name, name), "");
    }
    free(starts.items);
    return added;
}

bool sf_macho_variables(const struct sf_image *image, struct sf_symbol_table *table)
{
    const struct sf_image_layout *layout = &image->layout;
    struct sf_macho_part data = {layout->data_start, layout->data_end - layout->data_start};
    struct starts starts = {0};
    bool added = data.size == 0 || add_symbols(image->macho, data, &starts);
    for (size_t i = 0; added && i < starts.count; i++) {
        char buffer[MAX_NAME_SIZE];
        const struct start *start = &starts.items[i];
        const char *name = start->external ? read_name(image->macho, start->name, buffer) : "";
        if (sf_is_jvm_variable(name))
            added = sf_symbol_table_add_copy(table, start->address, SF_WORD_SIZE, name, "");
    }
    free(starts.items);
    return added;
}
