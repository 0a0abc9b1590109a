/* Entry points for Frama-C's Eva (ci/prove) in the accelerator: its direct loads, and the two frame
 * steps of its loop. The addresses from MAPPED_START to MAPPED_END are the only ones that Eva lets
 * a plain load use. */
#include "fuzz/proof/anything.h"
#include "walker/core/fast/loop.c"

enum {
    MAPPED_START = 0x1000, /* as in ci/prove */
    MAPPED_END = 0x1020,
    LONGEST_CHAIN = 3,
    MOST_FRAMES = 4,
};

/* Below the mapped bytes, at each of them, or above. */
static uint64_t each_address(void)
{
    uint64_t far = anything;
    if (far < MAPPED_START)
        return far;
    if (far >= MAPPED_END)
        return far;
    return MAPPED_START + each_length_to(MAPPED_END - MAPPED_START - 1);
}

/* The range shares its start or its end with the mapped bytes. It may be empty, or backwards. */
void prove_stack_loads(void)
{
    uint64_t length = each_length_to(MAPPED_END - MAPPED_START);
    struct sf_range stack = {MAPPED_START, MAPPED_START + length};
    if (anything)
        stack = (struct sf_range){MAPPED_END - length, MAPPED_END};
    else if (anything)
        stack = (struct sf_range){MAPPED_START + length, MAPPED_START};
    uint64_t word;
    sf_read_stack(sf_words_in(stack), &view, each_address(), &word);
}

static struct sf_fast_walker fast;
static struct sf_call learnt;

/* The caches are empty, so every call comes from here. Its scopes end where their table does. */
struct sf_call *sf_learn_call(struct sf_fast_walker *walker, uint64_t pc, bool interrupted)
{
    if (anything)
        return NULL;
    Frama_C_make_unknown((char *)&learnt, sizeof learnt);
    learnt.scope_count = 1 + each_length_to(LONGEST_CHAIN - 1);
    learnt.first_scope = SF_CACHED_SCOPES - learnt.scope_count;
    Frama_C_make_unknown((char *)&walker->scopes[learnt.first_scope],
                         learnt.scope_count * sizeof *walker->scopes);
    return &learnt;
}

uint64_t sf_fast_method_id(struct sf_fast_walker *walker, uint64_t address)
{
    return anything;
}

bool sf_fast_find_method(struct sf_walker *walker, uint64_t address, struct sf_method *method,
                         uint64_t *id)
{
    if (anything)
        return false;
    Frama_C_make_unknown((char *)method, sizeof *method);
    if (id)
        *id = anything;
    return true;
}

/* A run with any frame and any JVM, whose output has each amount of room left. */
static struct run any_run(void)
{
    static struct sf_frame frames[MOST_FRAMES];
    static struct sf_java_frame java_frames[MOST_FRAMES];
    static struct sf_vm vm;
    Frama_C_make_unknown((char *)&vm, sizeof vm);
    vm.arch = sf_arch_info(anything ? SF_ARCH_X86_64 : SF_ARCH_AARCH64);
    //@ admit vm.arch != \null;
    vm.memory = view;
    return (struct run){.fast = &fast,
                        .vm = &vm,
                        .frames = frames,
                        .java_frames = java_frames,
                        .count = each_length_to(MOST_FRAMES),
                        .capacity = MOST_FRAMES,
                        .frame = {anything, anything, anything},
                        .whole_pc = anything,
                        .wants_ids = anything,
                        .is_direct = anything};
}

void prove_compiled_step(void)
{
    struct run run = any_run();
    struct sf_anchor caller;
    pass_compiled(&run, anything, &caller);
    //@ assert within_capacity: run.count <= run.capacity;
}

void prove_interpreted_step(void)
{
    struct run run = any_run();
    struct sf_anchor caller;
    pass_interpreted(&run, &caller);
    //@ assert within_capacity: run.count <= run.capacity;
}
