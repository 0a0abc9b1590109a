/* An address's line and inlined functions, from DWARF. */
#include "walker/image/debug_info_private.h"

#include <dwarf.h>
#include <string.h>

/* Of DIEs within each other. */
#define MAX_DEPTH 256

/* Clang writes no index of addresses unless it is told to. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;) {
        if (unit->addr && dwarf_haspc(unit, address) == 1)
            return true;
    }
    return false;
}

/* Searches below `parent`, in its namespaces or else everywhere. */
static bool find_function(Dwarf_Die *parent, uint64_t address, bool everywhere, Dwarf_Die *function)
{
    Dwarf_Die path[MAX_DEPTH];
    size_t depth = dwarf_child(parent, &path[0]) == 0;
    while (depth > 0) {
        Dwarf_Die *die = &path[depth - 1];
        int tag = dwarf_tag(die);
        if (tag == DW_TAG_subprogram && dwarf_haspc(die, address) == 1) {
            *function = *die;
            return true;
        }
        if ((everywhere || tag == DW_TAG_namespace) && depth < MAX_DEPTH &&
            dwarf_child(die, &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth > 0 && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
            depth--;
    }
    return false;
}

/* Moves to the block or inlined call within `scope` that has the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) == 1) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static const char *name_of(Dwarf_Die *function)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    const char *name = NULL;
    for (size_t i = 0; !name && i < sizeof names / sizeof *names; i++)
        name = dwarf_formstring(dwarf_attr_integrate(function, names[i], &attribute));
    return name;
}

/* Line 0 is the compiler's mark for code that comes from no one line. */
static void set_place(struct sf_source *source, const char *path, uint64_t line)
{
    source->file = path ? sf_base_name(path) : NULL;
    source->line = path && line <= INT32_MAX ? (int32_t)line : 0;
}

static void find_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct sf_source *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files = NULL;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        set_place(caller, dwarf_filesrc(files, file, NULL, NULL), line);
}

size_t sf_image_sources(const struct sf_image *image, uint64_t address,
                        struct sf_source sources[SF_MAX_SOURCES])
{
    Dwarf_Die unit;
    if (!sf_image_dwarf_is_whole(image) || !find_unit(sf_image_dwarf(image), address, &unit))
        return 0;

    /* They are found outermost first, so they fill the array from its end. */
    struct sf_source *source = &sources[SF_MAX_SOURCES - 1];
    *source = (struct sf_source){0};
    Dwarf_Die scope;
    /* A lambda, or a method of a local class, may lie within the function that declares it. */
    bool has_function =
        find_function(&unit, address, false, &scope) || find_function(&unit, address, true, &scope);
    if (has_function)
        source->function = name_of(&scope);
    bool is_innermost = true;
    for (size_t depth = 0; has_function && is_innermost && enter_scope(&scope, address); depth++) {
        bool is_call = dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
        if (is_call)
            find_call(&unit, &scope, source);
        is_innermost = depth < MAX_DEPTH && (!is_call || source > sources);
        if (is_call && is_innermost)
            *--source = (struct sf_source){.function = name_of(&scope)};
    }

    Dwarf_Line *row = is_innermost ? dwarf_getsrc_die(&unit, address) : NULL;
    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0)
        set_place(source, dwarf_linesrc(row, NULL, NULL), (unsigned)line);
    size_t count = (size_t)(sources + SF_MAX_SOURCES - source);
    memmove(sources, source, count * sizeof *source);
    return has_function || row ? count : 0;
}
