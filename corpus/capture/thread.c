/* A thread's stack, and the JVM's records of it. */
#include "corpus/capture/capturer.h"

#include "walker/api/hotspot.h"

enum {
    RED_ZONE = 128,
    /* How far a stack of unknown size is read, unless an unreadable page ends it first. */
    UNKNOWN_STACK_SIZE = 1 << 20,
    MAX_DEOPTIMIZED_FRAMES = 1024,
    /* vframeArray.hpp: the pointer to the UnrollBlock, an int, then _frames. */
    UNROLL_BLOCK_BEFORE_FRAMES = 12,
};

static void keep_stack(struct sf_capturer *capturer, uint64_t sp, uint64_t end)
{
    /* On overflow the red zone, and sp itself, may lie in guard pages. */
    uint64_t starts[] = {sp - RED_ZONE, sp, (sp | (SF_PAGE_SIZE - 1)) + 1};
    for (size_t i = 0; i < SF_COUNT_OF(starts); i++)
        if (sf_keep_scrubbed(capturer, (struct sf_range){starts[i], end}, false) > 0)
            return;
}

/* A handler on an alternate signal stack has the interrupted sp among its words. Finds the lowest
 * word that points into `stack`. */
static uint64_t lowest_word_in(const struct sf_capturer *capturer, struct sf_range stack)
{
    uint64_t lowest = stack.end;
    for (size_t i = 0; i < capturer->words.count; i++) {
        uint64_t word = capturer->words.items[i];
        uint8_t byte;
        if (word >= stack.start && word < lowest && sf_read_u8(&capturer->vm.memory, word, &byte))
            lowest = word;
    }
    return lowest;
}

static void keep_stacks(struct sf_capturer *capturer, const struct sf_snapshot *snapshot,
                        struct sf_range java_stack)
{
    const struct sf_registers *registers = &snapshot->thread.registers;
    if (!sf_register_known(registers, capturer->vm.arch->sp))
        return;
    uint64_t sp = registers->value[capturer->vm.arch->sp];
    bool on_java_stack = sf_range_holds(java_stack, sp);
    uint64_t end = on_java_stack ? java_stack.end : sp + UNKNOWN_STACK_SIZE;
    if (snapshot->stack_end > sp && (!on_java_stack || snapshot->stack_end > end))
        end = snapshot->stack_end;
    keep_stack(capturer, sp, end);
    if (!on_java_stack && java_stack.end)
        keep_stack(capturer, lowest_word_in(capturer, java_stack), java_stack.end);
}

static uint64_t read_pointer(const struct sf_capturer *capturer, uint64_t object,
                             const char *member)
{
    uint64_t offset = sf_member_offset(capturer, member);
    uint64_t pointer;
    return offset && sf_read_word(&capturer->vm.memory, object + offset, &pointer) ? pointer : 0;
}

static void keep_structure(struct sf_capturer *capturer, uint64_t address, uint64_t size)
{
    if (address)
        sf_keep_scrubbed(capturer, sf_range_of(address, size), true);
}

static void keep_unroll_block(struct sf_capturer *capturer, uint64_t block, uint64_t frames)
{
    keep_structure(capturer, block, sf_type_size(capturer, "Deoptimization::UnrollBlock"));
    keep_structure(capturer,
                   read_pointer(capturer, block, "Deoptimization::UnrollBlock::_frame_sizes"),
                   frames * SF_WORD_SIZE);
    keep_structure(capturer,
                   read_pointer(capturer, block, "Deoptimization::UnrollBlock::_frame_pcs"),
                   (frames + 1) * SF_WORD_SIZE);
}

static void keep_deoptimization(struct sf_capturer *capturer, uint64_t array)
{
    const struct sf_memory *memory = &capturer->vm.memory;
    uint64_t count_at = array + sf_member_offset(capturer, "vframeArray::_frames");
    int32_t frames;
    uint64_t block;
    if (!array || !sf_read_i32(memory, count_at, &frames))
        return;
    if (frames < 1 || frames > MAX_DEOPTIMIZED_FRAMES)
        frames = 1;
    /* The type has room for one frame. */
    keep_structure(capturer, array,
                   sf_type_size(capturer, "vframeArray") +
                       (uint64_t)(frames - 1) * sf_type_size(capturer, "vframeArrayElement"));
    if (sf_read_word(memory, count_at - UNROLL_BLOCK_BEFORE_FRAMES, &block) && block)
        keep_unroll_block(capturer, block, (uint64_t)frames);
}

void sf_keep_last_deoptimization(struct sf_capturer *capturer, uint64_t java_thread)
{
    keep_deoptimization(capturer,
                        read_pointer(capturer, java_thread, "JavaThread::_vframe_array_last"));
}

/* Its size is not known, so it ends before the first word that is no function of libjvm. */
static void keep_vtable(struct sf_capturer *capturer, uint64_t vtable)
{
    const struct sf_module *jvm = sf_module_of_jvm(capturer->vm.modules);
    uint64_t size = 0;
    uint64_t word;
    while (jvm && size < SF_THREAD_VTABLE_SIZE &&
           sf_read_word(&capturer->vm.memory, vtable + size, &word) && word >= jvm->code_start &&
           word < jvm->code_end)
        size += SF_WORD_SIZE;
    sf_keep(capturer, sf_range_of(vtable, size));
}

void sf_keep_thread(struct sf_capturer *capturer, const struct sf_snapshot *snapshot)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t address = snapshot->thread.java_thread;
    struct sf_java_thread thread;
    if (!address || !sf_java_thread_read(vm, address, &thread)) {
        keep_stacks(capturer, snapshot, (struct sf_range){0});
        return;
    }
    struct sf_scrub *scrub = &capturer->scrub;
    sf_capture_check(capturer,
                     sf_scrub_allow_range(scrub, thread.stack) &&
                         sf_scrub_allow_value(scrub, thread.stack.end - thread.stack.start) &&
                         sf_scrub_allow_value(scrub, thread.tid));
    keep_stacks(capturer, snapshot, thread.stack);
    keep_structure(capturer, address, sf_type_size(capturer, "JavaThread"));
    uint64_t pointer;
    if (sf_read_word(&vm->memory, address, &pointer))
        keep_vtable(capturer, pointer);
    if (sf_vm_read(vm, SF_THREAD_OS_THREAD, address, &pointer))
        keep_structure(capturer, pointer, sf_type_size(capturer, "OSThread"));
    if (sf_vm_read(vm, SF_THREAD_DEOPT_ARRAY, address, &pointer))
        keep_deoptimization(capturer, pointer);
    sf_keep_continuations(capturer, address, thread.stack);
}
