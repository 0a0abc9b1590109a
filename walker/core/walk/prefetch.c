/* A walk finds each frame from the one before, and so waits for memory once or twice a frame.
 * Guessing the return addresses from the stack lets all of those waits overlap. */
#include "core/walk/prefetch.h"

enum {
    SCANNED_BYTES = 8192,
    /* On both architectures a compiled frame ends at such a boundary, with its return address. */
    FRAME_ALIGNMENT = 16,
    CODE_LINES = 5,
    MAX_GUESSES = 64,
    BATCH = 8,
};

/* Empty unless they are Java frames, on the part of the stack that can be loaded directly. */
static struct sf_range newest_frames(const struct sf_cursor *cursor)
{
    const struct sf_range stack = cursor->vm->in_process->stack;
    uint64_t sp = (cursor->anchor.sp ? cursor->anchor.sp : sf_cursor_sp(cursor)) | SF_WORD_SIZE;
    if (!sf_range_holds(stack, sp) ||
        (!cursor->anchor.sp && !sf_range_holds(cursor->vm->code_cache, cursor->registers->pc)))
        return (struct sf_range){0};
    return (struct sf_range){sp, stack.end - sp < SCANNED_BYTES ? stack.end : sp + SCANNED_BYTES};
}

/* A branch on each word would be mispredicted. */
static size_t guess_return_addresses(const struct sf_cursor *cursor, uint64_t guesses[MAX_GUESSES])
{
    const struct sf_range code = cursor->vm->code_cache;
    size_t count = 0;
    struct sf_range stack = newest_frames(cursor);
    while (stack.end - stack.start >= (uint64_t)BATCH * FRAME_ALIGNMENT &&
           count + BATCH <= MAX_GUESSES) {
        for (unsigned i = 0; i < BATCH; i++, stack.start += FRAME_ALIGNMENT) {
            uint64_t word;
            memcpy(&word, (const void *)(uintptr_t)stack.start, sizeof word);
            guesses[count] = word;
            count += word - code.start < code.end - code.start;
        }
    }
    return count;
}

static void prefetch_call(struct sf_walker *walker, bool is_brief, uint64_t pc)
{
    struct sf_calls *calls = &walker->calls;
    const struct sf_call *call = sf_calls_guess(calls, pc);
    if (!sf_call_is(call, pc)) {
        sf_blob_prefetch_map(&walker->vm, pc);
        return;
    }
    const struct sf_call_check check = sf_call_check_of(calls, &walker->vm);
    sf_prefetch(pc - call->blob_distance + check.offsets.used);
    sf_prefetch(pc - call->blob_distance + check.offsets.compile_id);
    /* Where no scope is needed, asking for the first of all saves a branch. */
    size_t needed = call->chain.count - (size_t)is_brief;
    size_t end = (call->chain.first + needed - 1) * (needed > 0) % SF_CACHED_SCOPES;
    __builtin_prefetch(&calls->scopes[call->chain.first * (size_t)(needed > 0)]);
    __builtin_prefetch(&calls->scopes[end].bci);
}

/* A second walk of one context finds nothing new to ask for. */
static bool has_moved(const struct sf_cursor *cursor)
{
    uint64_t place = sf_hash_word(cursor->registers->pc) + sf_cursor_sp(cursor);
    bool is_new = place != cursor->walker->seen_place;
    cursor->walker->seen_place = place;
    return is_new;
}

SF_USUAL void sf_prefetch_walk(const struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    const struct sf_calls *calls = &cursor->walker->calls;
    const struct sf_decoder *decoder = &cursor->walker->flow.decoder;
    uint64_t pc = cursor->registers->pc;
    if (!vm->in_process || !has_moved(cursor))
        return;
    const struct sf_site *site = sf_walker_pair(cursor->walker, pc, cursor->interrupted);
    __builtin_prefetch(site);
    __builtin_prefetch(site + 1);
    __builtin_prefetch(&decoder->opcodes.count);
    __builtin_prefetch(decoder->forms.recent);
    __builtin_prefetch(&calls->stretches.items[sf_stretch_index(pc)]);
    sf_blob_prefetch_map(vm, pc);

    uint64_t guesses[MAX_GUESSES];
    size_t count = guess_return_addresses(cursor, guesses);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(calls->pairs[sf_call_pair_of(guesses[i])]);
    const struct sf_stretch *stretch = sf_stretch_at(&calls->stretches, pc);
    if (stretch) {
        __builtin_prefetch(calls->pairs[sf_call_pair_of(sf_stretch_record(stretch, pc))]);
    } else if (site[0].pc != pc && site[1].pc != pc) {
        sf_stretches_prefetch_after(&calls->stretches, pc);
        sf_blob_prefetch(vm, pc);
        sf_prefetch_lines(pc, (uint64_t)CODE_LINES * SF_CACHE_LINE, CODE_LINES);
        sf_opcodes_prefetch(&decoder->opcodes);
        sf_forms_prefetch(&decoder->forms);
    }

    for (size_t i = 0; i < count; i++)
        prefetch_call(cursor->walker, cursor->brief, guesses[i]);
    if (stretch)
        prefetch_call(cursor->walker, cursor->brief, sf_stretch_record(stretch, pc));
}
