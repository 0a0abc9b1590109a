/* Names and states, from java.lang.Thread objects. */
#ifndef SF_REPLAY_READ_STOPPED_THREAD_OBJECTS_H
#define SF_REPLAY_READ_STOPPED_THREAD_OBJECTS_H

#include "replay/read/input/input.h"
#include "walker/api/hotspot.h"

/* A longer name is cut. */
#define SF_THREAD_NAME_SIZE 4096

/* Thread.threadStatus holds JVMTI's thread state. */
enum {
    SF_STATUS_ALIVE = 0x1,
    SF_STATUS_TERMINATED = 0x2,
    SF_STATUS_RUNNABLE = 0x4,
    SF_STATUS_WAITING_INDEFINITELY = 0x10,
    SF_STATUS_WAITING_WITH_TIMEOUT = 0x20,
    SF_STATUS_PARKED = 0x200,
    SF_STATUS_BLOCKED_ON_MONITOR_ENTER = 0x400,
};

/* Offsets of the fields of Thread and String, looked up on first use. Zero-initialise one, and set
 * `vm`. */
struct sf_thread_objects {
    const struct sf_vm *vm;
    uint64_t thread_class;
    uint32_t name, id, holder;
    uint32_t status, priority, daemon; /* in the holder, where there is one */
    uint64_t string_class;
    uint32_t value, coder;
};

/* The oop in an oop or OopHandle member of a JavaThread or a Klass, such as
 * "JavaThread::_threadObj"; or 0. */
uint64_t sf_member_object(const struct sf_vm *vm, uint64_t owner, const char *member);

/* The oop in a Java object's field. 0 if it is unreadable, or if `object` or `offset` is 0. */
uint64_t sf_field_object(const struct sf_vm *vm, uint64_t object, uint32_t offset);

/* Where an array's elements are. */
bool sf_array_elements(const struct sf_vm *vm, uint64_t array, struct sf_range *elements);

/* Copies up to `max_length` characters of a String, in modified UTF-8. Returns its whole length, or
 * -1 if it cannot be read. */
int32_t sf_string_text(struct sf_thread_objects *objects, uint64_t string, size_t max_length,
                       char *text, size_t size);

/* In modified UTF-8. Empty if it cannot be read. */
void sf_thread_object_name(struct sf_thread_objects *objects, uint64_t thread,
                           char name[SF_THREAD_NAME_SIZE]);

/* A platform thread's threadStatus. */
bool sf_thread_object_status(struct sf_thread_objects *objects, uint64_t thread, int32_t *status);

/* A platform thread's Thread.State, or NULL. */
const char *sf_thread_object_state(struct sf_thread_objects *objects, uint64_t thread);

struct sf_java_attributes sf_thread_object_attributes(struct sf_thread_objects *objects,
                                                      uint64_t thread);

/* Thread.threadId(), or 0. */
uint64_t sf_thread_object_id(struct sf_thread_objects *objects, uint64_t thread);

#endif
