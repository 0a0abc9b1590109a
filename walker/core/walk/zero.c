/* The Zero VM runs Java in a C++ interpreter, and keeps Java frames on a stack of their own. */
#include "walker/core/walk/special_cases.h"

enum {
    MAX_THREAD_WORDS = 1024,
    MAX_STATE_SIZE = 512,
};

/* stack_zero.hpp. A frame is known by the address of its link, and grows down from there. */
enum {
    LINK_SLOT = 0,
    TYPE_SLOT = -SF_WORD_SIZE,
    OWN_SLOT = -2 * SF_WORD_SIZE, /* the call wrapper, or the interpreter state's link to itself */
    ENTRY_FRAME = 1,
    INTERPRETER_FRAME = 2,
};

struct zero_stack {
    uint64_t limit, base, sp, shadow_size;
    uint64_t top_frame;
};

struct interpreter_state {
    uint64_t thread, bytecode, locals, constants, method;
};

/* JavaThread::_zero_stack is not exported. It is recognised as the bounds of a stack that lies
 * inside the thread's own and starts with an entry frame. A thread that runs no Java has none. */
static uint64_t find_top_frame(const struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    struct sf_java_thread thread;
    if (!cursor->java_thread || !sf_java_thread_read(vm, cursor->java_thread, &thread))
        return 0;
    uint64_t words = sf_vm_offset(vm, SF_THREAD_SIZE) / SF_WORD_SIZE;
    for (uint64_t i = 0; i < words && i < MAX_THREAD_WORDS; i++) {
        struct zero_stack stack;
        uint64_t first[2];
        if (sf_read(&vm->memory, thread.address + i * SF_WORD_SIZE, &stack, sizeof stack) &&
            thread.stack.start <= stack.limit && stack.limit <= stack.sp &&
            stack.sp <= stack.base && stack.limit <= stack.top_frame &&
            stack.top_frame < stack.base && stack.base <= thread.stack.end &&
            sf_read(&vm->memory, stack.base - sizeof first, first, sizeof first) &&
            first[0] == ENTRY_FRAME && first[1] == 0)
            return stack.top_frame;
    }
    return 0;
}

static bool read_java_frame(const struct sf_cursor *cursor, uint64_t link, uint64_t state_address,
                            struct sf_frame *frame, bool *is_present)
{
    const struct sf_vm *vm = cursor->vm;
    struct interpreter_state state;
    struct sf_method method;
    if (link - state_address > MAX_STATE_SIZE ||
        !sf_read(&vm->memory, state_address, &state, sizeof state) ||
        state.thread != cursor->java_thread || !sf_method_read(vm, state.method, &method))
        return false;
    bool is_native = sf_method_is_native(vm, state.method);
    *frame = (struct sf_frame){
        .sp = link,
        .method = state.method,
        .method_id = cursor->is_java_only ? sf_method_id(vm, state.method) : 0,
        .bci = is_native ? SF_NO_BCI
                         : (int32_t)((state.bytecode - method.bytecodes.start) & UINT16_MAX),
        .kind = is_native ? SF_FRAME_JNI : SF_FRAME_INTERPRETED,
        .found_by = SF_FOUND_BY_INTERPRETER_LINK,
    };
    /* Having stepped past its last bytecode, it has returned. */
    *is_present = is_native || state.bytecode != method.bytecodes.end;
    return is_native ||
           state.bytecode - method.bytecodes.start <= method.bytecodes.end - method.bytecodes.start;
}

/* Lays the Java frames out backwards from the end of the trace's array. Until merge(), each one's
 * `pc` is the JavaCallWrapper that it runs under: an address on the native stack. */
static bool collect(struct sf_cursor *cursor, uint64_t link, size_t *count)
{
    const struct sf_memory *memory = &cursor->vm->memory;
    struct sf_trace *trace = cursor->trace;
    struct sf_frame *end = trace->frames + trace->capacity;
    size_t placed = 0;
    for (size_t steps = 0; link; steps++) {
        uint64_t next;
        uint64_t type;
        uint64_t own;
        bool is_present = false;
        /* The merge needs room for the Java frames twice. */
        if (steps > trace->capacity || trace->count + 2 * (*count + 1) > trace->capacity)
            return sf_cursor_fail(cursor, SF_END_TOO_DEEP, link);
        if (!sf_read_word(memory, sf_offset(link, LINK_SLOT), &next) ||
            !sf_read_word(memory, sf_offset(link, TYPE_SLOT), &type) ||
            !sf_read_word(memory, sf_offset(link, OWN_SLOT), &own))
            return sf_cursor_fail(cursor, SF_END_UNREADABLE_STACK, link);
        if ((next ? next <= link : type != ENTRY_FRAME) ||
            (type == INTERPRETER_FRAME &&
             !read_java_frame(cursor, link, own, end - *count - 1, &is_present)))
            return sf_cursor_fail(cursor, SF_END_BAD_METADATA, link);
        *count += is_present;
        for (; type == ENTRY_FRAME && placed < *count; placed++)
            (end - placed - 1)->pc = own;
        link = next;
    }
    return true;
}

static const struct sf_symbol *function_at(const struct sf_vm *vm, uint64_t address)
{
    const struct sf_module *module = sf_module_at(vm->modules, address);
    return module ? sf_module_function(module, address) : NULL;
}

/* The C++ function that starts the method, or NULL if libjvm has no symbols. */
static const struct sf_symbol *entry_function(const struct sf_vm *vm, uint64_t method)
{
    uint64_t entry;
    return sf_vm_read(vm, SF_METHOD_INTERPRETER_ENTRY, method, &entry) &&
                   sf_read_word(&vm->memory, entry, &entry)
               ? function_at(vm, entry)
               : NULL;
}

/* From the root up, each Java frame goes above the next activation of its entry function. Without
 * symbols it goes above the native frame that holds its call wrapper. Where the native frames end
 * before that one, it goes below them all. */
static void merge(const struct sf_vm *vm, struct sf_trace *trace, size_t java_count)
{
    struct sf_frame *java = trace->frames + trace->capacity - java_count;
    size_t natives = trace->count;
    trace->count += java_count;
    struct sf_frame *out = trace->frames + trace->count;
    const struct sf_symbol *usual = NULL; /* entries for accessors may fall back on it */
    const struct sf_frame *native = NULL; /* the last one moved */
    bool is_claimed = true;
    uint64_t reached = natives ? trace->frames[natives - 1].sp : 0;
    while (java_count > 0) {
        bool is_in_call = native && native->sp <= java->pc;
        const struct sf_symbol *entry = entry_function(vm, java->method);
        const struct sf_symbol *here = is_claimed ? NULL : function_at(vm, native->pc - 1);
        if (natives > 0 && java->pc && java->pc < reached &&
            !(is_in_call && (!entry || (here && (here == entry || here == usual))))) {
            *--out = trace->frames[--natives];
            native = out;
            is_claimed = false;
            continue;
        }
        usual = usual ? usual : entry;
        struct sf_frame frame = *java++;
        frame.pc = native ? native->pc : 0;
        *--out = frame;
        java_count--;
        is_claimed = true;
    }
}

void sf_interleave_zero_frames(struct sf_cursor *cursor)
{
    struct sf_trace *trace = cursor->trace;
    size_t count = 0;
    (void)collect(cursor, find_top_frame(cursor), &count);
    if (count == 0)
        return;
    /* The interpreter saves the bytecode pointer only at calls. */
    struct sf_frame *innermost = trace->frames + trace->capacity - 1;
    if (innermost->kind == SF_FRAME_INTERPRETED)
        innermost->flags |= SF_FRAME_APPROXIMATE;
    merge(cursor->vm, trace, count);
}
