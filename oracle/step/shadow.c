#include "oracle/step/shadow.h"

#include <string.h>

void sf_shadow_clear(struct sf_shadow *shadow)
{
    shadow->count = 0;
    shadow->has_root = false;
    shadow->has_unknown = false;
    shadow->has_popped_frame = false;
}

void sf_shadow_seed(struct sf_shadow *shadow, const struct sf_scopes *seed)
{
    sf_shadow_clear(shadow);
    sf_shadow_push_logical(shadow, seed->items, seed->count);
}

struct sf_shadow_frame sf_shadow_adopted_frame(const struct sf_code_position *position, uint64_t sp)
{
    return (struct sf_shadow_frame){.kind = SF_SHADOW_COMPILED,
                                    .routine = position->routine,
                                    .entry_sp = sp + sizeof(uint64_t),
                                    .adopted = true,
                                    .event = position->event,
                                    .scope = {position->method, SF_NO_BCI}};
}

struct sf_shadow_frame *sf_shadow_below_top(struct sf_shadow *shadow, size_t depth)
{
    return depth < shadow->count ? &shadow->frames[shadow->count - 1 - depth] : NULL;
}

bool sf_shadow_push(struct sf_shadow *shadow, const struct sf_shadow_frame *frame)
{
    if (shadow->count == SF_SHADOW_MAX_FRAMES)
        return false;
    shadow->frames[shadow->count++] = *frame;
    return true;
}

bool sf_shadow_push_unknown(struct sf_shadow *shadow)
{
    if (!sf_shadow_push(shadow, &(struct sf_shadow_frame){.kind = SF_SHADOW_UNKNOWN}))
        return false;
    shadow->has_unknown = true;
    shadow->deoptimised_end = 0;
    shadow->revealed.count = 0;
    return true;
}

static void write_logical(struct sf_shadow_frame *frames, const struct sf_code_scope *scopes,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        frames[count - 1 - i] =
            (struct sf_shadow_frame){.kind = SF_SHADOW_LOGICAL, .scope = scopes[i]};
}

bool sf_shadow_push_logical(struct sf_shadow *shadow, const struct sf_code_scope *scopes,
                            size_t count)
{
    if (count > SF_SHADOW_MAX_FRAMES - shadow->count)
        return false;
    write_logical(&shadow->frames[shadow->count], scopes, count);
    shadow->count += count;
    return true;
}

/* Returns the place for `count` frames, or NULL if the stack would be too deep. */
static struct sf_shadow_frame *resize(struct sf_shadow *shadow, struct sf_shadow_span span,
                                      size_t count)
{
    if (span.below + count + span.above > SF_SHADOW_MAX_FRAMES)
        return NULL;
    struct sf_shadow_frame *place = &shadow->frames[span.below];
    memmove(place + count, &shadow->frames[shadow->count - span.above], span.above * sizeof *place);
    shadow->count = span.below + count + span.above;
    return place;
}

bool sf_shadow_replace(struct sf_shadow *shadow, struct sf_shadow_span span,
                       const struct sf_shadow_frame *innermost_first, size_t count)
{
    struct sf_shadow_frame *place = resize(shadow, span, count);
    for (size_t i = 0; place && i < count; i++)
        place[count - 1 - i] = innermost_first[i];
    return place;
}

size_t sf_shadow_scopes(const struct sf_shadow_frame *frame, const struct sf_code_record *record,
                        const struct sf_code_scope **scopes)
{
    *scopes = record ? record->scopes : &frame->scope;
    if (record)
        return record->depth;
    return frame->kind == SF_SHADOW_COMPILED || frame->kind == SF_SHADOW_INTERPRETED ||
           frame->kind == SF_SHADOW_LOGICAL;
}

static size_t index_of_unknown(const struct sf_shadow *shadow)
{
    size_t index = shadow->count - 1;
    while (shadow->frames[index].kind != SF_SHADOW_UNKNOWN)
        index--;
    return index;
}

static size_t java_depth(const struct sf_shadow *shadow, size_t from, size_t to)
{
    size_t depth = 0;
    for (size_t i = from; i < to; i++) {
        const struct sf_code_scope *scopes;
        depth += sf_shadow_scopes(&shadow->frames[i], shadow->frames[i].record, &scopes);
    }
    return depth;
}

size_t sf_shadow_known_depth(const struct sf_shadow *shadow)
{
    return java_depth(shadow, index_of_unknown(shadow), shadow->count);
}

/* Whether the Java frames of frames[from..to) are those at the start of `trace`. */
static bool agrees(const struct sf_shadow *shadow, size_t from, size_t to,
                   const struct sf_code_scope *trace)
{
    for (size_t i = to; i-- > from;) {
        const struct sf_code_scope *scopes;
        size_t count = sf_shadow_scopes(&shadow->frames[i], shadow->frames[i].record, &scopes);
        for (size_t level = 0; level < count; level++) {
            if (!sf_same_scope(&scopes[level], trace++))
                return false;
        }
    }
    return true;
}

bool sf_shadow_resolve(struct sf_shadow *shadow, const struct sf_scopes *trace,
                       struct sf_shadow_span *span)
{
    size_t index = index_of_unknown(shadow);
    size_t above = java_depth(shadow, index, shadow->count);
    size_t below = java_depth(shadow, 0, index);
    if (!above || above + below > trace->count ||
        !agrees(shadow, index, shadow->count, trace->items) ||
        !agrees(shadow, 0, index, &trace->items[trace->count - below]))
        return false;

    size_t count = trace->count - above - below;
    *span = (struct sf_shadow_span){index, shadow->count - index - 1};
    struct sf_shadow_frame *place = resize(shadow, *span, count);
    if (!place)
        return false;
    write_logical(place, &trace->items[above], count);
    shadow->has_unknown = false;
    return true;
}

struct claims {
    struct sf_claim *items;
    size_t count, capacity;
    const char *cause;
    bool in_hole; /* the last physical claim is a hole */
};

static void add(struct claims *claims, struct sf_claim claim)
{
    if (claims->count < claims->capacity)
        claims->items[claims->count] = claim;
    claims->count++;
    if (claim.flags & SF_CLAIM_PHYSICAL)
        claims->in_hole = claim.flags == (SF_CLAIM_HOLE | SF_CLAIM_PHYSICAL);
    if (claim.flags & SF_CLAIM_JAVA && !claim.method)
        claims->cause = claim.flags & SF_CLAIM_HOLE ? "frames not yet listed by JVMTI"
                                                    : "method without a jmethodID";
}

static void add_physical(struct claims *claims, const struct sf_shadow_frame *frame,
                         const struct sf_code_record *record, uint64_t pc, uint64_t sp)
{
    const struct sf_code_scope *scopes;
    size_t count = sf_shadow_scopes(frame, record, &scopes);
    for (size_t level = 0; level + 1 < count; level++)
        add(claims, sf_claim_of_scope(&scopes[level]));

    struct sf_claim claim = {.bci = SF_NO_BCI};
    if (count)
        claim = sf_claim_of_scope(&scopes[count - 1]);
    claim.pc = pc;
    claim.sp = sp;
    claim.flags |= SF_CLAIM_PHYSICAL;
    add(claims, claim);
}

static void add_physical_hole(struct claims *claims)
{
    if (!claims->in_hole)
        add(claims, SF_HOLE(SF_CLAIM_PHYSICAL));
}

static void add_java_alone(struct claims *claims, const struct sf_shadow_frame *frame)
{
    const struct sf_code_scope *scopes;
    size_t count = sf_shadow_scopes(frame, frame->record, &scopes);
    if (!frame->is_frozen)
        add_physical_hole(claims);
    for (size_t level = 0; level < count; level++)
        add(claims, sf_claim_of_scope(&scopes[level]));
}

static void add_caller(struct claims *claims, const struct sf_shadow_frame *frame, uint64_t sp)
{
    if (frame->kind == SF_SHADOW_UNKNOWN)
        add(claims, SF_HOLE(SF_CLAIM_BOTH));
    else if (frame->kind == SF_SHADOW_NO_CFI)
        add_physical_hole(claims);
    else if (frame->kind == SF_SHADOW_LOGICAL && !frame->pc)
        add_java_alone(claims, frame);
    else
        add_physical(claims, frame, frame->record, frame->pc, sp);
}

/* The steps that wait for these frames may have had stubs and native frames above them, which have
 * returned since. A thaw may have moved them, and deoptimisation may have built the first ones. */
bool sf_shadow_reveal(struct sf_shadow *shadow, struct sf_shadow_span span)
{
    struct claims list = {.items = shadow->revealed.items,
                          .count = shadow->revealed.count,
                          .capacity = SF_MAX_CLAIMS};
    add_physical_hole(&list);
    for (size_t i = shadow->count - span.above; i-- > span.below;) {
        const struct sf_shadow_frame *frame = &shadow->frames[i];
        bool is_new = frame->kind == SF_SHADOW_INTERPRETED && frame->fp < shadow->deoptimised_end;
        if (is_new || (frame->adopted && !frame->pc))
            add_java_alone(&list, frame);
        else
            add_caller(&list, frame, frame->pc ? 0 : frame->sp);
    }
    if (!span.below && !shadow->has_root)
        add_physical_hole(&list);
    if (list.count > list.capacity)
        return false;
    shadow->revealed.count = list.count;
    return true;
}

bool sf_shadow_account(const struct sf_shadow *shadow, const struct sf_cpu_state *now,
                       struct sf_claim *claims, size_t capacity, struct sf_account *account)
{
    struct claims list = {.items = claims, .capacity = capacity};
    const struct sf_shadow_frame *top = &shadow->frames[shadow->count - 1];
    const struct sf_code_record *record = top->record;
    if (top->kind == SF_SHADOW_COMPILED && !top->at_record)
        record = sf_code_record_after(top->event, now->position.pc);
    add_physical(&list, top, record, now->position.pc, now->sp);

    for (size_t i = shadow->count - 1; i-- > 0;)
        add_caller(&list, &shadow->frames[i], shadow->frames[i].sp);
    if (!shadow->has_root && shadow->frames[0].kind != SF_SHADOW_UNKNOWN)
        add_physical_hole(&list);

    *account = (struct sf_account){.claims = claims,
                                   .count = list.count,
                                   .lists = SF_CLAIM_BOTH,
                                   .source = SF_SOURCE_STEPPING,
                                   .cause = list.cause};
    return list.count <= capacity;
}
