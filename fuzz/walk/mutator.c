/* The walk target's mutator. It walks the input to learn what is read, and damages that: first it
 * picks a kind of memory, so that the few words of stack get as much as the many bytes of code. */
#include "fuzz/engine/random.h"
#include "fuzz/engine/target.h"
#include "fuzz/walk/damage.h"
#include "fuzz/walk/exercise.h"
#include "fuzz/walk/subject.h"
#include "walker/api/hotspot.h"

#include <string.h>

enum area {
    STACK,
    CODE,
    BLOB_FIELDS, /* headers, records and scopes */
    SEGMENT_MAP,
    THREAD,
    JVM_DATA, /* the VMStructs tables, variables, and names */
    STREAMS,  /* other single bytes: scopes and line tables */
    METADATA, /* the rest: methods, symbols, stub descriptors, heap objects and chunks */
    AREA_COUNT,
};

enum {
    THREAD_SIZE = 4096,
    TRIES = 64,
    STORM_WALKS = 1000,
};

/* The walk and the reads of the last input that was run. Engines mutate one input many times over.
 */
static struct {
    struct sf_recipe recipe;
    struct sf_walked walked;
    struct sf_range stack;
    struct sf_logged_read reads[AREA_COUNT][SF_LOGGED_READS];
    size_t counts[AREA_COUNT];
} last_run;

struct mutation {
    struct sf_subject *subject;
    const struct sf_memory *memory; /* undamaged */
    uint64_t *random;
};

static enum area area_of(const struct sf_subject *subject, struct sf_logged_read read)
{
    const struct sf_vm *vm = sf_walker_vm(subject->walker);
    if (sf_range_holds(last_run.stack, read.address))
        return STACK;
    const struct sf_module *module = sf_module_at(vm->modules, read.address);
    if (module)
        return read.address >= module->code_start && read.address < module->code_end ? CODE
                                                                                     : JVM_DATA;
    if (sf_code_heap_at(vm, read.address))
        return read.size > SF_WORD_SIZE ? CODE : BLOB_FIELDS;
    for (const struct sf_code_heap *heap = vm->heaps; heap < vm->heaps + vm->heap_count; heap++)
        if (read.address - heap->segment_map < (heap->end - heap->start) >> heap->log2_segment)
            return SEGMENT_MAP;
    if (read.address - subject->thread.java_thread < THREAD_SIZE)
        return THREAD;
    return read.size == 1 ? STREAMS : METADATA;
}

/* Runs the recipe to log its reads. That costs as much as a test, so the last log of the same
 * snapshot is usually reused. */
static void log_reads_of_recipe(struct sf_subject *subject, uint64_t *random)
{
    if (strcmp(last_run.recipe.pack, subject->name) == 0 &&
        last_run.recipe.snapshot == subject->recipe.snapshot &&
        sf_recipe_has(&last_run.recipe, SF_EDIT_CREATE) ==
            sf_recipe_has(&subject->recipe, SF_EDIT_CREATE) &&
        !sf_one_in(random, 8))
        return;
    last_run.recipe = subject->recipe;
    last_run.stack = subject->stack;
    if (sf_recipe_has(&subject->recipe, SF_EDIT_CREATE)) {
        struct sf_error error;
        sf_walker_destroy(sf_walker_create(&subject->target, &error));
    }
    sf_subject_walk(subject, subject->walker, &last_run.walked);
    sf_exercise(subject->walker, &last_run.walked.trace);
    memset(last_run.counts, 0, sizeof last_run.counts);
    for (size_t i = 0; i < sf_subject_logged(subject); i++) {
        enum area area = area_of(subject, subject->log[i]);
        last_run.reads[area][last_run.counts[area]++] = subject->log[i];
    }
}

static struct sf_logged_read read_from(const struct mutation *m, enum area area)
{
    for (unsigned i = 0; i < TRIES && last_run.counts[area] == 0; i++)
        area = (enum area)sf_random_below(m->random, AREA_COUNT);
    size_t count = last_run.counts[area];
    /* The last reads are often those that earlier damage led to. */
    size_t from_end = sf_random_below(m->random, sf_one_in(m->random, 3) && count > 8 ? 8 : count);
    return count > 0 ? last_run.reads[area][count - 1 - from_end] : (struct sf_logged_read){0, 1};
}

static uint64_t value_at(const struct mutation *m, uint64_t address)
{
    uint64_t value = 0;
    sf_read_some(m->memory, address, &value, sizeof value);
    return value;
}

static struct sf_frame some_frame(const struct mutation *m)
{
    const struct sf_trace *trace = &last_run.walked.trace;
    return trace->count > 0 ? trace->frames[sf_random_below(m->random, trace->count)]
                            : (struct sf_frame){0};
}

struct code_choice {
    const struct mutation *m;
    uint64_t seen;
    uint64_t address;
};

static void consider_code(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)bytes;
    struct code_choice *choice = context;
    if (!sf_code_heap_at(sf_walker_vm(choice->m->subject->walker), address))
        return;
    choice->seen += size;
    uint64_t offset = sf_random_below(choice->m->random, choice->seen);
    if (offset < size)
        choice->address = address + offset;
}

/* Any byte of any blob, or one near a frame's pc. */
static uint64_t some_pc(const struct mutation *m)
{
    if (sf_one_in(m->random, 2))
        return some_frame(m).pc + sf_random_below(m->random, 128) - 64;
    struct code_choice choice = {m, 0, 0};
    sf_pack_visit_memory(m->subject->pack, consider_code, &choice);
    return choice.address;
}

static uint64_t some_stack_address(const struct mutation *m)
{
    uint64_t words = (last_run.stack.end - last_run.stack.start) / SF_WORD_SIZE;
    return last_run.stack.start + sf_random_below(m->random, words) * SF_WORD_SIZE;
}

/* A replacement for `old`, which lies at `address` in the given area. */
static uint64_t some_value(const struct mutation *m, enum area area, uint64_t address, uint64_t old)
{
    switch (sf_random_below(m->random, 12)) {
    case 0:
        return sf_one_in(m->random, 2) ? some_frame(m).pc : some_pc(m);
    case 1:
        return sf_one_in(m->random, 2) ? some_frame(m).method : some_stack_address(m);
    case 2:
        return value_at(m, some_stack_address(m));
    case 3:
    case 4: /* another value of the same sort: a return address, a frame pointer, an instruction */
        return value_at(m, read_from(m, area).address);
    default:
        return sf_wrong_value(m->random, address, old);
    }
}

static struct sf_edit damage_memory(const struct mutation *m)
{
    enum area area =
        sf_one_in(m->random, 4) ? STACK : (enum area)sf_random_below(m->random, AREA_COUNT);
    struct sf_logged_read read = read_from(m, area);
    struct sf_edit edit = {SF_EDIT_WRITE, read.address, read.size, 0};
    if (read.size > SF_WORD_SIZE && area == CODE) {
        edit.address += sf_random_below(m->random, sf_one_in(m->random, 2) ? 32 : read.size);
        edit.size = 1 + sf_random_below(m->random, SF_WORD_SIZE);
    } else if (read.size > SF_WORD_SIZE) {
        edit.address += sf_random_below(m->random, read.size / SF_WORD_SIZE) * SF_WORD_SIZE;
        edit.size = SF_WORD_SIZE;
    }
    edit.value = some_value(m, area, edit.address, value_at(m, edit.address));
    return sf_vary_write(m->random, edit);
}

/* Appends a compressed integer to the edit's value, as far as there is room. */
static void append_number(struct sf_edit *edit, uint64_t number, unsigned excluded_bytes)
{
    const uint64_t low_values = 192 - excluded_bytes;
    for (bool more = true; more && edit->size < sizeof edit->value; edit->size++) {
        more = number >= low_values;
        uint64_t byte = more ? low_values + (number - low_values) % 64 : number;
        edit->value |= (byte + excluded_bytes) << edit->size * 8;
        number = (number - low_values) / 64;
    }
}

/* Rewrites a frame's scope so that it is inlined into itself, or into another frame's scope. */
static struct sf_edit damage_scope(const struct mutation *m)
{
    const struct sf_vm *vm = sf_walker_vm(m->subject->walker);
    struct sf_blob blob;
    struct sf_nmethod nmethod;
    struct sf_pc_desc record;
    struct sf_pc_desc other;
    uint64_t pc = some_frame(m).pc;
    if (!sf_blob_at(vm, pc, &blob) || blob.kind != SF_BLOB_NMETHOD ||
        !sf_nmethod_read(vm, &blob, &nmethod) || !sf_pc_desc_from(vm, &nmethod, pc, &record) ||
        !sf_pc_desc_from(vm, &nmethod, pc + sf_random_below(m->random, 2) * 64, &other))
        return damage_memory(m);
    struct sf_edit edit = {SF_EDIT_WRITE, nmethod.scopes.start + record.scope, 0, 0};
    struct sf_stream old = {m->memory, edit.address, nmethod.scopes.end, vm->facts.excluded_bytes,
                            false};
    sf_stream_unsigned(&old);
    append_number(&edit, other.scope, old.excluded_bytes);
    append_number(&edit, sf_stream_unsigned(&old), old.excluded_bytes); /* the method */
    append_number(&edit, sf_stream_unsigned(&old), old.excluded_bytes); /* the bci */
    return edit;
}

static struct sf_edit damage_register(const struct mutation *m)
{
    const struct sf_arch_info *arch = sf_arch_info(m->subject->target.arch);
    uint64_t number = sf_random_below(m->random, arch->register_count);
    if (sf_one_in(m->random, 2))
        number = sf_one_in(m->random, 2) ? arch->sp : arch->fp;
    uint64_t old = m->subject->thread.registers.value[number];
    return (struct sf_edit){SF_EDIT_REGISTER, number, sf_one_in(m->random, 8) ? 0 : SF_WORD_SIZE,
                            some_value(m, STACK, old, old)};
}

static struct sf_edit some_edit(const struct mutation *m)
{
    uint64_t thread = m->subject->thread.java_thread;
    uint64_t choice = sf_random_below(m->random, 2000);
    /* These two take many times as long as a walk. */
    if (choice < 4)
        return (struct sf_edit){.kind = choice == 0 ? SF_EDIT_CAPTURE : SF_EDIT_CREATE};
    if (choice < 30)
        return (struct sf_edit){SF_EDIT_CAPACITY, 0, 0, sf_random_below(m->random, 16)};
    if (choice < 60)
        return (struct sf_edit){SF_EDIT_THREAD, 0, 0,
                                choice % 2 ? 0 : some_value(m, THREAD, thread, thread)};
    if (choice < 120)
        return (struct sf_edit){SF_EDIT_STORM, 0, STORM_WALKS, sf_random(m->random)};
    if (choice < 460)
        return (struct sf_edit){SF_EDIT_PC, 0, 0, some_pc(m)};
    if (choice < 520)
        return damage_scope(m);
    return choice < 720 ? damage_register(m) : damage_memory(m);
}

static struct sf_subject *start_afresh(struct sf_recipe *recipe, uint64_t *random)
{
    struct sf_subject *subject = NULL;
    while (!subject) {
        subject = sf_subject_at(sf_random_below(random, sf_subject_count()));
        memset(recipe, 0, sizeof *recipe);
        memcpy(recipe->pack, subject->name, sizeof recipe->pack);
        recipe->snapshot = sf_random_below(random, sf_pack_count(subject->pack));
        subject = sf_subject_prepare(recipe);
    }
    return subject;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    uint64_t random = seed;
    struct sf_recipe recipe;
    sf_recipe_parse(data, size, &recipe);
    if (recipe.count > 0 && (max_size <= size || sf_one_in(&random, 8))) {
        sf_recipe_drop(&recipe, sf_random_below(&random, recipe.count));
        return sf_recipe_print(&recipe, data, max_size);
    }
    struct sf_subject *subject = sf_one_in(&random, 16) ? NULL : sf_subject_prepare(&recipe);
    if (!subject)
        subject = start_afresh(&recipe, &random);
    log_reads_of_recipe(subject, &random);

    struct mutation m = {subject, &sf_pack_target(subject->pack)->memory, &random};
    /* Slow edits are soon dropped again, or they would take most of the fuzzing time. */
    for (size_t i = recipe.count; i-- > 0;)
        if (recipe.edits[i].kind >= SF_EDIT_STORM && sf_one_in(&random, 2))
            sf_recipe_drop(&recipe, i);
    do {
        if (recipe.count == SF_MAX_EDITS)
            sf_recipe_drop(&recipe, sf_random_below(&random, recipe.count));
        recipe.edits[recipe.count++] = some_edit(&m);
    } while (sf_one_in(&random, 4));
    return sf_recipe_print(&recipe, data, max_size);
}
