/* Walks of stacks that are drawn in the made-up JVM, on x86-64. A drawing gives slots by their
 * index, from the top of the stack at 0. */
#ifndef SF_TESTS_TOY_WALK_H
#define SF_TESTS_TOY_WALK_H

#include "walker/core/tests/toy_jvm.h"

/* Pcs in the generated code that every JVM has. */
extern struct toy_pcs {
    uint64_t method_entry;
    uint64_t in_template, after_vm_call; /* in a bytecode's template */
    uint64_t after_invoke;               /* a return entry, which reloads the bcp register */
    uint64_t call_stub;                  /* its return address */
} toy_pcs;

/* Calls toy_start(), and generates that code. */
void toy_boot(int version);

/* A compiled method that makes one call, with a frame of four words. */
struct toy_code {
    uint64_t blob;
    uint64_t entry, body, after_call, epilogue;
    uint64_t call_stub, exception_handler, deopt_handlers[2];
};

/* The chain is that of the call, and ends with the compiled method. A native method gets a wrapper.
 */
struct toy_code toy_compile(int tier, const struct sf_scope *chain);

/* Writes the jump over its entry, and leaves its state alone. */
void toy_patch_entry(const struct toy_code *code);

#define SLOT(index) (toy.stack + (uint64_t)(index)*SF_WORD_SIZE)

#define AT_SLOT(index) [index]
#define LINKS(fp, caller_fp, caller_pc) AT_SLOT(fp) = (caller_fp), AT_SLOT((fp) + 1) = (caller_pc)
#define COMPILED(sp, caller_fp, caller_pc) LINKS((sp) + 2, caller_fp, caller_pc)
#define INTERPRETED(fp, method, bci, caller_sp, caller_fp, caller_pc)                              \
    AT_SLOT(-8 + (fp)) = toy_bcp(method, bci), AT_SLOT(-3 + (fp)) = (method),                      \
                 AT_SLOT(-1 + (fp)) = (caller_sp), LINKS(fp, caller_fp, caller_pc)
#define ENTRY(fp, wrapper, caller_fp, caller_pc)                                                   \
    AT_SLOT(-6 + (fp)) = (wrapper), LINKS(fp, caller_fp, caller_pc)
#define FIRST_ENTRY(fp) ENTRY(fp, toy_new(TOY_OBJECT_SIZE), 0, toy.root)

#define DRAW(...) toy_draw((const uint64_t[TOY_STACK_WORDS]){__VA_ARGS__})
void toy_draw(const uint64_t *words);

/* Sets the anchor of a JavaThread or a JavaCallWrapper, and returns that. */
uint64_t toy_anchor(uint64_t owner, uint64_t sp, uint64_t pc, uint64_t fp);

/* The toy's thread, with its sp at slot 0. */
struct sf_thread toy_thread_at(uint64_t pc, uint64_t fp);

/* A line for each frame: kind, name, bci, sp, how it was found, and flags. Then the end. */
void toy_expect_trace(const struct sf_trace *trace, const char *const *lines);
#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Also holds the accelerator to the reference on every route, with less room, and with each word of
 * the stack missing in turn. */
void toy_expect_walk(struct sf_thread thread, const char *const *lines);
#define EXPECT_WALK(thread, ...) toy_expect_walk(thread, LINES(__VA_ARGS__))

#endif
