/* Where each Java frame of a walked stack keeps its values. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_ACTIVATION_H
#define SF_REPLAY_DIAGNOSE_FRAMES_ACTIVATION_H

#include "replay/diagnose/frames/stack_oops.h"
#include "replay/read/input/input.h"

/* The saved fp and the return address, which lie just below the caller's sp. */
#define SF_FRAME_LINK_SIZE (2 * (uint64_t)SF_WORD_SIZE)

enum sf_activation_kind {
    SF_ACTIVATION_UNKNOWN, /* it is being built, moved or replaced, or cannot be read */
    SF_ACTIVATION_INTERPRETED,
    SF_ACTIVATION_SCOPE,       /* of compiled code, at a safepoint */
    SF_ACTIVATION_NO_SCOPE,    /* of compiled code, anywhere else */
    SF_ACTIVATION_JNI_WRAPPER, /* a compiled one */
};

struct sf_activation {
    enum sf_activation_kind kind;
    struct sf_stack_frame *shown;
    bool is_innermost; /* of the thread's Java frames */
    struct sf_oop_format oops;
    uint64_t fp; /* the register, which compiled methods use for anything; or 0 */

    struct sf_nmethod nmethod;
    uint32_t scope;              /* its decode offset */
    const struct sf_frame *stub; /* that the compiled frame has called; or NULL */
    uint64_t saved_fp;           /* where its callee has saved the fp register; or 0 */
};

/* Calls `visit` for each Java frame, innermost first. */
void sf_visit_activations(struct sf_inspector *inspector, const struct sf_input_thread *thread,
                          struct sf_stack *stack,
                          void (*visit)(void *context, const struct sf_activation *activation),
                          void *context);

/* Reads a slot of an interpreted frame that points into the stack. */
bool sf_interpreter_pointer(const struct sf_vm *vm, uint64_t fp, int32_t slot, uint64_t *address);

typedef SF_ARRAY(struct sf_chunk) sf_chunk_list;

/* Lists up to `limit` stack chunks of a java.lang.VirtualThread, youngest first. */
void sf_list_chunks(struct sf_inspector *inspector, uint64_t virtual_thread, size_t limit,
                    sf_chunk_list *chunks);

#endif
