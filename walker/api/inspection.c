#include "walker/api/inspection.h"

#include "walker/core/walk/walker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sf_flow *sf_flow_create(enum sf_arch arch, const struct sf_memory *memory,
                               struct sf_error *error)
{
    struct sf_flow *flow = calloc(1, sizeof *flow);
    if (!flow) {
        sf_fail_no_memory(error);
        return NULL;
    }
    if (sf_flow_init(flow, arch, memory, error))
        return flow;
    free(flow);
    return NULL;
}

void sf_flow_destroy(struct sf_flow *flow)
{
    if (flow)
        sf_flow_deinit(flow);
    free(flow);
}

void sf_bytes_text(const uint8_t *bytes, size_t count, char *text, size_t text_size)
{
    size_t used = (size_t)snprintf(text, text_size, ".byte");
    for (size_t i = 0; i < count && used < text_size; i++)
        used += (size_t)snprintf(text + used, text_size - used, " %02x", bytes[i]);
}

bool sf_flow_disassemble(struct sf_flow *flow, uint64_t pc, struct sf_instruction *instruction,
                         char *text, size_t text_size)
{
    struct sf_decoder *decoder = &flow->decoder;
    uint8_t code[SF_MAX_INSTRUCTION_LENGTH];
    const uint8_t *bytes = code;
    size_t size = sf_read_some(&flow->memory, pc, code, sizeof code);
    if (!sf_decode_with_capstone(decoder, bytes, size, pc, instruction))
        return false;
    cs_insn *decoded = decoder->decoded;
    if (decoded->size == 0 && !(cs_disasm_iter(decoder->handle, &bytes, &size, &pc, decoded) &&
                                decoded->size == instruction->length))
        sf_bytes_text(code, instruction->length, text, text_size);
    else
        (void)snprintf(text, text_size, "%s%s%s", decoded->mnemonic, decoded->op_str[0] ? " " : "",
                       decoded->op_str);
    return true;
}

const struct cs_insn *sf_flow_capstone(struct sf_flow *flow, uint64_t pc)
{
    uint8_t code[SF_MAX_INSTRUCTION_LENGTH];
    const uint8_t *bytes = code;
    size_t size = sf_read_some(&flow->memory, pc, code, sizeof code);
    return size > 0 &&
                   cs_disasm_iter(flow->decoder.handle, &bytes, &size, &pc, flow->decoder.decoded)
               ? flow->decoder.decoded
               : NULL;
}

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

bool sf_inspect_site(struct sf_walker *walker, uint64_t pc, bool interrupted, struct sf_site *site)
{
    enum sf_end failure;
    return sf_site_analyse(&walker->analyser, pc, interrupted, site, &failure);
}

void sf_inspect(struct sf_walker *walker, uint64_t pc, struct sf_inspection *inspection)
{
    sf_inspect_as(walker, pc, true, inspection);
}

void sf_inspect_as(struct sf_walker *walker, uint64_t pc, bool interrupted,
                   struct sf_inspection *inspection)
{
    *inspection = (struct sf_inspection){.code_kind = "unknown"};
    struct sf_instruction instruction;
    if (sf_flow_disassemble(&walker->flow, pc, &instruction, inspection->text,
                            sizeof inspection->text))
        inspection->length = instruction.length;

    struct sf_site site;
    walker->analyser.bounds = (struct sf_range){pc, pc};
    if (!sf_inspect_site(walker, pc, interrupted, &site))
        return;
    struct sf_range routine = walker->analyser.bounds;
    const struct sf_module *module = sf_module_at(walker->vm.modules, pc);
    if (module)
        (void)sf_module_routine(module, pc, &routine);
    inspection->code_kind = code_kind(&walker->vm, &site);
    inspection->code_start = routine.start;
    inspection->code_end = routine.end;
    inspection->rule = site.rule;
    inspection->method = site.method;
    inspection->has_inner_frame = site.traits & SF_SITE_INNER_FRAME;
    inspection->place = site.place;
    inspection->found_by = site.finds_caller_by;
}

struct decoded_instructions {
    struct sf_decoder decoder; /* as it was */
    struct decoded {
        uint64_t pc;
        uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH];
        struct sf_instruction instruction;
    } items[1 << 15];
};

static bool decode_once(struct sf_decoder *decoder, const uint8_t *bytes, size_t size, uint64_t pc,
                        struct sf_instruction *instruction)
{
    struct decoded_instructions *known = decoder->owner;
    uint64_t index = decoder->arch == SF_ARCH_AARCH64 ? pc / sizeof(uint32_t) : pc;
    struct decoded *item = &known->items[index % SF_COUNT_OF(known->items)];
    if (item->pc == pc && item->instruction.length > 0 && item->instruction.length <= size &&
        memcmp(item->bytes, bytes, item->instruction.length) == 0) {
        *instruction = item->instruction;
        return true;
    }
    if (!known->decoder.decode(&known->decoder, bytes, size, pc, instruction))
        return false;
    *item = (struct decoded){.pc = pc, .instruction = *instruction};
    memcpy(item->bytes, bytes, instruction->length);
    return true;
}

void *sf_decode_once(struct sf_walker *walker)
{
    struct sf_decoder *decoder = &walker->flow.decoder;
    struct decoded_instructions *known = calloc(1, sizeof *known);
    if (known) {
        known->decoder = *decoder;
        decoder->decode = decode_once;
        decoder->owner = known;
    }
    return known;
}
