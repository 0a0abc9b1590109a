/* Decodes and analyses any bytes as machine code, for each architecture. */
#include "fuzz/targets/code.h"

#include "fuzz/engine/target.h"
#include "walker/api/inspection.h"
#include "walker/core/fast/caches.h"

#include <string.h>

enum {
    COMPILED_JAVA = 1 << 2, /* the two bits below are the kind of entry */
    HAS_RECORDS = 1 << 3,
    HAS_ENTRY = 1 << 4,
    AT_THE_TOP = 1 << 5,
    LONGER_THAN_READABLE = 1 << 6,
    ONLY_SHORT_READS = 1 << 7,
    ANCHOR_OFFSET = 0x290,
    WAYS = 3,
};

static struct sf_range readable;
static const uint8_t *code;
static size_t longest_read;

static bool read_code(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    if (!sf_range_holds(readable, address) || size > readable.end - address || size > longest_read)
        return false;
    memcpy(out, code + (address - readable.start), size);
    return true;
}

static bool has_pc_desc(const void *context, uint64_t pc)
{
    const struct sf_code_query *query = context;
    return query->record > 0 && (pc - readable.start) % query->record == 0;
}

static struct sf_flow *flow_for(enum sf_arch arch)
{
    static const struct sf_memory memory = {read_code, NULL};
    static struct sf_flow *flows[SF_ARCH_AARCH64 + 1];
    static struct sf_forms forms;
    struct sf_error error;
    if (flows[arch])
        return flows[arch];
    flows[arch] = sf_flow_create(arch, &memory, &error);
    sf_require(flows[arch], error.message);
    if (arch == SF_ARCH_X86_64)
        sf_forms_install(&forms, &flows[arch]->decoder);
    return flows[arch];
}

static void check_location(struct sf_location location)
{
    sf_require(location.kind <= SF_LOCATION_SLOT &&
                   (location.kind < SF_LOCATION_REGISTER || location.base <= SF_BASE_CALLER_SP),
               "a rule refers only to registers that exist");
}

/* Runs the flow analysis ahead, behind, and both combined. Where one finds no rule, its result is
 * zeros. */
static void analyse(struct sf_flow *flow, const struct sf_routine *routine,
                    const struct sf_code_query *query, struct sf_rule rules[WAYS])
{
    struct sf_flow_result results[WAYS];
    uint64_t pc = readable.start + query->pc;
    uint64_t entry = query->traits & HAS_ENTRY ? readable.start + query->entry : 0;
    const bool found[] = {
        sf_flow_ahead(flow, routine, pc, &results[0]) != SF_FLOW_NONE,
        sf_flow_behind(flow, routine, query->traits % 4, entry, pc, &results[1]),
        sf_flow_find(flow, routine, entry, pc, &results[2]),
    };
    for (size_t i = 0; i < WAYS; i++) {
        rules[i] = found[i] ? results[i].rule : (struct sf_rule){0};
        check_location(rules[i].caller_sp);
        check_location(rules[i].return_address);
        for (size_t r = 0; r < SF_MAX_PRESERVED; r++)
            check_location(rules[i].preserved[r]);
    }
}

/* The accelerator may answer only where the reference gives the declared frame. */
static void check_body_scan(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc)
{
    const struct sf_rule declared = sf_declared_frame_rule(flow->arch, routine->frame_size);
    struct sf_flow_result result;
    sf_require(!sf_scan_body(flow, routine, pc, NULL, NULL) ||
                   (sf_flow_find(flow, routine, 0, pc, &result) && result.place == SF_PLACE_BODY &&
                    memcmp(&result.rule, &declared, sizeof declared) == 0),
               "the scan of a body agrees with flow analysis");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sf_code_query query;
    if (size <= sizeof query)
        return -1;
    memcpy(&query, data, sizeof query);
    code = data + sizeof query;
    size -= sizeof query;
    query.pc = (uint16_t)(query.pc % (size + 1));
    query.entry = (uint16_t)(query.entry % size);
    readable.start = query.traits & AT_THE_TOP ? UINT64_MAX - size : UINT64_C(0x7f0000000000);
    readable.end = readable.start + size;
    longest_read = query.traits & ONLY_SHORT_READS ? SF_WORD_SIZE : SIZE_MAX;
    enum sf_arch arch = (enum sf_arch)(query.arch % (SF_ARCH_AARCH64 + 1));
    struct sf_flow *flow = flow_for(sf_arch_info(arch) ? arch : SF_ARCH_X86_64);

    struct sf_unexported facts;
    sf_unexported_init(&facts, SF_ARCH_X86_64, 17);
    struct sf_routine routine = {
        .code = {readable.start, query.traits & LONGER_THAN_READABLE ? UINT64_MAX : readable.end},
        .frame_size = query.frame_size & 0x7ffff8,
        .is_compiled_java = query.traits & COMPILED_JAVA,
        .has_pc_desc = query.traits & HAS_RECORDS ? has_pc_desc : NULL,
        .context = &query,
        .anchor_offset = ANCHOR_OFFSET,
        .thread_register = facts.thread_register,
        .interpreter = &facts.interpreter,
    };
    struct sf_rule first[WAYS];
    struct sf_rule again[WAYS];
    analyse(flow, &routine, &query, first);

    uint64_t pc = readable.start + query.pc;
    struct sf_instruction instruction;
    char text[32];
    if (sf_flow_disassemble(flow, pc, &instruction, text, sizeof text))
        sf_require(instruction.length > 0 && instruction.length <= readable.end - pc &&
                       instruction.effect_count <= SF_MAX_EFFECTS,
                   "an instruction lies within its bytes");
    check_body_scan(flow, &routine, pc);
    sf_flow_builds_frame(flow, &routine);
    sf_flow_reloads_bytecode(flow, &routine, pc);
    sf_flow_follows_call(flow, pc);

    analyse(flow, &routine, &query, again);
    sf_require(memcmp(first, again, sizeof first) == 0, "an analysis forgets the ones before it");
    return 0;
}
