#include "walker/live/os.h"
#include "walker/live/own_memory.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

/* A list that is changing may lead in a circle. */
#define MAX_STEPS 4096

/* The loader's r_debug, as it is from glibc 2.35 on. Version 1 ends before `next`. */
struct name_space {
    int32_t version;
    uint64_t first_map, breakpoint, state, loader_base;
    uint64_t next;
};

static _Atomic uint64_t first_name_space;

static int count_changes(struct dl_phdr_info *library, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = (uint64_t)library->dlpi_adds << 32 | (uint32_t)library->dlpi_subs;
    return 1;
}

uint64_t sf_os_library_changes(void)
{
    uint64_t changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    return changes;
}

struct library_visit {
    void (*visit)(const struct sf_os_library *library, void *context);
    void *context;
    size_t permanent_count, count;
};

static uint64_t name_space_after(const struct sf_memory *memory, uint64_t address)
{
    struct name_space space;
    return sf_read(memory, address, &space, sizeof space) && space.version >= 2 ? space.next : 0;
}

/* Follows the lists that the loader keeps for debuggers. A header lies at the base, except in a
 * program that is linked for fixed addresses, or a prelinked library. */
static void visit_link_maps(const struct sf_memory *memory, uint64_t space,
                            const struct library_visit *visit)
{
    unsigned steps = 0;
    for (; space && ++steps < MAX_STEPS; space = name_space_after(memory, space)) {
        uint64_t at = 0;
        (void)sf_read_word(memory, space + offsetof(struct name_space, first_map), &at);
        for (struct link_map map;
             at && ++steps < MAX_STEPS && sf_read(memory, at, &map, sizeof map);
             at = (uintptr_t)map.l_next)
            visit->visit(&(struct sf_os_library){.header = map.l_addr, .path = map.l_name},
                         visit->context);
    }
}

static void find_name_spaces(const struct dl_phdr_info *program)
{
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        if (program->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(program->dlpi_addr + program->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_DEBUG)
                first_name_space = entry->d_un.d_ptr;
    }
}

static uint64_t header_of(const struct dl_phdr_info *library)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_LOAD)
            return library->dlpi_addr + library->dlpi_phdr[i].p_vaddr -
                   library->dlpi_phdr[i].p_offset;
    return 0;
}

/* The loader lists itself among the program's own libraries, and adds later ones at the end. */
static int count_up_to_loader(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    ++*(size_t *)count;
    return library->dlpi_addr == getauxval(AT_BASE);
}

static const char *path_of_program(void)
{
    static const char link[] = "/proc/self/exe";
    const char *as_started = (const char *)getauxval(AT_EXECFN);
    return access(link, F_OK) == 0 || !as_started ? link : as_started;
}

static int visit_one(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct library_visit *visit = context;
    struct sf_os_library library = {.header = header_of(info),
                                    .path = info->dlpi_name,
                                    .is_permanent = visit->count < visit->permanent_count};
    if (visit->count++ == 0) {
        find_name_spaces(info);
        library.path = path_of_program();
    } else if (library.header == getauxval(AT_SYSINFO_EHDR)) {
        library.path = "[vdso]";
        library.is_permanent = true;
    }
    visit->visit(&library, visit->context);
    return 0;
}

void sf_os_visit_libraries(void (*visit)(const struct sf_os_library *library, void *context),
                           void *context)
{
    struct library_visit state = {.visit = visit, .context = context};
    if (!dl_iterate_phdr(count_up_to_loader, &state.permanent_count))
        state.permanent_count = 1;
    dl_iterate_phdr(visit_one, &state);
    /* That leaves out what dlmopen has loaded. */
    visit_link_maps(&sf_own_memory, name_space_after(&sf_own_memory, first_name_space), &state);
}

struct library_search {
    uint64_t address;
    struct sf_os_library nearest;
};

static void keep_if_nearer(const struct sf_os_library *library, void *context)
{
    struct library_search *search = context;
    if (library->header <= search->address && library->header > search->nearest.header)
        search->nearest = *library;
}

bool sf_os_library_below(const struct sf_memory *memory, uint64_t address,
                         struct sf_os_library *library)
{
    struct library_search search = {.address = address};
    visit_link_maps(memory, first_name_space,
                    &(struct library_visit){.visit = keep_if_nearer, .context = &search});
    *library = search.nearest;
    return library->header != 0;
}
