/* Finds an uncaught C++ exception, by the layouts of the Itanium C++ ABI. Its runtime keeps it in
 * thread-local storage, which takes the loader's private structures to find. But the frames that
 * threw it hold pointers to it, and its header has a signature. */
#include "replay/read/stopped/crash_reason.h"

#include <string.h>

/* _Unwind_Exception.exception_class: "GNUCC++\0" and "CLNGC++\0". */
#define GNU_EXCEPTION UINT64_C(0x474e5543432b2b00)
#define LLVM_EXCEPTION UINT64_C(0x434c4e47432b2b00)

/* Offsets from the _Unwind_Exception, which ends a __cxa_exception and precedes the object. */
enum {
    REFERENCE_COUNT = -96,
    TYPE = -80,
    HANDLER_COUNT = -40,
    OBJECT = 32,
};

/* In a std::type_info, and in the subclass for a class with one base. */
#define TYPE_NAME 8
#define TYPE_BASE 16
#define SINGLE_BASE_TYPE "N10__cxxabiv120__si_class_type_infoE"
#define MAX_BASES 16

#define MAX_SEARCHED_FRAMES 32
#define MAX_SEARCHED_WORDS 4096

static bool read_pointer(const struct sf_memory *memory, uint64_t object, int64_t offset,
                         uint64_t *pointer)
{
    return sf_read_word(memory, sf_offset(object, offset), pointer) && *pointer;
}

static bool read_type_name(const struct sf_memory *memory, uint64_t type,
                           char name[SF_MESSAGE_SIZE])
{
    uint64_t address = 0;
    return read_pointer(memory, type, TYPE_NAME, &address) &&
           sf_read_string(memory, address, name, SF_MESSAGE_SIZE) && name[0];
}

/* These two, and so most standard exceptions, point at what() right after their vtable. */
static bool has_standard_message(const struct sf_memory *memory, uint64_t type)
{
    char name[SF_MESSAGE_SIZE];
    for (int depth = 0; depth < MAX_BASES && read_type_name(memory, type, name); depth++) {
        if (strcmp(name, "St11logic_error") == 0 || strcmp(name, "St13runtime_error") == 0)
            return true;
        uint64_t vtable = 0;
        uint64_t type_of_type = 0;
        if (!read_pointer(memory, type, 0, &vtable) ||
            !read_pointer(memory, vtable, -SF_WORD_SIZE, &type_of_type) ||
            !read_type_name(memory, type_of_type, name) || strcmp(name, SINGLE_BASE_TYPE) != 0 ||
            !read_pointer(memory, type, TYPE_BASE, &type))
            break;
    }
    return false;
}

/* The runtime catches an exception before it terminates, which tells it from a stale one. */
static bool read_exception(struct sf_stopped_jvm *jvm, uint64_t header)
{
    const struct sf_memory *memory = &jvm->target.memory;
    uint64_t signature = 0;
    uint64_t type = 0;
    int32_t handlers = 0;
    char symbol[SF_MESSAGE_SIZE + 4] = "_ZTS";
    char *name = symbol + strlen(symbol);
    if (!sf_read_word(memory, header, &signature) ||
        (signature != GNU_EXCEPTION && signature != LLVM_EXCEPTION) ||
        !sf_read_i32(memory, sf_offset(header, HANDLER_COUNT), &handlers) || handlers <= 0 ||
        !read_pointer(memory, header, TYPE, &type) || !read_type_name(memory, type, name))
        return false;
    /* A star marks a type that is local to its file. */
    if (name[0] == '*')
        memmove(name, name + 1, strlen(name));

    static const char prefix[] = "typeinfo name for ";
    char text[SF_MESSAGE_SIZE];
    const char *shown = sf_demangle(symbol, text, sizeof text);
    shown = strncmp(shown, prefix, strlen(prefix)) == 0 ? shown + strlen(prefix) : name;
    jvm->crash.exception = sf_stopped_jvm_copy_text(jvm, shown);
    jvm->crash.abort = SF_ABORT_EXCEPTION;

    uint64_t what = 0;
    bool is_text = strcmp(name, "PKc") == 0;
    if ((is_text || has_standard_message(memory, type)) &&
        read_pointer(memory, header, OBJECT + (is_text ? 0 : SF_WORD_SIZE), &what) &&
        sf_read_message(memory, what, text, sizeof text))
        jvm->crash.message = sf_stopped_jvm_copy_text(jvm, text);
    return true;
}

/* The end of the stack that is in use by the frames from abort() to the one that terminates; or 0.
 */
static uint64_t find_terminating_frames(const struct sf_stack *stack)
{
    static const char *const functions[] = {"_ZSt9terminatev", "__cxa_throw", "__cxa_rethrow",
                                            "__cxa_call_terminate", "__gxx_personality_v0"};
    uint64_t end = 0;
    for (size_t i = 0; i + 1 < stack->frames.count && i < MAX_SEARCHED_FRAMES; i++) {
        for (size_t at = 0; at < SF_COUNT_OF(functions); at++) {
            if (strncmp(stack->frames.items[i].names.name, functions[at], strlen(functions[at])) ==
                0)
                end = stack->frames.items[i + 1].frame.sp;
        }
    }
    return end;
}

bool sf_read_uncaught_exception(struct sf_stopped_jvm *jvm, const struct sf_stack *stack)
{
    static const int64_t pointed_at[] = {0, OBJECT, TYPE, REFERENCE_COUNT};
    uint64_t end = find_terminating_frames(stack);
    uint64_t word = 0;
    for (uint64_t i = 0; end && i < MAX_SEARCHED_WORDS; i++) {
        uint64_t slot = stack->frames.items[0].frame.sp + i * SF_WORD_SIZE;
        if (slot >= end || !sf_read_word(&jvm->target.memory, slot, &word))
            break;
        for (size_t at = 0; at < SF_COUNT_OF(pointed_at); at++) {
            if (read_exception(jvm, sf_offset(word, -pointed_at[at])))
                return true;
        }
    }
    return false;
}
