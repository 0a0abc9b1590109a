#include "oracle/sample/redirected_return.h"

#include "oracle/jvm/code_events.h"

void sf_forget_redirected_return(struct sf_native_truth *native)
{
    uint64_t pc = native->generated.pc;
    const struct sf_code_event *code =
        native->reached_generated_code && native->is_caller ? sf_code_event_at(pc) : NULL;
    if (code && code->start == pc)
        native->claims[native->account.count - 2].pc = 0; /* the last frame, before the hole */
}
