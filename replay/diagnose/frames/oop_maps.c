#include "replay/diagnose/frames/oop_maps.h"

#define MAX_MAPS (1 << 24)
#define MAX_VALUES 4096

struct map_set {
    uint64_t address;
    uint64_t count;
};

static bool is_immutable(const struct sf_inspector *inspector)
{
    return sf_exported(inspector, SF_X_OOP_MAP_SET_SIZE) != SF_ABSENT;
}

/* What holds the pc of map `index`: an ImmutableOopMapPair or, in JDK 8, the OopMap. */
static uint64_t entry_at(const struct sf_inspector *inspector, struct map_set set, uint64_t index)
{
    if (is_immutable(inspector))
        return set.address + sf_exported(inspector, SF_X_OOP_MAP_SET_SIZE) +
               index * sf_exported(inspector, SF_X_OOP_MAP_PAIR_SIZE);
    uint64_t pointers = sf_member_word(inspector, set.address, SF_X_OOP_MAP_POINTERS);
    uint64_t map = 0;
    return sf_read_word(&inspector->vm->memory, pointers + index * SF_WORD_SIZE, &map) ? map : 0;
}

static uint64_t pc_offset_at(const struct sf_inspector *inspector, struct map_set set,
                             uint64_t index)
{
    return sf_member(inspector, entry_at(inspector, set, index), SF_X_OOP_MAP_PC, sizeof(int32_t));
}

bool sf_oop_map_at(const struct sf_inspector *inspector, const struct sf_blob *blob, uint64_t pc,
                   struct sf_oop_map *map)
{
    const struct sf_vm *vm = inspector->vm;
    struct map_set set;
    if (!sf_vm_read(vm, SF_BLOB_OOP_MAPS, blob->whole.start, &set.address) || !set.address ||
        !sf_vm_read(vm, SF_OOP_MAP_COUNT, set.address, &set.count) || set.count - 1 >= MAX_MAPS)
        return false;
    uint64_t wanted = pc - blob->code.start;
    uint64_t low = 0;
    for (uint64_t high = set.count - 1; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (pc_offset_at(inspector, set, middle) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    map->is_exact = pc_offset_at(inspector, set, low) == wanted;
    uint64_t address = entry_at(inspector, set, low);
    if (is_immutable(inspector)) {
        /* The maps follow the last pair. */
        address = entry_at(inspector, set, set.count) +
                  sf_member(inspector, address, SF_X_OOP_MAP_PAIR_MAP, sizeof(int32_t));
        map->values = address + sf_exported(inspector, SF_X_OOP_MAP_SIZE);
    } else {
        map->values = sf_member_word(inspector, address, SF_X_OOP_MAP_DATA);
    }
    map->count = (uint32_t)sf_member(inspector, address, SF_X_OOP_MAP_VALUE_COUNT, sizeof(int32_t));
    return (map->is_exact || set.count == 1) && map->count <= MAX_VALUES;
}

/* The lowest stack slot of this type, and for a callee-saved one, with this content. */
static bool find_slot(const struct sf_inspector *inspector, const struct sf_oop_map *map,
                      enum sf_export wanted_type, uint32_t wanted_content, uint64_t *offset)
{
    const struct sf_vm *vm = inspector->vm;
    const struct sf_layouts *layouts = &inspector->layouts;
    struct sf_stream stream = {&vm->memory, map->values, UINT64_MAX, vm->facts.excluded_bytes,
                               false};
    uint32_t lowest = UINT32_MAX;
    for (uint32_t i = 0; i < map->count && !stream.failed; i++) {
        /* An OopMapValue is a short, and JDK 8 writes it with its sign. */
        uint32_t value = sf_stream_unsigned(&stream) & UINT16_MAX;
        uint64_t type = value & sf_exported(inspector, SF_X_OOP_MAP_TYPE_MASK);
        uint32_t place = value >> (sf_exported(inspector, SF_X_OOP_MAP_REGISTER_SHIFT) & 15);
        bool has_content = type == sf_exported(inspector, SF_X_OOP_MAP_CALLEE_SAVED) ||
                           type == sf_exported(inspector, SF_X_OOP_MAP_DERIVED);
        uint32_t content = has_content ? sf_stream_unsigned(&stream) : 0;
        if (type == sf_exported(inspector, wanted_type) && content == wanted_content &&
            place >= layouts->first_stack_vm_register && place < lowest)
            lowest = place;
    }
    if (stream.failed || lowest == UINT32_MAX)
        return false;
    *offset = (uint64_t)(lowest - layouts->first_stack_vm_register) * layouts->vm_register_size;
    return true;
}

bool sf_oop_map_saved_register(const struct sf_inspector *inspector, const struct sf_oop_map *map,
                               uint32_t vm_register, uint64_t *offset)
{
    return find_slot(inspector, map, SF_X_OOP_MAP_CALLEE_SAVED, vm_register, offset);
}

bool sf_oop_map_lowest_oop(const struct sf_inspector *inspector, const struct sf_oop_map *map,
                           uint64_t *offset)
{
    return find_slot(inspector, map, SF_X_OOP_MAP_OOP, 0, offset);
}
