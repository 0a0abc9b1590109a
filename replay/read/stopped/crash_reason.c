#include "replay/read/stopped/crash_reason.h"

#include "replay/read/stack/frame_text.h"
#include "walker/api/hotspot.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* VMErrorType (debug.hpp). Any other id is a signal's. */
#define INTERNAL_ERROR 0xe0000000
#define OOM_MALLOC_ERROR 0xe0000001
#define OOM_MPROTECT_ERROR 0xe0000003
#define OOM_JAVA_HEAP_FATAL 0xe0000004

/* A CompilerThread adds a dozen words to a JavaThread. */
#define MAX_COMPILER_THREAD_WORDS 64
#define TOP_TIER 4

/* VMError's members, which VMStructs does not export (vmError.hpp). From JDK 9 they are static. In
 * JDK 8 they are at these offsets in VMError::first_error. */
enum member {
    ID,
    MESSAGE,
    DETAIL,
    FILENAME,
    LINE,
    SIZE,
    MEMBER_COUNT
};

static const struct {
    const char *symbol;
    uint64_t offset;
} members[MEMBER_COUNT] = {
    [ID] = {"_ZN7VMError3_idE", 0},
    [MESSAGE] = {"_ZN7VMError8_messageE", 8},
    [DETAIL] = {"_ZN7VMError11_detail_msgE", 16},
    [FILENAME] = {"_ZN7VMError9_filenameE", 56},
    [LINE] = {"_ZN7VMError7_linenoE", 64},
    [SIZE] = {"_ZN7VMError5_sizeE", 88},
};

struct jvm_error {
    uint32_t id;
    int32_t line;
    uint64_t size;
    char message[SF_MESSAGE_SIZE], detail[SF_MESSAGE_SIZE], filename[SF_MESSAGE_SIZE];
};

bool sf_read_message(const struct sf_memory *memory, uint64_t address, char *out, size_t size)
{
    out[address ? sf_read_some(memory, address, out, size - 1) : 0] = '\0';
    for (char *at = strchr(out, '\n'); at; at = strchr(at, '\n'))
        *at = at[1] ? ' ' : '\0';
    return out[0];
}

static uint64_t find_variable(const struct sf_stopped_jvm *jvm, const struct sf_module *module,
                              const char *symbol)
{
    const struct sf_image *image =
        module ? sf_module_list_image(jvm->modules, module->start) : NULL;
    uint64_t address = image ? sf_image_find_variable(image, symbol) : 0;
    return address ? module->base + address : 0;
}

/* 0 if it cannot be read. */
static uint64_t word_at(const struct sf_memory *memory, uint64_t address)
{
    uint64_t word = 0;
    return address && sf_read_word(memory, address, &word) ? word : 0;
}

static bool read_error(const struct sf_stopped_jvm *jvm, struct jvm_error *error)
{
    const struct sf_memory *memory = &jvm->target.memory;
    const struct sf_module *libjvm = sf_module_of_jvm(jvm->target.modules);
    uint64_t object = word_at(memory, find_variable(jvm, libjvm, "_ZN7VMError11first_errorE"));
    uint64_t at[MEMBER_COUNT];
    for (size_t i = 0; i < MEMBER_COUNT; i++) {
        at[i] = object ? object + members[i].offset : find_variable(jvm, libjvm, members[i].symbol);
        error->id = (uint32_t)word_at(memory, at[ID]);
        if (error->id < INTERNAL_ERROR || error->id > OOM_JAVA_HEAP_FATAL)
            return false;
    }
    error->line = (int32_t)word_at(memory, at[LINE]);
    error->size = word_at(memory, at[SIZE]);
    sf_read_message(memory, word_at(memory, at[MESSAGE]), error->message, sizeof error->message);
    sf_read_message(memory, word_at(memory, at[FILENAME]), error->filename, sizeof error->filename);
    /* The static one is an array. */
    sf_read_message(memory, object ? word_at(memory, at[DETAIL]) : at[DETAIL], error->detail,
                    sizeof error->detail);
    return true;
}

/* Words it as the JVM's log does. */
bool sf_read_jvm_error(struct sf_stopped_jvm *jvm)
{
    struct jvm_error error;
    if (!read_error(jvm, &error))
        return false;
    char place[SF_MESSAGE_SIZE + 32] = "";
    const char *slash = strrchr(error.filename, '/');
    if (error.filename[0] && error.line > 0)
        snprintf(place, sizeof place, " (%s:%" PRId32 ")", slash ? slash + 1 : error.filename,
                 error.line);

    char text[4 * SF_MESSAGE_SIZE];
    const char *either = error.detail[0] ? error.detail : error.message;
    if (error.id >= OOM_MALLOC_ERROR && error.id <= OOM_MPROTECT_ERROR)
        snprintf(text, sizeof text, "Out of Memory Error%s; no %" PRIu64 " bytes for %s", place,
                 error.size, either);
    else
        snprintf(text, sizeof text, "Internal Error%s; %s: %s", place,
                 error.detail[0] && error.message[0] ? error.message : "Error", either);
    jvm->crash.message = sf_stopped_jvm_copy_text(jvm, text);
    jvm->crash.abort = sf_abort_of_jvm_message(text);
    return true;
}

/* __abort_msg points at a 32-bit size and then the text. The top frame is in the C library. */
bool sf_read_libc_message(struct sf_stopped_jvm *jvm, const struct sf_stack *stack)
{
    const struct sf_memory *memory = &jvm->target.memory;
    const struct sf_module *libc =
        stack->frames.count ? sf_module_at(jvm->target.modules, stack->frames.items[0].frame.pc)
                            : NULL;
    uint64_t message = word_at(memory, find_variable(jvm, libc, "__abort_msg"));
    char text[SF_MESSAGE_SIZE];
    if (!message || !sf_read_message(memory, message + sizeof(uint32_t), text, sizeof text))
        return false;
    jvm->crash.message = sf_stopped_jvm_copy_text(jvm, text);
    jvm->crash.abort = SF_ABORT_LIBC;
    return true;
}

static bool name_task(struct sf_stopped_jvm *jvm, const struct sf_vm *vm, uint64_t task)
{
    const struct sf_vm_entry *method = sf_vm_table_find(&vm->tables.fields, "CompileTask::_method");
    const struct sf_vm_entry *level =
        sf_vm_table_find(&vm->tables.fields, "CompileTask::_comp_level");
    int32_t tier = 0;
    if (!task || !method || !level || !sf_read_i32(&vm->memory, task + level->value, &tier) ||
        tier < 1 || tier > TOP_TIER)
        return false;
    struct sf_frame frame = {.kind = SF_FRAME_COMPILED,
                             .method = word_at(&vm->memory, task + method->value),
                             .bci = SF_NO_BCI};
    struct sf_description names;
    char name[SF_FRAME_TEXT_SIZE];
    sf_describe(jvm->input.walker, &frame, &names);
    if (!names.class_name[0] || !names.name[0] || names.signature[0] != '(')
        return false;
    jvm->crash.compiling =
        sf_stopped_jvm_copy_text(jvm, sf_frame_name(&frame, &names, name, sizeof name));
    return true;
}

/* VMStructs has no CompilerThread::_task, but no other of that class's own members is a task. */
bool sf_read_compile_task(struct sf_stopped_jvm *jvm, const struct sf_input_thread *thread)
{
    if (!thread->thread.java_thread || !thread->name || !strstr(thread->name, "CompilerThread"))
        return false;
    const struct sf_vm *vm = sf_walker_vm(jvm->input.walker);
    const struct sf_vm_entry *base = sf_vm_table_find(&vm->tables.types, "JavaThread");
    const struct sf_vm_entry *whole = sf_vm_table_find(&vm->tables.types, "CompilerThread");
    for (uint64_t i = 0; base && whole && i < MAX_COMPILER_THREAD_WORDS; i++) {
        uint64_t offset = base->value + i * SF_WORD_SIZE;
        if (offset < whole->value &&
            name_task(jvm, vm, word_at(&vm->memory, thread->thread.java_thread + offset)))
            return true;
    }
    return false;
}
