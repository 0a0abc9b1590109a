#ifndef SF_LIVE_STACK_SWITCH_H
#define SF_LIVE_STACK_SWITCH_H

/* Calls the function on the stack that ends at `top`, which is aligned to 16 bytes. Debuggers and
 * other profilers can unwind through it. */
__attribute__((visibility("hidden"))) void sf_call_on_stack(void *argument,
                                                            void (*function)(void *), void *top);

#endif
