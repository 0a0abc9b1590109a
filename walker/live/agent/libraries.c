#include "live/agent/libraries.h"

#include "core/support/error.h"
#include "image/process.h"
#include "live/os.h"

#include <stdatomic.h>
#include <unistd.h>

/* A list keeps all that it ever held, so after this many updates a new one takes its place. */
#define UPDATES_PER_LIST 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct sf_module_list *) current;
static struct sf_module_list *superseded;
static unsigned updates;
static _Atomic uint64_t converted_changes;

/* Those that the dynamic loader describes in its own way, or not at all. None is ever unloaded. */
static struct sf_range fixtures[8];
static size_t fixture_count;

static struct sf_range extent_of(const struct sf_module *module)
{
    return (struct sf_range){module->start, module->end};
}

static struct sf_module_list *find_libraries(struct sf_error *error)
{
    struct sf_module_list *list = sf_module_list_create();
    if (!list)
        sf_fail_no_memory(error);
    else if (sf_module_list_refresh(list, getpid(), error))
        return list;
    sf_module_list_destroy(list);
    return NULL;
}

bool sf_libraries_init(struct sf_error *error)
{
    current = find_libraries(error);
    if (!current)
        return false;
    const struct sf_modules *modules = sf_libraries();
    for (size_t i = 0; i < modules->count && fixture_count < SF_COUNT_OF(fixtures); i++)
        if (!sf_os_library_is_at(extent_of(&modules->items[i])))
            fixtures[fixture_count++] = extent_of(&modules->items[i]);
    return true;
}

static void replace_list(void)
{
    struct sf_error ignored;
    struct sf_module_list *list = find_libraries(&ignored);
    if (list && sf_module_list_cover_all(list, &ignored)) {
        superseded = atomic_exchange(&current, list);
        updates = 0;
    } else {
        sf_module_list_destroy(list);
    }
}

/* After a failure, walks say that they lack the code, and the next change brings another try. */
bool sf_libraries_update(void)
{
    struct sf_error ignored;
    uint64_t changes = sf_os_library_changes();
    pthread_mutex_lock(&lock);
    if (changes > converted_changes) {
        if (sf_module_list_refresh(current, getpid(), &ignored))
            (void)sf_module_list_cover_all(current, &ignored);
        if (++updates >= UPDATES_PER_LIST && !superseded)
            replace_list();
        converted_changes = changes;
    }
    bool has_superseded = superseded;
    pthread_mutex_unlock(&lock);
    return has_superseded;
}

void sf_libraries_free_superseded(void)
{
    pthread_mutex_lock(&lock);
    sf_module_list_destroy(superseded);
    superseded = NULL;
    pthread_mutex_unlock(&lock);
}

bool sf_libraries_are_converted(void)
{
    return converted_changes != 0;
}

const struct sf_modules *sf_libraries(void)
{
    return sf_module_list_published(current);
}

static bool is_still_loaded(const struct sf_module *module)
{
    for (size_t i = 0; i < fixture_count; i++)
        if (fixtures[i].start == module->start)
            return true;
    return sf_os_library_is_at(extent_of(module));
}

void sf_libraries_vouch_for(const struct sf_modules *modules, struct sf_trace *trace)
{
    struct sf_range checked = {0};
    size_t gaps = 0;
    for (size_t i = 0; i < trace->count; i++) {
        const struct sf_frame *frame = &trace->frames[i];
        gaps += frame->kind == SF_FRAME_GAP;
        if (frame->kind != SF_FRAME_NATIVE || sf_range_holds(checked, frame->pc))
            continue;
        const struct sf_module *module = sf_module_at(modules, frame->pc);
        if (module && !is_still_loaded(module)) {
            *trace = (struct sf_trace){trace->frames, trace->capacity,     i,
                                       gaps,          SF_END_UNKNOWN_CODE, frame->pc};
            return;
        }
        if (module)
            checked = extent_of(module);
    }
}
