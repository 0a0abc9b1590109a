#include "replay/read/stopped/identities.h"

#include "replay/read/base/clean_text.h"
#include "replay/read/input/thread_walk.h"
#include "replay/read/stopped/thread_objects.h"
#include "walker/api/hotspot.h"
#include "walker/api/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How much of a stack is searched for the thread's own Thread. */
#define SEARCHED_WORDS 2048

struct identification {
    struct sf_stopped_jvm *jvm;
    const struct sf_vm *vm;
    SF_ARRAY(struct sf_java_thread) by_stack;
    struct sf_map by_tid; /* to an index of by_stack */
    struct sf_thread_objects objects;
    uint64_t failing_thread;
};

static int compare_stacks(const void *left, const void *right)
{
    return sf_compare_first_words(&((const struct sf_java_thread *)left)->stack.end,
                                  &((const struct sf_java_thread *)right)->stack.end);
}

static int compare_to_stack(const void *key, const void *item)
{
    uint64_t sp = *(const uint64_t *)key;
    const struct sf_java_thread *thread = item;
    return (sp >= thread->stack.end) - (sp < thread->stack.start);
}

static bool list_java_threads(struct identification *work)
{
    struct sf_thread_cursor cursor = {0};
    struct sf_java_thread thread;
    while (sf_java_thread_next(work->vm, &cursor, &thread)) {
        if (!sf_array_push(&work->by_stack, thread))
            return false;
    }
    if (work->by_stack.count > 0)
        qsort(work->by_stack.items, work->by_stack.count, sizeof thread, compare_stacks);
    for (size_t i = 0; i < work->by_stack.count; i++) {
        if (!sf_map_put(&work->by_tid, work->by_stack.items[i].tid, i))
            return false;
    }
    return true;
}

/* Matches by sp first, and by tid only then: outside a container, a thread's id differs from the
 * one that the JVM knows. */
static const struct sf_java_thread *find_java_thread(const struct identification *work,
                                                     const struct sf_input_thread *thread)
{
    uint64_t sp = sf_thread_sp(&work->jvm->target, &thread->thread);
    if (work->by_stack.count == 0)
        return NULL;
    const struct sf_java_thread *found =
        bsearch(&sp, work->by_stack.items, work->by_stack.count, sizeof *found, compare_to_stack);
    const uint64_t *index = thread->tid ? sf_map_find(&work->by_tid, thread->tid) : NULL;
    return found || !index ? found : &work->by_stack.items[*index];
}

static const char *vm_state_name(const struct sf_vm *vm, int state)
{
    static const char *const constants[] = {
        "_thread_blocked",     "_thread_in_native",     "_thread_in_Java",
        "_thread_in_vm",       "_thread_blocked_trans", "_thread_in_native_trans",
        "_thread_in_vm_trans", "_thread_in_Java_trans", "_thread_new",
        "_thread_new_trans",   "_thread_uninitialized",
    };
    for (size_t i = 0; i < SF_COUNT_OF(constants); i++) {
        const struct sf_vm_entry *entry = sf_vm_table_find(&vm->tables.constants, constants[i]);
        if (entry && entry->value == (uint64_t)state)
            return constants[i] + strlen("_thread_");
    }
    return NULL;
}

static void describe_java_thread(struct identification *work, const struct sf_java_thread *java,
                                 struct sf_input_thread *thread)
{
    thread->thread.java_thread = java->address;
    thread->stack_end = java->stack.end;
    if (!thread->tid)
        thread->tid = java->tid;
    thread->vm_state = vm_state_name(work->vm, java->state);

    char name[SF_THREAD_NAME_SIZE];
    uint64_t object = sf_member_object(work->vm, java->address, "JavaThread::_threadObj");
    sf_thread_object_name(&work->objects, object, name);
    if (name[0])
        thread->name = sf_stopped_jvm_copy_text(work->jvm, name);
    thread->state = sf_thread_object_state(&work->objects, object);
    thread->java = sf_thread_object_attributes(&work->objects, object);

    uint64_t mounted = sf_member_object(work->vm, java->address, "JavaThread::_vthread");
    thread->object = object;
    if (object && mounted && mounted != object) {
        thread->object = mounted;
        char label[sizeof name + 64];
        sf_thread_object_name(&work->objects, mounted, name);
        snprintf(label, sizeof label, "carrying virtual thread #%" PRIu64 "%s%s",
                 sf_thread_object_id(&work->objects, mounted), name[0] ? " " : "", name);
        thread->label = sf_stopped_jvm_copy_text(work->jvm, label);
    }
}

/* Returns false if `candidate` is not the Thread that runs on `sp`. */
static bool describe_vm_thread(struct identification *work, uint64_t candidate, uint64_t sp,
                               struct sf_input_thread *thread)
{
    const struct sf_vm *vm = work->vm;
    const struct sf_vm_entry *name_field =
        sf_vm_table_find(&vm->tables.fields, "NamedThread::_name");
    uint64_t base = 0;
    uint64_t size = 0;
    uint64_t os_thread = 0;
    uint64_t tid = 0;
    if (!name_field || candidate % SF_WORD_SIZE != 0 ||
        !sf_vm_read(vm, SF_THREAD_STACK_BASE, candidate, &base) || base <= sp ||
        !sf_vm_read(vm, SF_THREAD_STACK_SIZE, candidate, &size) || base - sp > size ||
        size > UINT32_MAX || size % 1024 != 0 ||
        !sf_vm_read(vm, SF_THREAD_OS_THREAD, candidate, &os_thread) || !os_thread ||
        (sf_vm_has(vm, SF_OS_THREAD_ID) &&
         (!sf_vm_read(vm, SF_OS_THREAD_ID, os_thread, &tid) || tid == 0)))
        return false;
    thread->stack_end = base;
    if (!thread->tid)
        thread->tid = tid;

    /* A few threads are not NamedThreads, and have other data at that offset. */
    char name[64];
    uint64_t address = 0;
    if (sf_read_word(&vm->memory, candidate + name_field->value, &address) &&
        sf_read_string(&vm->memory, address, name, sizeof name) && name[0] &&
        sf_text_plain_length(name) == strlen(name))
        thread->name = sf_stopped_jvm_copy_text(work->jvm, name);
    return true;
}

/* VMStructs has no list of non-Java threads, but each one's stack holds a pointer to its Thread. */
static uint64_t find_vm_thread(struct identification *work, struct sf_input_thread *thread)
{
    uint64_t sp = sf_thread_sp(&work->jvm->target, &thread->thread);
    uint64_t word = 0;
    for (uint64_t i = 0;
         i < SEARCHED_WORDS && sf_read_word(&work->vm->memory, sp + i * SF_WORD_SIZE, &word); i++) {
        if (describe_vm_thread(work, word, sp, thread))
            return word;
    }
    return 0;
}

static void identify(struct identification *work, struct sf_input_thread *thread)
{
    const struct sf_java_thread *java = find_java_thread(work, thread);
    if (java)
        describe_java_thread(work, java, thread);
    uint64_t address = java ? java->address : find_vm_thread(work, thread);
    thread->vm_thread = address;
    if (address && address == work->failing_thread) {
        work->jvm->has_failing_thread = true;
        work->jvm->failing_thread = (size_t)(thread - work->jvm->threads.items);
    }
}

static int compare_tids(const void *left, const void *right)
{
    return sf_compare_first_words(&((const struct sf_input_thread *)left)->tid,
                                  &((const struct sf_input_thread *)right)->tid);
}

bool sf_identify_threads(struct sf_stopped_jvm *jvm)
{
    if (jvm->threads.count > 0 && jvm->threads.items[0].tid)
        qsort(jvm->threads.items, jvm->threads.count, sizeof *jvm->threads.items, compare_tids);
    if (jvm->input.native_only)
        return true;
    struct identification work = {.jvm = jvm, .vm = sf_walker_vm(jvm->input.walker)};
    work.objects.vm = work.vm;
    const struct sf_vm_entry *failing =
        sf_vm_table_find(&work.vm->tables.fields, "VMError::_thread");
    if (failing && !sf_read_word(&work.vm->memory, failing->value, &work.failing_thread))
        work.failing_thread = 0;

    bool listed = list_java_threads(&work);
    for (size_t i = 0; listed && i < jvm->threads.count; i++)
        identify(&work, &jvm->threads.items[i]);
    free(work.by_stack.items);
    sf_map_deinit(&work.by_tid);
    return listed && !jvm->out_of_memory;
}

static const char *name_by_function(const char *symbol)
{
    static const char *const names[][2] = {
        {"_ZN13WatcherThread3runEv", "VM Periodic Task Thread"},
        {"_ZN14AsyncLogWriter3runEv", "AsyncLog Thread"},
        {"_ZN16JfrThreadSampler3runEv", "JFR Thread Sampler"},
        {"_ZN16JfrSamplerThread3runEv", "JFR Sampler Thread"},
    };
    for (size_t i = 0; i < SF_COUNT_OF(names); i++) {
        if (strcmp(symbol, names[i][0]) == 0)
            return names[i][1];
    }
    return NULL;
}

bool sf_name_remaining_threads(struct sf_stopped_jvm *jvm)
{
    bool walked = true;
    for (size_t i = 0; walked && i < jvm->threads.count; i++) {
        struct sf_input_thread *thread = &jvm->threads.items[i];
        struct sf_stack stack = {0};
        walked = thread->name || thread->thread.java_thread ||
                 sf_input_walk_unmerged(&jvm->input, thread, &stack);
        for (size_t at = 0; at < stack.frames.count && !thread->name; at++)
            thread->name = name_by_function(stack.frames.items[at].names.name);
        sf_stack_deinit(&stack);
    }
    return walked;
}
