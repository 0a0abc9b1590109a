#include "oracle/jvm/own_readings.h"

#include "corpus/stub_names.h"
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/vmstructs.h"

static int64_t frame_complete_field, frame_size_field;

void sf_own_readings_start(void)
{
    frame_complete_field = sf_jvm_offset("CodeBlob", "_frame_complete_offset");
    frame_size_field = sf_jvm_offset("CodeBlob", "_frame_size");
}

static size_t read_chain(void *context, uint64_t pc, enum sf_record_side side,
                         struct sf_claim *chain)
{
    (void)context;
    const struct sf_code_event *code = sf_code_event_at(pc);
    if (!code || !code->record_count)
        return 0;
    const struct sf_code_record *record = sf_code_record_after(code, pc);
    if (side == SF_RECORD_AT_OR_BEFORE && record == code->records)
        return 0;
    if (side == SF_RECORD_AT_OR_BEFORE)
        record = (record ? record : code->records + code->record_count) - 1;
    if (!record || record->depth > SF_MAX_READING_DEPTH)
        return 0;
    for (size_t i = 0; i < record->depth; i++)
        chain[i] = sf_claim_of_scope(&record->scopes[i]);
    return record->depth;
}

/* `sender` is the next physical frame, or NULL. */
static bool is_compiled_frame_at_edge(const struct sf_claim *frame, const struct sf_claim *sender)
{
    const struct sf_code_event *code = sf_code_event_at(frame->pc);
    struct sf_own_blob blob;
    if (!code || !sf_own_blob_at(frame->pc, &blob))
        return false;
    uint64_t size = (uint64_t)sf_own_int(blob.start, frame_size_field) * sizeof(uint64_t);
    /* The field is an int, or in later releases an int16_t. No prologue needs the upper half. */
    int64_t complete =
        frame_complete_field < 0 ? 0 : (int16_t)sf_own_int(blob.start, frame_complete_field);
    return !blob.has_frame || (int64_t)(frame->pc - code->start) < complete ||
           (frame->sp && sender && sender->sp >= frame->sp && sender->sp - frame->sp < size) ||
           sf_has_released_frame(sf_own_pointer(frame->pc));
}

static bool is_at_edge(const struct sf_claim *frame, const struct sf_claim *sender, bool is_running)
{
    struct sf_own_codelet codelet;
    if (!sf_own_codelet_at(frame->pc, &codelet))
        return is_compiled_frame_at_edge(frame, sender);
    /* A native method has no bci, and its entry codelet also makes the call. */
    if (sf_name_means(codelet.description, SF_NAMES_METHOD_ENTRY))
        return is_running || frame->bci == 0;
    return is_running && codelet.bytecode >= 0 &&
           sf_name_means(codelet.description, SF_NAMES_RETURN);
}

void sf_own_readings(const struct sf_account *truth, struct sf_readings *readings)
{
    struct sf_top_frames frames = sf_top_frames_of(truth);
    const struct sf_claim *top = frames.top.claim;
    struct sf_own_codelet codelet;
    frames.has_frameless_callee = truth->count && truth->claims[0].flags == SF_CLAIM_PHYSICAL &&
                                  sf_own_codelet_at(truth->claims[0].pc, &codelet);
    if (top) {
        const struct sf_claim *end = truth->claims + truth->count, *sender = top + 1;
        while (sender < end && !(sender->flags & SF_CLAIM_PHYSICAL))
            sender++;
        bool is_running = top == truth->claims + frames.top.depth - 1;
        frames.is_at_edge = is_at_edge(top, sender < end ? sender : NULL, is_running);
    }
    sf_readings_init(readings, &frames, read_chain, NULL);
}

struct sf_judgement sf_judge_with_own_readings(const struct sf_account *walk,
                                               const struct sf_account *truth)
{
    static struct sf_readings readings;
    struct sf_judgement judgement = sf_judge(walk, truth, 1);
    if (judgement.verdict != SF_VERDICT_WRONG || judgement.kind == SF_WRONG_POSITION)
        return judgement;
    struct sf_account accounts[1 + SF_MAX_READINGS] = {*truth};
    sf_own_readings(truth, &readings);
    memcpy(accounts + 1, readings.items, readings.count * sizeof *accounts);
    judgement = sf_judge(walk, accounts, 1 + readings.count);
    judgement.truth = truth;
    return judgement;
}
