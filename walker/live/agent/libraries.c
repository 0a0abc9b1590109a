#include "walker/live/agent/libraries.h"

#include "walker/core/base/error.h"
#include "walker/image/process.h"
#include "walker/live/lasting_memory.h"
#include "walker/live/os.h"
#include "walker/live/own_memory.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A list keeps all that it ever held, so after this many updates a new one takes its place. */
#define UPDATES_PER_LIST 64
/* To catch up with a program that loads libraries meanwhile, as it does when it starts. */
#define MAX_TRIES 8
/* In place of an identity, which takes long to check. */
#define PERMANENT 1
#define MAX_SEGMENTS 8

struct generation {
    struct sf_module_list *list;
    struct sf_libraries *latest;
    unsigned updates;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct generation current, superseded;
static _Atomic(const struct sf_libraries *) published;
static _Atomic bool has_rules;
static uint64_t converted_changes, first_unloads;
static struct sf_range jvm_library, agent_library;

static void free_generation(struct generation *generation)
{
    sf_module_list_destroy(generation->list);
    for (struct sf_libraries *libraries; (libraries = generation->latest); free(libraries))
        generation->latest = libraries->older;
    *generation = (struct generation){0};
}

bool sf_library_is_permanent(uint64_t address)
{
    return sf_range_holds(jvm_library, address) || sf_range_holds(agent_library, address) ||
           sf_os_library_is_permanent(address);
}

bool sf_libraries_were_unloaded(void)
{
    return sf_os_library_unloads() != first_unloads;
}

static void identify(void *context)
{
    struct sf_libraries *libraries = context;
    for (size_t i = 0; i < libraries->modules.count; i++) {
        uint64_t code = libraries->modules.items[i].code_start;
        libraries->identities[i] = sf_library_is_permanent(code)
                                       ? PERMANENT
                                       : sf_os_library_identity(&sf_own_memory, code);
    }
}

static bool is_still_loaded(const struct sf_libraries *libraries, const struct sf_memory *memory,
                            uint64_t address)
{
    const struct sf_module *module = sf_module_at(&libraries->modules, address);
    if (!module)
        return false;
    uint64_t identity = libraries->identities[module - libraries->modules.items];
    return identity == PERMANENT || identity == sf_os_library_identity(memory, module->code_start);
}

/* A file that was rewritten in place has its old path and inode. */
static void doubt_replaced_modules(struct sf_module_list *list)
{
    const struct sf_modules *modules = sf_module_list_modules(list);
    for (size_t i = 0; i < modules->count; i++)
        if (!is_still_loaded(published, &sf_own_memory, modules->items[i].start))
            sf_module_list_doubt(list, modules->items[i].start);
}

static bool update(struct generation *generation, bool converts, struct sf_error *error)
{
    if (!generation->list)
        generation->list = sf_module_list_create();
    if (!generation->list)
        return sf_fail_no_memory(error);
    generation->updates++;
    uint64_t changes = sf_os_library_changes();
    doubt_replaced_modules(generation->list);
    if (!sf_module_list_refresh_own(generation->list, sf_own_memory, sf_library_is_permanent,
                                    error))
        return false;
    const struct sf_modules *modules = sf_module_list_modules(generation->list);
    struct sf_libraries *libraries = malloc(sizeof *libraries + modules->count * sizeof(uint64_t));
    if (!libraries)
        return sf_fail_no_memory(error);
    libraries->modules = *modules;
    sf_os_hold_libraries(identify, libraries);

    /* After a change meanwhile, a library might have the identity of one that took its place. */
    bool is_ready = !converts || (changes == sf_os_library_changes() &&
                                  sf_module_list_cover_all(generation->list, error));
    libraries->modules = *modules;
    libraries->has_rules = converts;
    libraries->older = generation->latest;
    generation->latest = libraries;
    if (is_ready && converts)
        has_rules = true;
    if (is_ready)
        published = libraries;
    return is_ready;
}

bool sf_libraries_init(uint64_t address_in_jvm, struct sf_error *error)
{
    struct sf_range segments[MAX_SEGMENTS];
    size_t count = sf_os_library_segments(address_in_jvm, segments, MAX_SEGMENTS);
    if (count == 0)
        return sf_fail(error, "cannot find the JVM's library");
    jvm_library = (struct sf_range){segments[0].start, segments[count - 1].end};
    for (size_t i = 0; i < count; i++)
        sf_lasting_add_segment(segments[i]);
    count = sf_os_library_segments((uintptr_t)&lock, segments, MAX_SEGMENTS);
    if (count > 0)
        agent_library = (struct sf_range){segments[0].start, segments[count - 1].end};
    first_unloads = sf_os_library_unloads();
    return update(&current, false, error);
}

static void replace_generation(void)
{
    struct sf_error ignored;
    struct generation next = {0};
    if (update(&next, true, &ignored)) {
        superseded = current;
        current = next;
    } else {
        free_generation(&next);
    }
}

/* After a failure, walks say that they lack the code, and the next change brings another try. */
bool sf_libraries_update(void)
{
    struct sf_error ignored;
    pthread_mutex_lock(&lock);
    uint64_t changes;
    for (unsigned i = 0; i < MAX_TRIES && (changes = sf_os_library_changes()) != converted_changes;
         i++) {
        if (current.updates >= UPDATES_PER_LIST && !superseded.list)
            replace_generation();
        else
            (void)update(&current, true, &ignored);
        converted_changes = changes;
    }
    bool has_superseded = superseded.list;
    pthread_mutex_unlock(&lock);
    return has_superseded;
}

bool sf_libraries_have_rules(void)
{
    return has_rules;
}

void sf_libraries_free_superseded(void)
{
    pthread_mutex_lock(&lock);
    free_generation(&superseded);
    pthread_mutex_unlock(&lock);
}

const struct sf_libraries *sf_libraries(void)
{
    return published;
}

SF_USUAL const struct sf_module *sf_libraries_find_unloaded(const struct sf_libraries *libraries,
                                                            const struct sf_modules *modules,
                                                            const struct sf_memory *memory,
                                                            const struct sf_trace *trace)
{
    const struct sf_module *module = NULL;
    for (size_t i = 0; i < trace->count; i++) {
        uint64_t pc = sf_pc_inside(&trace->frames[i]);
        if (trace->frames[i].kind != SF_FRAME_NATIVE ||
            (module && pc >= module->start && pc < module->end))
            continue;
        module = sf_module_at(modules, pc);
        if (module && !is_still_loaded(libraries, memory, pc))
            return module;
    }
    return NULL;
}
