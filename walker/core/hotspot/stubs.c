#include "walker/core/hotspot/stubs.h"

enum {
    MAX_DESCRIPTOR_WORDS = 7,
    MAX_DATA_SIZE = 16 << 20,
    /* Small, so that a pack need hold only the aligned 64 bytes around the head. */
    SCAN_WORDS = 8,
    LOWEST_POINTER = 1 << 16,
    POINTER_BITS = 48,
    MAX_SEARCH_READS = 1 << 20,
    MAX_VTABLE_STUB_SIZE = 1024, /* first_itableStub_size of a debug build */
};

const char *sf_synthetic_stub_name(uint64_t name)
{
    static const char *const names[] = {
        [SF_STATIC_CALL_STUB_NAME] = "static call stub",
        [SF_ADAPTER_NAME] = SF_ADAPTER_BLOB_NAME,
        [SF_VTABLE_STUB_NAME] = "vtable stub",
        [SF_ITABLE_STUB_NAME] = "itable stub",
        [SF_TRAMPOLINE_NAME] = "CDS entry trampoline",
        [SF_VTABLE_PATCHER_NAME] = "CDS vtable patcher",
    };
    return name < SF_COUNT_OF(names) ? names[name] : NULL;
}

bool sf_stub_read(const struct sf_vm *vm, uint64_t descriptor, struct sf_stub *stub)
{
    uint64_t words[MAX_DESCRIPTOR_WORDS];
    if (!sf_read(&vm->memory, descriptor, words, vm->facts.stub_descriptor.end + sizeof(uint64_t)))
        return false;
    stub->next = words[vm->facts.stub_descriptor.next / SF_WORD_SIZE];
    stub->name = words[vm->facts.stub_descriptor.name / SF_WORD_SIZE];
    stub->code.start = words[vm->facts.stub_descriptor.begin / SF_WORD_SIZE];
    stub->code.end = words[vm->facts.stub_descriptor.end / SF_WORD_SIZE];
    return sf_code_heap_at(vm, stub->code.start) != NULL;
}

/* Most are constants in libjvm. Those of JDK 11's ZGC are made at run time. */
static bool may_be_name(const struct sf_vm *vm, uint64_t name)
{
    uint8_t first;
    return sf_module_at(vm->modules, name) ||
           (sf_read_u8(&vm->memory, name, &first) && first > ' ' && first <= '~');
}

/* How many descriptors lead up to the call stub's, that one included; 0 if none is. */
static unsigned distance_to_call_stub(const struct sf_vm *vm, uint64_t descriptor, unsigned *reads)
{
    for (unsigned distance = 1; distance <= SF_MAX_STUBS && *reads > 0; distance++) {
        struct sf_stub stub;
        --*reads;
        if (!sf_stub_read(vm, descriptor, &stub) || !may_be_name(vm, stub.name))
            break;
        if (sf_range_holds(stub.code, vm->call_stub_return))
            return distance;
        descriptor = stub.next;
    }
    return 0;
}

static bool may_point_into_c_heap(const struct sf_vm *vm, uint64_t word)
{
    return word >= LOWEST_POINTER && word >> POINTER_BITS == 0 && word % SF_WORD_SIZE == 0 &&
           !sf_code_heap_at(vm, word) && !sf_module_at(vm->modules, word);
}

uint64_t sf_stub_list_locate(const struct sf_vm *vm, const struct sf_module *jvm)
{
    uint64_t head = 0;
    unsigned longest = 0;
    unsigned reads = MAX_SEARCH_READS;
    uint64_t words[SCAN_WORDS];
    uint64_t start = jvm->data_start & ~(uint64_t)(sizeof words - 1);
    for (uint64_t done = 0; done < jvm->data_end - start && done < MAX_DATA_SIZE;
         done += sizeof words) {
        if (!sf_read(&vm->memory, start + done, words, sizeof words))
            continue;
        for (size_t i = 0; i < SCAN_WORDS; i++) {
            if (!may_point_into_c_heap(vm, words[i]))
                continue;
            unsigned distance = distance_to_call_stub(vm, words[i], &reads);
            if (distance > longest) {
                longest = distance;
                head = start + done + i * SF_WORD_SIZE;
            }
        }
    }
    return head;
}

bool sf_stub_at(const struct sf_vm *vm, uint64_t address, struct sf_stub *stub)
{
    struct sf_stub candidate;
    if (!vm->stub_list || !sf_read_word(&vm->memory, vm->stub_list, &candidate.next))
        return false;
    uint64_t smallest = UINT64_MAX;
    for (unsigned i = 0; i < SF_MAX_STUBS && candidate.next; i++) {
        if (!sf_stub_read(vm, candidate.next, &candidate))
            break;
        uint64_t size = candidate.code.end - candidate.code.start;
        if (sf_range_holds(candidate.code, address) && size < smallest) {
            smallest = size;
            *stub = candidate;
        }
    }
    return smallest != UINT64_MAX;
}

/* A VtableStub links to another or to none, and says where its code may throw: first at a null
 * receiver, and at the end at an abstract method. The stubs' machine code never matches that. */
bool sf_vtable_stub_read(const struct sf_vm *vm, uint64_t address, struct sf_stub *stub)
{
    const struct sf_memory *memory = &vm->memory;
    uint64_t next;
    uint16_t npe_offset;
    uint16_t ame_offset;
    uint8_t is_vtable_stub;
    bool is_stub =
        sf_read_word(memory, address + vm->facts.vtable_stub.next, &next) &&
        (!next || sf_code_heap_at(vm, next)) &&
        sf_read_u16(memory, address + vm->facts.vtable_stub.npe_offset, &npe_offset) &&
        sf_read_u16(memory, address + vm->facts.vtable_stub.ame_offset, &ame_offset) &&
        npe_offset < ame_offset && ame_offset < MAX_VTABLE_STUB_SIZE &&
        sf_read_u8(memory, address + vm->facts.vtable_stub.is_vtable_stub, &is_vtable_stub) &&
        is_vtable_stub <= 1;
    uint64_t start = address + vm->facts.vtable_stub.size;
    if (is_stub)
        *stub = (struct sf_stub){{start, start + ame_offset},
                                 is_vtable_stub ? SF_VTABLE_STUB_NAME : SF_ITABLE_STUB_NAME,
                                 next};
    return is_stub;
}

/* VtableStubs::_table and the stubs' sizes are not exported, so this searches back from the pc. */
uint64_t sf_vtable_stub_name(const struct sf_vm *vm, const struct sf_blob *blob, uint64_t pc)
{
    uint64_t address = (pc - vm->facts.vtable_stub.size) & ~(uint64_t)(SF_WORD_SIZE - 1);
    for (; address >= blob->code.start && pc - address < MAX_VTABLE_STUB_SIZE;
         address -= SF_WORD_SIZE) {
        struct sf_stub stub;
        if (sf_vtable_stub_read(vm, address, &stub))
            return stub.name;
    }
    return blob->name;
}
