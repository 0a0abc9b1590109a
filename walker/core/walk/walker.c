#include "walker/core/base/error.h"
#include "walker/core/walk/cursor.h"
#include "walker/core/walk/reference.h"

#include <stdlib.h>

static void walk(struct sf_walker *walker, const struct sf_thread *thread, bool is_java_only,
                 struct sf_trace *trace)
{
    struct sf_cursor cursor;
    sf_walk_begin(&cursor, walker, thread, is_java_only, trace);
    while (sf_step(&cursor))
        continue;
    sf_walk_end(&cursor);
}

/* A gap ends at the thread's anchor, so one that follows only native frames hides no Java frame.
 * Nor does a stub that native code has called, as the VM does to flush the instruction cache. */
bool sf_java_frames_append(struct sf_java_frames *java, const struct sf_trace *trace)
{
    for (size_t i = 0; i < trace->count && java->count < java->capacity && !java->has_gap; i++) {
        const struct sf_frame *frame = &trace->frames[i];
        int32_t bci = frame->bci < 0 ? -1 : frame->bci;
        if (frame->method)
            java->frames[java->count++] = (struct sf_java_frame){
                frame->kind == SF_FRAME_JNI ? SF_NATIVE_METHOD_BCI : bci, frame->method_id};
        if (frame->kind == SF_FRAME_STUB || frame->kind == SF_FRAME_NATIVE)
            java->has_stubs = frame->kind == SF_FRAME_STUB;
        java->has_gap = frame->kind == SF_FRAME_GAP && (java->count > 0 || java->has_stubs);
    }
    return java->count < java->capacity && !java->has_gap;
}

void sf_java_frames_finish(struct sf_java_frames *java, const struct sf_trace *trace)
{
    java->is_whole =
        sf_java_frames_append(java, trace) ? trace->end == SF_END_ROOT : !java->has_gap;
}

static void walk_java_frames(struct sf_walker *walker, const struct sf_thread *thread,
                             struct sf_trace *scratch, struct sf_java_frames *java)
{
    sf_walk_java(walker, thread, scratch);
    sf_java_frames_finish(java, scratch);
}

static const struct sf_site *find_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                       enum sf_end *failure)
{
    bool is_found = sf_site_analyse(&walker->analyser, pc, interrupted, &walker->site, failure);
    return is_found ? &walker->site : NULL;
}

static bool find_method(struct sf_walker *walker, uint64_t address, struct sf_method *method,
                        uint64_t *id)
{
    bool is_method = sf_method_read(&walker->vm, address, method);
    if (id)
        *id = is_method ? sf_method_id(&walker->vm, address) : 0;
    return is_method;
}

static void forget(struct sf_walker *walker)
{
    memset(walker->analyser.codelet_shapes, 0, sizeof walker->analyser.codelet_shapes);
    walker->chunk_layout = (struct sf_chunk_layout){0};
    walker->continuation_entry_offset = 0;
    walker->continuation_return_pc = 0;
}

static void free_walker(struct sf_walker *walker)
{
    free(walker);
}

const struct sf_walker_functions sf_reference_functions = {
    walk, walk_java_frames, find_site, find_method, forget, free_walker};

struct sf_walker *sf_walker_init(struct sf_walker *walker,
                                 const struct sf_walker_functions *functions,
                                 const struct sf_target *target, const struct sf_vm *vm,
                                 struct sf_error *error)
{
    if (!walker) {
        sf_fail_no_memory(error);
        return NULL;
    }
    walker->functions = functions;
    if (vm)
        walker->vm = *vm;
    else
        walker->vm.arch = sf_target_arch_info(target);
    walker->vm.memory = target->memory;
    walker->vm.modules = target->modules;
    walker->analyser.vm = &walker->vm;
    walker->analyser.flow = &walker->flow;
    if (sf_flow_init(&walker->flow, target->arch, &target->memory, error))
        return walker;
    functions->free(walker);
    return NULL;
}

struct sf_walker *sf_walker_read_jvm(struct sf_walker *walker, const struct sf_target *target,
                                     struct sf_error *error)
{
    if (walker && (walker->owns_tables = sf_vm_init(&walker->vm, target, error)))
        return walker;
    sf_walker_destroy(walker);
    return NULL;
}

struct sf_walker *sf_reference_create(const struct sf_target *target, const struct sf_vm *vm,
                                      struct sf_error *error)
{
    return sf_walker_init(calloc(1, sizeof(struct sf_walker)), &sf_reference_functions, target, vm,
                          error);
}

void sf_walker_destroy(struct sf_walker *walker)
{
    if (!walker)
        return;
    if (walker->owns_tables)
        sf_vm_deinit(&walker->vm);
    sf_flow_deinit(&walker->flow);
    walker->functions->free(walker);
}

void sf_walk(struct sf_walker *walker, const struct sf_thread *thread, struct sf_trace *trace)
{
    walker->functions->walk(walker, thread, false, trace);
}

void sf_walk_java(struct sf_walker *walker, const struct sf_thread *thread, struct sf_trace *trace)
{
    walker->functions->walk(walker, thread, true, trace);
}

void sf_walk_java_frames(struct sf_walker *walker, const struct sf_thread *thread,
                         struct sf_trace *scratch, struct sf_java_frames *java)
{
    walker->functions->walk_java_frames(walker, thread, scratch, java);
}

void sf_walker_forget(struct sf_walker *walker)
{
    walker->functions->forget(walker);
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
