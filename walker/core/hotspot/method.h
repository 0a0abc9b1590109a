/* Methods: their bytecodes, names and lines, from the JVM's metadata alone. */
#ifndef SF_CORE_METHOD_H
#define SF_CORE_METHOD_H

#include "walker/core/hotspot/vm.h"

/* A class file's longest name, and a terminator. */
#define SF_SYMBOL_SIZE (UINT16_MAX + 1)

struct sf_method {
    uint64_t const_method;
    struct sf_range bytecodes; /* empty if it is native */
};

/* The constant pool slots that name a method, and what they hold. 0 where there is none. */
struct sf_method_symbols {
    uint64_t pool;
    uint64_t holder;
    uint64_t name_slot, signature_slot, file_slot;
    uint64_t class_name, name, signature, file;
};

bool sf_method_read(const struct sf_vm *vm, uint64_t address, struct sf_method *method);
bool sf_method_is_native(const struct sf_vm *vm, uint64_t address);

/* sf_method_names() leaves out the signature and the source file. */
bool sf_method_names(const struct sf_vm *vm, const struct sf_method *method,
                     struct sf_method_symbols *symbols);
bool sf_method_symbols(const struct sf_vm *vm, const struct sf_method *method,
                       struct sf_method_symbols *symbols);

/* 0 where the class has no line for it. */
int32_t sf_method_line(const struct sf_vm *vm, const struct sf_method *method, int32_t bci);

/* The jmethodID of the Method at this address, or 0 if the JVM has made none. */
uint64_t sf_method_id(const struct sf_vm *vm, uint64_t address);

/* False once its class has been redefined. */
bool sf_method_is_current(const struct sf_vm *vm, const struct sf_method *method);

/* Where a Symbol's text is. */
bool sf_symbol_text(const struct sf_vm *vm, uint64_t symbol, struct sf_range *text);

bool sf_symbol_equals(const struct sf_vm *vm, uint64_t symbol, const char *text);

/* Whether the Method at this address has this class and name. */
bool sf_method_is(const struct sf_vm *vm, uint64_t address, const char *class_name,
                  const char *name);

#endif
