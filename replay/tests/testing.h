/* cmocka, and shorthand for building frames and stacks. */
#ifndef SF_REPLAY_TESTS_TESTING_H
#define SF_REPLAY_TESTS_TESTING_H

#include "replay/read/stack/stack.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static inline struct sf_stack_frame java(enum sf_frame_kind kind, const char *method, int32_t bci)
{
    return (struct sf_stack_frame){{.kind = (uint8_t)kind, .bci = bci},
                                   .names = {.class_name = "demo/App", .name = method}};
}

static inline struct sf_stack_frame native(const char *symbol, uint64_t offset)
{
    return (struct sf_stack_frame){
        {.kind = SF_FRAME_NATIVE, .bci = SF_NO_BCI},
        .names = {.name = symbol, .module = "libdemo.so", .module_offset = offset}};
}

static inline struct sf_stack_frame stub(const char *name)
{
    return (struct sf_stack_frame){{.kind = SF_FRAME_STUB, .bci = SF_NO_BCI}, .names.name = name};
}

static inline struct sf_stack_frame gap(enum sf_end cause)
{
    return (struct sf_stack_frame){
        .frame = {.kind = SF_FRAME_GAP, .bci = SF_NO_BCI, .cause = (uint8_t)cause}};
}

static inline struct sf_stack make_stack(enum sf_origin origin, const char *end,
                                         const struct sf_stack_frame *frames, size_t count)
{
    struct sf_stack stack = {.end = end};
    for (size_t i = 0; i < count; i++) {
        struct sf_stack_frame frame = frames[i];
        frame.origin = origin;
        assert_true(sf_stack_add(&stack, &frame));
    }
    return stack;
}

#define STACK(origin, end, ...)                                                                    \
    make_stack(origin, end, (struct sf_stack_frame[]){__VA_ARGS__},                                \
               SF_COUNT_OF(((struct sf_stack_frame[]){__VA_ARGS__})))
#define WALKED(end, ...) STACK(SF_ORIGIN_WALKED, end, __VA_ARGS__)
#define REPORTED(end, ...) STACK(SF_ORIGIN_REPORTED, end, __VA_ARGS__)

#endif
