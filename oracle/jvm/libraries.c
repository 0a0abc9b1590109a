#include "oracle/jvm/libraries.h"

#include "walker/api/base.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct function {
    uint64_t start, size; /* from the library's load address */
    const char *names;
};

/* Never freed or changed once it is in the list. */
struct library {
    char *loaded_as;
    char *path; /* with links resolved */
    /* Without .symtab, a debug file may know a function by a name that this file lacks. */
    bool has_all_names;
    SF_ARRAY(struct function) functions; /* sorted */
    const struct library *next;
};

static _Atomic(const struct library *) libraries;

static const struct library *find_library(const char *loaded_as)
{
    const struct library *library = libraries;
    while (library && strcmp(library->loaded_as, loaded_as) != 0)
        library = library->next;
    return library;
}

static Elf_Scn *find_section(Elf *elf, uint32_t type, GElf_Shdr *header)
{
    Elf_Scn *section = elf_nextscn(elf, NULL);
    while (section && !(gelf_getshdr(section, header) && header->sh_type == type))
        section = elf_nextscn(elf, section);
    return section;
}

static bool read_functions(Elf *elf, struct library *library)
{
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, SHT_SYMTAB, &header);
    library->has_all_names = section;
    if (!section && !(section = find_section(elf, SHT_DYNSYM, &header)))
        return true;
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size && name &&
            !sf_array_push(&library->functions,
                           (struct function){symbol.st_value, symbol.st_size, name}))
            return false;
    }
    return true;
}

static int compare_starts(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool sort_and_join_aliases(struct library *library)
{
    struct function *functions = library->functions.items;
    size_t last = 0;
    if (!library->functions.count)
        return true;
    qsort(functions, library->functions.count, sizeof *functions, compare_starts);
    for (size_t i = 1; i < library->functions.count; i++) {
        char *joined;
        if (functions[i].start != functions[last].start)
            functions[++last] = functions[i];
        else if (asprintf(&joined, "%s\n%s", functions[last].names, functions[i].names) >= 0)
            functions[last].names = joined;
        else
            return false;
    }
    library->functions.count = last + 1;
    return true;
}

/* The file stays mapped, for its names. One that cannot be read is added with no functions. */
static void add_library(const char *loaded_as)
{
    struct library *library = calloc(1, sizeof *library);
    if (!library || !(library->loaded_as = strdup(loaded_as))) {
        free(library);
        return;
    }
    library->path = realpath(*loaded_as ? loaded_as : "/proc/self/exe", NULL);
    int file = library->path ? open(library->path, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0) {
        Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
        if (!read_functions(elf, library) || !sort_and_join_aliases(library))
            library->functions.count = 0;
        close(file);
    }
    library->next = libraries;
    libraries = library;
}

/* Stops at the first library that has not been read, so as to read it without the loader's lock. */
static int copy_unread_name(struct dl_phdr_info *loaded, size_t size, void *name)
{
    (void)size;
    return !find_library(loaded->dlpi_name) &&
           snprintf(name, PATH_MAX, "%s", loaded->dlpi_name) >= 0;
}

void sf_own_libraries_refresh(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char name[PATH_MAX];
    if (pthread_mutex_trylock(&lock))
        return;
    elf_version(EV_CURRENT);
    for (bool is_added = true; is_added && dl_iterate_phdr(copy_unread_name, name);) {
        const struct library *newest = libraries;
        add_library(name);
        is_added = libraries != newest;
    }
    pthread_mutex_unlock(&lock);
}

/* The last function that starts at or before the offset, if it reaches that far. */
static const struct function *function_at(const struct library *library, uint64_t offset)
{
    const struct function *functions = library->functions.items;
    size_t low = 0;
    for (size_t high = library->functions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (functions[middle].start > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low && offset - functions[low - 1].start < functions[low - 1].size ? &functions[low - 1]
                                                                              : NULL;
}

struct sf_listing sf_list_library_code(uint64_t address)
{
    struct dl_find_object object;
    const struct library *library = _dl_find_object((void *)(uintptr_t)address, &object) == 0
                                        ? find_library(object.dlfo_link_map->l_name)
                                        : NULL;
    if (!library)
        return (struct sf_listing){0};
    struct sf_listing listing = {.is = SF_LISTED_LIBRARY,
                                 .file = library->path ? basename(library->path) : NULL,
                                 .address = address};
    uint64_t base = object.dlfo_link_map->l_addr;
    const struct function *function = function_at(library, address - base);
    if (function) {
        listing.name = library->has_all_names ? function->names : NULL;
        listing.function = base + function->start;
    }
    return listing;
}
