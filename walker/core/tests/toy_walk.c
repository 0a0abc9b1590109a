#include "walker/core/tests/toy_walk.h"

#include "walker/core/fast/fast.h"
#include "walker/core/walk/java_frames.h"
#include "walker/core/walk/reference.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define MAX_FRAMES 24
#define PADDING "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc"

struct toy_pcs toy_pcs;

void toy_boot(int version)
{
    toy_start(SF_ARCH_X86_64, version);
    /* clang-format off */
    toy_codelet("method entry point (kind = zerolocals)", -1, (const struct toy_line[]){
        {"55",       "push rbp",        &toy_pcs.method_entry},
        {"4889e5",   "mov rbp, rsp"},
        {"4155",     "push r13"},
        {"6a00",     "push 0"},
        {"53",       "push rbx"},
        {"41ff24da", "jmp [r10+rbx*8]"},
        {0}});
    toy_codelet("monitorenter", 194, (const struct toy_line[]){
        {"58",       "pop rax",             &toy_pcs.in_template},
        {"ffd0",     "call rax"},
        {"4c8b6dc0", "mov r13, [rbp-0x40]", &toy_pcs.after_vm_call},
        {"41ff24da", "jmp [r10+rbx*8]"},
        {0}});
    toy_codelet("invoke return entry points", -1, (const struct toy_line[]){
        {"488b65f0", "mov rsp, [rbp-0x10]", &toy_pcs.after_invoke},
        {"4c8b6dc0", "mov r13, [rbp-0x40]"},
        {"41ff24da", "jmp [r10+rbx*8]"},
        {0}});
    toy_stub("call_stub", (const struct toy_line[]){
        {"55",       "push rbp"},
        {"4889e5",   "mov rbp, rsp"},
        {"4883ec30", "sub rsp, 0x30"},
        {"ffd6",     "call rsi"},
        {"c9",       "leave",         &toy_pcs.call_stub},
        {"c3",       "ret"},
        {0}});
    /* clang-format on */
    toy.vm.call_stub_return = toy_pcs.call_stub;
}

struct toy_code toy_compile(int tier, const struct sf_scope *chain)
{
    struct toy_code code;
    const struct sf_scope *outermost = chain;
    while (outermost[1].method)
        outermost++;
    /* clang-format off */
    const struct toy_line lines[] = {
        {"55",         "push rbp", &code.entry},
        {"4883ec10",   "sub rsp, 0x10"},
        {"8b06",       "mov eax, [rsi]", &code.body},
        {"ffd0",       "call rax"},
        {"ffc0",       "inc eax", &code.after_call},
        {"4883c410",   "add rsp, 0x10", &code.epilogue},
        {"5d",         "pop rbp"},
        {"c3",         "ret"},
        {PADDING,      "int3"},
        {"e900000100", "jmp callee", &code.call_stub},
        {PADDING,      "int3"},
        {"e900000100", "jmp exception_blob", &code.exception_handler},
        {PADDING,      "int3"},
        {"e800000100", "call deoptimization_blob", &code.deopt_handlers[0]},
        {PADDING,      "int3"},
        {"e800000100", "call deoptimization_blob", &code.deopt_handlers[1]},
        {0},
    };
    /* clang-format on */
    code.blob = toy_nmethod(outermost->method, tier, 4, lines);
    toy_set(code.blob, SF_NMETHOD_STUBS, code.call_stub - code.blob);
    toy_set(code.blob, SF_NMETHOD_EXCEPTION_HANDLER, code.exception_handler - code.blob);
    toy_set(code.blob, SF_NMETHOD_DEOPT_HANDLER, code.deopt_handlers[0]);
    toy_set(code.blob, SF_NMETHOD_DEOPT_MH_HANDLER, code.deopt_handlers[1]);
    toy_set(code.blob, SF_NMETHOD_ORIGINAL_PC, SF_WORD_SIZE);
    if (!sf_method_is_native(&toy.vm, outermost->method))
        toy_pc_desc(code.blob, code.after_call, chain);
    return code;
}

void toy_patch_entry(const struct toy_code *code)
{
    toy_write(code->entry, 0x00010000e9, 5); /* jmp handle_wrong_method */
}

void toy_draw(const uint64_t *words)
{
    for (size_t i = 0; i < TOY_STACK_WORDS; i++)
        toy_write(SLOT(i), words[i], SF_WORD_SIZE);
}

uint64_t toy_anchor(uint64_t owner, uint64_t sp, uint64_t pc, uint64_t fp)
{
    toy_set(owner + TOY_ANCHOR, SF_ANCHOR_SP, sp);
    toy_set(owner + TOY_ANCHOR, SF_ANCHOR_PC, pc);
    toy_set(owner + TOY_ANCHOR, SF_ANCHOR_FP, fp);
    return owner;
}

struct sf_thread toy_thread_at(uint64_t pc, uint64_t fp)
{
    struct sf_thread thread = {.registers.pc = pc, .java_thread = toy.thread};
    sf_register_set(&thread.registers, SF_RSP, SLOT(0));
    sf_register_set(&thread.registers, SF_RBP, fp);
    return thread;
}

static void print_frame(FILE *out, struct sf_walker *walker, const struct sf_frame *frame)
{
    static const char *const flags[] = {" osr",     " approximate", " interrupted", " frozen",
                                        " carrier", " inferred",    " borrowed"};
    struct sf_description description;
    sf_describe(walker, frame, &description);
    if (frame->kind == SF_FRAME_GAP) {
        fprintf(out, "gap %s", sf_end_name(frame->cause));
        return;
    }
    fprintf(out, "%s %s",
            frame->kind == SF_FRAME_COMPILED ? sf_compiler_name(frame->compiler)
                                             : sf_frame_kind_name(frame->kind),
            *description.name ? description.name : "?");
    if (frame->bci != SF_NO_BCI)
        fprintf(out, "@%d", frame->bci);
    if (frame->sp >= SLOT(0) && frame->sp < SLOT(TOY_STACK_WORDS))
        fprintf(out, " sp=%d", (int)(frame->sp - SLOT(0)) / SF_WORD_SIZE);
    fprintf(out, " by %s", sf_found_by_name(frame->found_by));
    for (size_t i = 0; i < SF_COUNT_OF(flags); i++)
        fputs(frame->flags >> i & 1 ? flags[i] : "", out);
    if (frame->place != SF_PLACE_BODY && (frame->flags & SF_FRAME_INTERRUPTED))
        fprintf(out, " %s", sf_place_name(frame->place));
}

void toy_expect_trace(const struct sf_trace *trace, const char *const *lines)
{
    char found[MAX_FRAMES * 100] = "";
    char expected[sizeof found] = "";
    struct sf_walker *walker = sf_reference_create(&toy.target, &toy.vm, &(struct sf_error){0});
    FILE *out = fmemopen(found, sizeof found, "w");
    size_t gaps = 0;
    for (size_t i = 0; i < trace->count; i++) {
        fputc('\n', out);
        print_frame(out, walker, &trace->frames[i]);
        gaps += trace->frames[i].kind == SF_FRAME_GAP;
    }
    fprintf(out, "\n%s", sf_end_name(trace->end));
    fclose(out);
    sf_walker_destroy(walker);
    out = fmemopen(expected, sizeof expected, "w");
    for (; *lines; lines++)
        fprintf(out, "\n%s", *lines);
    fclose(out);
    assert_string_equal(found, expected);
    assert_int_equal(trace->gaps, gaps);
}

struct routes {
    struct sf_frame frames[2][MAX_FRAMES + 1];
    struct sf_java_frame java_frames[MAX_FRAMES + 1];
    struct sf_trace whole, java;
    struct sf_java_frames drop_in;
};

static void walk_all_routes(struct sf_walker *walker, const struct sf_thread *thread,
                            size_t capacity, struct routes *routes)
{
    struct sf_frame scratch[MAX_FRAMES];
    memset(routes, 0xa5, sizeof *routes);
    routes->whole = (struct sf_trace){routes->frames[0], capacity, 9, 9};
    routes->java = (struct sf_trace){routes->frames[1], capacity, 9, 9};
    routes->drop_in = (struct sf_java_frames){routes->java_frames, capacity};
    sf_walk(walker, thread, &routes->whole);
    sf_walk_java(walker, thread, &routes->java);
    sf_walk_java_frames(walker, thread, &(struct sf_trace){scratch, MAX_FRAMES}, &routes->drop_in);
    assert_int_equal(routes->frames[0][capacity].kind & routes->frames[1][capacity].kind &
                         routes->java_frames[capacity].bci,
                     0xa5);
}

static void expect_same_trace(const struct sf_trace *a, const struct sf_trace *b)
{
    assert_true(a->count == b->count && a->gaps == b->gaps && a->end == b->end &&
                a->end_address == b->end_address);
    for (size_t i = 0; i < a->count; i++)
        assert_memory_equal(&a->frames[i], &b->frames[i], offsetof(struct sf_frame, cause) + 1);
}

static void expect_same_java_frames(const struct sf_java_frames *a, const struct sf_java_frames *b)
{
    assert_true(a->count == b->count && a->is_whole == b->is_whole);
    for (size_t i = 0; i < a->count; i++)
        assert_true(a->frames[i].bci == b->frames[i].bci &&
                    a->frames[i].method_id == b->frames[i].method_id);
}

static void expect_same(struct sf_walker *fast, const struct sf_thread *thread,
                        const struct routes *reference)
{
    struct routes found;
    walk_all_routes(fast, thread, reference->whole.capacity, &found);
    expect_same_trace(&found.whole, &reference->whole);
    expect_same_trace(&found.java, &reference->java);
    expect_same_java_frames(&found.drop_in, &reference->drop_in);
}

/* The drop-in has the Java frames of a complete walk, with AGCT's bcis. */
static void check_drop_in(const struct routes *routes)
{
    struct sf_java_frame frames[MAX_FRAMES] = {0};
    struct sf_java_frames expected = {frames, .is_whole = true};
    for (size_t i = 0; i < routes->whole.count; i++) {
        const struct sf_frame *frame = &routes->whole.frames[i];
        int32_t bci = frame->bci == SF_NO_BCI ? -1 : frame->bci;
        assert_int_equal(frame->method_id, 0);
        if (frame->method)
            frames[expected.count++] = (struct sf_java_frame){
                frame->kind == SF_FRAME_JNI ? -3 : bci, toy_method_id(frame->method)};
    }
    if (routes->whole.end == SF_END_ROOT && routes->whole.gaps == 0)
        expect_same_java_frames(&routes->drop_in, &expected);
}

void toy_expect_walk(struct sf_thread thread, const char *const *lines)
{
    struct sf_error error;
    struct sf_in_process in_process = {.stack = {SLOT(0), SLOT(TOY_STACK_WORDS)}};
    struct sf_walker *reference = sf_reference_create(&toy.target, &toy.vm, &error);
    struct sf_walker *fast = sf_fast_create(&toy.target, &toy.vm, NULL, NULL, &error);
    struct sf_walker *agent = sf_fast_create(&toy.target, &toy.vm, &in_process, NULL, &error);
    struct routes routes;
    toy.read_count = 0;
    walk_all_routes(reference, &thread, MAX_FRAMES, &routes);
    size_t reads = toy.read_count;
    toy_expect_trace(&routes.whole, lines);
    check_drop_in(&routes);
    for (int round = 0; round < 3; round++) {
        expect_same(fast, &thread, &routes);
        expect_same(agent, &thread, &routes);
    }
    for (size_t capacity = routes.whole.count; capacity-- > 0;) {
        walk_all_routes(reference, &thread, capacity, &routes);
        assert_string_equal(sf_end_name(routes.whole.end), "too_deep");
        expect_same(fast, &thread, &routes);
    }
    while (toy_next_hole(&reads)) {
        if (!sf_range_holds(in_process.stack, toy.hole.start))
            continue;
        walk_all_routes(reference, &thread, MAX_FRAMES, &routes);
        expect_same(fast, &thread, &routes);
    }
    sf_walker_destroy(reference);
    sf_walker_destroy(fast);
    sf_walker_destroy(agent);
}
