#include "core/walk/inspect.h"
#include "core/walk/walker.h"

static void describe_method(struct sf_walker *walker, const struct sf_frame *frame,
                            bool wants_source, struct sf_description *description)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_method method;
    struct sf_method_symbols symbols;
    if (!sf_method_read(vm, frame->method, &method) || !sf_method_symbols(vm, &method, &symbols))
        return;
    (void)sf_symbol_read(vm, symbols.class_name, walker->class_name, SF_SYMBOL_SIZE);
    (void)sf_symbol_read(vm, symbols.name, walker->name, SF_SYMBOL_SIZE);
    (void)sf_symbol_read(vm, symbols.signature, walker->signature, SF_SYMBOL_SIZE);
    description->class_name = walker->class_name;
    description->name = walker->name;
    description->signature = walker->signature;
    if (!wants_source)
        return;
    (void)sf_symbol_read(vm, symbols.file, walker->file, SF_SYMBOL_SIZE);
    description->file = walker->file;
    description->line = sf_method_line(vm, &method, frame->bci);
}

static void describe_stub(struct sf_walker *walker, const struct sf_frame *frame,
                          struct sf_description *description)
{
    if (frame->stub_name == SF_STATIC_CALL_STUB_NAME)
        description->name = "static call stub";
    else if (sf_read_string(&walker->vm.memory, frame->stub_name, walker->name, SF_SYMBOL_SIZE))
        description->name = walker->name;
}

static void describe_native(const struct sf_walker *walker, const struct sf_frame *frame,
                            struct sf_description *description)
{
    uint64_t inside = frame->flags & SF_FRAME_INTERRUPTED ? frame->pc : frame->pc - 1;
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

static void describe(struct sf_walker *walker, const struct sf_frame *frame, bool wants_source,
                     struct sf_description *description)
{
    *description = (struct sf_description){
        .class_name = "", .name = "", .signature = "", .file = "", .module = ""};
    if (frame->kind == SF_FRAME_NATIVE)
        describe_native(walker, frame, description);
    else if (frame->kind == SF_FRAME_STUB)
        describe_stub(walker, frame, description);
    else if (frame->kind != SF_FRAME_GAP)
        describe_method(walker, frame, wants_source, description);
}

void sf_describe(struct sf_walker *walker, const struct sf_frame *frame,
                 struct sf_description *description)
{
    describe(walker, frame, true, description);
}

void sf_describe_without_source(struct sf_walker *walker, const struct sf_frame *frame,
                                struct sf_description *description)
{
    describe(walker, frame, false, description);
}
