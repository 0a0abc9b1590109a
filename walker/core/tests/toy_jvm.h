/* A made-up JVM in the test's own memory, with the structures of JDK 25 at offsets of its own.
 * Tests add the classes, code and frames that they need. */
#ifndef SF_TESTS_TOY_JVM_H
#define SF_TESTS_TOY_JVM_H

#include "walker/core/hotspot/method.h"
#include "walker/core/hotspot/nmethod.h"

/* Offsets in a JavaThread, for listings to use. The anchor is there in a JavaCallWrapper too. */
#define TOY_ANCHOR 0x500
#define TOY_EXCEPTION_PC 0x520
#define TOY_CONTINUATION_ENTRY 0x528

#define TOY_OBJECT_SIZE 0x600 /* room for any structure */
#define TOY_SEGMENT 64
#define TOY_CODE_SIZE 16 /* of a method's bytecodes */
#define TOY_STACK_WORDS 128

extern struct toy_jvm {
    struct sf_vm vm;
    struct sf_target target;
    struct sf_module libjvm;
    uint64_t start; /* of its memory */
    uint64_t stack;
    uint64_t thread; /* a JavaThread in Java code, with no anchor */
    uint64_t klass;  /* Toy, from Toy.java */

    /* Return addresses in C functions: with no frame, with an fp frame, with no rule, at the root.
     */
    uint64_t leaf, framed, no_rule, root;

    /* A read that touches the hole fails, but still fills its buffer: whoever overlooks the failure
     * then succeeds. */
    struct sf_range hole;
    struct sf_range reads[4096];
    size_t read_count;
} toy;

void toy_start(enum sf_arch arch, int version);

uint64_t toy_new(size_t size); /* zeroed */
uint64_t toy_copy(const void *bytes, size_t size);
uint64_t toy_string(const char *text);
void toy_write(uint64_t address, uint64_t value, size_t size);
void toy_set(uint64_t object, enum sf_field field, uint64_t value);
uint64_t toy_get(uint64_t object, enum sf_field field);

/* The JVM does not export it. */
void toy_remove(enum sf_field field);

#define WORDS(...)                                                                                 \
    toy_copy((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

uint64_t toy_symbol(const char *text);
uint64_t toy_class(const char *name, uint64_t super);
uint64_t toy_pool_index(uint64_t klass, const char *text); /* adds a Symbol to its constant pool */

/* Declares fields of a word each, which follow a header of two words. NULL ends the list. */
void toy_fields(uint64_t klass, const char *const *names);

/* Its signature is ()V, its jmethodID points at it, and its bytecodes are invokes on line 7. */
uint64_t toy_method(uint64_t klass, const char *name);
uint64_t toy_native_method(uint64_t klass, const char *name);
uint64_t toy_bcp(uint64_t method, int32_t bci);
uint64_t toy_method_id(uint64_t method);

struct toy_line {
    const char *bytes; /* in hex; NULL ends the listing */
    const char *text;
    uint64_t *label; /* gets the line's address; or NULL */
};

/* Each returns the CodeBlob. `frame_words` counts the return address. */
uint64_t toy_blob(const char *name, int frame_words, const struct toy_line *lines);
uint64_t toy_nmethod(uint64_t method, int tier, int frame_words, const struct toy_line *lines);

/* A blob with one routine, which is put at the head of the StubCodeDesc list. */
uint64_t toy_stub(const char *name, const struct toy_line *lines);

/* `bytecode` is -1 unless it is a template. */
void toy_codelet(const char *description, int bytecode, const struct toy_line *lines);

/* PcDescs are added in the order of their pcs. The chain is innermost first, and {0} ends it. */
void toy_pc_desc(uint64_t nmethod, uint64_t pc, const struct sf_scope *chain);
#define CHAIN(...) ((const struct sf_scope[]){__VA_ARGS__, {0}})

/* The condition holds, but not if any of the memory that it reads is missing. */
#define assert_needs_all_it_reads(condition)                                                       \
    do {                                                                                           \
        toy.read_count = 0;                                                                        \
        assert_true(condition);                                                                    \
        for (size_t left_ = toy.read_count; toy_next_hole(&left_);)                                \
            assert_false(condition);                                                               \
        assert_true(condition);                                                                    \
    } while (0)

/* Moves the hole to each of the first `*left` reads in turn, and at the end removes it. */
bool toy_next_hole(size_t *left);

#endif
