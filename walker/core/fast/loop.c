/* Most frames are compiled ones of the declared size, or whole interpreted ones. This loop goes
 * through a run of those, and leaves anything else, failures included, to the reference step. */
#include "walker/core/fast/caches.h"
#include "walker/core/walk/special_cases.h"

/* The loop's state, in locals: every store to a frame might alias the cursor and the walker. */
struct run {
    struct sf_fast_walker *fast;
    const struct sf_vm *vm;
    struct sf_identity_reader identity;
    struct sf_word_window stack;
    struct sf_frame *frames;
    struct sf_java_frame *java_frames; /* in their place, if `is_direct` */
    size_t count, capacity;
    struct sf_anchor frame;
    uint64_t whole_pc; /* the last one that proved to be in a whole interpreted frame */
    uint8_t found_by;
    bool wants_ids, is_direct;
};

SF_INLINE bool read_stack(const struct run *run, uint64_t origin, int32_t offset, uint64_t *word)
{
    return sf_read_stack(run->stack, &run->vm->memory, sf_offset(origin, offset), word);
}

SF_INLINE bool advances(const struct run *run, const struct sf_anchor *caller)
{
    return caller->sp > run->frame.sp && caller->sp % SF_WORD_SIZE == 0;
}

/* Redefinition gives a jmethodID to the new version, and takes all code with the old one out of
 * use (nmethod::in_use is 0). Frames of such code may last, so only code in use keeps its ids. */
SF_INLINE void drop_doubtful_ids(const struct run *run, struct sf_call *call)
{
    uint64_t pc = run->frame.pc;
    uint64_t blob = sf_offset(pc, (int32_t)(call->short_pc - (uint32_t)pc)) - call->blob_distance;
    uint8_t state;
    if (__builtin_expect(sf_vm_has(run->vm, SF_NMETHOD_STATE) &&
                             sf_read_mapped(run->identity.is_in_process, &run->vm->memory,
                                            blob + sf_vm_offset(run->vm, SF_NMETHOD_STATE), &state,
                                            sizeof state) &&
                             state == 0,
                         true))
        return;
    call->method_id = 0;
    for (size_t i = 0; i < call->scope_count; i++)
        run->fast->scopes[call->first_scope + i].method_id = 0;
}

SF_INLINE uint64_t id_of(const struct run *run, struct sf_call_scope *scope)
{
    if (__builtin_expect(!scope->method_id, false))
        scope->method_id = sf_fast_method_id(run->fast, scope->method);
    return scope->method_id;
}

SF_INLINE void add_chain(struct run *run, const struct sf_call *call, uint8_t flags)
{
    struct sf_frame model = {.pc = run->frame.pc,
                             .sp = run->frame.sp,
                             .kind = SF_FRAME_INLINED,
                             .found_by = run->found_by,
                             .compiler = call->compiler,
                             .tier = call->tier,
                             .flags = call->flags | flags};
    struct sf_call_scope *scope = &run->fast->scopes[call->first_scope];
    struct sf_frame *frame = &run->frames[run->count];
    for (size_t left = call->scope_count; left > 0; left--, scope++) {
        model.method = scope->method;
        model.method_id = run->wants_ids ? id_of(run, scope) : 0;
        model.bci = scope->bci;
        *frame++ = model;
    }
    frame[-1].kind = SF_FRAME_COMPILED;
}

SF_INLINE void add_chain_directly(struct run *run, struct sf_call *call)
{
    struct sf_call_scope *scope = &run->fast->scopes[call->first_scope];
    struct sf_java_frame *frame = &run->java_frames[run->count];
    for (size_t inlined = call->scope_count - 1U; inlined > 0; inlined--, scope++)
        *frame++ = (struct sf_java_frame){scope->bci < 0 ? -1 : scope->bci, id_of(run, scope)};
    if (__builtin_expect(!call->method_id, false))
        call->method_id = id_of(run, scope);
    *frame = (struct sf_java_frame){call->bci_plus_one - 1, call->method_id};
}

SF_INLINE struct sf_call *find_call(struct run *run, bool interrupted)
{
    struct sf_fast_walker *fast = run->fast;
    uint64_t pc = run->frame.pc;
    const struct sf_body_block *block = sf_body_block_of(fast, pc);
    uint64_t pc_desc = interrupted ? sf_body_pc_desc(block, pc) : pc;
    if (!sf_range_holds(run->vm->code_cache, pc_desc ? pc_desc : pc))
        return NULL;
    struct sf_call *call = pc_desc ? sf_find_call(fast, &run->identity, pc_desc) : NULL;
    if (call && (!interrupted || call->identity == block->identity))
        return call;
    /* A cached site says that this pc has been tried. */
    const struct sf_cached_site *tried = sf_site_entry(fast, pc, interrupted);
    if (tried && (interrupted || tried->site.finds_caller_by != SF_FOUND_BY_FRAME_SIZE))
        return NULL;
    call = sf_learn_call(fast, pc, interrupted);
    run->identity.generation = fast->identity.generation;
    return call;
}

SF_INLINE bool pass_compiled(struct run *run, bool interrupted, struct sf_anchor *caller)
{
    struct sf_call *call = find_call(run, interrupted);
    if (!call || run->capacity - run->count < call->scope_count)
        return false;
    caller->sp = sf_offset(run->frame.sp, call->frame_size);
    if (!advances(run, caller) || !read_stack(run, caller->sp, -SF_WORD_SIZE, &caller->pc) ||
        !read_stack(run, caller->sp, -2 * SF_WORD_SIZE, &caller->fp))
        return false;
    if (run->wants_ids)
        drop_doubtful_ids(run, call);
    if (run->is_direct)
        add_chain_directly(run, call);
    else
        add_chain(run, call, interrupted ? SF_FRAME_INTERRUPTED | SF_FRAME_APPROXIMATE : 0);
    run->count += call->scope_count;
    run->found_by = interrupted ? SF_FOUND_BY_FLOW : SF_FOUND_BY_FRAME_SIZE;
    return true;
}

SF_INLINE bool is_in_whole_frame(struct run *run)
{
    if (run->frame.pc == run->whole_pc)
        return true;
    const struct sf_cached_site *entry = sf_site_entry(run->fast, run->frame.pc, false);
    run->whole_pc = run->frame.pc;
    return entry && entry->site.place == SF_PLACE_BODY &&
           (entry->site.traits & (SF_SITE_WHOLE_FRAME | SF_SITE_METHOD_ENTRY)) ==
               SF_SITE_WHOLE_FRAME;
}

SF_INLINE bool pass_interpreted(struct run *run, struct sf_anchor *caller)
{
    const struct sf_interpreter_layout *layout = &run->vm->facts.interpreter;
    uint64_t fp = run->frame.fp;
    uint64_t address, bytecode, id = 0;
    struct sf_method method;
    if (!fp || run->count == run->capacity || !is_in_whole_frame(run) ||
        !read_stack(run, fp, layout->caller_sp_slot, &caller->sp) ||
        !read_stack(run, fp, SF_WORD_SIZE, &caller->pc) || !read_stack(run, fp, 0, &caller->fp) ||
        !read_stack(run, fp, layout->method_slot, &address) ||
        !read_stack(run, fp, layout->bytecode_slot, &bytecode) ||
        !sf_fast_find_method(&run->fast->reference, address, &method,
                             run->wants_ids ? &id : NULL) ||
        !sf_range_holds(method.bytecodes, bytecode) || bytecode <= UINT16_MAX)
        return false;
    caller->sp = sf_sp_of_caller(run->vm, fp, caller->sp, caller->pc);
    if (!advances(run, caller))
        return false;
    int32_t bci = (int32_t)((bytecode - method.bytecodes.start) & UINT16_MAX);
    if (run->is_direct)
        run->java_frames[run->count++] = (struct sf_java_frame){bci, id};
    else
        run->frames[run->count++] = (struct sf_frame){.pc = run->frame.pc,
                                                      .sp = run->frame.sp,
                                                      .method = address,
                                                      .method_id = id,
                                                      .bci = bci,
                                                      .kind = SF_FRAME_INTERPRETED,
                                                      .found_by = run->found_by};
    run->found_by = SF_FOUND_BY_INTERPRETER_LINK;
    return true;
}

/* The frame at which a run starts, and then the one at which it has stopped. */
struct position {
    struct sf_anchor frame;
    uint8_t found_by;
    bool interrupted;
};

SF_INLINE struct sf_word_window mapped_stack(const struct sf_fast_walker *fast)
{
    return sf_words_in(fast->in_process ? fast->in_process->stack : (struct sf_range){0});
}

/* Returns how many frames it has written: to `frames` or, if that is NULL, to `java_frames`. */
SF_INLINE size_t run_from(struct sf_fast_walker *fast, struct position *at, bool wants_ids,
                          struct sf_frame *frames, struct sf_java_frame *java_frames,
                          size_t capacity)
{
    const struct sf_vm *vm = &fast->reference.vm;
    const struct sf_range interpreter = {vm->interpreter_start, vm->interpreter_end};
    const uint64_t address_mask = vm->arch->address_mask;
    struct run run;
    run.frames = frames;
    run.java_frames = java_frames;
    run.is_direct = !frames;
    run.wants_ids = wants_ids;
    run.capacity = capacity;
    run.count = run.whole_pc = 0;
    run.fast = fast;
    run.vm = vm;
    run.identity = fast->identity;
    run.stack = mapped_stack(fast);
    run.frame = at->frame;
    run.found_by = at->found_by;
    struct sf_anchor caller;
    bool goes_on = !at->interrupted || pass_compiled(&run, true, &caller);
    if (at->interrupted && goes_on)
        run.frame = (struct sf_anchor){caller.sp, caller.pc & address_mask, caller.fp};
    while (goes_on &&
           (sf_range_holds(interpreter, run.frame.pc) ? pass_interpreted(&run, &caller)
                                                      : pass_compiled(&run, false, &caller)))
        run.frame = (struct sf_anchor){caller.sp, caller.pc & address_mask, caller.fp};
    at->frame = run.frame;
    at->found_by = run.found_by;
    return run.count;
}

SF_INLINE struct position position_of(const struct sf_vm *vm, const struct sf_registers *registers,
                                      enum sf_found_by found_by, bool interrupted)
{
    unsigned fp = vm->arch->fp;
    return (struct position){{registers->value[vm->arch->sp], registers->pc,
                              sf_register_known(registers, fp) ? registers->value[fp] : 0},
                             (uint8_t)found_by,
                             interrupted};
}

static void move_cursor(struct sf_cursor *cursor, const struct position *to)
{
    sf_cursor_move(cursor, to->frame, to->found_by);
    sf_register_set(&cursor->registers, cursor->vm->arch->fp, to->frame.fp);
}

/* The reference step has more to do where C code has preserved the bytecode register. */
SF_INLINE bool can_run_from(const struct sf_vm *vm, const struct sf_registers *registers,
                            bool interrupted)
{
    return sf_register_known(registers, vm->arch->sp) && sf_code_heap_at(vm, registers->pc) &&
           !(interrupted ? sf_in_interpreter(vm, registers->pc)
                         : sf_register_known(registers, vm->facts.interpreter.bytecode_register));
}

/* It also has near an anchor or a stub. */
static bool can_run(const struct sf_cursor *cursor)
{
    return !cursor->anchor.sp && !sf_cursor_follows_stub(cursor) &&
           can_run_from(cursor->vm, &cursor->registers, cursor->interrupted);
}

__attribute__((noinline)) static void run_into_trace(struct sf_cursor *cursor)
{
    struct sf_trace *trace = cursor->trace;
    struct position at =
        position_of(cursor->vm, &cursor->registers, cursor->found_by, cursor->interrupted);
    size_t count = run_from(sf_fast_of(cursor->walker), &at, cursor->is_java_only,
                            trace->frames + trace->count, NULL, trace->capacity - trace->count);
    trace->count += count;
    if (count > 0)
        move_cursor(cursor, &at);
}

static void walk_into_trace(struct sf_cursor *cursor)
{
    do {
        if (can_run(cursor))
            run_into_trace(cursor);
    } while (sf_step(cursor));
    sf_walk_end(cursor);
}

SF_USUAL void sf_fast_walk(struct sf_walker *walker, const struct sf_thread *thread,
                           bool is_java_only, struct sf_trace *trace)
{
    struct sf_cursor cursor;
    sf_walk_begin(&cursor, walker, thread, is_java_only, trace);
    walk_into_trace(&cursor);
}

/* Whether this is an entry frame whose JavaCallWrapper has no older Java frames. */
SF_INLINE bool is_first_entry_frame(struct sf_fast_walker *fast, struct sf_anchor frame)
{
    const struct sf_vm *vm = &fast->reference.vm;
    const struct sf_cached_site *entry =
        frame.pc == vm->call_stub_return ? sf_site_entry(fast, frame.pc, false) : NULL;
    struct sf_word_window stack = mapped_stack(fast);
    uint64_t wrapper, sp, pc, fp;
    if (!entry || entry->site.traits != SF_SITE_JAVA_CALL ||
        entry->site.rule.kind == SF_RULE_ROOT ||
        !sf_read_stack(stack, &vm->memory, sf_offset(frame.fp, vm->facts.call_wrapper_slot),
                       &wrapper))
        return false;
    uint64_t anchor = wrapper + sf_vm_offset(vm, SF_CALL_WRAPPER_ANCHOR);
    return sf_read_stack(stack, &vm->memory, anchor + sf_vm_offset(vm, SF_ANCHOR_SP), &sp) && !sp &&
           sf_read_stack(stack, &vm->memory, anchor + sf_vm_offset(vm, SF_ANCHOR_PC), &pc) &&
           sf_read_stack(stack, &vm->memory, anchor + sf_vm_offset(vm, SF_ANCHOR_FP), &fp);
}

/* Adds a run to the caller's frames, and empties the trace. Returns whether there was one. If it
 * ends the walk, it sets `is_whole`. */
SF_USUAL static bool run_directly(struct sf_fast_walker *fast, struct position *at,
                                  struct sf_trace *scratch, struct sf_java_frames *java)
{
    size_t count =
        run_from(fast, at, true, NULL, java->frames + java->count, java->capacity - java->count);
    if (count == 0)
        return false;
    java->count += count;
    java->is_whole = is_first_entry_frame(fast, at->frame);
    *scratch = (struct sf_trace){scratch->frames, scratch->capacity, .end = SF_END_ROOT};
    return true;
}

static void run_directly_from(struct sf_cursor *cursor, struct sf_java_frames *java)
{
    struct position at =
        position_of(cursor->vm, &cursor->registers, cursor->found_by, cursor->interrupted);
    struct sf_java_frames longer = *java;
    if (sf_java_frames_append(&longer, cursor->trace) &&
        run_directly(sf_fast_of(cursor->walker), &at, cursor->trace, &longer)) {
        *java = longer;
        move_cursor(cursor, &at);
    }
}

static bool has_anchor(const struct sf_vm *vm, uint64_t thread)
{
    uint64_t sp;
    return thread &&
           sf_vm_read(vm, SF_ANCHOR_SP, thread + sf_vm_offset(vm, SF_THREAD_ANCHOR), &sp) && sp;
}

/* The drop-in's route. Runs are written straight to the caller's frames, and the trace holds only
 * the steps since the last run. That will not do in a continuation, whose steps look further back.
 * A stack that is one run needs no cursor at all. */
SF_USUAL void sf_fast_walk_java_frames(struct sf_walker *walker, const struct sf_thread *thread,
                                       struct sf_trace *scratch, struct sf_java_frames *java)
{
    const struct sf_vm *vm = &walker->vm;
    if (vm->is_zero || sf_continuation_entry(walker, thread->java_thread)) {
        sf_fast_walk(walker, thread, true, scratch);
        sf_java_frames_finish(java, scratch);
        return;
    }
    struct position at = position_of(vm, &thread->registers, SF_FOUND_BY_REGISTERS, true);
    bool is_anchored = has_anchor(vm, thread->java_thread);
    bool has_run = !is_anchored && can_run_from(vm, &thread->registers, true) &&
                   run_directly(sf_fast_of(walker), &at, scratch, java);
    if (java->is_whole)
        return;

    struct sf_cursor cursor;
    sf_walk_begin(&cursor, walker, thread, true, scratch);
    if (has_run)
        move_cursor(&cursor, &at);
    else if (is_anchored && can_run(&cursor))
        run_directly_from(&cursor, java);
    while (!java->is_whole && java->count < java->capacity && sf_step(&cursor))
        if (can_run(&cursor))
            run_directly_from(&cursor, java);
    if (!java->is_whole) {
        sf_walk_end(&cursor);
        sf_java_frames_finish(java, scratch);
    }
}
