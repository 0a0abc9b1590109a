#include "walker/core/walk/describe.h"

#include "walker/core/walk/walker.h"

#include <string.h>

static size_t space_left(const struct sf_text_buffer *buffer)
{
    return (size_t)(buffer->end - buffer->next);
}

static const char *finish_string(struct sf_text_buffer *buffer, size_t length)
{
    char *text = buffer->next;
    text[length] = '\0';
    buffer->next += length + 1;
    return text;
}

static bool has_space_for(struct sf_text_buffer *buffer, size_t length)
{
    buffer->is_full |= length >= space_left(buffer);
    return length < space_left(buffer);
}

static const char *append_symbol(const struct sf_vm *vm, uint64_t symbol,
                                 struct sf_text_buffer *buffer)
{
    struct sf_range text;
    return symbol && sf_symbol_text(vm, symbol, &text) &&
                   has_space_for(buffer, text.end - text.start) &&
                   sf_read(&vm->memory, text.start, buffer->next, text.end - text.start)
               ? finish_string(buffer, text.end - text.start)
               : buffer->empty;
}

const char *sf_keep_string(const char *text, struct sf_text_buffer *buffer)
{
    size_t length = strlen(text);
    if (!has_space_for(buffer, length))
        return buffer->empty;
    memcpy(buffer->next, text, length);
    return finish_string(buffer, length);
}

static void describe_method(const struct sf_vm *vm, const struct sf_frame *frame,
                            enum sf_detail detail, struct sf_text_buffer *buffer,
                            struct sf_description *description)
{
    struct sf_method method;
    struct sf_method_symbols symbols;
    if (!sf_method_read(vm, frame->method, &method) ||
        !(detail == SF_DETAIL_NAMES ? sf_method_names : sf_method_symbols)(vm, &method, &symbols))
        return;
    description->class_name = append_symbol(vm, symbols.class_name, buffer);
    description->name = append_symbol(vm, symbols.name, buffer);
    description->signature = append_symbol(vm, symbols.signature, buffer);
    if (detail != SF_DETAIL_ALL)
        return;
    description->file = append_symbol(vm, symbols.file, buffer);
    description->line = sf_method_line(vm, &method, frame->bci);
}

static const char *name_stub(const struct sf_vm *vm, uint64_t name, struct sf_text_buffer *buffer)
{
    const char *own = sf_synthetic_stub_name(name);
    if (own)
        return sf_keep_string(own, buffer);
    size_t size = space_left(buffer) < SF_SYMBOL_SIZE ? space_left(buffer) : SF_SYMBOL_SIZE;
    if (sf_read_string(&vm->memory, name, buffer->next, size))
        return finish_string(buffer, strlen(buffer->next));
    buffer->is_full |= size < SF_SYMBOL_SIZE;
    return buffer->empty;
}

/* These names point into the module's tables, and are not copied. */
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
                     struct sf_text_buffer *buffer, struct sf_description *description)
{
    const char *empty = buffer->empty;
    *description = (struct sf_description){
        .class_name = empty, .name = empty, .signature = empty, .file = empty, .module = empty};
    if (frame->kind == SF_FRAME_NATIVE)
        describe_native(walker, frame, description);
    else if (frame->kind == SF_FRAME_STUB)
        description->name = name_stub(&walker->vm, frame->stub_name, buffer);
    else if (frame->kind != SF_FRAME_GAP)
        describe_method(&walker->vm, frame, detail, buffer, description);
}

void sf_describe_into(struct sf_walker *walker, const struct sf_frame *frame, enum sf_detail detail,
                      struct sf_text_buffer *buffer, struct sf_description *description)
{
    describe(walker, frame, detail, buffer, description);
    if (frame->kind == SF_FRAME_NATIVE) {
        description->name = sf_keep_string(description->name, buffer);
        description->module = sf_keep_string(description->module, buffer);
    }
}

void sf_describe_in_detail(struct sf_walker *walker, const struct sf_frame *frame,
                           enum sf_detail detail, struct sf_description *description)
{
    struct sf_text_buffer buffer = {walker->text, walker->text + sizeof walker->text, "", false};
    describe(walker, frame, detail, &buffer, description);
}

void sf_describe(struct sf_walker *walker, const struct sf_frame *frame,
                 struct sf_description *description)
{
    sf_describe_in_detail(walker, frame, SF_DETAIL_ALL, description);
}
