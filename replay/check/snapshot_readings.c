#include "replay/check/snapshot_readings.h"

#include "walker/api/inspection.h"

#include <string.h>

struct chain_source {
    const struct sf_vm *vm;
    sf_method_key_fn *key;
    void *key_context;
};

bool sf_has_stored_readings(const struct sf_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->answer_count; i++)
        if (snapshot->answers[i].flags & SF_LISTS_READING)
            return true;
    return false;
}

/* These two give the decode offset of the record's scope, or 0. */
static uint32_t scope_after(const struct sf_vm *vm, const struct sf_nmethod *nmethod, uint64_t pc)
{
    struct sf_pc_desc record;
    while (sf_pc_desc_from(vm, nmethod, pc + 1, &record) && record.pc > pc) {
        if (record.scope)
            return record.scope;
        pc = record.pc;
    }
    return 0;
}

static uint32_t scope_at_or_before(const struct sf_vm *vm, const struct sf_nmethod *nmethod,
                                   uint64_t pc)
{
    uint32_t scope = 0;
    for (uint64_t low = nmethod->blob.code.start, end = pc + 1; low < end;) {
        uint64_t middle = low + (end - low) / 2;
        struct sf_pc_desc record;
        if (sf_pc_desc_from(vm, nmethod, middle, &record) && record.pc >= middle &&
            record.pc <= pc) {
            scope = record.scope;
            low = record.pc + 1;
        } else {
            end = middle;
        }
    }
    return scope;
}

static size_t read_chain(void *context, uint64_t pc, enum sf_record_side side,
                         struct sf_claim *chain)
{
    const struct chain_source *source = context;
    struct sf_blob blob;
    struct sf_nmethod nmethod;
    if (!sf_blob_at(source->vm, pc, &blob) || blob.kind != SF_BLOB_NMETHOD ||
        !sf_nmethod_read(source->vm, &blob, &nmethod))
        return 0;
    uint32_t offset = side == SF_RECORD_AFTER ? scope_after(source->vm, &nmethod, pc)
                                              : scope_at_or_before(source->vm, &nmethod, pc);
    size_t depth = 0;
    for (struct sf_scope scope; offset; offset = scope.caller) {
        if (depth == SF_MAX_READING_DEPTH || !sf_scope_read(source->vm, &nmethod, offset, &scope))
            return 0;
        struct sf_frame frame = {
            .method = scope.method, .bci = scope.bci, .kind = SF_FRAME_INLINED};
        chain[depth++] = sf_claim_of_frame(&frame, source->key, source->key_context);
    }
    return depth;
}

static bool is_in_interpreter(struct sf_walker *walker, uint64_t pc)
{
    struct sf_inspection inspection;
    sf_inspect(walker, pc, &inspection);
    return strcmp(inspection.code_kind, "interpreter") == 0;
}

void sf_snapshot_readings(struct sf_walker *walker, const struct sf_trace *trace,
                          sf_method_key_fn *key, void *key_context, struct sf_readings *readings)
{
    struct sf_claim claims[2 * SF_MAX_READING_DEPTH];
    struct sf_account walk = {.claims = claims};
    for (size_t found = 0;
         found < 2 && walk.count < trace->count && walk.count < SF_COUNT_OF(claims); walk.count++) {
        claims[walk.count] = sf_claim_of_frame(&trace->frames[walk.count], key, key_context);
        found += claims[walk.count].flags == SF_CLAIM_BOTH;
    }
    struct sf_top_frames frames = sf_top_frames_of(&walk);
    frames.is_at_edge =
        frames.top.claim && trace->frames[frames.top.claim - claims].place != SF_PLACE_BODY;
    frames.has_frameless_callee = trace->count && trace->frames[0].kind == SF_FRAME_STUB &&
                                  is_in_interpreter(walker, trace->frames[0].pc);
    sf_readings_init(readings, &frames, read_chain,
                     &(struct chain_source){sf_walker_vm(walker), key, key_context});
}
