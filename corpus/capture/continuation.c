/* A mounted virtual thread's frozen frames. Of the Java heap, only object headers, the references
 * that lead to the chunks, and the scrubbed chunks are kept. */
#include "corpus/capture/capturer.h"

#include "corpus/stub_names.h"
#include "walker/api/hotspot.h"

#include <string.h>

enum {
    MAX_CHUNKS = 1024,
    MAX_NESTING = 64,
    MAX_SUPERCLASSES = 16,
    MAX_METHODS = 1024,
};

/* How an oop is stored depends on the collector. So the walker's decoder runs on a view that tracks
 * its reads, and exactly those bytes are kept. */
static bool read_and_track(void *context, uint64_t address, void *out, size_t size)
{
    struct sf_capturer *capturer = context;
    return sf_read(&capturer->vm.memory, address, out, size) &&
           sf_capture_check(capturer,
                            sf_array_push(&capturer->tracked_reads, sf_range_of(address, size)));
}

static struct sf_vm tracking_vm(struct sf_capturer *capturer)
{
    struct sf_vm vm = capturer->vm;
    vm.memory = (struct sf_memory){read_and_track, capturer};
    return vm;
}

/* Keeps the Klass's field descriptions, and the Symbols of their names. */
static void keep_fields(struct sf_capturer *capturer, const struct sf_vm *tracking, uint64_t klass)
{
    size_t first = capturer->tracked_reads.count;
    sf_class_field(tracking, klass, "");
    for (size_t i = first; i < capturer->tracked_reads.count; i++) {
        struct sf_range read = capturer->tracked_reads.items[i];
        uint64_t symbol;
        /* Outside the InstanceKlass itself, the only word-sized reads are of the ConstantPool slots
         * that hold the names. */
        if (read.end - read.start == SF_WORD_SIZE && read.start - klass >= capturer->class_size &&
            sf_read_word(&capturer->vm.memory, read.start, &symbol))
            sf_keep_symbol(capturer, symbol);
    }
}

/* Keeps the object's header, its Klass and superclasses, and the field descriptions of the Klass
 * `declaring`. */
static void keep_object(struct sf_capturer *capturer, const struct sf_vm *tracking, uint64_t object,
                        uint64_t declaring)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t klass;
    uint64_t name;
    bool has_class = sf_object_class(tracking, object, &klass);
    for (unsigned i = 0; has_class && klass && i < MAX_SUPERCLASSES; i++) {
        if (!sf_first_visit(capturer, SF_VISITED_OBJECT, klass))
            break;
        sf_keep(capturer, sf_range_of(klass, capturer->class_size));
        if (sf_vm_read(vm, SF_KLASS_NAME, klass, &name))
            sf_keep_symbol(capturer, name);
        if (klass == declaring)
            keep_fields(capturer, tracking, klass);
        has_class = sf_vm_read(vm, SF_KLASS_SUPER, klass, &klass);
    }
    sf_capture_check(capturer, sf_scrub_allow_value(&capturer->scrub, object));
}

static uint64_t class_named(const struct sf_vm *vm, uint64_t object, const char *name)
{
    uint64_t klass;
    return sf_may_be_pointer(object) && sf_object_class(vm, object, &klass)
               ? sf_class_ancestor(vm, klass, name)
               : 0;
}

/* The code that enters a continuation, and the stubs that thaw it. */
static void keep_continuation_code(struct sf_capturer *capturer, const struct sf_vm *tracking,
                                   const struct sf_chunk_layout *layout)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t methods;
    uint64_t count;
    uint64_t method;
    if (!sf_first_visit(capturer, SF_VISITED_BLOB, layout->continuation_class) ||
        !sf_vm_read(vm, SF_KLASS_METHODS, layout->continuation_class, &methods) ||
        !sf_vm_read(tracking, SF_ARRAY_LENGTH, methods, &count))
        return;
    methods += sf_vm_offset(vm, SF_METHOD_ARRAY_DATA);
    for (uint64_t i = 0; i < count && i < MAX_METHODS; i++)
        if (sf_read_word(&tracking->memory, methods + i * SF_WORD_SIZE, &method))
            sf_keep_method(capturer, method);
    sf_keep_generated_code(capturer, sf_continuation_enter_code(vm, layout));

    struct sf_stub stub = {.next = capturer->stored_stubs};
    char name[64];
    for (unsigned i = 0; i < SF_MAX_STUBS && stub.next && sf_stub_read(vm, stub.next, &stub); i++)
        if (sf_read_string(&vm->memory, stub.name, name, sizeof name) &&
            sf_name_means(name, SF_NAMES_ANY_THAW))
            sf_keep_generated_code(capturer, stub.code.start);
}

static void keep_continuation(struct sf_capturer *capturer, const struct sf_vm *tracking,
                              uint64_t continuation)
{
    const struct sf_vm *vm = &capturer->vm;
    struct sf_chunk_layout layout = {0};
    struct sf_chunk chunk = {0};
    uint64_t klass = class_named(vm, continuation, SF_CONTINUATION_CLASS);
    if (!klass || !sf_first_visit(capturer, SF_VISITED_OBJECT, continuation))
        return;
    keep_object(capturer, tracking, continuation, klass);
    bool has_tail = sf_continuation_tail(vm, &layout, continuation, &chunk.parent);
    keep_continuation_code(capturer, tracking, &layout);

    uint64_t reference = continuation + layout.tail;
    uint64_t address;
    for (unsigned i = 0; has_tail && i < MAX_CHUNKS; i++, reference = address + layout.parent) {
        if (!sf_heap_reference(tracking, reference, &address) || !address ||
            !sf_first_visit(capturer, SF_VISITED_OBJECT, address) ||
            !sf_chunk_read(vm, &layout, address, &chunk))
            break;
        keep_object(capturer, tracking, address, layout.chunk_class);
        /* A stack chunk's fields hold no application data, so they need no scrub. */
        sf_keep(capturer, sf_range_of(address, layout.stack));
        sf_keep_scrubbed(capturer, (struct sf_range){address + layout.stack, chunk.whole.end},
                         false);
    }
}

/* A ContinuationEntry lies on the stack, and points to its Continuation and to the next outer
 * entry. */
static void keep_entries(struct sf_capturer *capturer, const struct sf_vm *tracking, uint64_t entry,
                         struct sf_range stack)
{
    const struct sf_vm *vm = &capturer->vm;
    for (unsigned depth = 0; depth < MAX_NESTING && sf_range_holds(stack, entry); depth++) {
        uint64_t slot = entry + vm->facts.continuation_entry.continuation;
        uint64_t word;
        uint64_t continuation;
        if (!sf_read_word(&vm->memory, slot, &word) || !sf_heap_local(vm, slot, &continuation) ||
            !class_named(vm, continuation, SF_CONTINUATION_CLASS))
            return;
        sf_heap_local(tracking, slot, &continuation);
        sf_capture_check(capturer, sf_scrub_allow_value(&capturer->scrub, word));
        keep_continuation(capturer, tracking, continuation);
        if (!sf_read_word(&vm->memory, entry + vm->facts.continuation_entry.parent, &entry))
            return;
    }
}

static void keep_virtual_thread(struct sf_capturer *capturer, const struct sf_vm *tracking,
                                uint64_t handle)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t thread;
    uint64_t continuation;
    if (!handle || !sf_heap_root(vm, handle, &thread))
        return;
    uint64_t klass = class_named(vm, thread, "java/lang/VirtualThread");
    uint32_t field = sf_class_field(vm, klass, "cont");
    if (!field || !sf_heap_root(tracking, handle, &thread))
        return;
    sf_capture_check(capturer, sf_scrub_allow_value(&capturer->scrub, handle));
    keep_object(capturer, tracking, thread, klass);
    if (sf_heap_reference(tracking, thread + field, &continuation))
        keep_continuation(capturer, tracking, continuation);
}

void sf_keep_continuations(struct sf_capturer *capturer, uint64_t java_thread,
                           struct sf_range stack)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t word;
    if (!sf_vm_has(vm, SF_THREAD_VIRTUAL_THREAD))
        return;
    struct sf_vm tracking = tracking_vm(capturer);
    capturer->tracked_reads.count = 0;
    if (sf_read_word(&vm->memory, java_thread + sf_vm_offset(vm, SF_THREAD_VIRTUAL_THREAD), &word))
        keep_virtual_thread(capturer, &tracking, word);

    /* Few releases export JavaThread::_cont_entry, so every word of the JavaThread is tried. */
    uint64_t size = sf_type_size(capturer, "JavaThread");
    for (uint64_t at = 0; at < size && sf_read_word(&vm->memory, java_thread + at, &word);
         at += SF_WORD_SIZE)
        keep_entries(capturer, &tracking, word, stack);

    sf_merge_ranges(&capturer->tracked_reads);
    for (size_t i = 0; i < capturer->tracked_reads.count; i++)
        sf_keep(capturer, capturer->tracked_reads.items[i]);
}
