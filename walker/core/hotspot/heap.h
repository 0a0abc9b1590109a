/* Java objects and their classes. */
#ifndef SF_CORE_HEAP_H
#define SF_CORE_HEAP_H

#include "walker/core/hotspot/vm.h"

/* Each of these three gives an object's address, or 0 for null. They fail where a concurrent
 * collector may have moved the object without saying where. */

/* A reference that is a field or an array element. */
bool sf_heap_reference(const struct sf_vm *vm, uint64_t address, uint64_t *object);
/* A reference that a handle points at. */
bool sf_heap_root(const struct sf_vm *vm, uint64_t address, uint64_t *object);
/* A reference on a stack, or in a JavaThread. */
bool sf_heap_local(const struct sf_vm *vm, uint64_t address, uint64_t *object);

/* An object starts with a mark word, then its Klass unless the mark word holds that. */
size_t sf_object_header_size(const struct sf_vm *vm);
bool sf_object_class(const struct sf_vm *vm, uint64_t object, uint64_t *klass);

/* The size in bytes of a class's instances, without a StackChunk's stack. */
bool sf_instance_size(const struct sf_vm *vm, uint64_t klass, uint64_t *size);

/* The class itself or the superclass with this name, such as "java/lang/Thread"; or 0. */
uint64_t sf_class_ancestor(const struct sf_vm *vm, uint64_t klass, const char *name);

/* The offset of a field that this very class declares, or 0. Fields that the VM injects are found
 * from JDK 21 on. */
uint32_t sf_class_field(const struct sf_vm *vm, uint64_t klass, const char *name);

#endif
