#include "oracle/step/skip.h"

bool sf_is_skip_breakpoint(uint64_t pc)
{
    return pc == (uintptr_t)sf_fixed_breakpoint;
}

static bool is_native(const struct sf_shadow_frame *frame)
{
    return frame && frame->kind == SF_SHADOW_NATIVE;
}

/* Only calls made by libjvm are skipped. The VM reads the return addresses of calls from
 * generated code, and other libraries may throw C++ exceptions through theirs. */
bool sf_skip_begin(struct sf_stepped_thread *thread, ucontext_t *context)
{
    struct sf_shadow *shadow = &thread->shadow;
    const struct sf_module *jvm = NULL;
    for (size_t depth = 0;; depth++) {
        const struct sf_shadow_frame *callee = sf_shadow_below_top(shadow, depth);
        const struct sf_shadow_frame *caller = sf_shadow_below_top(shadow, depth + 1);
        if (!is_native(callee) || !is_native(caller))
            return false;
        jvm = jvm ? jvm : sf_module_of_jvm(sf_walkers_modules());
        uint64_t *place =
            sf_return_address_place(context, callee->entry_sp, depth ? callee->fp : 0, caller->pc);
        if (place && jvm->code_start <= *place && *place < jvm->code_end) {
            thread->skips++;
            thread->skip = (struct sf_skip){place, *place};
            *place = (uintptr_t)sf_fixed_breakpoint;
            shadow->count -= depth;
            return true;
        }
    }
}

bool sf_skip_can_end_early(void)
{
    return sf_return_address_size > 0;
}

void sf_skip_end(struct sf_stepped_thread *thread, ucontext_t *context)
{
    if (sf_is_skip_breakpoint(sf_context_pc(context)))
        sf_context_set_pc(context, thread->skip.return_address);
    else if (thread->skip.place)
        *thread->skip.place = thread->skip.return_address;
    thread->skip.place = NULL;
}
