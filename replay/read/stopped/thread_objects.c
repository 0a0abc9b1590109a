#include "replay/read/stopped/thread_objects.h"

#include "walker/api/hotspot.h"

#include <string.h>

/* klass.hpp: an array's layout helper holds its header size and the log of its element size. */
enum {
    LAYOUT_HEADER_SHIFT = 16,
    LAYOUT_BYTE = 0xff,
};

bool sf_array_elements(const struct sf_vm *vm, uint64_t array, struct sf_range *elements)
{
    uint64_t klass;
    uint64_t layout;
    int32_t length;
    if (!sf_object_class(vm, array, &klass) || !sf_vm_read(vm, SF_KLASS_LAYOUT, klass, &layout) ||
        !sf_read_i32(&vm->memory, array + sf_object_header_size(vm), &length) ||
        (int64_t)layout >= 0 || length < 0 || (layout & LAYOUT_BYTE) > 3)
        return false;
    elements->start = array + (layout >> LAYOUT_HEADER_SHIFT & LAYOUT_BYTE);
    elements->end = elements->start + ((uint64_t)length << (layout & LAYOUT_BYTE));
    return true;
}

uint64_t sf_member_object(const struct sf_vm *vm, uint64_t owner, const char *member)
{
    const struct sf_vm_entry *entry = sf_vm_table_find(&vm->tables.fields, member);
    uint64_t handle = 0;
    uint64_t object = 0;
    if (!entry || !entry->type)
        return 0;
    if (strcmp(entry->type, "OopHandle") != 0)
        return sf_heap_local(vm, owner + entry->value, &object) ? object : 0;
    return sf_read_word(&vm->memory, owner + entry->value, &handle) &&
                   sf_heap_root(vm, handle, &object)
               ? object
               : 0;
}

uint64_t sf_field_object(const struct sf_vm *vm, uint64_t object, uint32_t offset)
{
    uint64_t value = 0;
    return object && offset && sf_heap_reference(vm, object + offset, &value) ? value : 0;
}

static uint64_t as_class(const struct sf_vm *vm, uint64_t object, const char *name)
{
    uint64_t klass = 0;
    return object && sf_object_class(vm, object, &klass) ? sf_class_ancestor(vm, klass, name) : 0;
}

static bool load_thread_offsets(struct sf_thread_objects *objects, uint64_t thread)
{
    const struct sf_vm *vm = objects->vm;
    uint64_t klass = as_class(vm, thread, "java/lang/Thread");
    if (klass && klass != objects->thread_class) {
        objects->thread_class = klass;
        objects->name = sf_class_field(vm, klass, "name");
        objects->id = sf_class_field(vm, klass, "tid");
        objects->status = 0;
        objects->holder = sf_class_field(vm, klass, "holder");
    }
    return klass != 0;
}

/* The array of a String's characters, and their width. */
static uint64_t characters_of(struct sf_thread_objects *objects, uint64_t string, size_t *width)
{
    const struct sf_vm *vm = objects->vm;
    uint64_t klass = as_class(vm, string, "java/lang/String");
    *width = sizeof(uint16_t);
    if (!klass) /* early updates of JDK 8 keep a thread's name as a char[] */
        return as_class(vm, string, "[C") ? string : 0;
    if (klass != objects->string_class) {
        objects->string_class = klass;
        objects->value = sf_class_field(vm, klass, "value");
        objects->coder = sf_class_field(vm, klass, "coder");
    }
    uint8_t is_utf16 = 1;
    if (objects->coder && sf_read_u8(&vm->memory, string + objects->coder, &is_utf16) && !is_utf16)
        *width = 1;
    return sf_field_object(vm, string, objects->value);
}

static char *put_modified_utf8(char *out, unsigned unit)
{
    if (unit > 0 && unit < 0x80) {
        *out++ = (char)unit;
        return out;
    }
    if (unit >= 0x800)
        *out++ = (char)(0xe0 | unit >> 12);
    *out++ = (char)((unit >= 0x800 ? 0x80 : 0xc0) | (unit >> 6 & 0x3f));
    *out++ = (char)(0x80 | (unit & 0x3f));
    return out;
}

int32_t sf_string_text(struct sf_thread_objects *objects, uint64_t string, size_t max_length,
                       char *text, size_t size)
{
    const struct sf_vm *vm = objects->vm;
    size_t width = 0;
    struct sf_range units;
    char *end = text;
    *end = '\0';
    if (!sf_array_elements(vm, characters_of(objects, string, &width), &units))
        return -1;
    uint64_t length = (units.end - units.start) / width;
    for (size_t i = 0; i < length && i < max_length && end + 3 < text + size; i++) {
        uint16_t unit = 0;
        if (!sf_read(&vm->memory, units.start + i * width, &unit, width))
            return -1;
        end = put_modified_utf8(end, unit);
        *end = '\0';
    }
    return (int32_t)(length & INT32_MAX);
}

void sf_thread_object_name(struct sf_thread_objects *objects, uint64_t thread,
                           char name[SF_THREAD_NAME_SIZE])
{
    uint64_t string = load_thread_offsets(objects, thread)
                          ? sf_field_object(objects->vm, thread, objects->name)
                          : 0;
    (void)sf_string_text(objects, string, SF_THREAD_NAME_SIZE, name, SF_THREAD_NAME_SIZE);
}

/* The object with a platform thread's status and priority, or 0. From JDK 19 on it is not the
 * thread itself. */
static uint64_t find_holder(struct sf_thread_objects *objects, uint64_t thread)
{
    const struct sf_vm *vm = objects->vm;
    if (!load_thread_offsets(objects, thread))
        return 0;
    uint64_t holder = objects->holder ? sf_field_object(vm, thread, objects->holder) : thread;
    uint64_t klass = objects->holder ? as_class(vm, holder, "java/lang/Thread$FieldHolder")
                                     : objects->thread_class;
    if (klass && !objects->status) {
        objects->status = sf_class_field(vm, klass, "threadStatus");
        objects->priority = sf_class_field(vm, klass, "priority");
        objects->daemon = sf_class_field(vm, klass, "daemon");
    }
    return klass && objects->status ? holder : 0;
}

bool sf_thread_object_status(struct sf_thread_objects *objects, uint64_t thread, int32_t *status)
{
    uint64_t holder = find_holder(objects, thread);
    return holder && sf_read_i32(&objects->vm->memory, holder + objects->status, status);
}

struct sf_java_attributes sf_thread_object_attributes(struct sf_thread_objects *objects,
                                                      uint64_t thread)
{
    const struct sf_memory *memory = &objects->vm->memory;
    uint64_t holder = find_holder(objects, thread);
    uint64_t id = sf_thread_object_id(objects, thread);
    int32_t priority;
    uint8_t is_daemon;
    if (holder && objects->priority && objects->daemon &&
        sf_read_i32(memory, holder + objects->priority, &priority) &&
        sf_read_u8(memory, holder + objects->daemon, &is_daemon))
        return (struct sf_java_attributes){id, priority, is_daemon};
    return (struct sf_java_attributes){.id = id};
}

const char *sf_thread_object_state(struct sf_thread_objects *objects, uint64_t thread)
{
    int32_t status = 0;
    if (!sf_thread_object_status(objects, thread, &status))
        return NULL;
    if (status & SF_STATUS_RUNNABLE)
        return "RUNNABLE";
    if (status & SF_STATUS_BLOCKED_ON_MONITOR_ENTER)
        return "BLOCKED";
    if (status & SF_STATUS_WAITING_INDEFINITELY)
        return "WAITING";
    if (status & SF_STATUS_WAITING_WITH_TIMEOUT)
        return "TIMED_WAITING";
    if (status & SF_STATUS_TERMINATED)
        return "TERMINATED";
    return status & SF_STATUS_ALIVE ? "RUNNABLE" : "NEW";
}

uint64_t sf_thread_object_id(struct sf_thread_objects *objects, uint64_t thread)
{
    uint64_t id = 0;
    return load_thread_offsets(objects, thread) && objects->id &&
                   sf_read_word(&objects->vm->memory, thread + objects->id, &id)
               ? id
               : 0;
}
