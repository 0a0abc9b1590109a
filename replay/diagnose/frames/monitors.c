#include "replay/diagnose/frames/monitors.h"

#include "replay/diagnose/frames/bytecodes.h"
#include "replay/diagnose/frames/oop_maps.h"
#include "replay/diagnose/frames/scope_values.h"

#include <stdlib.h>

/* A frame that lists more is taken for a bad one. */
#define MAX_MONITORS 1024
#define MAX_PUSHED 1024
#define MAX_SEARCHED_SCOPES (1 << 16)

struct monitor_list {
    struct sf_inspector *inspector;
    const struct sf_activation *activation;
    SF_ARRAY(struct sf_lock) locks; /* outermost first */
};

static bool add(struct monitor_list *list, uint64_t object, enum sf_lock_state state)
{
    const struct sf_lock lock = {sf_object_at(list->inspector, object), state};
    return sf_stored(list->inspector, sf_array_push(&list->locks, lock));
}

/* A slot that holds null is free. */
static bool add_from_slot(struct monitor_list *list, uint64_t slot)
{
    uint64_t object = 0;
    enum sf_missing missing =
        sf_read_stack_oop(list->inspector, list->activation->oops, slot, false, &object);
    if (missing == SF_MISSING_UNREADABLE)
        return false;
    return (!missing && !object) || add(list, missing ? 0 : object, SF_LOCK_HELD);
}

static bool list_interpreted(struct monitor_list *list)
{
    const struct sf_inspector *inspector = list->inspector;
    uint64_t fp = list->activation->fp;
    uint64_t size = sf_exported(inspector, SF_X_BASIC_LOCK_SIZE);
    uint64_t bottom = sf_offset(fp, inspector->layouts.monitor_block_slot);
    uint64_t top = 0;
    if (!sf_interpreter_pointer(inspector->vm, fp, inspector->layouts.monitor_block_slot, &top) ||
        size == 0 || (bottom - top) % size != 0 || (bottom - top) / size > MAX_MONITORS)
        return false;
    for (uint64_t end = bottom; end != top; end -= size) {
        if (!add_from_slot(list, end - size + sf_exported(inspector, SF_X_BASIC_LOCK_OBJECT)))
            return false;
    }
    return true;
}

static bool list_scope(struct monitor_list *list)
{
    const struct sf_activation *activation = list->activation;
    struct sf_stream stream;
    uint32_t count = sf_scope_list_open(list->inspector->vm, &activation->nmethod,
                                        activation->scope, SF_SCOPE_MONITORS, &stream);
    for (uint32_t i = 0; i < count && !stream.failed; i++) {
        (void)sf_stream_unsigned(&stream); /* where its BasicLock is */
        struct sf_value owner = sf_scope_value_next(list->inspector, activation, &stream);
        bool is_eliminated = sf_stream_byte(&stream);
        bool is_known = !owner.missing && owner.kind == SF_VALUE_REFERENCE;
        if (i == MAX_MONITORS || !add(list, is_known ? owner.bits : 0,
                                      is_eliminated ? SF_LOCK_ELIMINATED : SF_LOCK_HELD))
            return false;
    }
    return !stream.failed;
}

/* The wrapper's handle of the receiver, or of the class, is the first that its oop map lists. */
static bool list_wrapper(struct monitor_list *list)
{
    const struct sf_frame *frame = &list->activation->shown->frame;
    struct sf_oop_map map;
    uint64_t offset = 0;
    const struct sf_vm *vm = list->inspector->vm;
    uint16_t flags = sf_method_access_flags(vm, frame->method);
    if (!(flags & SF_ACC_SYNCHRONIZED))
        return true;
    if (frame->flags & SF_FRAME_INTERRUPTED)
        return false;
    if (flags & SF_ACC_STATIC) {
        struct sf_method method;
        struct sf_method_symbols symbols;
        return sf_method_read(vm, frame->method, &method) &&
               sf_method_names(vm, &method, &symbols) &&
               add(list, sf_member_object(vm, symbols.holder, "Klass::_java_mirror"), SF_LOCK_HELD);
    }
    /* On its way to a contended monitor it has pushed its arguments, so only an anchor's sp is of
     * use. */
    const struct sf_blob *blob = &list->activation->nmethod.blob;
    uint64_t base =
        frame->found_by == SF_FOUND_BY_ANCHOR
            ? frame->sp
            : sf_offset(list->activation->fp + SF_FRAME_LINK_SIZE, -(int64_t)blob->frame_size);
    return base - frame->sp <= MAX_PUSHED &&
           sf_oop_map_at(list->inspector, blob, frame->pc, &map) &&
           sf_oop_map_lowest_oop(list->inspector, &map, &offset) &&
           add_from_slot(list, base + offset);
}

/* Code that takes a monitor has a slow path, whose scope lists it. */
static bool may_take_monitors(const struct sf_vm *vm, const struct sf_nmethod *nmethod)
{
    uint64_t size = sf_vm_offset(vm, SF_PC_DESC_SIZE);
    unsigned budget = MAX_SEARCHED_SCOPES;
    for (uint64_t at = nmethod->pc_descs.start; at < nmethod->pc_descs.end; at += size) {
        uint64_t offset = 0;
        if (--budget == 0 || !sf_vm_read(vm, SF_PC_DESC_SCOPE, at, &offset))
            return true;
        for (struct sf_scope scope = {.caller = (uint32_t)offset}; scope.caller;) {
            struct sf_stream stream;
            if (--budget == 0 ||
                sf_scope_list_open(vm, nmethod, scope.caller, SF_SCOPE_MONITORS, &stream) > 0 ||
                !sf_scope_read(vm, nmethod, scope.caller, &scope))
                return true;
        }
    }
    return false;
}

static bool list_monitors(struct monitor_list *list)
{
    struct sf_inspector *inspector = list->inspector;
    const struct sf_nmethod *nmethod = &list->activation->nmethod;
    switch (list->activation->kind) {
    case SF_ACTIVATION_INTERPRETED:
        return list_interpreted(list);
    case SF_ACTIVATION_SCOPE:
        return list_scope(list);
    case SF_ACTIVATION_JNI_WRAPPER:
        return list_wrapper(list);
    case SF_ACTIVATION_NO_SCOPE: {
        const uint64_t *known = sf_map_find(&inspector->takes_monitors, nmethod->blob.whole.start);
        bool takes = known ? *known : may_take_monitors(inspector->vm, nmethod);
        sf_stored(inspector,
                  sf_map_put(&inspector->takes_monitors, nmethod->blob.whole.start, takes));
        return !takes;
    }
    default:
        return false;
    }
}

/* A frame lists a monitor from before it has it until after it has left it. */
static bool may_be_changing(const struct sf_inspector *inspector, const struct sf_frame *frame)
{
    const struct sf_vm *vm = inspector->vm;
    const struct sf_codelet *codelet = sf_codelet_at(vm, frame->pc);
    if (frame->kind == SF_FRAME_JNI)
        return false;
    if (frame->bci < 0 || (codelet && codelet->is_method_entry))
        return true;
    struct sf_method method;
    uint8_t opcode = 0;
    if (!sf_method_read(vm, frame->method, &method) ||
        !sf_read_u8(&vm->memory, method.bytecodes.start + (uint64_t)frame->bci, &opcode))
        return true;
    return opcode == SF_MONITORENTER || opcode == SF_MONITOREXIT ||
           (opcode >= SF_IRETURN && opcode <= SF_RETURN);
}

static void apply_wait(struct monitor_list *list, const struct sf_wait *wait)
{
    const struct sf_activation *activation = list->activation;
    bool is_blocked = wait && wait->kind == SF_WAIT_MONITOR;
    bool has_released = wait && (wait->kind == SF_WAIT_NOTIFICATION || wait->kind == SF_WAIT_JOIN ||
                                 wait->is_reentry);
    for (size_t i = 0; has_released && i < list->locks.count; i++) {
        struct sf_lock *lock = &list->locks.items[i];
        if (lock->state == SF_LOCK_HELD && (!lock->object.address || !wait->object.address))
            lock->state = SF_LOCK_UNKNOWN;
        else if (lock->state == SF_LOCK_HELD && lock->object.address == wait->object.address)
            lock->state = SF_LOCK_RELEASED;
    }
    if (!activation->is_innermost || has_released || list->locks.count == 0)
        return;
    struct sf_lock *last = &list->locks.items[list->locks.count - 1];
    if (is_blocked && last->object.address && last->object.address == wait->object.address)
        list->locks.count--;
    else if (last->state == SF_LOCK_HELD &&
             ((is_blocked && !last->object.address) ||
              may_be_changing(list->inspector, &activation->shown->frame)))
        last->state = SF_LOCK_UNKNOWN;
}

void sf_read_monitors(struct sf_inspector *inspector, const struct sf_activation *activation,
                      const struct sf_wait *wait, struct sf_pool *pool,
                      struct sf_frame_contents *contents)
{
    struct monitor_list list = {.inspector = inspector, .activation = activation};
    const struct sf_frame *frame = &activation->shown->frame;
    contents->locks_are_unknown = !list_monitors(&list);
    /* The interpreter moves its whole block to make room for one more. */
    if (activation->kind == SF_ACTIVATION_INTERPRETED && (frame->flags & SF_FRAME_INTERRUPTED) &&
        list.locks.count > 0 && may_be_changing(inspector, frame))
        contents->locks_are_unknown = true;
    if (!contents->locks_are_unknown) {
        apply_wait(&list, wait);
        struct sf_lock *locks = sf_pool_allocate(pool, list.locks.count, sizeof *locks);
        for (size_t i = 0; locks && i < list.locks.count; i++)
            locks[contents->lock_count++] = list.locks.items[list.locks.count - 1 - i];
        contents->locks = locks;
    }
    free(list.locks.items);
}
