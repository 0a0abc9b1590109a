#include "core/walk/cursor.h"

void sf_cursor_move(struct sf_cursor *cursor, struct sf_anchor frame, enum sf_found_by found_by)
{
    const struct sf_arch_info *arch = cursor->vm->arch;
    cursor->registers->pc = frame.pc;
    cursor->registers->known = 0;
    sf_register_set(cursor->registers, arch->sp, frame.sp);
    if (frame.fp)
        sf_register_set(cursor->registers, arch->fp, frame.fp);
    cursor->interrupted = false;
    cursor->found_by = found_by;
}

static struct sf_frame *new_frame(struct sf_cursor *cursor)
{
    struct sf_trace *trace = cursor->trace;
    if (trace->count < trace->capacity)
        return &trace->frames[trace->count++];
    sf_cursor_fail(cursor, SF_END_TOO_DEEP, cursor->registers->pc);
    return NULL;
}

/* Field by field: copying a frame that was just built a byte at a time stalls the processor. */
static inline void start_frame(const struct sf_cursor *cursor, struct sf_frame *frame, uint64_t pc,
                               uint8_t flags)
{
    frame->pc = pc;
    frame->sp = sf_cursor_sp(cursor);
    frame->stub_name = 0;
    frame->found_by = (uint8_t)cursor->found_by;
    frame->flags = flags | (cursor->is_in_chunk ? SF_FRAME_FROZEN : 0);
    frame->cause = 0;
}

static uint8_t flags_of(const struct sf_site *site)
{
    return site->flags | (site->interrupted ? SF_FRAME_INTERRUPTED : 0);
}

static inline struct sf_frame *add_frame(struct sf_cursor *cursor, const struct sf_site *site)
{
    struct sf_frame *frame = new_frame(cursor);
    if (!frame)
        return NULL;
    start_frame(cursor, frame, site->pc, flags_of(site));
    frame->method = 0;
    frame->method_id = 0;
    frame->bci = SF_NO_BCI;
    frame->kind = site->kind;
    frame->compiler = SF_COMPILER_NONE;
    frame->tier = 0;
    frame->place = site->place;
    return frame;
}

static void set_method(const struct sf_cursor *cursor, struct sf_frame *frame, uint64_t method)
{
    frame->method = method;
    frame->method_id = cursor->is_java_only ? sf_method_id(cursor->vm, method) : 0;
}

bool sf_cursor_add_gap(struct sf_cursor *cursor, enum sf_end cause)
{
    struct sf_frame *frame = new_frame(cursor);
    if (!frame)
        return false;
    *frame = (struct sf_frame){.bci = SF_NO_BCI,
                               .kind = SF_FRAME_GAP,
                               .found_by = (uint8_t)cursor->found_by,
                               .cause = (uint8_t)cause};
    cursor->trace->gaps++;
    return true;
}

/* There must be room for the frames. */
static inline void write_chain(struct sf_cursor *cursor, struct sf_call call, uint8_t place)
{
    struct sf_inlined *scope = cursor->walker->scopes + call.first_scope;
    struct sf_frame *frame = cursor->trace->frames + cursor->trace->count;
    bool wants_ids = cursor->is_java_only;
    cursor->trace->count += call.scope_count;
    for (unsigned left = call.scope_count; left > 0; left--, scope++, frame++) {
        if (wants_ids && !scope->method_id)
            scope->method_id = sf_method_id(cursor->vm, scope->method);
        start_frame(cursor, frame, call.pc, call.flags);
        frame->method = scope->method;
        frame->method_id = wants_ids ? scope->method_id : 0;
        frame->bci = scope->bci;
        frame->kind = left > 1 ? SF_FRAME_INLINED : SF_FRAME_COMPILED;
        frame->compiler = call.compiler;
        frame->tier = call.tier;
        frame->place = place;
    }
}

static bool add_chain(struct sf_cursor *cursor, const struct sf_site *site)
{
    struct sf_trace *trace = cursor->trace;
    size_t room = trace->capacity - trace->count;
    bool fits = site->scope_count <= room;
    struct sf_call call = sf_call_of_site(site);
    call.flags = flags_of(site);
    call.scope_count = fits ? call.scope_count : (uint16_t)room;
    write_chain(cursor, call, site->place);
    if (!fits && room > 0)
        trace->frames[trace->count - 1].kind = SF_FRAME_INLINED;
    return fits || sf_cursor_fail(cursor, SF_END_TOO_DEEP, site->pc);
}

/* A frame in a handler shows the chain of the pc at which it really stopped. */
static bool add_redirected_chain(struct sf_cursor *cursor, const struct sf_site *handler,
                                 const uint64_t *caller_sp)
{
    uint64_t blob = handler->blob;
    uint64_t handler_pc = handler->pc;
    bool interrupted = handler->interrupted;
    uint64_t pc;
    if (!sf_location_value(&cursor->vm->memory, cursor->registers, caller_sp, handler->stands_for,
                           &pc))
        return sf_cursor_fail(cursor, SF_END_UNKNOWN_REGISTER, handler_pc);

    enum sf_end failure;
    const struct sf_site *found = sf_walker_site(cursor->walker, pc, false, &failure);
    if (found && (found->traits & SF_SITE_REDIRECTED) && pc != handler_pc) {
        /* An exception has reached a frame that awaits deoptimisation. */
        if (!sf_location_value(&cursor->vm->memory, cursor->registers, caller_sp, found->stands_for,
                               &pc))
            return sf_cursor_fail(cursor, SF_END_UNKNOWN_REGISTER, handler_pc);
        found = sf_walker_site(cursor->walker, pc, false, &failure);
    }
    if (!found || found->blob != blob || (found->traits & SF_SITE_REDIRECTED))
        return sf_cursor_fail(cursor, SF_END_BAD_RETURN_ADDRESS, pc);
    struct sf_site site = *found;
    site.interrupted = interrupted;
    if (interrupted)
        site.pc = handler_pc;
    return add_chain(cursor, &site);
}

/* On its way into OSR code, JDK 8 saves that nmethod in place of the bytecode pointer. */
static bool find_osr_bci(const struct sf_vm *vm, uint64_t address, uint64_t method, int32_t *bci)
{
    struct sf_blob blob;
    struct sf_nmethod nmethod;
    if (!sf_blob_at(vm, address, &blob) || blob.whole.start != address ||
        blob.kind != SF_BLOB_NMETHOD || !sf_nmethod_read(vm, &blob, &nmethod))
        return false;
    *bci = nmethod.osr_bci;
    return nmethod.is_osr && nmethod.method == method;
}

static bool find_bci(const struct sf_cursor *cursor, const struct sf_site *site, uint64_t method,
                     struct sf_range bytecodes, int32_t *bci)
{
    const struct sf_vm *vm = cursor->vm;
    const struct sf_interpreter_layout *layout = &vm->facts.interpreter;
    uint64_t pointer = bytecodes.start;
    /* Templates borrow the register, but never for an address among the method's bytecodes. */
    if ((site->traits & SF_SITE_LIVE_BYTECODE) &&
        sf_register_known(cursor->registers, layout->bytecode_register) &&
        sf_range_holds(bytecodes, cursor->registers->value[layout->bytecode_register]))
        pointer = cursor->registers->value[layout->bytecode_register];
    else if (!(site->traits & SF_SITE_METHOD_ENTRY) &&
             !sf_location_value(&vm->memory, cursor->registers, NULL,
                                sf_in_slot(vm->arch->fp, layout->bytecode_slot), &pointer))
        return false;
    if (vm->facts.collector_stores_bci && pointer < bytecodes.end - bytecodes.start)
        pointer += bytecodes.start;
    *bci = (int32_t)((pointer - bytecodes.start) & UINT16_MAX);
    return sf_range_holds(bytecodes, pointer) || find_osr_bci(vm, pointer, method, bci);
}

static bool add_interpreted(struct sf_cursor *cursor, const struct sf_site *site)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t address;
    if (!sf_location_value(&vm->memory, cursor->registers, NULL, site->method, &address))
        return sf_cursor_fail(cursor, SF_END_UNREADABLE_STACK, sf_cursor_sp(cursor));
    struct sf_method method;
    if (!sf_method_read(vm, address, &method))
        return sf_cursor_fail(cursor, SF_END_BAD_METADATA, address);
    bool is_native = method.bytecodes.start == method.bytecodes.end;
    int32_t bci = SF_NO_BCI;
    if (is_native ? !sf_method_is_native(vm, address)
                  : !find_bci(cursor, site, address, method.bytecodes, &bci))
        return sf_cursor_fail(cursor, SF_END_BAD_METADATA, address);

    struct sf_frame *frame = add_frame(cursor, site);
    if (!frame)
        return false;
    frame->kind = is_native ? SF_FRAME_JNI : SF_FRAME_INTERPRETED;
    set_method(cursor, frame, address);
    frame->bci = bci;
    return true;
}

static bool still_has_method(const struct sf_cursor *cursor, const struct sf_site *site)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t method;
    uint64_t entry;
    return sf_location_value(&vm->memory, cursor->registers, NULL, site->method, &method) &&
           sf_vm_read(vm, SF_METHOD_INTERPRETER_ENTRY, method, &entry) &&
           sf_codelet_at(vm, entry) == sf_codelet_at(vm, site->pc);
}

bool sf_cursor_add_frames(struct sf_cursor *cursor, const struct sf_site *site,
                          const uint64_t *caller_sp)
{
    if ((site->traits & SF_SITE_INTERPRETER) ||
        ((site->traits & SF_SITE_METHOD_IN_DOUBT) && still_has_method(cursor, site)))
        return add_interpreted(cursor, site);
    if (site->traits & SF_SITE_REDIRECTED)
        return add_redirected_chain(cursor, site, caller_sp);
    if (site->kind == SF_FRAME_COMPILED)
        return add_chain(cursor, site);

    struct sf_frame *frame = add_frame(cursor, site);
    if (frame && site->kind == SF_FRAME_JNI)
        set_method(cursor, frame, site->subject);
    else if (frame)
        frame->stub_name = site->subject;
    return frame != NULL;
}

/* The same as applying the rule of a frame whose links lie below `end`. */
static inline bool read_links(const struct sf_cursor *cursor, uint64_t end,
                              struct sf_anchor *caller)
{
    const struct sf_vm *vm = cursor->vm;
    if (!sf_read_word(&vm->memory, end - SF_WORD_SIZE, &caller->pc) ||
        !sf_read_word(&vm->memory, end - 2 * (uint64_t)SF_WORD_SIZE, &caller->fp))
        return false;
    caller->pc &= vm->arch->address_mask;
    return caller->sp > sf_cursor_sp(cursor) && caller->sp % SF_WORD_SIZE == 0;
}

static inline bool run_through_call(struct sf_cursor *cursor, struct sf_anchor *caller)
{
    struct sf_trace *trace = cursor->trace;
    uint64_t pc = cursor->registers->pc;
    enum sf_end failure;
    const struct sf_call *call = sf_walker_call(cursor->walker, pc);
    if (!call && sf_walker_site(cursor->walker, pc, false, &failure))
        call = sf_walker_call(cursor->walker, pc);
    if (!call || trace->capacity - trace->count < call->scope_count)
        return false;
    caller->sp = sf_offset(sf_cursor_sp(cursor), call->frame_size);
    if (!read_links(cursor, caller->sp, caller))
        return false;
    write_chain(cursor, *call, SF_PLACE_BODY);
    cursor->found_by = SF_FOUND_BY_FRAME_SIZE;
    return true;
}

static inline bool run_through_interpreted(struct sf_cursor *cursor, struct sf_anchor *caller)
{
    const struct sf_vm *vm = cursor->vm;
    enum sf_end failure;
    const struct sf_site *site =
        sf_walker_site(cursor->walker, cursor->registers->pc, false, &failure);
    if (!site || !(site->traits & SF_SITE_WHOLE_FRAME) ||
        !sf_register_known(cursor->registers, vm->arch->fp))
        return false;
    uint64_t fp = cursor->registers->value[vm->arch->fp];
    if (!sf_read_word(&vm->memory, sf_offset(fp, vm->facts.interpreter.caller_sp_slot),
                      &caller->sp) ||
        !read_links(cursor, fp + 2 * (uint64_t)SF_WORD_SIZE, caller) ||
        !add_interpreted(cursor, site))
        return false;
    cursor->found_by = SF_FOUND_BY_INTERPRETER_LINK;
    return true;
}

void sf_cursor_run(struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    struct sf_registers *registers = cursor->registers;
    struct sf_anchor caller;
    if (!sf_code_heap_at(vm, registers->pc))
        return;
    while (sf_in_interpreter(vm, registers->pc) ? run_through_interpreted(cursor, &caller)
                                                : run_through_call(cursor, &caller)) {
        registers->pc = caller.pc;
        registers->value[vm->arch->sp] = caller.sp;
        registers->value[vm->arch->fp] = caller.fp;
        registers->known = 1U << vm->arch->sp | 1U << vm->arch->fp;
    }
}
