/* The JVM's tables, variables, interpreter and list of stubs. Structures in the C heap are copied
 * member by member, since their padding holds whatever was there before. */
#include "corpus/capture/capturer.h"

#include "walker/api/hotspot.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROWS = 16384,
    MAX_ROW_SIZE = 256,
    MAX_CODELETS = 2048,
    /* A walker looks for the head of the stub list in blocks of this size. */
    STUB_HEAD_WORDS = 8,
};

static void add_range(struct sf_capturer *capturer, struct sf_ranges *ranges, struct sf_range range)
{
    if (range.start < range.end)
        sf_capture_check(capturer, sf_array_push(ranges, range));
}

/* A variable of unknown size: the aligned word that it starts in. */
static void add_variable(struct sf_capturer *capturer, uint64_t address)
{
    add_range(capturer, &capturer->variables,
              sf_range_of(address - address % SF_WORD_SIZE, SF_WORD_SIZE));
}

/* The exported members of one C++ class. `prefix` is its name and "::". */
static void add_members(struct sf_capturer *capturer, const char *prefix, uint64_t object)
{
    const struct sf_vm_table *fields = &capturer->vm.tables.fields;
    for (size_t i = 0; i < fields->entries.count; i++) {
        const struct sf_vm_entry *member = &fields->entries.items[i];
        if (member->is_static || strncmp(member->name, prefix, strlen(prefix)) != 0)
            continue;
        uint64_t size = member->type ? sf_type_size(capturer, member->type) : 0;
        if (size <= SF_WORD_SIZE)
            add_range(capturer, &capturer->variables,
                      sf_range_of(object + member->value, size ? size : SF_WORD_SIZE));
    }
}

static void add_field(struct sf_capturer *capturer, enum sf_field field, uint64_t object)
{
    const struct sf_field_layout *layout = &capturer->vm.layout.fields[field];
    add_range(capturer, &capturer->variables, sf_range_of(object + layout->offset, layout->width));
}

static bool read_variable(const struct sf_capturer *capturer, const char *name, uint64_t *value)
{
    const struct sf_module *jvm = sf_module_of_jvm(capturer->vm.modules);
    return sf_read_word(&capturer->vm.memory, sf_module_variable(jvm, name), value);
}

/* The rows of one gHotSpotVM table, and their strings. Each row but the last starts with one. */
static void add_table(struct sf_capturer *capturer, struct sf_ranges *constants, const char *name,
                      const char *stride_name)
{
    const struct sf_module *jvm = sf_module_of_jvm(capturer->vm.modules);
    uint64_t table;
    uint64_t stride;
    uint64_t row[MAX_ROW_SIZE / SF_WORD_SIZE] = {1};
    if (!read_variable(capturer, name, &table) || !read_variable(capturer, stride_name, &stride) ||
        stride > sizeof row)
        return;
    uint64_t end = table;
    for (unsigned i = 0; i < MAX_ROWS && row[0]; i++, end += stride) {
        if (!sf_read(&capturer->vm.memory, end, row, stride))
            break;
        for (size_t column = 0; column < stride / SF_WORD_SIZE; column++)
            if (row[column] >= jvm->start && row[column] < jvm->data_start)
                add_range(capturer, constants, sf_string_range(capturer, row[column]));
    }
    add_range(capturer, constants, (struct sf_range){table, end});
}

static void add_vmstructs(struct sf_capturer *capturer, struct sf_ranges *constants)
{
    const struct sf_vm *vm = &capturer->vm;
    const struct sf_module *jvm = sf_module_of_jvm(vm->modules);
    for (size_t i = 0; i < jvm->variable_count; i++)
        add_range(capturer, constants,
                  sf_range_of(jvm->base + jvm->variables[i].start, SF_WORD_SIZE));
    add_table(capturer, constants, "gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride");
    add_table(capturer, constants, "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride");
    add_table(capturer, constants, "gHotSpotVMIntConstants",
              "gHotSpotVMIntConstantEntryArrayStride");
    add_table(capturer, constants, "gHotSpotVMLongConstants",
              "gHotSpotVMLongConstantEntryArrayStride");
    for (size_t i = 0; i < vm->tables.fields.entries.count; i++)
        if (vm->tables.fields.entries.items[i].is_static)
            add_variable(capturer, vm->tables.fields.entries.items[i].value);
    uint64_t release;
    if (sf_vm_read(vm, SF_VM_RELEASE, 0, &release))
        add_range(capturer, constants, sf_string_range(capturer, release));
}

/* Names and values of the -XX flags. A flag that holds text is only a pointer to it. */
static void add_flags(struct sf_capturer *capturer, struct sf_ranges *constants)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t table;
    uint64_t count;
    uint64_t stride = sf_vm_offset(vm, SF_FLAG_SIZE);
    if (!sf_vm_read(vm, SF_FLAG_TABLE, 0, &table) || !sf_vm_read(vm, SF_FLAG_COUNT, 0, &count) ||
        count > MAX_ROWS)
        return;
    add_range(capturer, constants, sf_range_of(table, count * stride));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t address;
        if (sf_vm_read(vm, SF_FLAG_NAME, table + i * stride, &address) && address)
            add_range(capturer, constants, sf_string_range(capturer, address));
        if (sf_vm_read(vm, SF_FLAG_ADDRESS, table + i * stride, &address) && address)
            add_variable(capturer, address);
    }
}

static void add_code_heap(struct sf_capturer *capturer, uint64_t heap)
{
    const struct sf_vm *vm = &capturer->vm;
    add_members(capturer, "CodeHeap::", heap);
    add_members(capturer, "VirtualSpace::", heap + sf_vm_offset(vm, SF_CODE_HEAP_MEMORY));
    add_members(capturer, "VirtualSpace::", heap + sf_vm_offset(vm, SF_CODE_HEAP_SEGMAP));
}

static void add_code_heaps(struct sf_capturer *capturer)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t heap;
    uint64_t array;
    uint64_t items;
    if (sf_vm_read(vm, SF_CODE_CACHE_HEAP, 0, &heap))
        add_code_heap(capturer, heap);
    if (!sf_vm_read(vm, SF_CODE_CACHE_HEAPS, 0, &array) ||
        !sf_vm_read(vm, SF_GROWABLE_DATA, array, &items))
        return;
    add_field(capturer, SF_GROWABLE_LENGTH, array);
    add_field(capturer, SF_GROWABLE_DATA, array);
    for (uint64_t i = 0; i < vm->heap_count; i++) {
        add_variable(capturer, items + i * SF_WORD_SIZE);
        if (sf_read_word(&vm->memory, items + i * SF_WORD_SIZE, &heap))
            add_code_heap(capturer, heap);
    }
}

static void add_interpreter(struct sf_capturer *capturer, struct sf_ranges *constants)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t queue;
    struct sf_blob blob;
    if (sf_vm_read(vm, SF_INTERPRETER_CODE, 0, &queue))
        add_members(capturer, "StubQueue::", queue);
    if (!sf_blob_at(vm, vm->interpreter_start, &blob))
        return;
    capturer->interpreter_blob = blob.whole;
    sf_keep_heap_block(capturer, &blob, vm->interpreter_end, sf_keep_constant);
    uint64_t codelet = vm->interpreter_start;
    for (unsigned i = 0; i < MAX_CODELETS && codelet < vm->interpreter_end; i++) {
        uint64_t size;
        uint64_t description;
        if (!sf_vm_read(vm, SF_CODELET_LENGTH, codelet, &size) ||
            !sf_vm_read(vm, SF_CODELET_DESCRIPTION, codelet, &description))
            break;
        add_range(capturer, constants, sf_string_range(capturer, description));
        codelet += size;
    }
}

void sf_keep_jvm_constants(struct sf_capturer *capturer)
{
    struct sf_ranges constants = {0};
    add_vmstructs(capturer, &constants);
    add_flags(capturer, &constants);
    add_code_heaps(capturer);
    add_interpreter(capturer, &constants);
    if (capturer->vm.zgc.old) {
        add_range(capturer, &constants, sf_range_of(capturer->vm.zgc.old, SF_ZGC_GENERATION_SIZE));
        add_range(capturer, &constants,
                  sf_range_of(capturer->vm.zgc.young, SF_ZGC_GENERATION_SIZE));
    }
    sf_merge_ranges(&capturer->variables);
    sf_merge_ranges(&constants);
    for (size_t i = 0; i < constants.count; i++)
        sf_keep_constant(capturer, constants.items[i]);
    free(constants.items);
}

static bool is_variable(const struct sf_capturer *capturer, uint64_t address)
{
    for (size_t i = 0; i < capturer->variables.count; i++)
        if (sf_range_holds(capturer->variables.items[i], address))
            return true;
    return false;
}

/* The words next to the head of the StubCodeDesc list could hold anything, so all but known
 * variables are zeroed. */
static uint64_t keep_stub_list_head(struct sf_capturer *capturer)
{
    uint64_t head = capturer->vm.stub_list;
    uint64_t words[STUB_HEAD_WORDS];
    uint64_t start = head - head % sizeof words;
    if (!head || !sf_read(&capturer->vm.memory, start, words, sizeof words))
        return 0;
    for (size_t i = 0; i < STUB_HEAD_WORDS; i++)
        if (start + i * SF_WORD_SIZE != head && !is_variable(capturer, start + i * SF_WORD_SIZE))
            words[i] = 0;
    sf_pack_add_memory(capturer->writer, start, words, sizeof words);
    return words[(head - start) / SF_WORD_SIZE];
}

static void keep_stub_descriptor(struct sf_capturer *capturer, uint64_t descriptor,
                                 bool is_constant)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t words[STUB_HEAD_WORDS];
    size_t size = (size_t)vm->facts.stub_descriptor.end + SF_WORD_SIZE;
    if (!sf_read(&vm->memory, descriptor, words, size))
        return;
    /* The pointers before the code's bounds are its group and name. */
    size_t group = vm->facts.stub_descriptor.next / SF_WORD_SIZE + 1;
    for (size_t i = group; i < vm->facts.stub_descriptor.begin / SF_WORD_SIZE; i++) {
        if (i > vm->facts.stub_descriptor.name / SF_WORD_SIZE)
            words[i] = (uint32_t)words[i];
        else
            (is_constant ? sf_keep_constant : sf_keep)(capturer,
                                                       sf_string_range(capturer, words[i]));
    }
    (is_constant ? sf_pack_add_constant_memory : sf_pack_add_memory)(capturer->writer, descriptor,
                                                                     words, size);
}

/* The list grows at its head. A descriptor has no end while its stub is being generated. */
static void keep_new_stubs(struct sf_capturer *capturer, uint64_t head)
{
    const struct sf_vm *vm = &capturer->vm;
    bool finished = true;
    unsigned count = 0;
    struct sf_stub stub = {.next = head};
    for (; count < SF_MAX_STUBS && stub.next && stub.next != capturer->stored_stubs; count++) {
        if (!sf_stub_read(vm, stub.next, &stub))
            break;
        finished &= stub.code.end != 0;
    }
    for (stub.next = head; count > 0; count--) {
        keep_stub_descriptor(capturer, stub.next, finished);
        sf_stub_read(vm, stub.next, &stub);
    }
    if (finished)
        capturer->stored_stubs = head;
}

void sf_keep_jvm_variables(struct sf_capturer *capturer)
{
    for (size_t i = 0; i < capturer->variables.count; i++)
        sf_keep(capturer, capturer->variables.items[i]);
    keep_new_stubs(capturer, keep_stub_list_head(capturer));
}
