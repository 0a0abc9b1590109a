/* Function and variable symbols, and names for PLT entries. */
#include "walker/core/base/map.h"
#include "walker/core/base/memory.h"
#include "walker/image/image_private.h"
#include "walker/image/tables.h"

#include <stdlib.h>
#include <string.h>

struct elf_symbols {
    struct sf_bytes entries;
    struct sf_bytes names;
};

static struct elf_symbols make_symbols(struct sf_bytes entries, struct sf_bytes names)
{
    return (struct elf_symbols){entries, sf_string_table(names)};
}

static const char *name_of(const struct elf_symbols *symbols, const Elf64_Sym *symbol)
{
    return sf_string_at(symbols->names, symbol->st_name);
}

/* A GNU hash table gives no count, but its highest chain ends at the last symbol. */
static size_t count_by_gnu_hash(struct sf_bytes hash)
{
    struct {
        uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
    } header;
    if (!sf_bytes_item(hash, 0, &header, sizeof header))
        return 0;
    uint32_t word = 0;
    size_t buckets = (sizeof header + header.bloom_words * sizeof(uint64_t)) / sizeof word;
    size_t last = 0;
    for (size_t i = 0;
         i < header.bucket_count && sf_bytes_item(hash, buckets + i, &word, sizeof word); i++) {
        if (word > last)
            last = word;
    }
    if (last < header.first_hashed)
        return header.first_hashed;
    size_t chain = buckets + header.bucket_count + (last - header.first_hashed);
    while (sf_bytes_item(hash, chain++, &word, sizeof word) && !(word & 1))
        last++;
    return last + 1;
}

/* Found through the dynamic section, since an image from memory has no section headers. */
static struct elf_symbols exported_symbols(const struct sf_image *image)
{
    struct sf_bytes hash = sf_image_dynamic_table(image, DT_HASH, DT_NULL);
    uint32_t chain_count = 0;
    size_t count = sf_bytes_item(hash, 1, &chain_count, sizeof chain_count)
                       ? chain_count
                       : count_by_gnu_hash(sf_image_dynamic_table(image, DT_GNU_HASH, DT_NULL));
    struct sf_bytes entries = sf_image_dynamic_table(image, DT_SYMTAB, DT_NULL);
    if (count < entries.size / sizeof(Elf64_Sym))
        entries.size = count * sizeof(Elf64_Sym);
    return make_symbols(entries, sf_image_dynamic_table(image, DT_STRTAB, DT_STRSZ));
}

static struct elf_symbols symbol_table(const struct sf_image *holder)
{
    struct sf_section section = sf_image_section(holder, ".symtab");
    return make_symbols(section.bytes, sf_image_section_at(holder, section.header.sh_link).bytes);
}

static struct elf_symbols fullest_symbols(const struct sf_image *image)
{
    struct elf_symbols symbols = symbol_table(image->debug ? image->debug : image);
    return symbols.entries.size ? symbols : exported_symbols(image);
}

static bool lies_within(const Elf64_Sym *symbol, uint64_t start, uint64_t end)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_value >= start && symbol->st_value < end &&
           symbol->st_size <= end - symbol->st_value;
}

static bool add(struct sf_symbol_table *table, uint64_t start, uint64_t size, const char *name)
{
    return sf_array_push(&table->symbols,
                         (struct sf_symbol){(uint32_t)start, (uint32_t)size, name});
}

bool sf_image_variables(const struct sf_image *image, struct sf_symbol_table *table)
{
    if (image->macho)
        return sf_macho_variables(image, table);
    struct elf_symbols symbols = exported_symbols(image);
    Elf64_Sym symbol;
    for (size_t i = 0; sf_bytes_item(symbols.entries, i, &symbol, sizeof symbol); i++) {
        const char *name = name_of(&symbols, &symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
            lies_within(&symbol, image->layout.start, image->layout.end) &&
            sf_is_jvm_variable(name) && !add(table, symbol.st_value, symbol.st_size, name))
            return false;
    }
    return true;
}

static uint64_t find(const struct sf_image *image, struct elf_symbols symbols, unsigned type,
                     const char *name)
{
    size_t length = strlen(name);
    Elf64_Sym symbol;
    for (size_t i = 0; sf_bytes_item(symbols.entries, i, &symbol, sizeof symbol); i++) {
        const char *found = name_of(&symbols, &symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == type && strncmp(found, name, length) == 0 &&
            (!found[length] || found[length] == '@') &&
            lies_within(&symbol, image->layout.start, image->layout.end))
            return symbol.st_value;
    }
    return 0;
}

uint64_t sf_image_find_variable(const struct sf_image *image, const char *name)
{
    return image->macho ? 0 : find(image, fullest_symbols(image), STT_OBJECT, name);
}

uint64_t sf_image_find_export(const struct sf_image *image, const char *name)
{
    return find(image, exported_symbols(image), STT_FUNC, name);
}

/* Maps the address of each GOT slot to the index of the symbol that fills it. */
static bool index_got(struct sf_bytes relocations, struct sf_map *slots)
{
    Elf64_Rela entry;
    for (size_t i = 0; sf_bytes_item(relocations, i, &entry, sizeof entry); i++) {
        uint64_t type = ELF64_R_TYPE(entry.r_info);
        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
             type == R_AARCH64_JUMP_SLOT) &&
            !sf_map_put(slots, entry.r_offset, ELF64_R_SYM(entry.r_info)))
            return false;
    }
    return true;
}

/* The GOT slot that an x86-64 PLT entry jumps through: [endbr64] [bnd] jmp *slot(%rip). */
static uint64_t x86_64_got_slot(struct sf_bytes code, uint64_t address)
{
    int32_t distance = 0;
    if (code.size < 8)
        return 0;
    size_t at = memcmp(code.data, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code.data[at] == 0xf2;
    size_t end = at + 2 + sizeof distance;
    if (end > code.size || memcmp(code.data + at, "\xff\x25", 2) != 0)
        return 0;
    memcpy(&distance, code.data + at + 2, sizeof distance);
    return sf_offset(address + end, distance);
}

/* The same on AArch64: adrp x16, page; ldr x17, [x16, #offset]. */
static uint64_t aarch64_got_slot(struct sf_bytes code, uint64_t address)
{
    uint32_t words[2];
    if (!sf_bytes_item(code, 0, words, sizeof words) || (words[0] & 0x9f00001f) != 0x90000010 ||
        (words[1] & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
    uint64_t sign = 1 << 20;
    return ((address >> 12) + (pages ^ sign) - sign) * 4096 +
           (uint64_t)(words[1] >> 10 & 0xfff) * 8;
}

struct plt_naming {
    const struct sf_image *image;
    const struct sf_wanted *wanted;
    struct elf_symbols symbols;
    struct sf_map slots;
};

static bool name_plt_section(struct plt_naming *naming, const char *section_name,
                             uint64_t usual_entry_size, struct sf_symbol_table *table)
{
    const struct sf_image *image = naming->image;
    const Elf64_Shdr header = sf_image_section(image, section_name).header;
    if (header.sh_size == 0 || header.sh_size > sf_image_bytes_at(image, header.sh_addr).size ||
        !sf_wanted_includes(naming->wanted, header.sh_addr, header.sh_addr + header.sh_size))
        return true;
    if (naming->slots.count == 0 &&
        (!index_got(sf_image_dynamic_table(image, DT_JMPREL, DT_PLTRELSZ), &naming->slots) ||
         !index_got(sf_image_dynamic_table(image, DT_RELA, DT_RELASZ), &naming->slots)))
        return false;

    uint64_t size = header.sh_entsize >= 8 ? header.sh_entsize : usual_entry_size;
    for (uint64_t i = 0; i < header.sh_size / size; i++) {
        uint64_t start = header.sh_addr + i * size;
        struct sf_bytes code = sf_image_bytes_at(image, start);
        const uint64_t *index = sf_map_find(&naming->slots, image->layout.arch == SF_ARCH_X86_64
                                                                ? x86_64_got_slot(code, start)
                                                                : aarch64_got_slot(code, start));
        Elf64_Sym symbol;
        if (index && sf_wanted_includes(naming->wanted, start, start + size) &&
            sf_bytes_item(naming->symbols.entries, *index, &symbol, sizeof symbol) &&
            !sf_symbol_table_add_copy(table, start, size, name_of(&naming->symbols, &symbol),
                                      "@plt"))
            return false;
    }
    return true;
}

static bool add_plt_entries(const struct sf_image *image, const struct sf_wanted *wanted,
                            struct sf_symbol_table *table)
{
    struct plt_naming naming = {image, wanted, exported_symbols(image), {0}};
    /* A hash table need not count the imported symbols. */
    naming.symbols.entries = sf_image_dynamic_table(image, DT_SYMTAB, DT_NULL);
    bool named = name_plt_section(&naming, ".plt", 16, table) &&
                 name_plt_section(&naming, ".plt.sec", 16, table) &&
                 name_plt_section(&naming, ".plt.got", 8, table);
    sf_map_deinit(&naming.slots);
    return named;
}

/* Among aliases, the name that a caller would write comes first: "read" before "__libc_read", and
 * "raise" before "gsignal". */
static int compare_symbols(const void *left, const void *right)
{
    const struct sf_symbol *a = left;
    const struct sf_symbol *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    size_t a_underscores = strspn(a->name, "_");
    size_t b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores ? -1 : 1;
    size_t a_length = strcspn(a->name, "@");
    size_t b_length = strcspn(b->name, "@");
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void sort_and_drop_aliases(struct sf_symbol_table *table)
{
    struct sf_symbol *symbols = table->symbols.items;
    if (table->symbols.count == 0)
        return;
    qsort(symbols, table->symbols.count, sizeof *symbols, compare_symbols);
    size_t kept = 1;
    for (size_t i = 1; i < table->symbols.count; i++) {
        if (symbols[i].start != symbols[kept - 1].start)
            symbols[kept++] = symbols[i];
    }
    table->symbols.count = kept;
}

static bool add_functions(const struct sf_image *image, struct elf_symbols symbols,
                          const struct sf_wanted *wanted, struct sf_symbol_table *table)
{
    Elf64_Sym symbol;
    for (size_t i = 0; sf_bytes_item(symbols.entries, i, &symbol, sizeof symbol); i++) {
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_size > 0 &&
            lies_within(&symbol, image->layout.code_start, image->layout.code_end) &&
            sf_wanted_includes(wanted, symbol.st_value, symbol.st_value + symbol.st_size) &&
            !add(table, symbol.st_value, symbol.st_size, name_of(&symbols, &symbol)))
            return false;
    }
    return true;
}

bool sf_image_functions(const struct sf_image *image, const struct sf_wanted *wanted,
                        struct sf_symbol_table *table)
{
    if (image->macho)
        return sf_macho_functions(image->macho, wanted, table);
    const struct sf_image *more = image->extension && !sf_image_has_all_symbols(image)
                                      ? image->extension->more_symbols(image)
                                      : NULL;
    if (!add_functions(image, fullest_symbols(image), wanted, table) ||
        (more && !add_functions(image, symbol_table(more), wanted, table)) ||
        !add_plt_entries(image, wanted, table))
        return false;
    sort_and_drop_aliases(table);
    return true;
}
