/* How HotSpot lays out locks and values: what VMStructs says, and one table of what it does not. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_LAYOUTS_H
#define SF_REPLAY_DIAGNOSE_FRAMES_LAYOUTS_H

#include "walker/api/hotspot.h"

enum sf_export {
#define FIELD(id, ...) SF_X_##id,
#define SIZE FIELD
#define CONSTANT FIELD
#include "replay/diagnose/frames/exports.def"
#undef CONSTANT
#undef SIZE
#undef FIELD
    SF_EXPORT_COUNT
};

/* Stands for an entry that this JVM lacks. */
#define SF_ABSENT UINT64_MAX

struct sf_layouts {
    uint64_t exported[SF_EXPORT_COUNT]; /* an offset, an address, a size or a constant */

    /* layouts.c has each of these with its source. */
    int32_t monitor_block_slot; /* of an interpreted frame, in bytes from its fp */
    uint32_t fp_vm_register;    /* the frame pointer's VMReg */
    uint32_t first_stack_vm_register;
    uint8_t vm_register_size;
    struct {
        uint8_t location, int_constant, oop_constant, long_constant, double_constant, object_id;
    } scope_value_codes;
    bool monitor_object_is_handle;
    struct {
        uint8_t monitor, is_wait;
    } waiter; /* ObjectWaiter */
    struct {
        uint8_t gc_mode, has_bitmap;
    } chunk_flags;
    struct {
        bool is_native;
        int8_t slot;        /* of the pointer to it, from InstanceKlass::_init_thread */
        uint8_t start, end; /* of its condition variable */
    } init_monitor;
    uint8_t mutex_futex;         /* from Mutex::_owner */
    uint8_t syscall_argument;    /* the register of a system call's first */
    uint8_t first_fast_bytecode; /* that follows the fast_putfields */
};

void sf_layouts_init(struct sf_layouts *layouts, const struct sf_vm *vm);

#endif
