#include "core/walk/run.h"

/* The loop's state, in locals: every store to a frame might alias the cursor and the walker. */
struct run {
    struct sf_walker *walker;
    struct sf_call_check check;
    struct sf_range code_cache;
    uint64_t stack_start, stack_room; /* a word at a smaller offset can be loaded directly */
    struct sf_frame *frames;
    struct sf_brief_frame *brief_frames; /* in their place, if `is_brief` */
    size_t count, capacity;
    struct sf_anchor frame;
    uint64_t whole_pc; /* the last one that proved to be in a whole interpreted frame */
    uint8_t found_by;
    bool wants_ids, is_brief;
};

SF_INLINE bool read_stack(const struct run *run, uint64_t address, uint64_t *word)
{
    bool is_mapped = address - run->stack_start < run->stack_room;
    return sf_read_mapped(is_mapped ? run->check.in_process : NULL, &run->check.memory, address,
                          word, sizeof *word);
}

/* The return address and the caller's fp lie below `end`. */
SF_INLINE bool read_links(const struct run *run, uint64_t end, struct sf_anchor *caller)
{
    return read_stack(run, end - SF_WORD_SIZE, &caller->pc) &&
           read_stack(run, end - 2 * (uint64_t)SF_WORD_SIZE, &caller->fp);
}

SF_INLINE bool advances(const struct run *run, const struct sf_anchor *caller)
{
    return caller->sp > run->frame.sp && caller->sp % SF_WORD_SIZE == 0;
}

SF_INLINE const struct sf_site *analyse(struct run *run)
{
    enum sf_end ignored;
    const struct sf_site *site = sf_walker_site(run->walker, run->frame.pc, false, &ignored);
    run->check.generation = run->walker->calls.generation;
    return site;
}

SF_INLINE struct sf_call *learn_call(struct run *run, bool interrupted)
{
    struct sf_call *call = sf_walker_learn_call(run->walker, run->frame.pc, interrupted);
    run->check.generation = run->walker->calls.generation;
    return call;
}

/* Redefinition gives a jmethodID to the new version, and takes all code with the old one out of
 * use. Frames of such code may last, so only code in use keeps its ids between walks. */
SF_INLINE void drop_doubtful_ids(const struct run *run, struct sf_call *call)
{
    uint64_t blob = sf_call_blob(call, run->frame.pc);
    if (__builtin_expect(!sf_nmethod_is_in_use(&run->walker->vm, blob), false))
        sf_calls_forget_ids(&run->walker->calls, call);
}

SF_INLINE uint64_t scope_method_id(const struct run *run, struct sf_inlined *scope)
{
    if (__builtin_expect(!scope->method_id, false))
        scope->method_id = sf_walker_method_id(run->walker, scope->method);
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
    struct sf_inlined *scope = &run->walker->calls.scopes[call->chain.first];
    struct sf_frame *frame = &run->frames[run->count];
    for (size_t left = call->chain.count; left > 0; left--, scope++) {
        model.method = scope->method;
        model.method_id = run->wants_ids ? scope_method_id(run, scope) : 0;
        model.bci = scope->bci;
        *frame++ = model;
    }
    frame[-1].kind = SF_FRAME_COMPILED;
}

SF_INLINE void add_brief_chain(struct run *run, struct sf_call *call)
{
    struct sf_inlined *scope = &run->walker->calls.scopes[call->chain.first];
    struct sf_brief_frame *frame = &run->brief_frames[run->count];
    for (size_t inlined = call->chain.count - 1U; inlined > 0; inlined--, scope++)
        *frame++ = sf_brief_frame_of(scope_method_id(run, scope), scope->bci);
    if (__builtin_expect(!call->method_id, false))
        call->method_id = scope_method_id(run, scope);
    *frame = sf_brief_frame_of(call->method_id, call->bci_plus_one - 1);
}

SF_INLINE bool run_through_compiled(struct run *run, struct sf_call *call, uint8_t flags,
                                    struct sf_anchor *caller)
{
    if (!call || run->capacity - run->count < call->chain.count)
        return false;
    caller->sp = sf_offset(run->frame.sp, call->frame_size);
    if (!advances(run, caller) || !read_links(run, caller->sp, caller))
        return false;
    if (run->wants_ids)
        drop_doubtful_ids(run, call);
    if (run->is_brief)
        add_brief_chain(run, call);
    else
        add_chain(run, call, flags);
    run->count += call->chain.count;
    run->found_by = flags ? SF_FOUND_BY_FLOW : SF_FOUND_BY_FRAME_SIZE;
    return true;
}

SF_INLINE bool run_through_call(struct run *run, struct sf_anchor *caller)
{
    if (!sf_range_holds(run->code_cache, run->frame.pc))
        return false;
    struct sf_call *call = sf_calls_find(&run->walker->calls, &run->check, run->frame.pc);
    if (!call && run->frame.pc != run->walker->vm.call_stub_return)
        call = learn_call(run, false);
    return run_through_compiled(run, call, 0, caller);
}

SF_INLINE bool run_through_interrupted(struct run *run, struct sf_anchor *caller)
{
    struct sf_call *call = sf_calls_find_ahead(&run->walker->calls, &run->check, run->frame.pc);
    if (!call && sf_walker_slot(run->walker, run->frame.pc, true)->pc != run->frame.pc)
        call = learn_call(run, true);
    return run_through_compiled(run, call, SF_FRAME_INTERRUPTED | SF_FRAME_APPROXIMATE, caller);
}

SF_INLINE void move_to(struct run *run, struct sf_anchor caller, uint64_t address_mask)
{
    run->frame =
        (struct sf_anchor){.sp = caller.sp, .pc = caller.pc & address_mask, .fp = caller.fp};
}

SF_INLINE bool is_in_whole_frame(struct run *run)
{
    if (run->frame.pc == run->whole_pc)
        return true;
    const struct sf_site *site = sf_walker_slot(run->walker, run->frame.pc, false);
    run->whole_pc = run->frame.pc;
    if (site->pc != run->frame.pc || site->generation != run->check.generation)
        site = analyse(run);
    return site &&
           (site->traits & (SF_SITE_WHOLE_FRAME | SF_SITE_METHOD_ENTRY)) == SF_SITE_WHOLE_FRAME &&
           site->place == SF_PLACE_BODY;
}

SF_INLINE bool read_method(const struct run *run, struct sf_known_method *found)
{
    if (run->wants_ids) {
        const struct sf_known_method *known = sf_walker_method(run->walker, found->method);
        *found = (struct sf_known_method){found->method, known ? known->id : 0,
                                          known ? known->bytecodes : (struct sf_range){0}};
        return known;
    }
    struct sf_method method = {0};
    bool is_read = sf_method_read(&run->walker->vm, found->method, &method);
    *found = (struct sf_known_method){found->method, 0, method.bytecodes};
    return is_read;
}

SF_INLINE bool run_through_interpreted(struct run *run, struct sf_anchor *caller)
{
    const struct sf_vm *vm = &run->walker->vm;
    const struct sf_interpreter_layout *layout = &vm->facts.interpreter;
    uint64_t fp = run->frame.fp;
    uint64_t bytecode;
    struct sf_known_method method;
    if (!fp || run->count == run->capacity || !is_in_whole_frame(run) ||
        !read_stack(run, sf_offset(fp, layout->caller_sp_slot), &caller->sp) ||
        !read_links(run, fp + 2 * (uint64_t)SF_WORD_SIZE, caller) ||
        !read_stack(run, sf_offset(fp, layout->method_slot), &method.method) ||
        !read_method(run, &method) ||
        !read_stack(run, sf_offset(fp, layout->bytecode_slot), &bytecode) ||
        !sf_range_holds(method.bytecodes, bytecode))
        return false;
    caller->sp = sf_sp_of_caller(vm, fp, caller->sp, caller->pc);
    if (!advances(run, caller))
        return false;
    int32_t bci = (int32_t)((bytecode - method.bytecodes.start) & UINT16_MAX);
    if (run->is_brief)
        run->brief_frames[run->count++] = sf_brief_frame_of(method.id, bci);
    else
        run->frames[run->count++] = (struct sf_frame){
            .pc = run->frame.pc,
            .sp = run->frame.sp,
            .method = method.method,
            .method_id = method.id,
            .bci = bci,
            .kind = SF_FRAME_INTERPRETED,
            .found_by = run->found_by,
        };
    run->found_by = SF_FOUND_BY_INTERPRETER_LINK;
    return true;
}

/* Goes on from the cursor, and moves it. */
SF_INLINE void run_from(struct sf_cursor *cursor, struct run *run)
{
    const struct sf_vm *vm = cursor->vm;
    const struct sf_arch_info *arch = vm->arch;
    struct sf_registers *registers = cursor->registers;
    const struct sf_range interpreter = {vm->interpreter_start, vm->interpreter_end};
    const uint64_t address_mask = arch->address_mask;
    const struct sf_range stack = vm->in_process ? vm->in_process->stack : (struct sf_range){0};
    run->walker = cursor->walker;
    run->code_cache = vm->code_cache;
    run->stack_start = stack.start;
    run->stack_room = stack.end > stack.start ? stack.end - stack.start - (SF_WORD_SIZE - 1) : 0;
    run->frame = (struct sf_anchor){
        .sp = sf_cursor_sp(cursor),
        .pc = registers->pc,
        .fp = sf_register_known(registers, arch->fp) ? registers->value[arch->fp] : 0};
    run->found_by = (uint8_t)cursor->found_by;
    struct sf_anchor caller;
    if (cursor->interrupted) {
        if (!run_through_interrupted(run, &caller))
            return;
        move_to(run, caller, address_mask);
    }
    while (sf_range_holds(interpreter, run->frame.pc) ? run_through_interpreted(run, &caller)
                                                      : run_through_call(run, &caller))
        move_to(run, caller, address_mask);
    if (run->count == 0)
        return;
    sf_cursor_move(cursor, run->frame, run->found_by);
    sf_register_set(registers, arch->fp, run->frame.fp);
}

__attribute__((noinline)) static void run_into_trace(struct sf_cursor *cursor)
{
    struct sf_trace *trace = cursor->trace;
    struct run run = {.check = sf_call_check_of(&cursor->walker->calls, cursor->vm),
                      .frames = trace->frames + trace->count,
                      .capacity = trace->capacity - trace->count,
                      .wants_ids = cursor->is_java_only};
    run_from(cursor, &run);
    trace->count += run.count;
}

SF_INLINE bool run_into_brief(struct sf_cursor *cursor)
{
    const struct sf_trace *trace = cursor->trace;
    struct sf_brief *brief = cursor->brief;
    size_t first = 0;
    for (size_t i = 0; i < trace->count && first < brief->capacity; i++)
        first += trace->frames[i].method != 0;
    struct run run = {.check = sf_call_check_of(&cursor->walker->calls, cursor->vm),
                      .brief_frames = brief->frames + first,
                      .capacity = brief->capacity - first,
                      .wants_ids = true,
                      .is_brief = true};
    run_from(cursor, &run);
    brief->position = trace->count;
    brief->count = run.count;
    if (run.count > 0)
        cursor->brief = NULL;
    return run.count > 0;
}

SF_USUAL bool sf_run_through_frames(struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t pc = cursor->registers->pc;
    /* A bytecode register that C code has preserved may be ahead of its slot. */
    if (!sf_code_heap_at(vm, pc) ||
        (cursor->interrupted
             ? sf_in_interpreter(vm, pc)
             : sf_register_known(cursor->registers, vm->facts.interpreter.bytecode_register)))
        return false;
    /* Frames below a yield may turn out to be frozen too, and be taken back. */
    if (cursor->brief && !cursor->yield_caller)
        return run_into_brief(cursor);
    run_into_trace(cursor);
    return false;
}
