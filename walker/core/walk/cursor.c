#include "walker/core/walk/cursor.h"

void sf_cursor_move(struct sf_cursor *cursor, struct sf_anchor frame, enum sf_found_by found_by)
{
    const struct sf_arch_info *arch = cursor->vm->arch;
    cursor->registers.pc = frame.pc;
    cursor->registers.known = 0;
    sf_register_set(&cursor->registers, arch->sp, frame.sp);
    if (frame.fp)
        sf_register_set(&cursor->registers, arch->fp, frame.fp);
    cursor->interrupted = false;
    cursor->found_by = found_by;
}

static struct sf_frame *new_frame(struct sf_cursor *cursor)
{
    struct sf_trace *trace = cursor->trace;
    if (trace->count < trace->capacity)
        return &trace->frames[trace->count++];
    sf_cursor_fail(cursor, SF_END_TOO_DEEP, cursor->registers.pc);
    return NULL;
}

static struct sf_frame *add_frame(struct sf_cursor *cursor, const struct sf_site *site)
{
    struct sf_frame *frame = new_frame(cursor);
    if (!frame)
        return NULL;
    *frame = (struct sf_frame){
        .pc = site->pc,
        .sp = sf_cursor_sp(cursor),
        .bci = SF_NO_BCI,
        .kind = site->kind,
        .found_by = (uint8_t)cursor->found_by,
        .compiler = site->compiler,
        .tier = site->tier,
        .place = site->place,
        .flags = (uint8_t)(site->flags | (site->interrupted ? SF_FRAME_INTERRUPTED : 0)),
    };
    return frame;
}

static void set_method(const struct sf_cursor *cursor, struct sf_frame *frame, uint64_t method)
{
    struct sf_method ignored;
    frame->method = method;
    if (cursor->is_java_only)
        (void)cursor->walker->functions->find_method(cursor->walker, method, &ignored,
                                                     &frame->method_id);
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

static bool add_chain(struct sf_cursor *cursor, const struct sf_site *site)
{
    for (size_t i = 0; i < site->scope_count; i++) {
        struct sf_frame *frame = add_frame(cursor, site);
        if (!frame)
            return false;
        frame->kind = i + 1 < site->scope_count ? SF_FRAME_INLINED : SF_FRAME_COMPILED;
        frame->bci = site->scopes[i].bci;
        set_method(cursor, frame, site->scopes[i].method);
    }
    return true;
}

/* A frame in a handler shows the chain of the pc at which it really stopped. */
static bool add_redirected_chain(struct sf_cursor *cursor, const struct sf_site *handler,
                                 const uint64_t *caller_sp)
{
    uint64_t blob = handler->blob;
    uint64_t handler_pc = handler->pc;
    bool interrupted = handler->interrupted;
    const struct sf_site *found = handler;
    uint64_t pc = 0;
    /* An exception may reach a frame that awaits deoptimisation, which makes two handlers. */
    for (unsigned i = 0; i < 2 && found && (found->traits & SF_SITE_REDIRECTED) && pc != handler_pc;
         i++) {
        if (!sf_location_value(&cursor->vm->memory, &cursor->registers, caller_sp,
                               found->original_pc, &pc))
            return sf_cursor_fail(cursor, SF_END_UNKNOWN_REGISTER, handler_pc);
        found = sf_return_site(cursor, pc);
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
    /* Templates use the bcp register as scratch, but never for an address in these bytecodes. */
    if ((site->traits & SF_SITE_LIVE_BYTECODE) &&
        sf_register_known(&cursor->registers, layout->bytecode_register) &&
        sf_range_holds(bytecodes, cursor->registers.value[layout->bytecode_register]))
        pointer = cursor->registers.value[layout->bytecode_register];
    else if (!(site->traits & SF_SITE_METHOD_ENTRY) &&
             !sf_location_value(&vm->memory, &cursor->registers, NULL,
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
    if (!sf_location_value(&vm->memory, &cursor->registers, NULL, site->method, &address))
        return sf_cursor_fail(cursor, SF_END_UNREADABLE_STACK, sf_cursor_sp(cursor));
    struct sf_method method;
    uint64_t id = 0;
    if (!cursor->walker->functions->find_method(cursor->walker, address, &method,
                                                cursor->is_java_only ? &id : NULL))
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
    frame->method = address;
    frame->method_id = id;
    frame->bci = bci;
    return true;
}

static bool is_method_in_register(const struct sf_cursor *cursor, const struct sf_site *site)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t method;
    uint64_t entry;
    return sf_location_value(&vm->memory, &cursor->registers, NULL, site->method, &method) &&
           sf_vm_read(vm, SF_METHOD_INTERPRETER_ENTRY, method, &entry) &&
           sf_codelet_at(vm, entry) == sf_codelet_at(vm, site->pc);
}

bool sf_cursor_add_frames(struct sf_cursor *cursor, const struct sf_site *site,
                          const uint64_t *caller_sp)
{
    if ((site->traits & SF_SITE_INTERPRETER) ||
        ((site->traits & SF_SITE_METHOD_IN_DOUBT) && is_method_in_register(cursor, site)))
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

bool sf_cursor_add_flagged_frames(struct sf_cursor *cursor, const struct sf_site *site,
                                  const uint64_t *caller_sp, uint8_t flags)
{
    struct sf_trace *trace = cursor->trace;
    size_t first = trace->count;
    bool is_added = sf_cursor_add_frames(cursor, site, caller_sp);
    for (size_t i = first; i < trace->count; i++)
        trace->frames[i].flags |= flags;
    return is_added;
}
