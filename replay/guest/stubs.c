#include "replay/guest/stubs.h"

#include <limits.h>
#include <stdio.h>

/* Covers the two jumps that end an itable stub, and stops short of the next stub's code. */
#define VTABLE_STUB_TAIL 20
/* A real chunk of vtable stubs has under 5,000. */
#define MAX_WORDS_SEARCHED (1U << 18)

struct listing {
    const struct sf_vm *vm;
    struct sf_map *announced;
    struct sf_exchange *exchange;
    size_t count;
    size_t words_searched;
    bool out_of_memory;
};

/* The entry for a stub that is new, to be given its name; else NULL. */
static struct sf_new_stub *add_if_new(struct listing *listing, struct sf_range code, uint64_t name)
{
    uint64_t key = sf_hash_word(sf_hash_word(sf_hash_word(code.start) ^ code.end) ^ name);
    if (code.end <= code.start || code.end - code.start > INT_MAX ||
        listing->count == SF_MAX_NEW_STUBS || sf_map_find(listing->announced, key))
        return NULL;
    listing->out_of_memory |= !sf_map_put(listing->announced, key, 0);
    struct sf_new_stub *stub = &listing->exchange->stubs[listing->count++];
    stub->start = code.start;
    stub->size = (int)(code.end - code.start);
    return stub;
}

static void add(struct listing *listing, struct sf_range code, uint64_t name)
{
    struct sf_new_stub *stub = add_if_new(listing, code, name);
    if (stub && sf_synthetic_stub_name(name))
        snprintf(stub->name, sizeof stub->name, "%s", sf_synthetic_stub_name(name));
    else if (stub)
        sf_read_string(&listing->vm->memory, name, stub->name, sizeof stub->name);
}

static void add_stub_routines(struct listing *listing)
{
    const struct sf_vm *vm = listing->vm;
    struct sf_stub stub;
    if (!vm->stub_list || !sf_read_word(&vm->memory, vm->stub_list, &stub.next))
        return;
    for (unsigned i = 0; i < SF_MAX_STUBS && stub.next && sf_stub_read(vm, stub.next, &stub); i++)
        add(listing, stub.code, stub.name);
}

/* Capture stores each heap block by itself, so each starts a piece. JVMTI leaves out a blob whose
 * first stub it has named. */
static void add_blob(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)bytes, (void)size;
    struct listing *listing = context;
    const struct sf_vm *vm = listing->vm;
    uint64_t start = address + sf_vm_offset(vm, SF_HEAP_BLOCK_SIZE);
    struct sf_blob blob;
    struct sf_stub stub;
    if (!sf_blob_at(vm, start, &blob) || blob.whole.start != start ||
        blob.kind == SF_BLOB_NMETHOD || blob.kind == SF_BLOB_NATIVE_WRAPPER ||
        sf_range_holds(blob.whole, vm->interpreter_start))
        return;
    if (blob.kind != SF_BLOB_VTABLE_STUBS) {
        if (!sf_stub_at(vm, blob.code.start, &stub))
            add(listing, blob.code, blob.name);
        return;
    }
    for (uint64_t at = blob.code.start;
         at < blob.code.end && listing->words_searched++ < MAX_WORDS_SEARCHED; at += SF_WORD_SIZE)
        if (sf_vtable_stub_read(vm, at, &stub))
            add(listing, (struct sf_range){stub.code.start, stub.code.end + VTABLE_STUB_TAIL},
                stub.name);
}

bool sf_list_new_stubs(const struct sf_pack *pack, const struct sf_vm *vm, struct sf_map *announced,
                       struct sf_exchange *exchange)
{
    struct listing listing = {vm, announced, exchange, 0, 0, false};
    struct sf_new_stub *interpreter =
        add_if_new(&listing, (struct sf_range){vm->interpreter_start, vm->interpreter_end}, 0);
    if (interpreter)
        snprintf(interpreter->name, sizeof interpreter->name, "Interpreter");
    add_stub_routines(&listing);
    sf_pack_visit_memory(pack, add_blob, &listing);
    exchange->stub_count = listing.count;
    return !listing.out_of_memory;
}
