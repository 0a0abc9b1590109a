#include "walker/core/hotspot/vm.h"

#include "walker/core/base/error.h"
#include "walker/core/hotspot/code_cache.h"
#include "walker/core/hotspot/stubs.h"

#include <string.h>

enum {
    MAX_FLAGS = 8192,
    MAX_FLAG_NAME = 64,
};

bool sf_vm_read(const struct sf_vm *vm, enum sf_field field, uint64_t object, uint64_t *value)
{
    struct sf_field_layout layout = vm->layout.fields[field];
    uint64_t bits = 0;
    if (layout.width == 0 || !sf_read(&vm->memory, object + layout.offset, &bits, layout.width))
        return false;
    uint64_t sign = layout.is_unsigned ? 0 : UINT64_C(1) << (8 * layout.width - 1);
    *value = (bits ^ sign) - sign;
    return true;
}

bool sf_vm_read_members(const struct sf_vm *vm, enum sf_field first, enum sf_field last,
                        uint64_t object, struct sf_members *members)
{
    for (unsigned field = first; field <= last; field++) {
        members->of[field] = 0;
        if (sf_vm_has(vm, field) && !sf_vm_read(vm, field, object, &members->of[field]))
            return false;
    }
    return true;
}

uint64_t sf_vm_flag_address(const struct sf_vm *vm, const char *name)
{
    uint64_t flag;
    uint64_t count;
    size_t size = strlen(name) + 1;
    if (size > MAX_FLAG_NAME || !sf_vm_read(vm, SF_FLAG_TABLE, 0, &flag) ||
        !sf_vm_read(vm, SF_FLAG_COUNT, 0, &count))
        return 0;
    for (uint64_t i = 0; i < count && i < MAX_FLAGS; i++, flag += sf_vm_offset(vm, SF_FLAG_SIZE)) {
        char text[MAX_FLAG_NAME];
        uint64_t address;
        if (sf_vm_read(vm, SF_FLAG_NAME, flag, &address) &&
            sf_read(&vm->memory, address, text, size) && memcmp(text, name, size) == 0)
            return sf_vm_read(vm, SF_FLAG_ADDRESS, flag, &address) ? address : 0;
    }
    return 0;
}

static bool is_set(const struct sf_vm *vm, const char *name)
{
    uint64_t address = sf_vm_flag_address(vm, name);
    uint8_t value;
    return address && sf_read_u8(&vm->memory, address, &value) && value;
}

static bool is_set_or_gone(const struct sf_vm *vm, const char *name)
{
    return !sf_vm_flag_address(vm, name) || is_set(vm, name);
}

static bool read_version(struct sf_vm *vm)
{
    uint64_t major;
    uint64_t release;
    if (!sf_vm_read(vm, SF_VM_MAJOR_VERSION, 0, &major) ||
        !sf_vm_read(vm, SF_VM_RELEASE, 0, &release))
        return false;
    /* JDK 8 calls itself HotSpot 25, in a scheme that has no security number. */
    vm->version = sf_vm_has(vm, SF_VM_SECURITY_VERSION) ? (int)(major & INT16_MAX) : 8;
    (void)sf_read_string(&vm->memory, release, vm->release, sizeof vm->release);
    return true;
}

static void read_flags(struct sf_vm *vm)
{
    vm->top_tier_is_jvmci = is_set(vm, "UseJVMCICompiler");
    vm->verify_oop_pops = vm->arch->id == SF_ARCH_X86_64 && is_set(vm, "VerifyOops");
    /* Where a release has removed the flag, the feature is always on. */
    vm->heap = (struct sf_heap_format){
        .has_narrow_oops = is_set(vm, "UseCompressedOops"),
        .has_narrow_classes = is_set_or_gone(vm, "UseCompressedClassPointers"),
        .has_compact_headers = is_set(vm, "UseCompactObjectHeaders"),
        .has_forwarding_marks = is_set(vm, "UseShenandoahGC"),
    };
    if (is_set(vm, "UseZGC"))
        sf_zgc_locate(vm, sf_vm_has(vm, SF_Z_LOAD_BAD_MASK) && is_set_or_gone(vm, "ZGenerational"));
    uint64_t address = sf_vm_flag_address(vm, "CodeEntryAlignment");
    uint16_t alignment;
    if (address && sf_read_u16(&vm->memory, address, &alignment) && alignment > 0)
        vm->code_entry_alignment = alignment;
    else
        vm->code_entry_alignment = vm->facts.code_entry_alignment;
}

/* Narrow class pointers count from the CDS archive's start, and span it with 32 bits. */
static void locate_vtable_patchers(struct sf_vm *vm)
{
    uint64_t base;
    if (vm->facts.archive_has_vtable_patchers && is_set(vm, "UseSharedSpaces") &&
        sf_vm_read(vm, SF_NARROW_KLASS_BASE, 0, &base))
        vm->vtable_patchers = (struct sf_range){base, base + UINT32_MAX};
}

static bool read_fixed_addresses(struct sf_vm *vm, const struct sf_module *jvm,
                                 struct sf_error *error)
{
    if (!read_version(vm))
        return sf_fail(error, "cannot read the JVM's version");
    sf_unexported_init(&vm->facts, vm->arch->id, vm->version);
    sf_unexported_fit_build(&vm->facts, &vm->layout);
    /* Every port with machine frames exports its anchor's fp. */
    vm->is_zero = !sf_vm_has(vm, SF_ANCHOR_FP);
    read_flags(vm);
    if (!sf_code_cache_locate(vm) || !sf_vm_read(vm, SF_CALL_STUB_RETURN, 0, &vm->call_stub_return))
        return sf_fail(error, "cannot read the JVM's code cache");
    locate_vtable_patchers(vm);
    vm->stub_list = sf_stub_list_locate(vm, jvm);
    return true;
}

bool sf_vm_init(struct sf_vm *vm, const struct sf_target *target, struct sf_error *error)
{
    *vm = (struct sf_vm){
        .arch = sf_target_arch_info(target),
        .memory = target->memory,
        .modules = target->modules,
    };
    if (!vm->arch)
        return sf_fail(error, "the target's architecture is not supported");
    const struct sf_module *jvm = sf_module_of_jvm(target->modules);
    if (!jvm)
        return sf_fail(error, "not a HotSpot JVM: no library exports gHotSpotVMStructs");
    if (!sf_vmstructs_init(&vm->tables, &vm->memory, jvm, error))
        return false;
    if (sf_layout_init(&vm->layout, &vm->tables, error) && read_fixed_addresses(vm, jvm, error))
        return true;
    sf_vm_deinit(vm);
    return false;
}

void sf_vm_deinit(struct sf_vm *vm)
{
    sf_vmstructs_deinit(&vm->tables);
}
