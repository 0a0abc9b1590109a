#include "oracle/judge/readings.h"

/* Moves `index` past the frame. */
static struct sf_top_frame next_java_frame(const struct sf_account *stack, size_t *index)
{
    for (uint32_t depth = 0; *index < stack->count; ++*index) {
        const struct sf_claim *claim = &stack->claims[*index];
        bool is_outermost = (claim->flags & SF_CLAIM_BOTH) == SF_CLAIM_BOTH;
        if (claim->flags & SF_CLAIM_HOLE || (is_outermost && !claim->pc))
            break;
        depth += (claim->flags & SF_CLAIM_JAVA) != 0;
        if (is_outermost) {
            ++*index;
            return (struct sf_top_frame){claim, depth};
        }
    }
    return (struct sf_top_frame){0};
}

struct sf_top_frames sf_top_frames_of(const struct sf_account *stack)
{
    size_t index = 0;
    struct sf_top_frames frames = {.top = next_java_frame(stack, &index)};
    frames.caller = next_java_frame(stack, &index);
    return frames;
}

static void add(struct sf_readings *readings, const struct sf_claim *claims, size_t count,
                uint32_t replaces, const char *cause)
{
    readings->items[readings->count++] = (struct sf_account){.claims = claims,
                                                             .count = count,
                                                             .lists = SF_LISTS_READING,
                                                             .source = SF_SOURCE_CODE_EVENTS,
                                                             .cause = cause,
                                                             .replaces = replaces};
}

void sf_readings_init(struct sf_readings *readings, const struct sf_top_frames *frames,
                      sf_chain_reader *read_chain, void *context)
{
    static const char other_record[] = "neighbouring debug record";
    static const char left_out[] = "top frame left out as it begins or ends";
    static const struct sf_claim any_method = {.bci = SF_NO_BCI, .flags = SF_CLAIM_JAVA};
    uint32_t depth = frames->top.depth;
    readings->count = 0;
    if (frames->has_frameless_callee)
        add(readings, &any_method, 1, 0, "top frame shown as it begins or ends");
    if (!frames->top.claim)
        return;

    size_t before =
        read_chain(context, frames->top.claim->pc, SF_RECORD_AT_OR_BEFORE, readings->before);
    size_t after = read_chain(context, frames->top.claim->pc, SF_RECORD_AFTER, readings->after);
    if (before)
        add(readings, readings->before, before, depth, other_record);
    if (after)
        add(readings, readings->after, after, depth, other_record);
    readings->method_alone = (struct sf_claim){
        .method = frames->top.claim->method, .bci = SF_NO_BCI, .flags = SF_CLAIM_JAVA};
    if (!after || frames->is_at_edge)
        add(readings, &readings->method_alone, 1, depth, "top method without a debug record");
    if (!frames->is_at_edge)
        return;

    /* A walker that leaves the frame out may take its return address for an interrupted pc. */
    add(readings, NULL, 0, depth, left_out);
    size_t after_call = frames->caller.claim ? read_chain(context, frames->caller.claim->pc,
                                                          SF_RECORD_AFTER, readings->after_call)
                                             : 0;
    if (after_call)
        add(readings, readings->after_call, after_call, depth + frames->caller.depth, left_out);
}
