#include "walker/core/fast/caches.h"
#include "walker/core/fast/page_copies.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define BLOCK_SIZE (3 * HUGE_PAGE)

_Static_assert(offsetof(struct sf_fast_walker, reference.flow.pending) <= HUGE_PAGE &&
                   sizeof(struct sf_fast_walker) <= BLOCK_SIZE,
               "all that most walks use fits on one huge page");

/* Fresh pages are zero, and take memory only once they are touched. A huge page must be aligned, so
 * this maps more and gives back both ends. */
static void *allocate(size_t size)
{
    char *space =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (space == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)space % HUGE_PAGE;
    if (lead)
        munmap(space, lead);
    munmap(space + lead + size, HUGE_PAGE - lead);
    return (void *)(space + lead);
}

/* Pages that have been touched are joined at once from Linux 6.1 on, and otherwise some time later.
 */
static void use_huge_page(void *start)
{
#ifdef MADV_HUGEPAGE
    enum {
        COLLAPSE = 25
    };
    (void)madvise(start, HUGE_PAGE, MADV_HUGEPAGE);
    (void)madvise(start, HUGE_PAGE, COLLAPSE);
#else
    (void)start;
#endif
}

struct sf_method_cache *sf_method_cache_create(void)
{
    _Static_assert(sizeof(struct sf_method_cache) == HUGE_PAGE, "it fills one huge page");
    struct sf_method_cache *cache = allocate(HUGE_PAGE);
    if (cache)
        use_huge_page(cache);
    return cache;
}

static void free_walker(struct sf_walker *walker)
{
    free(sf_fast_of(walker)->copies);
    munmap(sf_fast_of(walker), BLOCK_SIZE);
}

static void forget(struct sf_walker *walker)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    sf_fast_empty_caches(fast);
    if (fast->has_learnt_methods && fast->methods == &fast->own_methods)
        memset(fast->methods, 0, sizeof *fast->methods);
    fast->has_learnt_methods = false;
    sf_reference_functions.forget(walker);
}

static const struct sf_walker_functions functions = {
    sf_fast_walk, sf_fast_walk_java_frames, sf_fast_find_site, sf_fast_find_method, forget,
    free_walker};

static void walk_on_copies(struct sf_walker *walker, const struct sf_thread *thread,
                           bool is_java_only, struct sf_trace *trace)
{
    sf_page_copies_toggle(sf_fast_of(walker)->copies);
    sf_fast_walk(walker, thread, is_java_only, trace);
    sf_page_copies_toggle(sf_fast_of(walker)->copies);
}

static const struct sf_walker_functions copying_functions = {
    walk_on_copies, sf_fast_walk_java_frames, sf_fast_find_site, sf_fast_find_method, forget,
    free_walker};

/* Without memory for the copies, walks are only slower. */
static struct sf_target with_copies(struct sf_fast_walker *fast, struct sf_target target)
{
    if (fast && target.modules && target.modules->slow_read == target.memory.read &&
        (fast->copies = calloc(1, sizeof *fast->copies))) {
        fast->copies->source = target.memory;
        target.memory = sf_page_copies_view(fast->copies);
    }
    return target;
}

static struct sf_walker *meet_jvm(struct sf_walker *walker, struct sf_method_cache *methods)
{
    if (!walker)
        return NULL;
    const struct sf_vm *vm = &walker->vm;
    struct sf_fast_walker *fast = sf_fast_of(walker);
    uint64_t header = sf_vm_offset(vm, SF_HEAP_BLOCK_SIZE);
    if (vm->facts.method_ids_are_pointers)
        fast->methods = methods ? methods : &fast->own_methods;
    fast->identity =
        (struct sf_identity_reader){.is_in_process = fast->in_process != NULL,
                                    .generation = 1,
                                    .used = sf_vm_offset(vm, SF_HEAP_BLOCK_USED) - header,
                                    .block_length = sf_vm_offset(vm, SF_HEAP_BLOCK_LENGTH) - header,
                                    .size = sf_vm_offset(vm, SF_BLOB_SIZE),
                                    .compile_id = sf_vm_offset(vm, SF_NMETHOD_COMPILE_ID)};
    return walker;
}

struct sf_walker *sf_fast_create(const struct sf_target *target, const struct sf_vm *vm,
                                 struct sf_in_process *in_process, struct sf_method_cache *methods,
                                 struct sf_error *error)
{
    struct sf_fast_walker *fast = allocate(BLOCK_SIZE);
    const struct sf_target own = with_copies(fast, *target);
    if (!sf_walker_init(fast ? &fast->reference : NULL,
                        fast && fast->copies ? &copying_functions : &functions, &own, vm, error) ||
        !fast)
        return NULL;
    fast->in_process = in_process;
    if (target->arch == SF_ARCH_X86_64)
        sf_forms_install(&fast->forms, &fast->reference.flow.decoder);
    return meet_jvm(&fast->reference, methods);
}

void sf_fast_meet_jvm(struct sf_walker *walker, const struct sf_vm *vm,
                      struct sf_method_cache *methods)
{
    const struct sf_memory memory = walker->vm.memory;
    const struct sf_modules *modules = walker->vm.modules;
    walker->vm = *vm;
    walker->vm.memory = memory;
    walker->vm.modules = modules;
    meet_jvm(walker, methods);
}

void sf_fast_expect_use(struct sf_walker *walker)
{
    use_huge_page(sf_fast_of(walker));
}

struct sf_walker *sf_walker_create(const struct sf_target *target, struct sf_error *error)
{
    struct sf_walker *walker = sf_fast_create(target, NULL, NULL, NULL, error);
    if (!walker)
        return NULL;
    sf_fast_expect_use(walker);
    const struct sf_target own = {target->arch, walker->vm.memory, target->modules};
    return meet_jvm(sf_walker_read_jvm(walker, &own, error), NULL);
}
