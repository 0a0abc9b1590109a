/* The line of a frame whose Method is cached, by plain loads. No line is cached: a class that has
 * been redefined twice may have all its old addresses, and differ only in its line tables. */
#include "walker/core/fast/caches.h"
#include "walker/core/hotspot/line_table.h"

static bool load(void *unused, uint64_t address, void *out, size_t size)
{
    (void)unused;
    return sf_read_mapped(true, NULL, address, out, size);
}

static inline uint8_t load_byte(struct sf_stream *table)
{
    table->failed |= table->position >= table->end;
    return table->failed ? 0 : *(const uint8_t *)(uintptr_t)table->position++;
}

SF_INLINE int32_t search(const struct sf_vm *vm, struct sf_range bytes, uint32_t wanted)
{
    static const struct sf_memory mapped = {load, NULL};
    struct sf_stream table = {&mapped, bytes.start, bytes.end, vm->facts.excluded_bytes, false};
    return sf_search_line_table(&table, wanted, load_byte);
}

SF_RARE static struct sf_source read_source(const struct sf_vm *vm, const struct sf_frame *frame)
{
    struct sf_method method;
    if (!sf_method_read(vm, frame->method, &method))
        return (struct sf_source){0};
    return (struct sf_source){sf_follow(vm, SF_CONST_METHOD_POOL, method.const_method),
                              sf_method_line(vm, &method, frame->bci)};
}

SF_USUAL struct sf_source sf_fast_source(struct sf_fast_walker *fast, const struct sf_frame *frame)
{
    const struct sf_vm *vm = &fast->reference.vm;
    struct sf_method method;
    if (!sf_fast_mapped_method(fast, frame->method, &method))
        return read_source(vm, frame);
    uint64_t start = method.const_method;
    uint64_t end = start + sf_load_field(vm, SF_CONST_METHOD_WORDS, start) * SF_WORD_SIZE;
    uint32_t bci = frame->bci == -1 ? 0 : (uint32_t)frame->bci;
    bool has_line =
        bci < method.bytecodes.end - method.bytecodes.start &&
        (sf_load_field(vm, SF_CONST_METHOD_FLAGS, start) & vm->facts.has_line_table_flag);
    return (struct sf_source){
        sf_load_field(vm, SF_CONST_METHOD_POOL, start),
        has_line ? search(vm, (struct sf_range){method.bytecodes.end, end}, bci) : 0};
}

SF_USUAL int32_t sf_fast_line(struct sf_walker *walker, const struct sf_frame *frame)
{
    return sf_fast_source(sf_fast_of(walker), frame).line;
}
