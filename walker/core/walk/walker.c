#include "core/walk/walker.h"

#include "core/hotspot/threads.h"
#include "core/support/error.h"
#include "core/walk/compiled.h"
#include "core/walk/inspect.h"

#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define BLOCK_SIZE (2 * HUGE_PAGE)

_Static_assert(offsetof(struct sf_walker, flow.pending) <= HUGE_PAGE &&
                   sizeof(struct sf_walker) <= BLOCK_SIZE,
               "the caches fit on one huge page");

/* Fresh pages are zero, and take memory only once they are touched. A huge page must be aligned, so
 * this maps more and gives back both ends. */
static struct sf_walker *allocate_walker(void)
{
    char *space = mmap(NULL, BLOCK_SIZE + HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (space == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)space % HUGE_PAGE;
    if (lead)
        munmap(space, lead);
    munmap(space + lead + BLOCK_SIZE, HUGE_PAGE - lead);
    return (struct sf_walker *)(space + lead);
}

void sf_walker_expect_use(struct sf_walker *walker)
{
    (void)madvise(walker, HUGE_PAGE, MADV_HUGEPAGE);
}

static struct sf_walker *create(const struct sf_target *target, bool is_spare,
                                struct sf_error *error)
{
    struct sf_walker *walker = allocate_walker();
    if (!walker) {
        sf_fail_no_memory(error);
        return NULL;
    }
    if (!is_spare)
        sf_walker_expect_use(walker);
    walker->calls.generation = 1;
    walker->vm.arch = sf_target_arch_info(target);
    walker->vm.memory = target->memory;
    walker->vm.modules = target->modules;
    if (sf_flow_init(&walker->flow, target->arch, &target->memory, error))
        return walker;
    munmap(walker, BLOCK_SIZE);
    return NULL;
}

struct sf_walker *sf_walker_create_native(const struct sf_target *target, struct sf_error *error)
{
    return create(target, false, error);
}

struct sf_walker *sf_walker_create(const struct sf_target *target, struct sf_error *error)
{
    struct sf_walker *walker = sf_walker_create_native(target, error);
    if (walker && !sf_vm_init(&walker->vm, target, error)) {
        sf_walker_destroy(walker);
        return NULL;
    }
    return walker;
}

struct sf_walker *sf_walker_create_twin(const struct sf_vm *vm, const struct sf_target *target,
                                        struct sf_in_process *in_process, bool is_spare,
                                        struct sf_error *error)
{
    struct sf_walker *walker = create(target, is_spare, error);
    if (!walker)
        return NULL;
    walker->vm = *vm;
    walker->vm.memory = target->memory;
    walker->vm.in_process = in_process;
    walker->vm.modules = target->modules;
    walker->is_twin = true;
    return walker;
}

void sf_walker_destroy(struct sf_walker *walker)
{
    if (!walker)
        return;
    if (!walker->is_twin)
        sf_vm_deinit(&walker->vm);
    sf_flow_deinit(&walker->flow);
    munmap(walker, BLOCK_SIZE);
}

const struct sf_vm *sf_walker_vm(const struct sf_walker *walker)
{
    return &walker->vm;
}

uint64_t sf_find_java_thread(const struct sf_walker *walker, uint64_t stack_address)
{
    struct sf_thread_cursor cursor = {0};
    struct sf_java_thread thread;
    while (sf_java_thread_next(&walker->vm, &cursor, &thread))
        if (sf_range_holds(thread.stack, stack_address))
            return thread.address;
    return 0;
}

void sf_walker_forget(struct sf_walker *walker)
{
    sf_calls_forget(&walker->calls);
    memset(walker->methods, 0, sizeof walker->methods);
    memset(walker->codelet_shapes, 0, sizeof walker->codelet_shapes);
    walker->chunk_layout = (struct sf_chunk_layout){0};
    walker->continuation_entry_offset = 0;
    walker->continuation_return_pc = 0;
}

/* A failure may be down to bytes that are missing only now. */
static bool is_worth_caching(const struct sf_site *site)
{
    return site->rule.kind != SF_RULE_NONE || (site->traits & SF_SITE_THAW);
}

static struct sf_site *site_of_call(struct sf_walker *walker, const struct sf_call *call,
                                    uint64_t pc)
{
    walker->uncached = (struct sf_site){
        .pc = pc,
        .blob = pc - call->blob_distance,
        .chain = call->chain,
        .frame_size = call->frame_size,
        .kind = SF_FRAME_COMPILED,
        .compiler = call->compiler,
        .tier = call->tier,
        .flags = call->flags,
        .finds_caller_by = SF_FOUND_BY_FRAME_SIZE,
        .rule = sf_declared_frame_rule(walker->vm.arch, call->frame_size),
    };
    return &walker->uncached;
}

static const struct sf_site *analyse(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                     enum sf_end *failure)
{
    const struct sf_site_source source = sf_walker_source(walker);
    struct sf_site *site = &walker->uncached;
    struct sf_range routine;
    if (!sf_site_analyse(&source, pc, interrupted, site, &routine, failure))
        return NULL;
    site->generation = walker->calls.generation;
    if (!is_worth_caching(site))
        return site;
    struct sf_site *pair = sf_walker_pair(walker, pc, interrupted);
    if (pair[0].pc != pc)
        pair[1] = pair[0];
    pair[0] = *site;
    return site;
}

SF_USUAL struct sf_call *sf_walker_learn_call(struct sf_walker *walker, uint64_t pc,
                                              bool interrupted)
{
    const struct sf_site_source source = sf_walker_source(walker);
    return sf_learn_call(&source, pc, interrupted);
}

SF_USUAL const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc,
                                              bool interrupted, enum sf_end *failure)
{
    const struct sf_vm *vm = &walker->vm;
    pc &= vm->arch->address_mask;
    bool may_be_call = !interrupted && !sf_in_interpreter(vm, pc) && sf_code_heap_at(vm, pc);
    const struct sf_call_check check = sf_call_check_of(&walker->calls, vm);
    const struct sf_call *call = may_be_call ? sf_calls_find(&walker->calls, &check, pc) : NULL;
    if (call)
        return site_of_call(walker, call, pc);
    const struct sf_site *slot = sf_walker_slot(walker, pc, interrupted);
    if (slot->pc == pc && slot->generation == check.generation && sf_site_is_current(vm, slot))
        return slot;
    call = may_be_call ? sf_walker_learn_call(walker, pc, false) : NULL;
    return call ? site_of_call(walker, call, pc) : analyse(walker, pc, interrupted, failure);
}

SF_USUAL const struct sf_known_method *sf_walker_learn_method(struct sf_walker *walker,
                                                              uint64_t address)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_known_method *known = &walker->methods[sf_hash_word(address) % SF_CACHED_METHODS];
    struct sf_method method;
    if (!sf_method_read(vm, address, &method))
        return NULL;
    uint64_t id = sf_method_id(vm, address);
    /* On many JDKs an old version's id goes on pointing at its address after it has been freed. */
    uint64_t pointee;
    bool will_lapse = id && vm->facts.method_ids_are_pointers &&
                      sf_method_is_current(vm, &method) &&
                      sf_read_word(&vm->memory, id, &pointee) && pointee == address;
    *known = (struct sf_known_method){will_lapse ? address : 0, id, method.bytecodes};
    return known;
}
