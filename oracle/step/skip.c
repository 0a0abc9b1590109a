#include "step/skip.h"

#include "step/own_jvm.h"

/* The second byte keeps the address after the breakpoint from being the start of other code. */
__asm__(".pushsection .text\n"
        "sf_skip_breakpoint: int3; int3\n"
        ".popsection");
extern const char sf_skip_breakpoint[] __attribute__((visibility("hidden")));

bool sf_is_skip_breakpoint(uint64_t pc)
{
    return pc == (uintptr_t)sf_skip_breakpoint;
}

static bool is_native(const struct sf_shadow_frame *frame)
{
    return frame && frame->kind == SF_SHADOW_NATIVE;
}

/* Only calls that the JVM's C++ code makes will do. It reads the return addresses of calls from
 * generated code, and other libraries may throw C++ exceptions through theirs. */
bool sf_skip_begin(struct sf_stepped_thread *thread)
{
    struct sf_shadow *shadow = &thread->shadow;
    const struct sf_module *jvm = NULL;
    for (size_t depth = 0;; depth++) {
        const struct sf_shadow_frame *callee = sf_shadow_below_top(shadow, depth);
        const struct sf_shadow_frame *caller = sf_shadow_below_top(shadow, depth + 1);
        if (!is_native(callee) || !is_native(caller))
            return false;
        jvm = jvm ? jvm : sf_module_of_jvm(sf_walkers_modules());
        if (caller->pc >= jvm->code_start && caller->pc < jvm->code_end) {
            thread->skips++;
            thread->skip = (struct sf_skip){(uint64_t *)callee->slot, caller->pc};
            *thread->skip.slot = (uintptr_t)sf_skip_breakpoint;
            shadow->count -= depth;
            return true;
        }
    }
}

void sf_skip_end(struct sf_stepped_thread *thread, ucontext_t *context)
{
    greg_t *pc = &context->uc_mcontext.gregs[REG_RIP];
    if (sf_is_skip_breakpoint((uint64_t)*pc))
        *pc = (greg_t)thread->skip.return_address;
    else if (thread->skip.slot)
        *thread->skip.slot = thread->skip.return_address;
    thread->skip.slot = NULL;
}
