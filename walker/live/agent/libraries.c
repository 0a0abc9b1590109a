#include "walker/live/agent/libraries.h"

#include "walker/core/base/error.h"
#include "walker/image/library.h"
#include "walker/image/sort.h"
#include "walker/live/lasting_memory.h"
#include "walker/live/os.h"
#include "walker/live/own_memory.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MAX_SEGMENTS 8

struct entry {
    struct entry *next;
    struct sf_module module;
    char *path;
    bool is_listed;   /* by the loader, in the latest update */
    bool is_resolved; /* `path` has no symbolic link */
    bool has_tried_symbols;
    struct sf_library symbols;
};

/* The libraries at one moment. It never changes. */
struct listing {
    struct listing *older;
    struct sf_modules modules;
    struct sf_module items[];
};

/* What walks may still be using. */
struct leftovers {
    struct entry *entries;
    struct listing *listings;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;
static _Atomic(struct listing *) published;
static struct leftovers replaced, retired;
static uint64_t listed_changes, in_jvm;
static bool is_up_to_date;

/* The header of a deferred library that a walk has met. If another walk overwrites it, the library
 * is met again. */
static _Atomic uint64_t met_header;

static bool holds(const struct sf_module *module, uint64_t address)
{
    return address >= module->start && address < module->end;
}

/* Signal-safe. HotSpot is never unloaded, and the agent is linked so that it cannot be. */
static bool describe(const struct sf_memory *memory, const struct sf_os_library *library,
                     struct sf_module *module)
{
    if (!sf_module_read(memory, library->header, module))
        return false;
    if (library->is_permanent)
        sf_module_leave_out_hole(module, library->path);
    if (!library->is_permanent && !holds(module, in_jvm) && !holds(module, (uintptr_t)&lock)) {
        module->loaders_path = (uintptr_t)library->path;
        module->fingerprint = sf_module_fingerprint(module, memory);
    }
    return true;
}

static void note_library(const struct sf_os_library *library, void *met)
{
    for (struct entry *entry = entries; entry; entry = entry->next) {
        if (entry->module.start == library->header &&
            sf_module_is_loaded(&entry->module, &sf_own_memory)) {
            entry->is_listed = true;
            return;
        }
    }
    struct sf_module module;
    char path[PATH_MAX];
    if ((library->is_deferred && library->header != *(const uint64_t *)met) ||
        !describe(&sf_own_memory, library, &module))
        return;
    (void)sf_read_string(&sf_own_memory, (uintptr_t)library->path, path, sizeof path);
    struct entry *entry = malloc(sizeof *entry);
    char *copy = entry ? strdup(path) : NULL;
    if (!copy) {
        is_up_to_date = false;
        free(entry);
        return;
    }
    *entry = (struct entry){.next = entries, .module = module, .path = copy, .is_listed = true};
    entries = entry;
}

/* A module has the name of its file, as it has in a core. */
static void resolve_path(struct entry *entry)
{
    char *real = realpath(entry->path, NULL);
    if (real) {
        free(entry->path);
        entry->path = real;
    }
    entry->module.name = sf_base_name(entry->path);
    entry->is_resolved = true;
}

static int compare_modules(const void *left, const void *right)
{
    return sf_compare_first_words(&((const struct sf_module *)left)->start,
                                  &((const struct sf_module *)right)->start);
}

static bool publish(void)
{
    size_t count = 0;
    for (const struct entry *entry = entries; entry; entry = entry->next)
        count += entry->is_listed;
    struct listing *listing = malloc(sizeof *listing + count * sizeof listing->items[0]);
    if (!listing)
        return is_up_to_date = false;
    listing->modules =
        (struct sf_modules){.items = listing->items, .address_bits = sf_host_address_bits()};
    for (const struct entry *entry = entries; entry; entry = entry->next)
        if (entry->is_listed)
            listing->items[listing->modules.count++] = entry->module;
    qsort(listing->items, count, sizeof listing->items[0], compare_modules);
    struct listing *old = atomic_exchange(&published, listing);
    if (old) {
        old->older = replaced.listings;
        replaced.listings = old;
    }
    return true;
}

static bool list_libraries(void)
{
    uint64_t met = atomic_exchange(&met_header, 0);
    listed_changes = sf_os_library_changes();
    is_up_to_date = true;
    for (struct entry *entry = entries; entry; entry = entry->next)
        entry->is_listed = false;
    sf_os_visit_libraries(note_library, &met);
    for (struct entry *entry = entries; entry && !entry->is_resolved; entry = entry->next)
        resolve_path(entry);
    if (!publish())
        return false;
    for (struct entry **link = &entries, *entry; (entry = *link);) {
        if (entry->is_listed) {
            link = &entry->next;
        } else {
            *link = entry->next;
            entry->next = replaced.entries;
            replaced.entries = entry;
        }
    }
    return true;
}

/* From the file if that is the same build, and otherwise those that are exported. */
static void read_symbols(struct entry *entry)
{
    const struct sf_module bare = entry->module;
    bool is_permanent = !bare.fingerprint;
    struct sf_error ignored;
    struct sf_image *image =
        sf_image_open_loaded(&sf_own_memory, bare.start, "", entry->path, !is_permanent);
    bool has_file = image;
    if (has_file)
        sf_image_find_debug_file(image, "", entry->path);
    else
        image = sf_image_read(&sf_own_memory, bare.start, &ignored);
    entry->has_tried_symbols = true;
    if (!image ||
        !sf_library_init(&entry->symbols, image, entry->path, strlen(entry->path), bare.start) ||
        !sf_library_cover(&entry->symbols, &(struct sf_wanted){.everything = true}) ||
        !sf_library_detach(&entry->symbols, is_permanent && has_file) ||
        !sf_module_is_loaded(&bare, &sf_own_memory))
        return;
    entry->module = entry->symbols.module;
    entry->module.loaders_path = bare.loaders_path;
    entry->module.fingerprint = bare.fingerprint;
}

bool sf_libraries_init(uint64_t address_in_jvm, struct sf_error *error)
{
    in_jvm = address_in_jvm;
    if (!list_libraries())
        return sf_fail_no_memory(error);
    const struct sf_module *jvm = sf_module_at(&published->modules, in_jvm);
    if (!jvm)
        return sf_fail(error, "cannot find the JVM's library");
    struct sf_range segments[MAX_SEGMENTS];
    size_t count = sf_loaded_segments(&sf_own_memory, jvm->start, segments, MAX_SEGMENTS);
    for (size_t i = 0; i < count; i++)
        sf_lasting_add_segment(segments[i]);
    return true;
}

/* After a failure, frames lack their names, or are found anew in each walk. */
void sf_libraries_update(void)
{
    pthread_mutex_lock(&lock);
    if (!is_up_to_date || met_header || listed_changes != sf_os_library_changes())
        (void)list_libraries();
    bool has_new_symbols = false;
    for (struct entry *entry = entries; entry && !entry->has_tried_symbols; entry = entry->next) {
        read_symbols(entry);
        has_new_symbols = true;
    }
    if (has_new_symbols)
        (void)publish();
    pthread_mutex_unlock(&lock);
}

bool sf_libraries_retire(void)
{
    pthread_mutex_lock(&lock);
    if (!retired.listings) {
        retired = replaced;
        replaced = (struct leftovers){0};
    }
    pthread_mutex_unlock(&lock);
    return retired.listings;
}

void sf_libraries_free_retired(void)
{
    for (struct listing *listing; (listing = retired.listings); free(listing))
        retired.listings = listing->older;
    for (struct entry *entry; (entry = retired.entries); free(entry)) {
        retired.entries = entry->next;
        sf_library_deinit(&entry->symbols);
        free(entry->path);
    }
}

/* The rest is signal-safe. */

/* Moves the list to the walker's own room, less the modules that overlap `range`. Returns the place
 * of that range in it. */
static size_t drop_modules(struct sf_own_modules *own, struct sf_range range)
{
    struct sf_modules *modules = own->modules;
    size_t count = 0, below = 0;
    if (!sf_libraries_are_doubted(modules, own)) {
        own->attempts = 0;
        own->has_dropped = false;
    }
    for (size_t i = 0; i < modules->count && count + 1 < SF_MAX_LOADED_MODULES; i++) {
        const struct sf_module module = modules->items[i];
        below += module.end <= range.start;
        if (module.end <= range.start || module.start >= range.end)
            own->items[count++] = module;
        else
            own->has_dropped = true;
    }
    modules->items = own->items;
    modules->count = count;
    return below;
}

/* The name lasts until the walker is lent the next list. */
static const char *read_name(struct sf_own_modules *own, const struct sf_os_library *library)
{
    char path[PATH_MAX];
    (void)sf_read_string(own->memory, (uintptr_t)library->path, path, sizeof path);
    const char *base_name = sf_base_name(path);
    char *name = own->names[own->attempts - 1];
    size_t length = strnlen(base_name, sizeof own->names[0] - 1);
    name[length] = '\0';
    return memcpy(name, base_name, length);
}

SF_RARE static const struct sf_module *discover(void *context, uint64_t address)
{
    struct sf_own_modules *own = context;
    struct sf_os_library library;
    struct sf_module module;
    drop_modules(own, (struct sf_range){address, address + 1});
    if (own->attempts == SF_MAX_DISCOVERIES)
        return NULL;
    own->attempts++;
    if (!sf_os_library_below(own->memory, address, &library) ||
        !describe(own->memory, &library, &module) || !holds(&module, address))
        return NULL;
    if (library.is_deferred)
        met_header = library.header;
    module.name = read_name(own, &library);
    size_t place = drop_modules(own, (struct sf_range){module.start, module.end});
    memmove(&own->items[place + 1], &own->items[place],
            (own->modules->count++ - place) * sizeof module);
    own->items[place] = module;
    return &own->items[place];
}

SF_USUAL void sf_libraries_lend(struct sf_modules *modules, struct sf_own_modules *own)
{
    *modules = published->modules;
    modules->discover = own ? discover : NULL;
    modules->context = own;
}

SF_USUAL bool sf_libraries_drop_unloaded(const struct sf_modules *modules,
                                         const struct sf_memory *memory,
                                         const struct sf_trace *trace)
{
    struct sf_own_modules *own = modules->context;
    const struct sf_module *module = NULL;
    for (size_t i = 0; i < trace->count; i++) {
        uint64_t pc = sf_pc_inside(&trace->frames[i]);
        if (trace->frames[i].kind != SF_FRAME_NATIVE || (module && holds(module, pc)))
            continue;
        module = sf_module_at(modules, pc);
        if (module && !sf_module_is_loaded(module, memory)) {
            drop_modules(own, (struct sf_range){module->start, module->end});
            break;
        }
    }
    if (!sf_libraries_are_doubted(modules, own) || !own->has_dropped)
        return false;
    own->has_dropped = false;
    return true;
}
