/* Surefoot: walks the mixed stack of a HotSpot thread from its registers and memory.
 *
 * Describe the process as a struct sf_target, create a walker for it, then call sf_walk() for
 * each stack. A walk calls nothing in the JVM, takes no lock and allocates nothing. A walker
 * holds caches, so only one thread may use it at a time. */
#ifndef SUREFOOT_H
#define SUREFOOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The project's version, which the build takes from here. */
#define SUREFOOT_VERSION_MAJOR 0
#define SUREFOOT_VERSION_MINOR 1
#define SUREFOOT_VERSION_PATCH 0

/** One number that grows with each release: 1.2.3 is 1002003. */
#define SUREFOOT_VERSION                                                                           \
    (SUREFOOT_VERSION_MAJOR * 1000000 + SUREFOOT_VERSION_MINOR * 1000 + SUREFOOT_VERSION_PATCH)

/** The SUREFOOT_VERSION of the libsurefoot that is loaded. */
uint32_t sf_version(void);

enum sf_arch {
    SF_ARCH_X86_64,
    SF_ARCH_AARCH64,
};

/** The only door to the target. `read` copies all `size` bytes, or returns false. */
struct sf_memory {
    bool (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
};

/** Registers by DWARF number. Bit n of `known` says that value[n] is valid. */
#define SF_REGISTER_COUNT 32
struct sf_registers {
    uint64_t pc;
    uint64_t value[SF_REGISTER_COUNT];
    uint32_t known;
};

struct sf_thread {
    struct sf_registers registers;
    /** HotSpot's JavaThread, or 0. Without it, gaps cannot be bridged, and deoptimisation and
     * virtual threads cannot be followed. */
    uint64_t java_thread;
};

/** The native libraries of a process, with their unwind rules and symbols. */
struct sf_modules;

/** Everything it points to must outlive the walker. `modules` may change between walks. */
struct sf_target {
    enum sf_arch arch;
    struct sf_memory memory;
    const struct sf_modules *modules;
};

enum sf_frame_kind {
    SF_FRAME_INTERPRETED,
    SF_FRAME_COMPILED,
    SF_FRAME_INLINED, /**< part of the next compiled frame, whose pc and sp it shares */
    SF_FRAME_JNI,     /**< a native method's wrapper, compiled or interpreted */
    SF_FRAME_STUB,
    SF_FRAME_NATIVE,
    SF_FRAME_GAP, /**< frames may be missing here */
};

/** How the walk got from the frame above to this one. */
enum sf_found_by {
    SF_FOUND_BY_REGISTERS,
    SF_FOUND_BY_CFI,
    SF_FOUND_BY_FRAME_SIZE,
    SF_FOUND_BY_FLOW,
    SF_FOUND_BY_INTERPRETER_LINK,
    SF_FOUND_BY_SIGNAL_CONTEXT,
    SF_FOUND_BY_ANCHOR,
    SF_FOUND_BY_DEOPTIMIZATION,
    SF_FOUND_BY_CONTINUATION,
};

enum sf_compiler {
    SF_COMPILER_NONE,
    SF_COMPILER_C1,
    SF_COMPILER_C2,
    SF_COMPILER_JVMCI,
};

/** Where a pc lies in the life of its frame. */
enum sf_place {
    SF_PLACE_BODY,
    SF_PLACE_PROLOGUE,
    SF_PLACE_EPILOGUE,
    SF_PLACE_RETURN_POLL,
};

enum sf_frame_flag {
    SF_FRAME_OSR = 1 << 0,
    SF_FRAME_APPROXIMATE = 1 << 1, /**< the compiler left no record for exactly this pc */
    SF_FRAME_INTERRUPTED = 1 << 2, /**< pc is the next instruction, not a return address */
    SF_FRAME_FROZEN = 1 << 3,      /**< lives in a stack chunk in the Java heap */
    SF_FRAME_CARRIER = 1 << 4,     /**< first frame below a continuation's own frames */
    SF_FRAME_INFERRED = 1 << 5,    /**< found by a search, where no link led to it */
    /** From sf_prune_chains(), on an approximate chain: no record covers the pc at all, so the
     * chain is that of the next safepoint, which may be far away. */
    SF_FRAME_BORROWED = 1 << 6,
};

#define SF_NO_BCI INT32_MIN

struct sf_frame {
    uint64_t pc;
    uint64_t sp;
    uint64_t method;    /**< Java frames: HotSpot's Method; otherwise 0 */
    uint64_t method_id; /**< from sf_walk_java() and the agent: the jmethodID, or 0 */
    uint64_t stub_name; /**< stubs: the same for every frame of one stub; otherwise 0 */
    int32_t bci;        /**< -1 at a compiled method's entry; SF_NO_BCI where there is none */
    uint8_t kind;       /**< enum sf_frame_kind */
    uint8_t found_by;   /**< enum sf_found_by */
    uint8_t compiler;   /**< enum sf_compiler */
    uint8_t tier;       /**< 1 to 4 in compiled code; otherwise 0 */
    uint8_t place;      /**< enum sf_place */
    uint8_t flags;      /**< enum sf_frame_flag */
    uint8_t cause;      /**< gaps: the enum sf_end that made the walk bridge */
};

enum sf_end {
    SF_END_ROOT, /**< the thread's first frame, positively recognised */
    SF_END_UNREADABLE_STACK,
    SF_END_UNREADABLE_CODE,
    SF_END_UNKNOWN_CODE,
    SF_END_NO_UNWIND_RULE,
    SF_END_UNKNOWN_REGISTER,
    SF_END_BAD_RETURN_ADDRESS,
    SF_END_BAD_STACK_POINTER,
    SF_END_BAD_METADATA,
    SF_END_CONTINUATION,
    SF_END_TOO_DEEP,
};

struct sf_trace {
    struct sf_frame *frames; /**< in: room for `capacity` frames; out: innermost first */
    size_t capacity;
    size_t count;
    size_t gaps; /**< a walk is complete if it ends at SF_END_ROOT with no gap */
    enum sf_end end;
    uint64_t end_address; /**< the address that `end` is about */
};

/** Strings are never NULL, and are empty where unknown. They come from the target as they are
 * (modified UTF-8 at best), and last until the walker's next sf_describe(). */
struct sf_description {
    const char *class_name; /**< as java/lang/String */
    const char *name;       /**< the method, the stub, or the native symbol still mangled */
    const char *signature;
    const char *file;
    int32_t line; /**< 0 where unknown */
    const char *module;
    uint64_t module_offset;
    uint64_t symbol_offset;
};

struct sf_error {
    char message[512];
};

struct sf_walker;

/** A process on this machine, which may be the caller's own. */
struct sf_process;

/** Lists its libraries and reads their symbols. Returns NULL and fills `error` on failure.
 * It is up to the caller to hold a thread still while its stack is walked. */
struct sf_process *sf_process_open(int pid, struct sf_error *error);
void sf_process_close(struct sf_process *process);

/** Takes in the libraries that were loaded or unloaded since. No walk may be under way. */
bool sf_process_refresh(struct sf_process *process, struct sf_error *error);

const struct sf_target *sf_process_target(const struct sf_process *process);

/** Reads the target's VMStructs tables. Returns NULL and fills `error` on failure. The first call
 * sets Capstone's allocator (CS_OPT_MEM) to one that is safe in a walk, and falls back on malloc.
 */
struct sf_walker *sf_walker_create(const struct sf_target *target, struct sf_error *error);
void sf_walker_destroy(struct sf_walker *walker);

/** The JavaThread whose stack holds this address, or 0. Takes time linear in the threads. */
uint64_t sf_find_java_thread(const struct sf_walker *walker, uint64_t stack_address);

/** The registers in a ucontext_t of this machine, such as a signal handler is given. */
void sf_registers_from_context(const void *ucontext, struct sf_registers *registers);

void sf_walk(struct sf_walker *walker, const struct sf_thread *thread, struct sf_trace *trace);

/** The same Java frames, sooner and with their jmethodIDs. It passes over the native frames below
 * each call into Java, and ends at SF_END_ROOT after the last Java frame. */
void sf_walk_java(struct sf_walker *walker, const struct sf_thread *thread, struct sf_trace *trace);

/** Call it after a walk whose frames people will read. Where a chain is SF_FRAME_APPROXIMATE, only
 * its compiled method is certain. This drops the inlined frames and bcis that cannot be true, and
 * sets SF_FRAME_BORROWED. It is as safe in a signal handler as a walk. */
void sf_prune_chains(struct sf_walker *walker, struct sf_trace *trace);

/** Names a frame. The memory that the frame was walked in must still be readable. */
void sf_describe(struct sf_walker *walker, const struct sf_frame *frame,
                 struct sf_description *description);

/* Stable lower-case names, as in the JSON output. */
const char *sf_frame_kind_name(enum sf_frame_kind kind);
const char *sf_found_by_name(enum sf_found_by found_by);
const char *sf_compiler_name(enum sf_compiler compiler);
const char *sf_place_name(enum sf_place place);
const char *sf_end_name(enum sf_end end);

#ifdef __cplusplus
}
#endif

#endif
