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

static inline struct sf_frame frame_of(const struct sf_cursor *cursor, const struct sf_site *site)
{
    return (struct sf_frame){
        .pc = site->pc,
        .sp = sf_cursor_sp(cursor),
        .bci = SF_NO_BCI,
        .kind = site->kind,
        .found_by = (uint8_t)cursor->found_by,
        .compiler = site->compiler,
        .tier = site->tier,
        .place = site->place,
        .flags = site->flags | (cursor->is_in_chunk ? SF_FRAME_FROZEN : 0) |
                 (site->interrupted ? SF_FRAME_INTERRUPTED : 0),
    };
}

static struct sf_frame *add_frame(struct sf_cursor *cursor, const struct sf_site *site)
{
    struct sf_frame *frame = new_frame(cursor);
    if (frame)
        *frame = frame_of(cursor, site);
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

/* The chain's frames differ from `model` only in method, bci and kind. */
static inline void write_chain(struct sf_cursor *cursor, const struct sf_site *site,
                               struct sf_frame model, struct sf_frame *frames)
{
    struct sf_inlined *chain = cursor->walker->scopes + site->first_scope;
    unsigned count = site->scope_count;
    model.kind = SF_FRAME_INLINED;
    for (unsigned i = 0; i < count; i++) {
        if (cursor->is_java_only && !chain[i].method_id)
            chain[i].method_id = sf_method_id(cursor->vm, chain[i].method);
        frames[i] = model;
        frames[i].method = chain[i].method;
        frames[i].method_id = cursor->is_java_only ? chain[i].method_id : 0;
        frames[i].bci = chain[i].bci;
    }
    frames[count - 1].kind = SF_FRAME_COMPILED;
}

static bool add_chain(struct sf_cursor *cursor, const struct sf_site *site)
{
    struct sf_trace *trace = cursor->trace;
    struct sf_site fitting;
    size_t room = trace->capacity - trace->count;
    bool fits = site->scope_count <= room;
    if (!fits) {
        fitting = *site;
        fitting.scope_count = (uint16_t)room;
        site = &fitting;
    }
    if (room > 0)
        write_chain(cursor, site, frame_of(cursor, site), trace->frames + trace->count);
    trace->count += site->scope_count;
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

bool sf_cursor_add_frames(struct sf_cursor *cursor, const struct sf_site *site,
                          const uint64_t *caller_sp)
{
    if (site->traits & SF_SITE_INTERPRETER)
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

/* The same as applying the site's rule, in one read. */
static inline bool read_links(const struct sf_cursor *cursor, const struct sf_site *site,
                              struct sf_anchor *caller)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t words[3];
    if (site->finds_caller_by == SF_FOUND_BY_FRAME_SIZE) {
        words[0] = sf_offset(sf_cursor_sp(cursor), site->frame_size);
        if (!sf_read(&vm->memory, words[0] - 2 * sizeof *words, words + 1, 2 * sizeof *words))
            return false;
    } else if (!(site->traits & SF_SITE_WHOLE_FRAME) ||
               !sf_register_known(cursor->registers, vm->arch->fp) ||
               !sf_read(&vm->memory, cursor->registers->value[vm->arch->fp] - sizeof *words, words,
                        sizeof words)) {
        return false;
    }
    *caller =
        (struct sf_anchor){.sp = words[0], .fp = words[1], .pc = words[2] & vm->arch->address_mask};
    return caller->sp > sf_cursor_sp(cursor) && caller->sp % SF_WORD_SIZE == 0;
}

void sf_cursor_run(struct sf_cursor *cursor)
{
    const struct sf_arch_info *arch = cursor->vm->arch;
    struct sf_registers *registers = cursor->registers;
    struct sf_trace *trace = cursor->trace;
    for (;;) {
        enum sf_end failure;
        struct sf_anchor caller;
        const struct sf_site *site = sf_walker_site(cursor->walker, registers->pc, false, &failure);
        if (!site || trace->capacity - trace->count < site->scope_count ||
            !read_links(cursor, site, &caller))
            return;
        if (site->kind == SF_FRAME_COMPILED) {
            write_chain(cursor, site, frame_of(cursor, site), trace->frames + trace->count);
            trace->count += site->scope_count;
        } else if (!add_interpreted(cursor, site)) {
            return;
        }
        cursor->found_by = site->finds_caller_by;
        registers->pc = caller.pc;
        registers->value[arch->sp] = caller.sp;
        registers->value[arch->fp] = caller.fp;
        registers->known = 1U << arch->sp | 1U << arch->fp;
    }
}
