#include "core/hotspot/stubs.h"

#include <string.h>

enum {
    MAX_DESCRIPTOR_SIZE = 48,
    MAX_DATA_SIZE = 16 << 20,
    /* Small, so that a pack need hold only the aligned 64 bytes around the head. */
    SCAN_WORDS = 8,
    LOWEST_POINTER = 1 << 16,
    POINTER_BITS = 48,
    MAX_SEARCH_READS = 1 << 20,
};

static uint64_t word_at(const uint8_t *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

bool sf_stub_read(const struct sf_vm *vm, uint64_t descriptor, struct sf_stub *stub)
{
    uint8_t bytes[MAX_DESCRIPTOR_SIZE];
    if (!sf_read(&vm->memory, descriptor, bytes, vm->facts.stub_descriptor.end + sizeof(uint64_t)))
        return false;
    stub->next = word_at(bytes, vm->facts.stub_descriptor.next);
    stub->name = word_at(bytes, vm->facts.stub_descriptor.name);
    stub->code.start = word_at(bytes, vm->facts.stub_descriptor.begin);
    stub->code.end = word_at(bytes, vm->facts.stub_descriptor.end);
    return sf_code_heap_at(vm, stub->code.start) != NULL;
}

/* How many descriptors lead up to the call stub's, that one included; 0 if none is. */
static unsigned distance_to_call_stub(const struct sf_vm *vm, uint64_t descriptor, unsigned *reads)
{
    for (unsigned distance = 1; distance <= SF_MAX_STUBS && *reads > 0; distance++) {
        struct sf_stub stub;
        --*reads;
        if (!sf_stub_read(vm, descriptor, &stub) || !sf_module_at(vm->modules, stub.name))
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
