/* A walk finds each frame from the one before, and so waits for memory once or twice a frame.
 * Guessing what it will need lets all of those waits overlap. No result depends on it. */
#include "walker/core/fast/caches.h"

enum {
    SCANNED_BYTES = 8192,
    /* On both architectures a compiled frame ends at such a boundary, with its return address. */
    FRAME_ALIGNMENT = 16,
    MAX_GUESSES = 64,
    BATCH = 8,
    LIKELY_CODE = 5 * SF_CACHE_LINE,
    NMETHOD_HEADER = 6 * SF_CACHE_LINE,
    LIKELY_METADATA = 8 * SF_CACHE_LINE,
    SEARCH_PROBES = 16,
};

/* A branch on each word would be mispredicted. */
static size_t guess_return_addresses(const struct sf_cursor *cursor, struct sf_range stack,
                                     uint64_t guesses[MAX_GUESSES])
{
    const struct sf_range code = cursor->vm->code_cache;
    uint64_t sp = (cursor->anchor.sp ? cursor->anchor.sp : sf_cursor_sp(cursor)) | SF_WORD_SIZE;
    if (!sf_range_holds(stack, sp) ||
        (!cursor->anchor.sp && !sf_range_holds(code, cursor->registers.pc)))
        return 0;
    uint64_t end = stack.end - sp < SCANNED_BYTES ? stack.end : sp + SCANNED_BYTES;
    size_t count = 0;
    while (end - sp >= (uint64_t)BATCH * FRAME_ALIGNMENT && count + BATCH <= MAX_GUESSES) {
        for (unsigned i = 0; i < BATCH; i++, sp += FRAME_ALIGNMENT) {
            memcpy(&guesses[count], (const void *)(uintptr_t)sp, sizeof *guesses);
            count += guesses[count] - code.start < code.end - code.start;
        }
    }
    return count;
}

static bool peek(struct sf_word_window stack, uint64_t address, uint64_t *word)
{
    return address - stack.start < stack.size &&
           sf_read_mapped(true, NULL, address, word, sizeof *word);
}

static void prefetch_segment_map(const struct sf_vm *vm, uint64_t pc)
{
    const struct sf_code_heap *heap = sf_code_heap_at(vm, pc);
    if (heap)
        sf_prefetch(heap->segment_map + ((pc - heap->start) >> heap->log2_segment), 1);
}

static void prefetch_call(struct sf_fast_walker *fast, bool is_direct, uint64_t pc)
{
    const struct sf_call *call = sf_call_entry(fast, pc);
    if (!call) {
        prefetch_segment_map(&fast->reference.vm, pc);
        return;
    }
    sf_prefetch(pc - call->blob_distance + fast->identity.used, 1);
    sf_prefetch(pc - call->blob_distance + fast->identity.compile_id, 1);
    /* Where no scope is needed, asking for the first of all saves a branch. */
    size_t needed = call->scope_count - (size_t)is_direct;
    size_t last = (call->first_scope + needed - 1) * (needed > 0) % SF_CACHED_SCOPES;
    __builtin_prefetch(&fast->scopes[call->first_scope * (size_t)(needed > 0)]);
    __builtin_prefetch(&fast->scopes[last].bci);
}

static void prefetch_analysis(struct sf_fast_walker *fast, uint64_t pc)
{
    __builtin_prefetch(sf_body_block_of(fast, pc + 4 * (uint64_t)SF_BODY_BLOCK_SIZE));
    __builtin_prefetch(sf_body_block_of(fast, pc + 8 * (uint64_t)SF_BODY_BLOCK_SIZE));
    sf_prefetch(pc, LIKELY_CODE);
    for (size_t i = 0; i < SF_RECENT_FORMS; i++)
        __builtin_prefetch(&fast->forms.items[fast->forms.recent[i]]);
    sf_prefetch(sf_heap_block_at(&fast->reference.vm, pc), NMETHOD_HEADER);
}

SF_USUAL void sf_prefetch_walk(struct sf_fast_walker *fast, const struct sf_cursor *cursor,
                               bool is_direct)
{
    uint64_t pc = cursor->registers.pc;
    if (!fast->in_process)
        return;
    const struct sf_cached_site *pair = sf_site_pair(fast, pc, cursor->interrupted);
    __builtin_prefetch(pair);
    __builtin_prefetch(pair + 1);
    __builtin_prefetch(fast->forms.recent);
    __builtin_prefetch(sf_body_block_of(fast, pc));
    prefetch_segment_map(cursor->vm, pc);

    uint64_t guesses[MAX_GUESSES + 1];
    size_t count = guess_return_addresses(cursor, fast->in_process->stack, guesses);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(sf_call_pair(fast, guesses[i]));
    guesses[count] = sf_body_record(sf_body_block_of(fast, pc), pc);
    if (guesses[count])
        __builtin_prefetch(sf_call_pair(fast, guesses[count++]));
    else if (!sf_site_entry(fast, pc, cursor->interrupted))
        prefetch_analysis(fast, pc);
    for (size_t i = 0; i < count; i++)
        prefetch_call(fast, is_direct, guesses[i]);
}

/* Interpreted frames are linked by fp, so the Methods of a whole run can be asked for at once. */
SF_USUAL void sf_prefetch_interpreted(struct sf_fast_walker *fast, uint64_t fp)
{
    const struct sf_vm *vm = &fast->reference.vm;
    if (!fast->in_process || !fast->methods)
        return;
    struct sf_word_window stack = sf_words_in(fast->in_process->stack);
    const struct sf_cached_method *buckets[MAX_GUESSES];
    size_t count = 0;
    uint64_t method, pc;
    while (count < MAX_GUESSES &&
           peek(stack, sf_offset(fp, vm->facts.interpreter.method_slot), &method)) {
        __builtin_prefetch(buckets[count++] = sf_method_bucket(fast->methods, method));
        sf_prefetch(method + sf_vm_offset(vm, SF_METHOD_CONST), 1);
        if (!peek(stack, fp + SF_WORD_SIZE, &pc) || !sf_in_interpreter(vm, pc) ||
            !peek(stack, fp, &fp))
            break;
    }
    /* Most buckets have one entry, whose jmethodID is read next. */
    for (size_t i = 0; i < count; i++)
        sf_prefetch(buckets[i]->id & SF_CACHED_ADDRESS_MASK, 1);
}

/* Where a binary search of the records will look in its first few steps. */
SF_USUAL void sf_prefetch_records(struct sf_fast_walker *fast, const struct sf_nmethod *nmethod)
{
    struct sf_in_process *view = fast->in_process;
    uint64_t size = nmethod->pc_descs.end - nmethod->pc_descs.start;
    if (view && size <= (uint64_t)SEARCH_PROBES * SF_CACHE_LINE)
        view->expect(view, nmethod->pc_descs.start, size);
    else
        for (uint64_t i = 1; view && i < SEARCH_PROBES; i++)
            view->expect(view, nmethod->pc_descs.start + size * i / SEARCH_PROBES, SF_WORD_SIZE);
}

/* A scope follows the one that it is inlined into, unless that is shared. */
SF_USUAL void sf_prefetch_scopes(struct sf_fast_walker *fast, const struct sf_compiled *code)
{
    const uint64_t behind = 2 * (uint64_t)SF_CACHE_LINE;
    struct sf_in_process *view = fast->in_process;
    struct sf_range metadata = code->nmethod.metadata;
    uint64_t size = metadata.end - metadata.start;
    uint64_t before = code->pc_desc.scope < behind ? code->pc_desc.scope : behind;
    if (!view)
        return;
    __builtin_prefetch(sf_call_pair(fast, code->pc_desc.pc));
    view->expect(view, code->nmethod.scopes.start + code->pc_desc.scope - before,
                 before + SF_WORD_SIZE);
    view->expect(view, metadata.start, size < LIKELY_METADATA ? size : LIKELY_METADATA);
}
