#include "replay/diagnose/frames/layouts.h"

#include <string.h>

#define MAX_SPELLINGS 2

static void look_up_exports(struct sf_layouts *layouts, const struct sf_vmstructs *tables)
{
    const struct {
        const struct sf_vm_table *table;
        const char *names[MAX_SPELLINGS];
    } wanted[SF_EXPORT_COUNT] = {
#define FIELD(id, ...) {&tables->fields, {__VA_ARGS__}},
#define SIZE(id, ...) {&tables->types, {__VA_ARGS__}},
#define CONSTANT(id, ...) {&tables->constants, {__VA_ARGS__}},
#include "replay/diagnose/frames/exports.def"
#undef CONSTANT
#undef SIZE
#undef FIELD
    };
    for (size_t i = 0; i < SF_EXPORT_COUNT; i++) {
        const struct sf_vm_entry *entry = NULL;
        for (size_t n = 0; !entry && n < MAX_SPELLINGS && wanted[i].names[n]; n++)
            entry = sf_vm_table_find(wanted[i].table, wanted[i].names[n]);
        layouts->exported[i] = entry ? entry->value : SF_ABSENT;
    }
}

static bool has_bytecode(const struct sf_vm *vm, const char *name)
{
    char description[32];
    for (unsigned i = 0; i < vm->codelet_count; i++) {
        if (sf_read_string(&vm->memory, vm->codelets[i].description, description,
                           sizeof description) &&
            strcmp(description, name) == 0)
            return true;
    }
    return false;
}

void sf_layouts_init(struct sf_layouts *layouts, const struct sf_vm *vm)
{
    bool is_aarch64 = vm->arch->id == SF_ARCH_AARCH64;
    *layouts = (struct sf_layouts){
        /* frame_<arch>.hpp: the slot holds where the block ends, and the block starts below it. */
        .monitor_block_slot = vm->facts.interpreter.bytecode_slot - SF_WORD_SIZE,
        /* vmreg_<arch>.inline.hpp: twice the register's number in machine code. */
        .fp_vm_register = is_aarch64 ? 2 * 29 : 2 * 5,
        /* VMRegImpl::stack_slot_size, which JDK 8 does not export. */
        .vm_register_size = 4,
        /* debugInfo.cpp. Other codes occur only in a PcDesc's pool of objects. */
        .scope_value_codes = {0, 1, 2, 3, 4, 6},
        /* objectMonitor.hpp: a WeakHandle from JDK 16 on. VMStructs gives the field no type. */
        .monitor_object_is_handle = vm->version >= 16,
        /* The same file, from JDK 24 on, where a virtual thread points at its ObjectWaiter. */
        .waiter = {32, 54},
        /* stackChunkOop.hpp. */
        .chunk_flags = {1 << 3, 1 << 4},
        /* mutex.hpp and mutex_posix.hpp: a pthread_mutex_t follows, whose first word is a futex. */
        .mutex_futex = SF_WORD_SIZE,
        /* instanceKlass.hpp of JDK 20, 22 and early updates of 21. The Monitor has an owner, then
         * glibc's mutex, whose size differs with the processor, and then its condition. */
        .init_monitor = {.slot = -SF_WORD_SIZE, .start = 48, .end = 104},
        /* syscall(2). */
        .syscall_argument = is_aarch64 ? SF_X0 : SF_RDI,
        /* bytecodes.hpp: JDK 8u92 added one, and moved those after it. */
        .first_fast_bytecode = has_bytecode(vm, "fast_zputfield") ? 220 : 219,
    };
    look_up_exports(layouts, &vm->tables);
    /* That state of a class came and went with the Monitor. */
    layouts->init_monitor.is_native = layouts->exported[SF_X_BEING_LINKED] != SF_ABSENT;
    /* VMRegImpl::stack0 in vmreg.cpp. */
    layouts->first_stack_vm_register =
        (uint32_t)((layouts->exported[SF_X_VM_REGISTER_COUNT] + 7) & (UINT16_MAX - 7));
}
