#include "replay/read/stack/merge.h"

#include "replay/read/stack/frame_text.h"

#include <stdio.h>
#include <string.h>

/* An hs_err log omits frames: those of the error handler, and any without a frame pointer. So each
 * reported frame is looked for among this many walked ones. */
#define LOOKAHEAD 256

struct merge {
    const struct sf_stack *walked;
    const struct sf_stack *reported;
    size_t next_walked;
    size_t next_reported;
    struct sf_stack result;
    char disagreement[SF_FRAME_TEXT_SIZE]; /* to be attached to the next frame */
};

static bool same_name(const struct sf_stack_frame *a, const struct sf_stack_frame *b)
{
    char a_name[SF_FRAME_TEXT_SIZE];
    char b_name[SF_FRAME_TEXT_SIZE];
    return strcmp(a->names.name, b->names.name) == 0 &&
           strcmp(sf_frame_name(&a->frame, &a->names, a_name, sizeof a_name),
                  sf_frame_name(&b->frame, &b->names, b_name, sizeof b_name)) == 0;
}

static bool same_frame(const struct sf_stack_frame *walked, const struct sf_stack_frame *reported)
{
    enum sf_frame_kind kind = walked->frame.kind;
    if (kind == SF_FRAME_GAP || reported->frame.kind == SF_FRAME_GAP ||
        (kind == SF_FRAME_INLINED) != (reported->frame.kind == SF_FRAME_INLINED))
        return false;
    if (sf_frame_is_java(&walked->frame) && sf_frame_is_java(&reported->frame) &&
        walked->names.name[0])
        return same_name(walked, reported);
    if (sf_frame_has_pc(&walked->frame) && sf_frame_has_pc(&reported->frame))
        return walked->frame.pc == reported->frame.pc;
    if (walked->names.module[0] && reported->names.module[0])
        return strcmp(walked->names.module, reported->names.module) == 0 &&
               walked->names.module_offset == reported->names.module_offset;
    /* The JVM's names for stubs differ from release to release, and a walk may know none. */
    return kind == reported->frame.kind && kind != SF_FRAME_NATIVE;
}

static bool find_walked(const struct merge *merge, const struct sf_stack_frame *reported,
                        size_t *index)
{
    size_t end = merge->walked->frames.count;
    if (end > merge->next_walked + LOOKAHEAD)
        end = merge->next_walked + LOOKAHEAD;
    for (*index = merge->next_walked; *index < end; ++*index) {
        const struct sf_stack_frame *walked = &merge->walked->frames.items[*index];
        if (same_frame(walked, reported))
            return true;
        /* The JVM leaves out no Java frame, so a stub with no pc cannot lie beyond one. */
        if (reported->frame.kind == SF_FRAME_STUB && !reported->frame.pc &&
            sf_frame_is_java(&walked->frame))
            break;
    }
    return false;
}

static void note_disagreement(struct merge *merge, const struct sf_stack_frame *reported)
{
    char text[SF_FRAME_TEXT_SIZE];
    size_t length = strlen(merge->disagreement);
    if (reported->frame.kind != SF_FRAME_GAP)
        snprintf(merge->disagreement + length, sizeof merge->disagreement - length, "%s%s",
                 length ? "; " : "",
                 sf_frame_text(&reported->frame, &reported->names, text, sizeof text));
}

static bool emit(struct merge *merge, struct sf_stack_frame frame)
{
    struct sf_stack *result = &merge->result;
    if (frame.frame.kind == SF_FRAME_GAP && result->frames.count > 0 &&
        result->frames.items[result->frames.count - 1].frame.kind == SF_FRAME_GAP)
        result->frames.count--;
    bool gets_disagreement = merge->disagreement[0] && frame.frame.kind != SF_FRAME_GAP;
    if (gets_disagreement)
        frame.disagreement = merge->disagreement;
    bool added = sf_stack_add(result, &frame);
    if (gets_disagreement)
        merge->disagreement[0] = '\0';
    return added;
}

static bool emit_reported(struct merge *merge, size_t end)
{
    while (merge->next_reported < end) {
        if (!emit(merge, merge->reported->frames.items[merge->next_reported++]))
            return false;
    }
    return true;
}

/* Emits the walked frames up to `walked_end`. The reported ones up to `reported_end`, which match
 * none of them, go into a gap if there is one and are disagreements otherwise. */
static bool emit_unmatched(struct merge *merge, size_t walked_end, size_t reported_end)
{
    const struct sf_stack_frame *frames = merge->walked->frames.items;
    bool has_gap = false;
    for (size_t i = merge->next_walked; i < walked_end; i++)
        has_gap |= frames[i].frame.kind == SF_FRAME_GAP;
    while (!has_gap && merge->next_reported < reported_end)
        note_disagreement(merge, &merge->reported->frames.items[merge->next_reported++]);

    while (merge->next_walked < walked_end) {
        const struct sf_stack_frame *frame = &frames[merge->next_walked++];
        if ((frame->frame.kind == SF_FRAME_GAP && !emit_reported(merge, reported_end)) ||
            !emit(merge, *frame))
            return false;
    }
    return true;
}

static bool emit_match(struct merge *merge)
{
    struct sf_stack_frame frame = merge->walked->frames.items[merge->next_walked++];
    const struct sf_stack_frame *reported = &merge->reported->frames.items[merge->next_reported++];
    frame.origin |= SF_ORIGIN_REPORTED;
    if (!frame.names.name[0] && reported->names.name[0]) {
        frame.names = reported->names;
        frame.frame.kind = reported->frame.kind;
    }
    if (frame.frame.compiler == SF_COMPILER_NONE) {
        frame.frame.compiler = reported->frame.compiler;
        frame.frame.tier = reported->frame.tier;
        frame.frame.flags |= reported->frame.flags & SF_FRAME_OSR;
    }
    if (frame.frame.bci == SF_NO_BCI)
        frame.frame.bci = reported->frame.bci;
    else if (frame.frame.kind == SF_FRAME_INTERPRETED && reported->frame.bci != SF_NO_BCI &&
             frame.frame.bci != reported->frame.bci)
        note_disagreement(merge, reported);
    return emit(merge, frame);
}

static bool merge_tails(struct merge *merge)
{
    const struct sf_stack *walked = merge->walked;
    const struct sf_stack *reported = merge->reported;
    struct sf_stack *result = &merge->result;
    bool at_root = strcmp(walked->end, sf_end_name(SF_END_ROOT)) == 0;
    bool continues = !at_root && (merge->next_reported < reported->frames.count ||
                                  merge->next_walked == walked->frames.count);
    result->end = continues && reported->end ? reported->end : walked->end;
    result->end_address = continues && reported->end ? reported->end_address : walked->end_address;
    if (continues)
        return emit_unmatched(merge, walked->frames.count, merge->next_reported) &&
               emit_reported(merge, reported->frames.count);
    if (!emit_unmatched(merge, walked->frames.count, reported->frames.count))
        return false;
    if (!merge->disagreement[0] || result->frames.count == 0)
        return true;
    /* The log lists frames beyond the root. Attach them to the last frame as a disagreement. */
    return emit(merge, result->frames.items[--result->frames.count]);
}

static bool merge_frames(struct merge *merge)
{
    for (size_t i = 0; i < merge->reported->frames.count; i++) {
        size_t match = 0;
        if (find_walked(merge, &merge->reported->frames.items[i], &match) &&
            !(emit_unmatched(merge, match, i) && emit_match(merge)))
            return false;
    }
    return merge_tails(merge);
}

bool sf_stack_merge(struct sf_stack *walked, const struct sf_stack *reported)
{
    struct merge merge = {.walked = walked, .reported = reported};
    if (!merge_frames(&merge)) {
        sf_stack_deinit(&merge.result);
        return false;
    }
    sf_stack_deinit(walked);
    *walked = merge.result;
    return true;
}
