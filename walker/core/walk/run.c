#include "core/walk/run.h"

/* The loop's state, in locals: every store to a frame might alias the cursor and the walker. */
struct run {
    struct sf_walker *walker;
    struct sf_call_check check;
    struct sf_frame *next, *end;
    struct sf_anchor frame;
    uint64_t whole_pc; /* the last one that proved to be in a whole interpreted frame */
    uint8_t found_by;
    bool wants_ids;
};

/* The return address and the caller's fp lie below `end`. */
static inline bool read_links(const struct run *run, uint64_t end, struct sf_anchor *caller)
{
    return sf_read_word(&run->check.memory, end - SF_WORD_SIZE, &caller->pc) &&
           sf_read_word(&run->check.memory, end - 2 * (uint64_t)SF_WORD_SIZE, &caller->fp);
}

static inline bool advances(const struct run *run, const struct sf_anchor *caller)
{
    return caller->sp > run->frame.sp && caller->sp % SF_WORD_SIZE == 0;
}

static const struct sf_site *analyse(struct run *run)
{
    enum sf_end ignored;
    const struct sf_site *site = sf_walker_site(run->walker, run->frame.pc, false, &ignored);
    run->check.generation = run->walker->calls.generation;
    return site;
}

static inline bool run_through_call(struct run *run, struct sf_anchor *caller)
{
    const struct sf_call *call = sf_calls_find(&run->walker->calls, &run->check, run->frame.pc);
    if (!call && run->frame.pc != run->walker->vm.call_stub_return && analyse(run))
        call = sf_calls_find(&run->walker->calls, &run->check, run->frame.pc);
    if (!call || run->end - run->next < call->scope_count)
        return false;
    caller->sp = sf_offset(run->frame.sp, call->frame_size);
    if (!advances(run, caller) || !read_links(run, caller->sp, caller))
        return false;
    const struct sf_frame model = {.pc = run->frame.pc,
                                   .sp = run->frame.sp,
                                   .found_by = run->found_by,
                                   .compiler = call->compiler,
                                   .tier = call->tier,
                                   .flags = call->flags};
    run->next = sf_write_chain(run->walker, call->first_scope, call->scope_count, model,
                               run->wants_ids, run->next);
    run->next[-1].kind = SF_FRAME_COMPILED;
    run->found_by = SF_FOUND_BY_FRAME_SIZE;
    return true;
}

static inline bool is_in_whole_frame(struct run *run)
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

static inline bool read_method(const struct run *run, struct sf_known_method *found)
{
    if (run->wants_ids) {
        const struct sf_known_method *known =
            sf_walker_method(run->walker, &run->check.memory, found->method);
        *found = (struct sf_known_method){found->method, known ? known->id : 0,
                                          known ? known->bytecodes : (struct sf_range){0}};
        return known;
    }
    struct sf_method method = {0};
    bool is_read = sf_method_read(&run->walker->vm, found->method, &method);
    *found = (struct sf_known_method){found->method, 0, method.bytecodes};
    return is_read;
}

static inline bool run_through_interpreted(struct run *run, struct sf_anchor *caller)
{
    const struct sf_vm *vm = &run->walker->vm;
    const struct sf_memory *memory = &run->check.memory;
    const struct sf_interpreter_layout *layout = &vm->facts.interpreter;
    uint64_t fp = run->frame.fp;
    uint64_t bytecode;
    struct sf_known_method method;
    if (!fp || run->next == run->end || !is_in_whole_frame(run) ||
        !sf_read_word(memory, sf_offset(fp, layout->caller_sp_slot), &caller->sp) ||
        !read_links(run, fp + 2 * (uint64_t)SF_WORD_SIZE, caller) ||
        !sf_read_word(memory, sf_offset(fp, layout->method_slot), &method.method) ||
        !read_method(run, &method) ||
        !sf_read_word(memory, sf_offset(fp, layout->bytecode_slot), &bytecode) ||
        !sf_range_holds(method.bytecodes, bytecode))
        return false;
    caller->sp = sf_sp_of_caller(vm, fp, caller->sp, caller->pc);
    if (!advances(run, caller))
        return false;
    *run->next++ = (struct sf_frame){
        .pc = run->frame.pc,
        .sp = run->frame.sp,
        .method = method.method,
        .method_id = method.id,
        .bci = (int32_t)((bytecode - method.bytecodes.start) & UINT16_MAX),
        .kind = SF_FRAME_INTERPRETED,
        .found_by = run->found_by,
    };
    run->found_by = SF_FOUND_BY_INTERPRETER_LINK;
    return true;
}

void sf_run_through_frames(struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    const struct sf_arch_info *arch = vm->arch;
    struct sf_registers *registers = cursor->registers;
    struct sf_trace *trace = cursor->trace;
    /* A bytecode register that C code has preserved may be ahead of its slot. */
    if (!sf_code_heap_at(vm, registers->pc) ||
        sf_register_known(registers, vm->facts.interpreter.bytecode_register))
        return;
    const struct sf_range interpreter = {vm->interpreter_start, vm->interpreter_end};
    const uint64_t address_mask = arch->address_mask;
    struct run run = {
        .walker = cursor->walker,
        .check = sf_call_check_of(&cursor->walker->calls, vm),
        .next = trace->frames + trace->count,
        .end = trace->frames + trace->capacity,
        .frame = {.sp = sf_cursor_sp(cursor),
                  .pc = registers->pc,
                  .fp = sf_register_known(registers, arch->fp) ? registers->value[arch->fp] : 0},
        .found_by = (uint8_t)cursor->found_by,
        .wants_ids = cursor->is_java_only,
    };
    for (struct sf_anchor caller; sf_range_holds(interpreter, run.frame.pc)
                                      ? run_through_interpreted(&run, &caller)
                                      : run_through_call(&run, &caller);)
        run.frame =
            (struct sf_anchor){.sp = caller.sp, .pc = caller.pc & address_mask, .fp = caller.fp};
    if (run.next == trace->frames + trace->count)
        return;
    trace->count = (size_t)(run.next - trace->frames);
    sf_cursor_move(cursor, run.frame, run.found_by);
    sf_register_set(registers, arch->fp, run.frame.fp);
}
