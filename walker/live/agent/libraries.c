#include "live/agent/libraries.h"

#include "core/support/error.h"
#include "image/process.h"
#include "live/os.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A list keeps all that it ever held, so after this many updates a new one takes its place. */
#define UPDATES_PER_LIST 64
/* To catch up with a program that loads libraries meanwhile, as it does when it starts. */
#define MAX_TRIES 8
/* In place of an identity, which takes long to check. */
#define PERMANENT 1

struct generation {
    struct sf_module_list *list;
    struct sf_libraries *latest;
    unsigned updates;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct generation current, superseded;
static _Atomic(const struct sf_libraries *) published;
static _Atomic bool has_rules;
static uint64_t converted_changes;

static void free_generation(struct generation *generation)
{
    sf_module_list_destroy(generation->list);
    for (struct sf_libraries *libraries; (libraries = generation->latest); free(libraries))
        generation->latest = libraries->older;
    *generation = (struct generation){0};
}

static void identify(void *context)
{
    struct sf_libraries *libraries = context;
    const struct sf_module *jvm = sf_module_of_jvm(&libraries->modules);
    for (size_t i = 0; i < libraries->modules.count; i++) {
        const struct sf_module *module = &libraries->modules.items[i];
        libraries->identities[i] = module == jvm || sf_os_library_is_permanent(module->code_start)
                                       ? PERMANENT
                                       : sf_os_library_identity(module->code_start);
    }
}

static bool update(struct generation *generation, bool converts, struct sf_error *error)
{
    if (!generation->list)
        generation->list = sf_module_list_create();
    if (!generation->list)
        return sf_fail_no_memory(error);
    generation->updates++;
    uint64_t changes = sf_os_library_changes();
    if (!sf_module_list_refresh(generation->list, getpid(), error))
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
    libraries->older = generation->latest;
    generation->latest = libraries;
    if (is_ready && converts)
        has_rules = true;
    if (is_ready)
        published = libraries;
    return is_ready;
}

bool sf_libraries_init(struct sf_error *error)
{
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

static bool is_still_loaded(const struct sf_libraries *libraries, const struct sf_module *module)
{
    uint64_t identity = libraries->identities[module - libraries->modules.items];
    return identity == PERMANENT || identity == sf_os_library_identity(module->code_start);
}

SF_USUAL void sf_libraries_vouch_for(const struct sf_libraries *libraries, struct sf_trace *trace)
{
    const struct sf_module *module = NULL;
    size_t gaps = 0;
    for (size_t i = 0; i < trace->count; i++) {
        const struct sf_frame *frame = &trace->frames[i];
        gaps += frame->kind == SF_FRAME_GAP;
        if (frame->kind != SF_FRAME_NATIVE ||
            (module && frame->pc >= module->start && frame->pc < module->end))
            continue;
        module = sf_module_at(&libraries->modules, frame->pc);
        if (module && !is_still_loaded(libraries, module)) {
            *trace = (struct sf_trace){trace->frames, trace->capacity,     i,
                                       gaps,          SF_END_UNKNOWN_CODE, frame->pc};
            return;
        }
    }
}
