#include "replay/read/input/examine.h"

#include "replay/read/input/operands.h"

/* How far from sp code touches its stack. HotSpot probes up to 50 pages ahead. */
#define STACK_REACH (256 << 10)
/* The most by which one frame is taken to overshoot its stack. */
#define LARGEST_FRAME (16 << 20)
/* With AMX's registers, the kernel needs 12 KiB of stack to run a handler. */
#define LARGEST_SIGNAL_FRAME (16 << 10)
/* AArch64 ignores the top byte of an address, and the kernel does not report it. */
#define UNTAGGED (UINT64_MAX >> 8)

static bool is_aarch64(const struct sf_crash *crash)
{
    return crash->arch && crash->arch->id == SF_ARCH_AARCH64;
}

static bool is_non_canonical(const struct sf_crash *crash, uint64_t address)
{
    if (is_aarch64(crash))
        return (address >> 48 & 0xff) != 0 && (address >> 48 & 0xff) != 0xff;
    return crash->arch && address >> 47 != 0 && address >> 47 != UINT64_MAX >> 47;
}

static bool covers(const struct sf_crash *crash, const struct sf_use *use, uint64_t address)
{
    uint64_t distance = (address - use->address) & (is_aarch64(crash) ? UNTAGGED : UINT64_MAX);
    return use->has_address && distance < use->size;
}

static uint64_t sp_of(const struct sf_crash *crash)
{
    return crash->arch && sf_register_known(&crash->registers, crash->arch->sp)
               ? crash->registers.value[crash->arch->sp]
               : 0;
}

/* The lowest usable address of the stack that sp is in, or has just run out of; or 0. */
static uint64_t find_stack_limit(const struct sf_crash_scene *scene, uint64_t sp)
{
    const struct sf_mapping *mapping = sf_mapping_at(scene->map, sp);
    for (int guards = 0; mapping && !mapping->readable && guards < 2; guards++)
        mapping = sf_mapping_at(scene->map, mapping->end);
    return mapping && mapping->writable && mapping->start < sp + STACK_REACH ? mapping->start : 0;
}

/* Takes it that `address` cannot be accessed. */
static bool is_stack_guard(const struct sf_crash *crash, const struct sf_crash_scene *scene,
                           uint64_t address)
{
    uint64_t sp = sp_of(crash);
    struct sf_range own = scene->stack;
    if (!sp || address - (sp - STACK_REACH) >= UINT64_C(2) * STACK_REACH)
        return false;
    /* One large frame may have jumped the guard. */
    if (own.end && own.start - sp < LARGEST_FRAME)
        return true;
    uint64_t limit = find_stack_limit(scene, sp);
    if (limit)
        return address < limit;
    return sf_range_holds(own, sp) && address < own.end && address < own.start + STACK_REACH;
}

static enum sf_region region_by_map(const struct sf_crash_scene *scene, uint64_t address)
{
    const struct sf_mappings *map = scene->map;
    const struct sf_mapping *mapping = sf_mapping_at(map, address);
    /* A log may be cut off inside its map. */
    if (!mapping)
        return map->count > 0 && address < map->items[map->count - 1].end ? SF_REGION_UNMAPPED
                                                                          : SF_REGION_UNKNOWN;
    if (mapping->writable)
        return SF_REGION_WRITABLE;
    if (mapping->executable)
        return SF_REGION_CODE;
    return mapping->readable ? SF_REGION_READ_ONLY : SF_REGION_NO_ACCESS;
}

/* The signal's code is from the moment of the fault, and so outweighs the map, which is later. */
static void find_region(struct sf_crash *crash, const struct sf_crash_scene *scene)
{
    uint64_t address = crash->address;
    const struct sf_mapping *mapping = sf_mapping_at(scene->map, address);
    bool is_file = mapping && mapping->path[0] == '/';
    if (address < SF_NULL_PAGE_SIZE) {
        crash->region = SF_REGION_NULL_PAGE;
    } else if (!mapping && is_non_canonical(crash, address)) {
        crash->region = SF_REGION_NON_CANONICAL;
    } else if (!is_file && !sf_access_is_transfer(crash->access) &&
               is_stack_guard(crash, scene, address)) {
        crash->region = SF_REGION_STACK_GUARD;
    } else if (sf_crash_is(crash, "SEGV_MAPERR")) {
        crash->region = SF_REGION_UNMAPPED;
    } else {
        crash->region = region_by_map(scene, address);
        if (crash->region == SF_REGION_UNMAPPED && sf_crash_is(crash, "SEGV_ACCERR"))
            crash->region = SF_REGION_UNKNOWN;
        crash->file = is_file ? mapping->path : NULL;
        crash->file_offset = is_file ? mapping->offset + (address - mapping->start) : 0;
    }
}

static void blame(struct sf_crash *crash, const struct sf_use *use)
{
    if (use->access != SF_ACCESS_UNKNOWN)
        crash->access = use->access;
    crash->operand = use->operand;
}

/* Whether the use must fault, for a signal that came with no address. */
static bool must_fault(const struct sf_crash *crash, const struct sf_crash_scene *scene,
                       const struct sf_use *use)
{
    if (!use->has_address)
        return false;
    if (is_non_canonical(crash, use->address))
        return true;
    enum sf_region region = region_by_map(scene, use->address);
    return !crash->is_protection_fault && !sf_access_is_transfer(use->access) &&
           (region == SF_REGION_UNMAPPED || region == SF_REGION_NO_ACCESS);
}

static void find_operand(struct sf_crash *crash, const struct sf_crash_scene *scene,
                         const struct sf_uses *uses)
{
    /* macOS and qemu report 0 where they have no address. */
    const struct sf_use *first = &uses->items[0];
    if (crash->address == 0 && first->has_address && is_non_canonical(crash, first->address))
        crash->has_address = false;
    for (size_t i = 0; i < uses->count; i++) {
        const struct sf_use *use = &uses->items[i];
        if (!crash->has_address && must_fault(crash, scene, use)) {
            crash->has_address = true;
            crash->address = use->address;
        }
        if (crash->has_address && covers(crash, use, crash->address)) {
            blame(crash, use);
            return;
        }
    }
    /* Only one operand can be at fault: it is misaligned, or holds a target that a log omits. */
    const struct sf_use *last = uses->count ? &uses->items[uses->count - 1] : NULL;
    if (!crash->has_address && crash->is_protection_fault && last &&
        (uses->count == 1 || (sf_access_is_transfer(last->access) && !last->has_address))) {
        blame(crash, last);
        crash->has_address = last->has_address && last->size && last->address % last->size != 0;
        crash->address = crash->has_address ? last->address : 0;
    }
}

/* After a call, the return address is still where the call put it. Tries each length of call. */
static bool find_call(struct sf_crash *crash, const struct sf_code_view *code)
{
    const struct sf_arch_info *arch = crash->arch;
    struct sf_registers before = crash->registers;
    uint64_t return_address = 0;
    if (!sf_location_value(code->memory, &before, NULL, sf_entry_rule(arch).return_address,
                           &return_address))
        return false;
    before.value[arch->sp] += (uint64_t)arch->call_push;
    for (const uint8_t *length = arch->call_lengths; *length; length++) {
        struct sf_uses uses;
        before.pc = return_address - *length;
        sf_find_uses(code, &before, &uses);
        const struct sf_use *call = uses.count ? &uses.items[uses.count - 1] : NULL;
        if (uses.length != *length || !call || call->access != SF_ACCESS_CALL)
            continue;
        /* If the call went elsewhere, its callee has jumped on, as a PLT entry does. */
        crash->access = SF_ACCESS_CALL;
        if (covers(crash, call, crash->pc)) {
            blame(crash, call);
            return true;
        }
    }
    return crash->access == SF_ACCESS_CALL;
}

static bool has_returned(const struct sf_crash *crash, const struct sf_code_view *code)
{
    const struct sf_arch_info *arch = crash->arch;
    struct sf_location taken =
        arch->call_push ? sf_in_slot(arch->sp, -arch->call_push) : sf_in_register(arch->link, 0);
    struct sf_use use = {.size = 1};
    use.has_address = sf_location_value(code->memory, &crash->registers, NULL, taken, &use.address);
    return covers(crash, &use, crash->pc);
}

/* The pc itself is the bad address. A null word below sp proves no return. */
static void find_transfer(struct sf_crash *crash, const struct sf_code_view *code)
{
    crash->access = SF_ACCESS_EXECUTE;
    if (code->flow && !find_call(crash, code) && crash->pc && has_returned(crash, code))
        crash->access = SF_ACCESS_RETURN;
}

static void list_undecodable(struct sf_crash *crash, const struct sf_crash_scene *scene)
{
    uint8_t code[SF_MAX_INSTRUCTION_LENGTH];
    size_t size =
        sf_read_some(&scene->memory, crash->pc, code, is_aarch64(crash) ? 4 : sizeof code);
    if (size == 0 || sf_crash_instruction(crash) || crash->context_count == SF_CRASH_CONTEXT)
        return;
    struct sf_crash_line *line = &crash->context[crash->context_count++];
    line->address = crash->pc;
    sf_bytes_text(code, size, line->text, sizeof line->text);
}

static void examine(struct sf_crash *crash, const struct sf_crash_scene *scene,
                    const struct sf_code_view *code)
{
    struct sf_uses uses = {0};
    bool is_memory_fault = sf_crash_is_memory_fault(crash);
    if (is_memory_fault && (crash->access == SF_ACCESS_EXECUTE ||
                            (crash->has_address && crash->address == crash->pc))) {
        /* What lies at this pc is no code. */
        crash->context_count = 0;
        crash->place = NULL;
        find_transfer(crash, code);
    } else {
        if (code->flow)
            sf_find_uses(code, &crash->registers, &uses);
        list_undecodable(crash, scene);
        crash->operand = is_memory_fault ? (struct sf_operand){0} : uses.divisor;
        if (is_memory_fault)
            find_operand(crash, scene, &uses);
    }

    uint64_t limit = find_stack_limit(scene, sp_of(crash));
    if (is_memory_fault && crash->has_address)
        find_region(crash, scene);
    else if (is_memory_fault && scene->is_unhandled && limit &&
             sp_of(crash) < limit + LARGEST_SIGNAL_FRAME)
        crash->region = SF_REGION_STACK_GUARD;
}

bool sf_crash_examine(struct sf_crash *crash, const struct sf_crash_scene *scene)
{
    if (!crash->has_pc || crash->is_sent)
        return true;
    struct sf_error error;
    struct sf_code_view code = {crash->arch, &scene->memory, NULL};
    if (crash->arch)
        code.flow = sf_flow_create(crash->arch->id, &scene->memory, &error);
    if (crash->arch && !code.flow)
        return false;
    crash->registers.pc = crash->pc;
    examine(crash, scene, &code);
    sf_flow_destroy(code.flow);
    return true;
}
