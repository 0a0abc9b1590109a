#include "walker/core/walk/describe.h"

#include "walker/core/walk/walker.h"

#include <string.h>

static size_t room_left(const struct sf_text_buffer *room)
{
    return (size_t)(room->end - room->next);
}

static const char *keep(struct sf_text_buffer *room, size_t length)
{
    char *text = room->next;
    text[length] = '\0';
    room->next += length + 1;
    return text;
}

static bool has_room_for(struct sf_text_buffer *room, size_t length)
{
    room->is_full |= length >= room_left(room);
    return length < room_left(room);
}

static const char *keep_symbol(const struct sf_vm *vm, uint64_t symbol, struct sf_text_buffer *room)
{
    struct sf_range text;
    return symbol && sf_symbol_text(vm, symbol, &text) &&
                   has_room_for(room, text.end - text.start) &&
                   sf_read(&vm->memory, text.start, room->next, text.end - text.start)
               ? keep(room, text.end - text.start)
               : room->empty;
}

const char *sf_keep_string(const char *text, struct sf_text_buffer *room)
{
    size_t length = strlen(text);
    if (!has_room_for(room, length))
        return room->empty;
    memcpy(room->next, text, length);
    return keep(room, length);
}

static void describe_method(const struct sf_vm *vm, const struct sf_frame *frame,
                            enum sf_detail detail, struct sf_text_buffer *room,
                            struct sf_description *description)
{
    struct sf_method method;
    struct sf_method_symbols symbols;
    if (!sf_method_read(vm, frame->method, &method) ||
        !(detail == SF_DETAIL_NAMES ? sf_method_names : sf_method_symbols)(vm, &method, &symbols))
        return;
    description->class_name = keep_symbol(vm, symbols.class_name, room);
    description->name = keep_symbol(vm, symbols.name, room);
    description->signature = keep_symbol(vm, symbols.signature, room);
    if (detail != SF_DETAIL_ALL)
        return;
    description->file = keep_symbol(vm, symbols.file, room);
    description->line = sf_method_line(vm, &method, frame->bci);
}

static const char *name_stub(const struct sf_vm *vm, uint64_t name, struct sf_text_buffer *room)
{
    const char *own = sf_own_stub_name(name);
    if (own)
        return sf_keep_string(own, room);
    size_t size = room_left(room) < SF_SYMBOL_SIZE ? room_left(room) : SF_SYMBOL_SIZE;
    if (sf_read_string(&vm->memory, name, room->next, size))
        return keep(room, strlen(room->next));
    room->is_full |= size < SF_SYMBOL_SIZE;
    return room->empty;
}

/* The names are the module's own. */
static void describe_native(struct sf_walker *walker, const struct sf_frame *frame,
                            struct sf_description *description)
{
    uint64_t inside = sf_pc_inside(frame);
    const struct sf_module *module = sf_module_at(walker->vm.modules, inside);
    if (!module)
        return;
    description->module = module->name;
    description->module_offset = frame->pc - module->base;
    const struct sf_symbol *function = sf_module_function(module, inside);
    if (function) {
        description->name = function->name;
        description->symbol_offset = description->module_offset - function->start;
    }
}

static void describe(struct sf_walker *walker, const struct sf_frame *frame, enum sf_detail detail,
                     struct sf_text_buffer *room, struct sf_description *description)
{
    const char *empty = room->empty;
    *description = (struct sf_description){
        .class_name = empty, .name = empty, .signature = empty, .file = empty, .module = empty};
    if (frame->kind == SF_FRAME_NATIVE)
        describe_native(walker, frame, description);
    else if (frame->kind == SF_FRAME_STUB)
        description->name = name_stub(&walker->vm, frame->stub_name, room);
    else if (frame->kind != SF_FRAME_GAP)
        describe_method(&walker->vm, frame, detail, room, description);
}

void sf_describe_into(struct sf_walker *walker, const struct sf_frame *frame, enum sf_detail detail,
                      struct sf_text_buffer *room, struct sf_description *description)
{
    describe(walker, frame, detail, room, description);
    if (frame->kind == SF_FRAME_NATIVE) {
        description->name = sf_keep_string(description->name, room);
        description->module = sf_keep_string(description->module, room);
    }
}

void sf_describe_in_detail(struct sf_walker *walker, const struct sf_frame *frame,
                           enum sf_detail detail, struct sf_description *description)
{
    struct sf_text_buffer room = {walker->text, walker->text + sizeof walker->text, "", false};
    describe(walker, frame, detail, &room, description);
}

void sf_describe(struct sf_walker *walker, const struct sf_frame *frame,
                 struct sf_description *description)
{
    sf_describe_in_detail(walker, frame, SF_DETAIL_ALL, description);
}
