#include "walker/core/hotspot/threads.h"

bool sf_java_thread_read(const struct sf_vm *vm, uint64_t address, struct sf_java_thread *thread)
{
    uint64_t state;
    uint64_t stack_size;
    uint64_t os_thread;
    if (!sf_vm_read(vm, SF_THREAD_STATE, address, &state) ||
        !sf_vm_read(vm, SF_THREAD_STACK_BASE, address, &thread->stack.end) ||
        !sf_vm_read(vm, SF_THREAD_STACK_SIZE, address, &stack_size))
        return false;
    thread->address = address;
    thread->state = (int)(state & UINT8_MAX);
    thread->stack.start = thread->stack.end - stack_size;
    if (!sf_vm_read(vm, SF_THREAD_OS_THREAD, address, &os_thread) || !os_thread ||
        !sf_vm_read(vm, SF_OS_THREAD_ID, os_thread, &thread->tid))
        thread->tid = 0;
    return true;
}

static bool next_address(const struct sf_vm *vm, const struct sf_thread_cursor *cursor,
                         uint64_t *address)
{
    if (sf_vm_has(vm, SF_THREADS_FIRST))
        return cursor->index == 0 ? sf_vm_read(vm, SF_THREADS_FIRST, 0, address)
                                  : sf_vm_read(vm, SF_THREAD_NEXT, cursor->previous, address);
    uint64_t list;
    uint64_t length;
    uint64_t items;
    return sf_vm_read(vm, SF_THREADS_LIST, 0, &list) &&
           sf_vm_read(vm, SF_THREADS_LIST_LENGTH, list, &length) && cursor->index < length &&
           sf_vm_read(vm, SF_THREADS_LIST_ITEMS, list, &items) &&
           sf_read_word(&vm->memory, items + cursor->index * SF_WORD_SIZE, address);
}

bool sf_java_thread_next(const struct sf_vm *vm, struct sf_thread_cursor *cursor,
                         struct sf_java_thread *thread)
{
    uint64_t address;
    if (cursor->index >= SF_MAX_THREADS || !next_address(vm, cursor, &address) || !address)
        return false;
    *cursor = (struct sf_thread_cursor){cursor->index + 1, address};
    return sf_java_thread_read(vm, address, thread);
}

bool sf_java_thread_is_listed(const struct sf_vm *vm, uint64_t address)
{
    uint64_t listed;
    for (struct sf_thread_cursor cursor = {0};
         cursor.index < SF_MAX_THREADS && next_address(vm, &cursor, &listed) && listed;
         cursor = (struct sf_thread_cursor){cursor.index + 1, listed})
        if (listed == address)
            return true;
    return false;
}

bool sf_anchor_read(const struct sf_vm *vm, uint64_t address, struct sf_anchor *anchor)
{
    return sf_vm_read(vm, SF_ANCHOR_SP, address, &anchor->sp) &&
           sf_vm_read(vm, SF_ANCHOR_PC, address, &anchor->pc) &&
           sf_vm_read(vm, SF_ANCHOR_FP, address, &anchor->fp);
}
