/* An input is a source of stacks: a pack, a core file, an hs_err log or a running process. A reader
 * puts a struct sf_input first in its own struct and fills it in. Strings are NULL where unknown,
 * and are valid as long as the input. They are raw: the output formats escape them. */
#ifndef SF_REPLAY_READ_INPUT_INPUT_H
#define SF_REPLAY_READ_INPUT_INPUT_H

#include "replay/read/input/crash.h"
#include "replay/read/input/findings.h"
#include "replay/read/stack/stack.h"

#define SF_MAX_LIBRARIES 64

struct sf_input_options {
    const char *libraries[SF_MAX_LIBRARIES]; /* files that the target had under any name */
    size_t library_count;
    const char *sysroot;   /* where the target's / is on this machine; or NULL */
    const char *java_home; /* where the target's JDK is on this machine; or NULL */
    bool debuginfod;       /* missing files may be fetched from $DEBUGINFOD_URLS */
    bool virtual_threads;  /* list unmounted virtual threads too */
};

struct sf_vm_summary {
    const char *version; /* "21.0.10+7" */
    const char *arch;    /* "x86-64", "aarch64", or what else a log names */
    const char *os;      /* "linux", "macos", "windows" */
    uint64_t pid;        /* or 0 */
    char version_text[96];
};

/* NULL for an architecture that cannot be walked. */
const struct sf_arch_info *sf_vm_summary_arch(const struct sf_vm_summary *summary);

/* Sets `version` to the JDK's, as `java -version` gives it. */
struct sf_vm;
void sf_vm_summary_read_version(struct sf_vm_summary *summary, const struct sf_vm *vm);

/* Of a java.lang.Thread. What is unknown is 0. */
struct sf_java_attributes {
    uint64_t id;
    int32_t priority;
    bool is_daemon;
};

struct sf_input_thread {
    struct sf_thread thread;
    uint64_t stack_end; /* or 0 */
    uint64_t tid;       /* or 0 */
    const char *name;
    const char *state;     /* java.lang.Thread.State: "RUNNABLE" */
    const char *vm_state;  /* HotSpot's, without "_thread_": "in_native" */
    const char *label;     /* why a pack holds it, or which virtual thread it is or carries */
    uint64_t continuation; /* of an unmounted thread */
    uint64_t vm_thread;    /* HotSpot's Thread, Java or not; or 0 */
    uint64_t object;       /* its java.lang.Thread, or the virtual one that it carries; or 0 */
    const struct sf_wait *waiting_for; /* or NULL */
    struct sf_java_attributes java;
    bool crashed;
    bool unmounted; /* a virtual thread whose frames are all in the heap */
    const struct sf_stack
        *stored; /* frames stored in a pack, without the memory to walk them again; or NULL */
    const struct sf_stack *reported; /* the frames that the hs_err log lists; or NULL */
};

struct sf_input;
struct sf_image;

struct sf_input_ops {
    /* Makes thread `index` current; a crashed thread comes first. The result lasts until the next
     * call, and the target's memory is valid for that thread until then. */
    const struct sf_input_thread *(*thread)(struct sf_input *input, size_t index);

    /* NULL if sf_walk() can walk this input. An hs_err log lacks the JVM's structures, so its
     * reader has its own walk: that appends frames of SF_ORIGIN_WALKED, perhaps none, and sets the
     * stack's end. The caller merges in the reported frames. False if memory ran out. */
    bool (*walk)(struct sf_input *input, const struct sf_input_thread *thread,
                 struct sf_stack *stack);

    /* Frees what is the reader's own, and the input itself. */
    void (*close)(struct sf_input *input);
};

/* Sets the `contents` of a walked stack's Java frames. */
struct sf_frame_reader {
    /* False if memory ran out. */
    bool (*read)(struct sf_input *input, const struct sf_input_thread *thread,
                 struct sf_stack *stack);
    void (*destroy)(struct sf_frame_reader *reader); /* or NULL */
};

struct sf_input {
    const struct sf_input_ops *ops;
    bool numbered;                  /* its threads are snapshots, known by their index */
    bool native_only;               /* VMStructs are unreadable, so no Java frames */
    bool cut_off;                   /* the file ends early; a note says so */
    const char *kind;               /* "pack", "core", "hs_err" or "process" */
    const struct sf_target *target; /* may be NULL if there is an ops->walk */
    struct sf_walker *walker;       /* for `target`; NULL if there is an ops->walk */
    size_t thread_count;
    struct sf_vm_summary vm;
    const struct sf_crash *crash; /* or NULL */
    SF_ARRAY(char *) notes;       /* for the user: what the input lacks, and the effect */

    /* From sf_diagnose_hangs(), or as a pack stores them. */
    struct sf_findings findings;
    struct sf_frame_reader *frame_reader; /* or NULL */
    struct sf_pool pool;                  /* for what lasts as long as the input */

    /* The library at an address, and its base; or NULL. With no such function, C frames get only
     * the lines that are in `sources` already. */
    const struct sf_image *(*image_at)(struct sf_input *input, uint64_t address, uint64_t *base);
    struct json_object *sources; /* see sources.c */
};

/* Adds a note: one line with no full stop. False if memory ran out. */
bool sf_input_note(struct sf_input *input, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Frees the notes and the walker, then calls ops->close. Takes NULL. */
void sf_input_close(struct sf_input *input);

/* Each reader offers a function of this type, and read/open.c picks one by the file's first
 * bytes. What is neither a pack nor a core goes to the reader of logs. The error names the cause
 * but not the path. */
typedef struct sf_input *sf_input_reader(const char *path, const struct sf_input_options *options,
                                         struct sf_error *error);

#endif
