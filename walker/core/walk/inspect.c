#include "walker/core/walk/inspect.h"

#include "walker/core/walk/walker.h"

static const char *code_kind(const struct sf_vm *vm, const struct sf_site *site)
{
    struct sf_blob blob;
    if (site->kind == SF_FRAME_NATIVE)
        return "native";
    if (sf_in_interpreter(vm, site->pc))
        return "interpreter";
    if (site->kind == SF_FRAME_COMPILED)
        return "nmethod";
    if (site->kind == SF_FRAME_JNI)
        return "native wrapper";
    bool is_adapter = sf_blob_at(vm, site->pc, &blob) &&
                      (blob.kind == SF_BLOB_ADAPTER || blob.kind == SF_BLOB_METHOD_HANDLES);
    return is_adapter ? "adapter" : "stub";
}

void sf_inspect(struct sf_walker *walker, uint64_t pc, struct sf_inspection *inspection)
{
    *inspection = (struct sf_inspection){.code_kind = "unknown"};
    struct sf_instruction instruction;
    if (sf_flow_disassemble(&walker->flow, pc, &instruction, inspection->text,
                            sizeof inspection->text))
        inspection->length = instruction.length;

    struct sf_site site;
    struct sf_range routine = {pc, pc};
    enum sf_end failure;
    if (!sf_site_analyse(&walker->analyser, pc, true, &site, &routine, &failure))
        return;
    const struct sf_module *module = sf_module_at(walker->vm.modules, pc);
    if (module)
        (void)sf_module_routine(module, pc, &routine);
    inspection->code_kind = code_kind(&walker->vm, &site);
    inspection->code_start = routine.start;
    inspection->code_end = routine.end;
    inspection->rule = site.rule;
    inspection->method = site.method;
    inspection->place = site.place;
    inspection->found_by = site.finds_caller_by;
}
