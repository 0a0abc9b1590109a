#include "oracle/step/interpreted.h"

#include "oracle/jvm/method_ids.h"
#include "oracle/jvm/threads.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

/* In words from fp. Slots that later releases added have moved the bytecode pointer. */
#define METHOD_SLOT (-3)
#define FIRST_BCP_SLOT (-7)
#define LAST_BCP_SLOT (-9)

static struct {
    const struct sf_memory *memory;

    int64_t const_method, code_size, header_size;
} jvm;

bool sf_interpreted_init(const struct sf_memory *memory, struct sf_error *error)
{
    jvm.memory = memory;

    jvm.const_method = sf_jvm_offset("Method", "_constMethod");
    jvm.code_size = sf_jvm_offset("ConstMethod", "_code_size");
    jvm.header_size = sf_jvm_size("ConstMethod");
    if ((jvm.const_method | jvm.code_size | jvm.header_size) < 0)
        return sf_fail(error, "this JVM does not export the layout of its methods");
    return true;
}

bool sf_interpreted_enter(struct sf_shadow_frame *frame, uint64_t method)
{
    uint64_t constant;
    uint16_t size;
    if (!sf_read_word(jvm.memory, sf_offset(method, jvm.const_method), &constant) ||
        !sf_read_u16(jvm.memory, sf_offset(constant, jvm.code_size), &size))
        return false;
    frame->kind = SF_SHADOW_INTERPRETED;
    frame->method = method;
    frame->bytecodes = sf_offset(constant, jvm.header_size);
    frame->bytecodes_end = frame->bytecodes + size;
    frame->scope = (struct sf_code_scope){sf_id_of_method(method), size ? 0 : SF_NO_BCI};
    return true;
}

bool sf_interpreted_adopt(struct sf_shadow_frame *frame, uint64_t fp)
{
    uint64_t method;
    if (!fp ||
        !sf_read_word(jvm.memory, sf_offset(fp, (int64_t)METHOD_SLOT * SF_WORD_SIZE), &method) ||
        !sf_interpreted_enter(frame, method))
        return false;
    frame->fp = fp;
    frame->saved_bcp = sf_interpreted_saved_bcp(frame);
    sf_interpreted_move(frame, frame->saved_bcp);
    return frame->saved_bcp || frame->scope.bci == SF_NO_BCI;
}

static bool is_bcp(const struct sf_shadow_frame *frame, uint64_t word)
{
    return frame->bytecodes <= word && word < frame->bytecodes_end;
}

void sf_interpreted_move(struct sf_shadow_frame *frame, uint64_t bcp)
{
    if (is_bcp(frame, bcp))
        frame->scope.bci = (int32_t)(bcp - frame->bytecodes);
}

uint64_t sf_interpreted_saved_bcp(const struct sf_shadow_frame *frame)
{
    for (int64_t slot = FIRST_BCP_SLOT; frame->fp && slot >= LAST_BCP_SLOT; slot--) {
        uint64_t word;
        if (sf_read_word(jvm.memory, sf_offset(frame->fp, slot * SF_WORD_SIZE), &word) &&
            is_bcp(frame, word))
            return word;
    }
    return 0;
}

void sf_interpreted_watch(struct sf_shadow_frame *frame)
{
    struct sf_shadow_frame now = *frame;
    if (frame->kind == SF_SHADOW_INTERPRETED)
        now.saved_bcp = sf_interpreted_saved_bcp(frame);
    else if (!sf_interpreted_adopt(&now, sf_thread_anchor().fp) ||
             now.scope.method != frame->scope.method)
        return;
    sf_interpreted_move(&now, now.saved_bcp);
    if (frame->saved_bcp && frame->saved_bcp != now.saved_bcp)
        frame->scope.bci = now.scope.bci;
    frame->saved_bcp = now.saved_bcp;
}
