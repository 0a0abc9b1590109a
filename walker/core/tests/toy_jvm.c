#include "walker/core/tests/toy_jvm.h"

#include "walker/core/analysis/flow.h"
#include "walker/core/hotspot/threads.h"
#include "walker/core/tests/hex.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum {
    MEMORY_SIZE = 1 << 19,
    CODE_CACHE_SIZE = 1 << 17,
    INTERPRETER_SIZE = 2048,
    LIBJVM_SIZE = 0x200,
    TABLE_SIZE = 256, /* of an nmethod's PcDescs, and of its scopes */
    MAX_METHODS = 16, /* of a class */
    ACC_NATIVE = 0x100,
    INVOKEVIRTUAL = 182,
};

struct toy_jvm toy;

static uint8_t *memory;
static size_t memory_used;
static uint64_t code_used;
static uint64_t interpreter_queue;

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    if (address < toy.start || address + size > toy.start + memory_used)
        return false;
    memcpy(out, memory + (address - toy.start), size);
    if (!toy.hole.end && toy.read_count < SF_COUNT_OF(toy.reads))
        toy.reads[toy.read_count++] = (struct sf_range){address, address + size};
    return address >= toy.hole.end || address + size <= toy.hole.start;
}

bool toy_next_hole(size_t *left)
{
    toy.hole = *left > 0 ? toy.reads[--*left] : (struct sf_range){0};
    return toy.hole.end != 0;
}

uint64_t toy_new(size_t size)
{
    uint64_t address = toy.start + memory_used;
    memory_used += (size + TOY_SEGMENT) / TOY_SEGMENT * TOY_SEGMENT;
    assert_true(memory_used <= MEMORY_SIZE);
    return address;
}

uint64_t toy_copy(const void *bytes, size_t size)
{
    uint64_t address = toy_new(size);
    memcpy(memory + (address - toy.start), bytes, size);
    return address;
}

uint64_t toy_string(const char *text)
{
    return toy_copy(text, strlen(text) + 1);
}

void toy_write(uint64_t address, uint64_t value, size_t size)
{
    assert_true(address - toy.start < memory_used);
    memcpy(memory + (address - toy.start), &value, size);
}

void toy_set(uint64_t object, enum sf_field field, uint64_t value)
{
    toy_write(object + sf_vm_offset(&toy.vm, field), value, toy.vm.layout.fields[field].width);
}

uint64_t toy_get(uint64_t object, enum sf_field field)
{
    uint64_t value = 0;
    memcpy(&value, memory + (object + sf_vm_offset(&toy.vm, field) - toy.start),
           toy.vm.layout.fields[field].width);
    return value;
}

/* Returns the old value. */
static uint64_t add_to(uint64_t object, enum sf_field field, uint64_t amount)
{
    uint64_t old = toy_get(object, field);
    toy_set(object, field, old + amount);
    return old;
}

void toy_remove(enum sf_field field)
{
    toy.vm.layout.fields[field] = (struct sf_field_layout){0};
}

/* A member is a word at a place of its own, unless it is listed here. */
static void lay_out(struct sf_field_layout *fields)
{
    static const struct sf_field_layout members[SF_FIELD_COUNT] = {
        [SF_FLAG_NAME] = {0, 8},
        [SF_FLAG_ADDRESS] = {8, 8},
        [SF_FLAG_SIZE] = {16, 8},
        [SF_CODE_HEAP_MEMORY] = {0, 8},
        [SF_CODE_HEAP_SEGMAP] = {16, 8},
        [SF_SPACE_LOW] = {0, 8},
        [SF_SPACE_HIGH_BOUNDARY] = {8, 8},
        [SF_HEAP_BLOCK_LENGTH] = {0, 4},
        [SF_HEAP_BLOCK_USED] = {4, 1},
        [SF_HEAP_BLOCK_SIZE] = {8, 8},
        [SF_NMETHOD_STATE] = {0, 1},
        [SF_NMETHOD_ENTRY_BCI] = {4, 4},
        [SF_PC_DESC_PC_OFFSET] = {0, 4},
        [SF_PC_DESC_SCOPE] = {4, 4},
        [SF_PC_DESC_SIZE] = {16, 8},
        [SF_CODELET_LENGTH] = {0, 4},
        [SF_CODELET_BYTECODE] = {4, 4},
        [SF_CODELET_DESCRIPTION] = {8, 8},
        [SF_CODELET_SIZE] = {16, 8},
        [SF_CONST_METHOD_SIZE] = {TOY_OBJECT_SIZE, 8},
        [SF_POOL_SIZE] = {TOY_OBJECT_SIZE, 8},
        [SF_THREAD_SIZE] = {TOY_OBJECT_SIZE, 8},
        [SF_SYMBOL_LENGTH] = {0, 2, true},
        [SF_SYMBOL_BODY] = {4, 8},
        [SF_ARRAY_LENGTH] = {0, 4},
        [SF_BYTE_ARRAY_DATA] = {4, 8},
        [SF_METHOD_ARRAY_DATA] = {8, 8},
        [SF_ANCHOR_SP] = {0, 8},
        [SF_ANCHOR_PC] = {8, 8},
        [SF_ANCHOR_FP] = {16, 8},
        [SF_THREAD_ANCHOR] = {TOY_ANCHOR, 8},
        [SF_CALL_WRAPPER_ANCHOR] = {TOY_ANCHOR, 8},
        [SF_THREAD_EXCEPTION_PC] = {TOY_EXCEPTION_PC, 8},
        [SF_THREAD_CONTINUATION_ENTRY] = {TOY_CONTINUATION_ENTRY, 8},
        [SF_DEOPT_ARRAY_ORIGINAL] = {0, 8},
        [SF_DEOPT_ARRAY_CALLER] = {64, 8},
    };
    static const enum sf_field statics[] = {
        SF_VM_MAJOR_VERSION,   SF_VM_SECURITY_VERSION, SF_VM_RELEASE,
        SF_FLAG_TABLE,         SF_FLAG_COUNT,          SF_CODE_CACHE_HEAPS,
        SF_INTERPRETER_CODE,   SF_CALL_STUB_RETURN,    SF_THREADS_LIST,
        SF_OOP_BASE,           SF_OOP_SHIFT,           SF_NARROW_KLASS_BASE,
        SF_NARROW_KLASS_SHIFT, SF_VM_SYMBOLS};
    for (unsigned i = 0; i < SF_FIELD_COUNT; i++)
        fields[i] = members[i].width
                        ? members[i]
                        : (struct sf_field_layout){i * (uint64_t)SF_WORD_SIZE, SF_WORD_SIZE};
    for (size_t i = 0; i < SF_COUNT_OF(statics); i++)
        fields[statics[i]].offset = toy_new(SF_WORD_SIZE);
    toy_remove(SF_CODE_CACHE_HEAP);
    toy_remove(SF_THREADS_FIRST);
    _Static_assert(SF_FIELD_COUNT * SF_WORD_SIZE <= TOY_ANCHOR, "the members do not overlap");
}

static void load_libjvm(void)
{
    static const struct sf_unwind_row rows[] = {{0x10, 0x20, 0}, {0x20, 0x30, 1}, {0x40, 0x50, 2}};
    static const struct sf_symbol functions[] = {
        {0x10, 0x10, "leaf"}, {0x20, 0x10, "framed"}, {0x40, 0x10, "start_thread"}};
    static struct sf_rule rules[3];
    static struct sf_modules modules = {&toy.libjvm, 1};
    const struct sf_arch_info *arch = toy.vm.arch;
    rules[0] = sf_entry_rule(arch);
    rules[1] = (struct sf_rule){SF_RULE_CALLER,
                                sf_in_register(arch->fp, 16),
                                sf_in_slot(arch->fp, 8),
                                {sf_in_slot(arch->fp, 0)}};
    rules[2].kind = SF_RULE_ROOT;
    uint64_t base = toy_new(LIBJVM_SIZE);
    toy.libjvm = (struct sf_module){.name = "libjvm.so",
                                    .base = base,
                                    .start = base,
                                    .end = base + LIBJVM_SIZE,
                                    .code_start = base,
                                    .code_end = base + 0x50,
                                    .data_start = base + 0x100,
                                    .data_end = base + LIBJVM_SIZE,
                                    .rows = rows,
                                    .row_count = SF_COUNT_OF(rows),
                                    .rules = rules,
                                    .rule_count = SF_COUNT_OF(rules),
                                    .functions = functions,
                                    .function_count = SF_COUNT_OF(functions)};
    memset(memory + (base - toy.start), 0xcc, 0x50);
    toy.leaf = base + 0x18;
    toy.framed = base + 0x28;
    toy.no_rule = base + 0x38;
    toy.root = base + 0x48;
    toy.vm.modules = &modules;
    toy.vm.stub_list = base + 0x188;
}

static void locate_code(void)
{
    toy.vm.heap_count = toy.vm.codelet_count = 0;
    assert_true(sf_code_cache_locate(&toy.vm));
}

static void reserve_code_cache(void)
{
    uint64_t start = toy_new(CODE_CACHE_SIZE);
    uint64_t segment_map = toy_new(CODE_CACHE_SIZE / TOY_SEGMENT);
    memset(memory + (segment_map - toy.start), 0xff, CODE_CACHE_SIZE / TOY_SEGMENT);
    uint64_t heap = WORDS(start, start + CODE_CACHE_SIZE, segment_map, [TOY_OBJECT_SIZE / 8] = 0);
    toy_set(heap, SF_CODE_HEAP_LOG2_SEGMENT, (uint64_t)__builtin_ctz(TOY_SEGMENT));
    uint64_t heaps = toy_new(TOY_OBJECT_SIZE);
    toy_set(heaps, SF_GROWABLE_LENGTH, 1);
    toy_set(heaps, SF_GROWABLE_DATA, WORDS(heap));
    toy_set(0, SF_CODE_CACHE_HEAPS, heaps);
    interpreter_queue = toy_new(TOY_OBJECT_SIZE);
    toy_set(interpreter_queue, SF_STUB_QUEUE_BUFFER, start);
    toy_set(0, SF_INTERPRETER_CODE, interpreter_queue);
    code_used = INTERPRETER_SIZE;
    locate_code();
}

void toy_start(enum sf_arch arch, int version)
{
    /* At the same address each time, the same pcs collide in the walker's caches. */
    if (!memory)
        memory = mmap((void *)0x200000000000, MEMORY_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    memset(memory, 0, memory_used);
    memory_used = 0;
    toy = (struct toy_jvm){.vm = {.arch = sf_arch_info(arch),
                                  .memory = {read_memory, NULL},
                                  .version = version,
                                  .code_entry_alignment = 32},
                           .start = (uintptr_t)memory};
    toy_new(0); /* nothing lies at the very start, so that no narrow oop is null */
    lay_out(toy.vm.layout.fields);
    sf_unexported_init(&toy.vm.facts, arch, version);
    load_libjvm();
    reserve_code_cache();
    toy.target = (struct sf_target){arch, toy.vm.memory, toy.vm.modules};
    toy.stack = toy_new(sizeof(uint64_t[TOY_STACK_WORDS]));
    toy.thread = toy_new(TOY_OBJECT_SIZE);
    toy_set(toy.thread, SF_THREAD_STATE, SF_THREAD_IN_JAVA);
    toy_set(toy.thread, SF_THREAD_STACK_SIZE, sizeof(uint64_t[TOY_STACK_WORDS]));
    toy_set(toy.thread, SF_THREAD_STACK_BASE, toy.stack + sizeof(uint64_t[TOY_STACK_WORDS]));
    toy.klass = toy_class("Toy", 0);
    toy_set(toy_get(toy.klass, SF_KLASS_POOL), SF_POOL_SOURCE_FILE,
            toy_pool_index(toy.klass, "Toy.java"));
}

uint64_t toy_symbol(const char *text)
{
    uint64_t symbol = toy_new(sf_vm_offset(&toy.vm, SF_SYMBOL_BODY) + strlen(text));
    toy_set(symbol, SF_SYMBOL_LENGTH, strlen(text));
    for (size_t i = 0; text[i]; i++)
        toy_write(symbol + sf_vm_offset(&toy.vm, SF_SYMBOL_BODY) + i, (uint8_t)text[i], 1);
    return symbol;
}

uint64_t toy_class(const char *name, uint64_t super)
{
    uint64_t klass = toy_new(TOY_OBJECT_SIZE);
    uint64_t pool = toy_new(TOY_OBJECT_SIZE + sizeof(uint64_t[4 * MAX_METHODS]));
    toy_set(pool, SF_POOL_HOLDER, klass);
    toy_set(pool, SF_POOL_LENGTH, 1);
    toy_set(klass, SF_KLASS_NAME, toy_symbol(name));
    toy_set(klass, SF_KLASS_SUPER, super);
    toy_set(klass, SF_KLASS_POOL, pool);
    toy_set(klass, SF_KLASS_METHODS, WORDS([MAX_METHODS] = 0));
    toy_set(klass, SF_KLASS_METHOD_IDS, WORDS([MAX_METHODS] = 0));
    return klass;
}

uint64_t toy_pool_index(uint64_t klass, const char *text)
{
    uint64_t pool = toy_get(klass, SF_KLASS_POOL);
    uint64_t index = add_to(pool, SF_POOL_LENGTH, 1);
    toy_write(pool + TOY_OBJECT_SIZE + index * SF_WORD_SIZE, toy_symbol(text), SF_WORD_SIZE);
    return index;
}

/* UNSIGNED5 has one byte for each number that is used here. Returns the next address. */
static uint64_t put_numbers(uint64_t address, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_in_range(numbers[i], 0, 190);
        toy_write(address++, numbers[i] + toy.vm.facts.excluded_bytes, 1);
    }
    return address;
}

void toy_fields(uint64_t klass, const char *const *names)
{
    uint64_t array = toy_new(TABLE_SIZE);
    uint64_t start = array + sf_vm_offset(&toy.vm, SF_BYTE_ARRAY_DATA);
    uint64_t end = start + 2;
    uint64_t count = 0;
    for (; names[count]; count++)
        end = put_numbers(
            end,
            (uint64_t[]){toy_pool_index(klass, names[count]), 0, (2 + count) * SF_WORD_SIZE, 0, 0},
            5);
    put_numbers(start, (uint64_t[]){count, 0}, 2);
    toy_set(array, SF_ARRAY_LENGTH, end - start);
    toy_set(klass, SF_KLASS_FIELD_STREAM, array);
    toy_set(klass, SF_KLASS_LAYOUT, (2 + count) * SF_WORD_SIZE);
}

uint64_t toy_method(uint64_t klass, const char *name)
{
    const uint64_t size = TOY_OBJECT_SIZE + 2 * TOY_CODE_SIZE;
    uint64_t method = toy_new(TOY_OBJECT_SIZE);
    uint64_t constant = toy_new(size);
    uint64_t methods = toy_get(klass, SF_KLASS_METHODS);
    uint64_t ids = toy_get(klass, SF_KLASS_METHOD_IDS);
    uint64_t number = add_to(methods, SF_ARRAY_LENGTH, 1);
    assert_true(number < MAX_METHODS);
    toy_write(methods + (1 + number) * SF_WORD_SIZE, method, SF_WORD_SIZE);
    toy_write(ids, 1 + number, SF_WORD_SIZE);
    toy_write(ids + (1 + number) * SF_WORD_SIZE, WORDS(method), SF_WORD_SIZE);
    toy_set(method, SF_METHOD_CONST, constant);
    toy_set(constant, SF_CONST_METHOD_POOL, toy_get(klass, SF_KLASS_POOL));
    toy_set(constant, SF_CONST_METHOD_WORDS, size / SF_WORD_SIZE);
    toy_set(constant, SF_CONST_METHOD_FLAGS, 1);
    toy_set(constant, SF_CONST_METHOD_CODE_SIZE, TOY_CODE_SIZE);
    toy_set(constant, SF_CONST_METHOD_NAME, toy_pool_index(klass, name));
    toy_set(constant, SF_CONST_METHOD_SIGNATURE, toy_pool_index(klass, "()V"));
    toy_set(constant, SF_CONST_METHOD_ID_NUMBER, number);
    for (int32_t bci = 0; bci < TOY_CODE_SIZE; bci++)
        toy_write(toy_bcp(method, bci), INVOKEVIRTUAL, 1);
    toy_write(toy_bcp(method, TOY_CODE_SIZE), 7, 1);
    return method;
}

uint64_t toy_native_method(uint64_t klass, const char *name)
{
    uint64_t method = toy_method(klass, name);
    toy_set(method, SF_METHOD_ACCESS_FLAGS, ACC_NATIVE);
    toy_set(toy_get(method, SF_METHOD_CONST), SF_CONST_METHOD_CODE_SIZE, 0);
    return method;
}

uint64_t toy_bcp(uint64_t method, int32_t bci)
{
    return sf_offset(toy_get(method, SF_METHOD_CONST) + TOY_OBJECT_SIZE, bci);
}

uint64_t toy_method_id(uint64_t method)
{
    uint64_t constant = toy_get(method, SF_METHOD_CONST);
    uint64_t holder = toy_get(toy_get(constant, SF_CONST_METHOD_POOL), SF_POOL_HOLDER);
    const uint64_t *ids = (const uint64_t *)(uintptr_t)toy_get(holder, SF_KLASS_METHOD_IDS);
    return ids[1 + toy_get(constant, SF_CONST_METHOD_ID_NUMBER)];
}

/* Returns the end of the code. */
static uint64_t assemble(uint64_t pc, const struct toy_line *lines)
{
    for (; lines->bytes; lines++) {
        if (lines->label)
            *lines->label = pc;
        pc += sf_bytes_from_hex(lines->bytes, memory + (pc - toy.start));
    }
    return pc;
}

uint64_t toy_blob(const char *name, int frame_words, const struct toy_line *lines)
{
    const struct sf_code_heap *heap = toy.vm.heaps;
    uint64_t block = heap->start + code_used;
    uint64_t blob = block + sf_vm_offset(&toy.vm, SF_HEAP_BLOCK_SIZE);
    uint64_t code = block + TOY_OBJECT_SIZE;
    uint64_t end = assemble(code, lines);
    uint64_t segments = (end - block) / TOY_SEGMENT + 1;
    for (uint64_t i = 0; i < segments; i++)
        toy_write(heap->segment_map + code_used / TOY_SEGMENT + i, i > 0 ? 1 + (i - 1) % 10 : 0, 1);
    code_used += segments * TOY_SEGMENT;
    assert_true(code_used <= CODE_CACHE_SIZE);
    toy_set(block, SF_HEAP_BLOCK_LENGTH, segments);
    toy_set(block, SF_HEAP_BLOCK_USED, 1);
    toy_set(blob, SF_BLOB_NAME, toy_string(name));
    toy_set(blob, SF_BLOB_SIZE, end + 1 - blob);
    toy_set(blob, SF_BLOB_FRAME_SIZE, (uint64_t)frame_words);
    toy_set(blob, SF_BLOB_CODE_BEGIN, code);
    toy_set(blob, SF_BLOB_CODE_END, end);
    return blob;
}

uint64_t toy_nmethod(uint64_t method, int tier, int frame_words, const struct toy_line *lines)
{
    static uint64_t compile_id;
    bool is_native = toy_get(method, SF_METHOD_ACCESS_FLAGS) & ACC_NATIVE;
    uint64_t blob = toy_blob(is_native ? "native nmethod" : "nmethod", frame_words, lines);
    toy_set(method, SF_METHOD_CODE, blob);
    toy_set(blob, SF_NMETHOD_METHOD, method);
    toy_set(blob, SF_NMETHOD_LEVEL, (uint64_t)tier);
    toy_set(blob, SF_NMETHOD_COMPILE_ID, ++compile_id);
    toy_set(blob, SF_NMETHOD_ENTRY_BCI, UINT64_MAX);
    toy_set(blob, SF_NMETHOD_VERIFIED_ENTRY, toy_get(blob, SF_BLOB_CODE_BEGIN));
    toy_set(blob, SF_NMETHOD_STUBS, toy_get(blob, SF_BLOB_CODE_END) - blob);
    toy_set(blob, SF_BLOB_MUTABLE_DATA, toy_new(TABLE_SIZE));
    /* The PcDescs grow down from the scopes, in which offset 0 stands for none. */
    toy_set(blob, SF_NMETHOD_IMMUTABLE_DATA, toy_new(2 * (size_t)TABLE_SIZE));
    toy_set(blob, SF_NMETHOD_PC_DESCS, TABLE_SIZE);
    toy_set(blob, SF_NMETHOD_SCOPES, TABLE_SIZE);
    toy_set(blob, SF_NMETHOD_IMMUTABLE_SIZE, TABLE_SIZE + 1);
    return blob;
}

/* Returns its decode offset. */
static uint64_t add_scope(uint64_t nmethod, struct sf_scope scope, uint64_t sender)
{
    uint64_t slot = add_to(nmethod, SF_BLOB_MUTABLE_SIZE, SF_WORD_SIZE);
    toy_write(toy_get(nmethod, SF_BLOB_MUTABLE_DATA) + slot, scope.method, SF_WORD_SIZE);
    uint64_t at = add_to(nmethod, SF_NMETHOD_IMMUTABLE_SIZE, 3);
    put_numbers(toy_get(nmethod, SF_NMETHOD_IMMUTABLE_DATA) + at,
                (uint64_t[]){sender, slot / SF_WORD_SIZE + 1, (uint64_t)scope.bci + 1}, 3);
    return at - TABLE_SIZE;
}

void toy_pc_desc(uint64_t nmethod, uint64_t pc, const struct sf_scope *chain)
{
    const struct sf_scope *scope = chain;
    uint64_t offset = 0;
    while (scope->method)
        scope++;
    while (scope > chain)
        offset = add_scope(nmethod, *--scope, offset);
    uint64_t size = sf_vm_offset(&toy.vm, SF_PC_DESC_SIZE);
    uint64_t data = toy_get(nmethod, SF_NMETHOD_IMMUTABLE_DATA);
    uint64_t first = add_to(nmethod, SF_NMETHOD_PC_DESCS, 0 - size);
    uint8_t *others = memory + (data + first - toy.start);
    memmove(others - size, others, TABLE_SIZE - first);
    toy_set(data + TABLE_SIZE - size, SF_PC_DESC_PC_OFFSET,
            pc - toy_get(nmethod, SF_BLOB_CODE_BEGIN));
    toy_set(data + TABLE_SIZE - size, SF_PC_DESC_SCOPE, offset);
}

uint64_t toy_stub(const char *name, const struct toy_line *lines)
{
    uint64_t blob = toy_blob("StubRoutines", 0, lines);
    uint64_t next = *(const uint64_t *)(uintptr_t)toy.vm.stub_list;
    uint64_t descriptor = WORDS(next, 0, toy_string(name), 0, 0, 0);
    toy_write(descriptor + toy.vm.facts.stub_descriptor.begin, toy_get(blob, SF_BLOB_CODE_BEGIN),
              SF_WORD_SIZE);
    toy_write(descriptor + toy.vm.facts.stub_descriptor.end, toy_get(blob, SF_BLOB_CODE_END),
              SF_WORD_SIZE);
    toy_write(toy.vm.stub_list, descriptor, SF_WORD_SIZE);
    return blob;
}

void toy_codelet(const char *description, int bytecode, const struct toy_line *lines)
{
    uint64_t codelet = toy.vm.interpreter_end;
    uint64_t end = assemble(codelet + toy.vm.code_entry_alignment, lines);
    for (; end % toy.vm.code_entry_alignment; end++)
        toy_write(end, 0xcc, 1);
    toy_set(codelet, SF_CODELET_LENGTH, end - codelet);
    toy_set(codelet, SF_CODELET_BYTECODE, (uint64_t)bytecode);
    toy_set(codelet, SF_CODELET_DESCRIPTION, toy_string(description));
    toy_set(interpreter_queue, SF_STUB_QUEUE_END, end - toy.vm.interpreter_start);
    locate_code();
}
