/* Virtual threads, with frames in stack chunks and on their way in and out. */
#include "walker/core/tests/toy_walk.h"
#include "walker/core/walk/reference.h"
#include "walker/core/walk/special_cases.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* The ContinuationEntry, at the sp of enterSpecial. */
#define AT_ENTRY 40
#define CARRIER(continuation, parent)                                                              \
    [AT_ENTRY + 1] = (parent), [AT_ENTRY + 2] = (continuation),                                    \
                COMPILED(AT_ENTRY + 2, SLOT(52), toy_pcs.call_stub), FIRST_ENTRY(52)
#define CARRIER_TO_ROOT(found_by)                                                                  \
    "jni enterSpecial sp=40 by " found_by, "stub call_stub sp=46 by frame_size",                   \
        "native start_thread sp=54 by flow", "root"
#define FROM_ENTRY CARRIER_TO_ROOT("continuation carrier")
#define LEAF "native leaf sp=0 by registers interrupted"

/* In a chunk, pointers to the stack are distances in words. */
#define FROZEN_INTERPRETED(links, fp, method, bci, caller_sp)                                      \
    LINKS(links, (fp) - (links), toy_pcs.after_invoke),                                            \
        [(fp)-8] = toy_bcp(method, bci), [(fp)-7] = 2, [(fp)-3] = (method),                        \
        [(fp)-2] = (uint64_t)((links) + 2 - (fp)), [(fp)-1] = (uint64_t)((caller_sp) - (fp))
#define FROZEN_COMPILED(links, code) [(links) + 1] = (code).after_call

enum {
    HEADER_WORDS = 7,
    CHUNK_WORDS = 48
};

static uint64_t continuation_class, chunk_class, run;
static struct toy_code first, second, yield;
static uint64_t after_thaw, barrier, after_thaw_call, preempt_stub, switched, resumed;

static void generate_stubs(void)
{
    /* clang-format off */
    toy_stub("return barrier", (const struct toy_line[]){
        {"498ba728050000", "mov rsp, [r15+0x528]", &barrier},
        {"41ffd2",         "call r10"},
        {"4829c4",         "sub rsp, rax"},
        {"41ffd2",         "call r10"},
        {"488d60f0",       "lea rsp, [rax-16]",    &after_thaw_call},
        {"5d",             "pop rbp"},
        {"c3",             "ret"},
        {0}});
    toy_stub("preempt stub", (const struct toy_line[]){
        {"49c7870005000000000000", "mov qword ptr [r15+0x500], 0", &preempt_stub},
        {"498b8728050000",         "mov rax, [r15+0x528]"},
        {"4889c4",                 "mov rsp, rax"},
        {"7506",                   "jne .+8",                      &switched},
        {"4883c420",               "add rsp, 0x20"},
        {"5d",                     "pop rbp"},
        {"c3",                     "ret"},
        {"488d6c2420",             "lea rbp, [rsp+0x20]"},
        {"ffe0",                   "jmp rax",                      &resumed},
        {0}});
    toy_nmethod(toy_native_method(continuation_class, SF_CONTINUATION_ENTER), 0, 6, (const struct toy_line[]){
        {"55",         "push rbp"},
        {"4883ec20",   "sub rsp, 0x20"},
        {"e800000000", "call .+5"},
        {"41ffd2",     "call r10"},
        {"4883c420",   "add rsp, 0x20", &after_thaw},
        {"5d",         "pop rbp"},
        {"c3",         "ret"},
        {0}});
    /* clang-format on */
}

static void boot(void)
{
    toy_boot(25);
    continuation_class = toy_class(SF_CONTINUATION_CLASS, 0);
    toy_fields(continuation_class, LINES("parent", "tail"));
    chunk_class = toy_class("jdk/internal/vm/StackChunk", 0);
    toy_fields(chunk_class, LINES("parent", "size", "sp", "bottom", "pc"));
    generate_stubs();
    run = toy_method(toy.klass, "run");
    first = toy_compile(4, CHAIN({toy_method(toy.klass, "first"), 1}));
    second = toy_compile(4, CHAIN({toy_method(toy.klass, "second"), 2}));
    yield = toy_compile(0, CHAIN({toy_native_method(continuation_class, SF_CONTINUATION_YIELD)}));
    toy_set(toy.thread, SF_THREAD_CONTINUATION_ENTRY, SLOT(AT_ENTRY));
}

/* The frames end with the chunk. Its pc is that of the top one. */
static uint64_t new_chunk(uint64_t parent, uint64_t sp, uint64_t size, const uint64_t *stack)
{
    uint64_t words[HEADER_WORDS + CHUNK_WORDS] = {1,  chunk_class, parent,       size,
                                                  sp, size,        stack[sp - 1]};
    memcpy(words + HEADER_WORDS, stack, sizeof(uint64_t[CHUNK_WORDS]));
    return toy_copy(words, sizeof words);
}

#define CHUNK(parent, sp, size, ...)                                                               \
    new_chunk(parent, sp, size, (const uint64_t[CHUNK_WORDS]){__VA_ARGS__})
#define IN_CHUNK(chunk, index) ((chunk) + (uint64_t)(HEADER_WORDS + (index)) * SF_WORD_SIZE)
#define CONTINUATION(tail) WORDS(1, continuation_class, 0, tail)

static const struct sf_trace *walk_unmounted(uint64_t continuation, size_t capacity)
{
    static struct sf_frame frames[16];
    static struct sf_trace trace;
    trace = (struct sf_trace){frames, capacity, 9, 9};
    struct sf_walker *walker = sf_reference_create(&toy.target, &toy.vm, &(struct sf_error){0});
    sf_walk_continuation(walker, continuation, &trace);
    sf_walker_destroy(walker);
    assert_int_equal(trace.end_address, continuation);
    return &trace;
}

#define FIRST "c2 first@1 by continuation frozen"
#define RUN "interpreted run@5 by continuation frozen"
#define SECOND "c2 second@2 by continuation frozen"

/* first, run and second. The top is at `sp`: 2, 6, 18, or 22 if it is empty. */
static uint64_t three_frames(uint64_t parent, uint64_t sp)
{
    return CHUNK(parent, sp, 22, FROZEN_COMPILED(0, first), FROZEN_INTERPRETED(4, 16, run, 5, 18),
                 FROZEN_COMPILED(16, second));
}

static void an_unmounted_thread_has_the_frames_of_all_its_chunks(void **state)
{
    (void)state;
    boot();
    uint64_t oldest = CHUNK(0, 2, 15, FROZEN_INTERPRETED(0, 12, run, 5, 15));
    uint64_t continuation = CONTINUATION(three_frames(three_frames(oldest, 22), 2));
    const struct sf_trace *trace = walk_unmounted(continuation, 16);
    toy_expect_trace(trace, LINES(FIRST, RUN, SECOND, RUN, "root"));
    assert_int_equal(trace->frames[2].sp - trace->frames[0].sp, sizeof(uint64_t[16]));
    toy_expect_trace(walk_unmounted(continuation, 2), LINES(FIRST, RUN, "too_deep"));
    toy_expect_trace(walk_unmounted(CONTINUATION(0), 16), LINES("root"));
    toy_expect_trace(walk_unmounted(oldest, 16), LINES("continuation"));
    toy_expect_trace(walk_unmounted(CONTINUATION(three_frames(continuation, 18)), 16),
                     LINES(SECOND, "continuation"));
    uint64_t cycle = three_frames(0, 22);
    toy_write(cycle + 16, cycle, SF_WORD_SIZE);
    toy_expect_trace(walk_unmounted(CONTINUATION(cycle), 16), LINES("continuation"));
}

static void only_a_call_of_java_code_is_frozen_below_the_top(void **state)
{
    (void)state;
    boot();
    const uint64_t wrong_pcs[] = {0,
                                  toy.leaf,
                                  first.body,
                                  yield.after_call,
                                  after_thaw,
                                  barrier,
                                  toy_pcs.call_stub,
                                  toy_pcs.after_vm_call,
                                  toy_pcs.method_entry};
    for (size_t i = 0; i < SF_COUNT_OF(wrong_pcs); i++) {
        uint64_t chunk = three_frames(0, 2);
        toy_write(IN_CHUNK(chunk, 5), wrong_pcs[i], SF_WORD_SIZE);
        toy_expect_trace(walk_unmounted(CONTINUATION(chunk), 16), LINES(FIRST, "continuation"));
    }
    uint64_t preempted = three_frames(0, 6);
    toy_write(IN_CHUNK(preempted, 5), toy_pcs.after_vm_call, SF_WORD_SIZE);
    toy_expect_trace(walk_unmounted(CONTINUATION(preempted), 16), LINES(RUN, SECOND, "root"));
    toy_expect_trace(walk_unmounted(CONTINUATION(CHUNK(0, 2, 5, FROZEN_COMPILED(0, first))), 16),
                     LINES("continuation"));
}

static void a_freeze_may_have_overwritten_the_top_frames_links(void **state)
{
    (void)state;
    boot();
    uint64_t chunk = three_frames(0, 6);
    toy_write(IN_CHUNK(chunk, 4), SLOT(9), SF_WORD_SIZE);
    toy_write(IN_CHUNK(chunk, 5), barrier, SF_WORD_SIZE);
    toy_expect_trace(walk_unmounted(CONTINUATION(chunk), 16),
                     LINES(RUN " inferred", SECOND, "root"));
    const uint64_t damage[][2] = {
        {14, 0}, {14, (uint64_t)-11}, {13, 0}, {8, 0}}; /* last_sp, Method, bcp */
    for (size_t i = 0; i < SF_COUNT_OF(damage); i++) {
        chunk = three_frames(0, 6);
        toy_write(IN_CHUNK(chunk, 4), 0, SF_WORD_SIZE);
        toy_write(IN_CHUNK(chunk, damage[i][0]), damage[i][1], SF_WORD_SIZE);
        toy_expect_trace(walk_unmounted(CONTINUATION(chunk), 16), LINES("continuation"));
    }
    chunk = three_frames(0, 2);
    toy_write(IN_CHUNK(chunk, 4), SLOT(9), SF_WORD_SIZE);
    toy_expect_trace(walk_unmounted(CONTINUATION(chunk), 16), LINES(FIRST, "continuation"));
}

#define MOUNTED LEAF, "c2 second@2 sp=1 by cfi"

static void a_return_barrier_leads_through_the_chunks_to_the_carrier(void **state)
{
    (void)state;
    boot();
    DRAW(second.after_call, COMPILED(1, 0, barrier), CARRIER(CONTINUATION(three_frames(0, 2)), 0));
    const char *const *frames = LINES(MOUNTED, FIRST, RUN, SECOND, FROM_ENTRY);
    toy_expect_walk(toy_thread_at(toy.leaf, 0), frames);

    /* The entry of an inner continuation has been passed. */
    toy_write(SLOT(2), SLOT(AT_ENTRY), SF_WORD_SIZE);
    toy_set(toy.thread, SF_THREAD_CONTINUATION_ENTRY, SLOT(1));
    toy_expect_walk(toy_thread_at(toy.leaf, 0), frames);

    /* JDK 21 does not export the field. */
    toy_remove(SF_THREAD_CONTINUATION_ENTRY);
    toy_expect_walk(toy_thread_at(toy.leaf, 0), frames);
    toy_write(SLOT(2), 0, SF_WORD_SIZE);
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), MOUNTED, "continuation");
}

static void a_chunk_that_fails_part_of_the_way_is_a_gap(void **state)
{
    (void)state;
    boot();
    uint64_t chunk = three_frames(0, 2);
    toy_write(IN_CHUNK(chunk, 17), 0, SF_WORD_SIZE);
    DRAW(second.after_call, COMPILED(1, 0, barrier), CARRIER(CONTINUATION(chunk), 0));
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), MOUNTED, "gap continuation", FROM_ENTRY);
}

static void frames_that_a_freeze_has_copied_are_shown_once(void **state)
{
    (void)state;
    boot();
    const char *const yielding[] = {"jni doYield sp=1 by cfi", "c2 first@1 sp=5 by flow"};
    DRAW(yield.after_call, COMPILED(1, 0, first.after_call), COMPILED(5, 0, barrier),
         CARRIER(CONTINUATION(three_frames(0, 6)), 0));
    const char *const *frames = LINES(LEAF, yielding[0], yielding[1], RUN, SECOND, FROM_ENTRY);
    toy_expect_walk(toy_thread_at(toy.leaf, 0), frames);
    toy_write(SLOT(AT_ENTRY + 2), CONTINUATION(three_frames(0, 2)), SF_WORD_SIZE);
    toy_expect_walk(toy_thread_at(toy.leaf, 0), frames);

    /* The copy lacks a frame. */
    toy_write(SLOT(8), second.after_call, SF_WORD_SIZE);
    toy_write(SLOT(12), barrier, SF_WORD_SIZE);
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), LEAF, yielding[0], yielding[1],
                "c2 second@2 sp=9 by frame_size", "gap continuation", FROM_ENTRY);
}

static void jdk_19_yields_in_a_stub_and_has_a_shorter_entry(void **state)
{
    (void)state;
    boot();
    struct sf_unexported jdk_19;
    sf_unexported_init(&jdk_19, SF_ARCH_X86_64, 19);
    toy.vm.facts.continuation_entry = jdk_19.continuation_entry;
    uint64_t after_freeze, after_switch;
    /* clang-format off */
    toy_blob("cont_doYield", 2, (const struct toy_line[]){
        {"55",                     "push rbp"},
        {"4889e5",                 "mov rbp, rsp"},
        {"4989a700050000",         "mov [r15+0x500], rsp"},
        {"41ffd2",                 "call r10"},
        {"49c7870005000000000000", "mov qword ptr [r15+0x500], 0", &after_freeze},
        {"4885c0",                 "test rax, rax"},
        {"750d",                   "jne .+15"},
        {"498ba728050000",         "mov rsp, [r15+0x528]"},
        {"4883c420",               "add rsp, 0x20",                &after_switch},
        {"5d",                     "pop rbp"},
        {"c3",                     "ret"},
        {"c9",                     "leave"},
        {"c3",                     "ret"},
        {0}});
    /* clang-format on */
    /* The freeze has copied `first`, which is shown once. */
    DRAW(after_freeze, LINKS(1, 0, first.after_call), COMPILED(3, 0, barrier),
         [AT_ENTRY + 1] = CONTINUATION(three_frames(0, 2)),
         COMPILED(AT_ENTRY + 2, SLOT(52), toy_pcs.call_stub), FIRST_ENTRY(52));
    EXPECT_WALK(toy_thread_at(toy.leaf, SLOT(1)), LEAF, "stub cont_doYield sp=1 by cfi",
                "c2 first@1 sp=3 by flow", RUN, SECOND, FROM_ENTRY);

    struct sf_thread unmounted = toy_thread_at(after_switch, SLOT(1));
    sf_register_set(&unmounted.registers, SF_RSP, SLOT(AT_ENTRY));
    EXPECT_WALK(unmounted, "stub cont_doYield sp=40 by registers interrupted",
                "stub call_stub sp=46 by flow", "native start_thread sp=54 by flow", "root");
}

/* The thread is in the VM's thaw, with the room from `sp` up to the entry. */
static struct sf_thread thawing_at(uint64_t sp)
{
    struct sf_thread thread = toy_thread_at(toy.leaf, 0);
    toy_write(SLOT(sp - 1), after_thaw_call, SF_WORD_SIZE);
    sf_register_set(&thread.registers, SF_RSP, SLOT(sp - 1));
    return thread;
}

#define THAWING(sp, leaf_sp)                                                                       \
    "native leaf sp=" #leaf_sp " by registers interrupted", "stub return barrier sp=" #sp " by "   \
                                                            "cfi"

/* thaw_size(): the frames' 20 words, 2 of padding and a margin of 4. */
static void a_thaws_room_shows_where_the_chunks_top_was(void **state)
{
    (void)state;
    boot();
    DRAW(CARRIER(CONTINUATION(three_frames(0, 2)), 0));
    EXPECT_WALK(thawing_at(14), THAWING(14, 13), FIRST, RUN, SECOND, FROM_ENTRY);
    static const uint64_t new_tops[] = {6, 18, 22};
    for (size_t i = 0; i < SF_COUNT_OF(new_tops); i++) {
        DRAW(CARRIER(CONTINUATION(three_frames(three_frames(0, 18), new_tops[i])), 0));
        EXPECT_WALK(thawing_at(14), THAWING(14, 13), FIRST " inferred", RUN, SECOND, SECOND,
                    FROM_ENTRY);
        EXPECT_WALK(thawing_at(13), THAWING(13, 12), FIRST " inferred", RUN, SECOND, SECOND,
                    FROM_ENTRY);
        EXPECT_WALK(thawing_at(12), THAWING(12, 11), "gap continuation", FROM_ENTRY);
        EXPECT_WALK(thawing_at(15), THAWING(15, 14), "gap continuation", FROM_ENTRY);
    }
    DRAW(CARRIER(CONTINUATION(0), 0));
    EXPECT_WALK(thawing_at(14), THAWING(14, 13), "gap continuation", FROM_ENTRY);
}

static void a_slow_thaw_may_have_unlinked_its_chunk(void **state)
{
    (void)state;
    boot();
    const char *const thawed[] = {"c2 first@1 sp=32 by continuation inferred",
                                  "c2 second@2 sp=36 by frame_size"};
    DRAW(LINKS(30, 0, first.after_call), COMPILED(32, 0, second.after_call),
         COMPILED(36, 0, after_thaw), CARRIER(CONTINUATION(0), 0));
    EXPECT_WALK(thawing_at(28), THAWING(28, 27), thawed[0], thawed[1],
                "jni enterSpecial sp=40 by frame_size carrier", "stub call_stub sp=46 by flow",
                "native start_thread sp=54 by flow", "root");
    EXPECT_WALK(thawing_at(26), THAWING(26, 25), "gap continuation",
                FROM_ENTRY); /* too much room */

    /* The tail is now the chunk's parent. */
    toy_write(SLOT(39), barrier, SF_WORD_SIZE);
    EXPECT_WALK(thawing_at(28), THAWING(28, 27), "gap continuation", FROM_ENTRY);
    toy_write(SLOT(AT_ENTRY + 2), CONTINUATION(three_frames(0, 18)), SF_WORD_SIZE);
    EXPECT_WALK(thawing_at(28), THAWING(28, 27), thawed[0], thawed[1], SECOND, FROM_ENTRY);

    /* The same frames are left from an earlier thaw, and the tail is being thawed. */
    uint64_t tail = CHUNK(0, 6, 10, FROZEN_COMPILED(0, first), FROZEN_COMPILED(4, second));
    toy_write(SLOT(AT_ENTRY + 2), CONTINUATION(tail), SF_WORD_SIZE);
    toy_write(SLOT(35), first.after_call, SF_WORD_SIZE);
    EXPECT_WALK(thawing_at(28), THAWING(28, 27), FIRST " inferred", SECOND, FROM_ENTRY);

    /* A mount thaws no more than two frames. */
    DRAW(LINKS(26, 0, first.after_call), COMPILED(28, 0, first.after_call),
         COMPILED(32, 0, first.after_call), COMPILED(36, 0, after_thaw),
         CARRIER(CONTINUATION(0), 0));
    EXPECT_WALK(thawing_at(24), THAWING(24, 23), "gap continuation", FROM_ENTRY);
}

static void a_thawed_interpreted_frame_ends_at_its_last_sp(void **state)
{
    (void)state;
    boot();
    const char *const *found =
        LINES(THAWING(22, 21), "interpreted run@5 sp=26 by continuation inferred",
              "jni enterSpecial sp=40 by interpreter_link carrier", "stub call_stub sp=46 by flow",
              "native start_thread sp=54 by flow", "root");
    const char *const *not_found = LINES(THAWING(22, 21), "gap continuation", FROM_ENTRY);
    DRAW(LINKS(24, SLOT(36), toy_pcs.after_invoke),
         INTERPRETED(36, run, 5, SLOT(40), 0, after_thaw), CARRIER(CONTINUATION(0), 0));
    toy_expect_walk(thawing_at(22), not_found);
    toy_write(SLOT(34), SLOT(27), SF_WORD_SIZE); /* JDK 21 */
    toy_expect_walk(thawing_at(22), found);
    toy_write(SLOT(34), (uint64_t)-10, SF_WORD_SIZE);
    toy_expect_walk(thawing_at(22), found);
    toy_write(SLOT(34), (uint64_t)-8, SF_WORD_SIZE);
    toy_expect_walk(thawing_at(22), not_found);

    /* One that was preempted has none, and the VM anchors it. */
    toy_write(SLOT(34), 0, SF_WORD_SIZE);
    toy_write(SLOT(25), toy_pcs.after_vm_call, SF_WORD_SIZE);
    toy_expect_walk(thawing_at(22), found);
    toy_write(SLOT(28), 0, SF_WORD_SIZE); /* the bcp */
    toy_expect_walk(thawing_at(22), not_found);
    toy_write(SLOT(28), toy_bcp(run, 5), SF_WORD_SIZE);
    toy_anchor(toy.thread, SLOT(26), toy_pcs.after_vm_call, SLOT(36));
    EXPECT_WALK(thawing_at(22), THAWING(22, 21), "interpreted run@5 sp=26 by anchor", found[3],
                found[4], found[5], "root");
}

static void a_preempted_frame_stays_on_the_stack_until_the_stub_drops_it(void **state)
{
    (void)state;
    boot();
    uint64_t chunk = CHUNK(0, 2, 15, FROZEN_INTERPRETED(0, 12, run, 5, 15));
    DRAW(preempt_stub, INTERPRETED(12, run, 5, SLOT(40), 0, after_thaw),
         CARRIER(CONTINUATION(chunk), 0));
    const char *const carrier[] = {"jni enterSpecial sp=40 by interpreter_link carrier",
                                   "stub call_stub sp=46 by flow",
                                   "native start_thread sp=54 by flow"};
    EXPECT_WALK(toy_thread_at(toy.leaf, SLOT(12)), LEAF, "continuation");
    toy_write(IN_CHUNK(chunk, -1), toy_pcs.after_vm_call, SF_WORD_SIZE);
    EXPECT_WALK(toy_thread_at(toy.leaf, SLOT(12)), LEAF, "interpreted run@5 sp=1 by continuation",
                carrier[0], carrier[1], carrier[2], "root");
    EXPECT_WALK(
        toy_thread_at(switched - 3, SLOT(12)), "stub preempt stub sp=0 by registers interrupted",
        "interpreted run@5 sp=0 by continuation", carrier[0], carrier[1], carrier[2], "root");

    toy_write(IN_CHUNK(chunk, -3), 15, SF_WORD_SIZE); /* its sp: the chunk is empty */
    EXPECT_WALK(toy_thread_at(toy.leaf, SLOT(12)), LEAF, "continuation");

    /* From then on the stub runs in enterSpecial's frame. */
    struct sf_thread thread = toy_thread_at(switched, SLOT(44));
    sf_register_set(&thread.registers, SF_RSP, SLOT(AT_ENTRY));
    const char *const *frames =
        LINES("stub preempt stub sp=40 by registers interrupted", carrier[1], carrier[2], "root");
    toy_expect_walk(thread, frames);
    thread.registers.pc = resumed;
    toy_expect_walk(thread, frames);
}

static void a_deoptimised_frames_frozen_callers_come_before_the_carrier(void **state)
{
    (void)state;
    boot();
    uint64_t blob_pc;
    toy_blob("DeoptimizationBlob", 2, (const struct toy_line[]){{"c3", "ret", &blob_pc}, {0}});
    toy_set(toy.thread, SF_THREAD_DEOPT_ARRAY,
            WORDS([1] = first.after_call, [6] = SLOT(20), [9] = after_thaw, [14] = SLOT(AT_ENTRY)));
    /* Its top frame was preempted, but has no copy on the stack. */
    uint64_t chunk = three_frames(0, 6);
    toy_write(IN_CHUNK(chunk, 5), toy_pcs.after_vm_call, SF_WORD_SIZE);
    DRAW(CARRIER(CONTINUATION(chunk), 0));
    EXPECT_WALK(toy_thread_at(blob_pc, 0),
                "stub DeoptimizationBlob sp=0 by registers interrupted epilogue",
                "c2 first@1 sp=20 by deoptimization", RUN, SECOND,
                "jni enterSpecial sp=40 by deoptimization carrier", "stub call_stub sp=46 by flow",
                "native start_thread sp=54 by flow", "root");
}

static void under_zgc_a_thread_outside_java_code_has_a_stale_entry(void **state)
{
    (void)state;
    boot();
    uint64_t thread_class = toy_class("java/lang/Thread", 0);
    toy_fields(thread_class, LINES("cont"));
    toy_set(toy.thread, SF_THREAD_OBJECT,
            WORDS(WORDS(1, thread_class, CONTINUATION(three_frames(0, 18)))));
    toy.vm.zgc = (struct sf_zgc){SF_ZGC_SINGLE, .globals = WORDS(WORDS(WORDS(0)))};
    DRAW(second.after_call, COMPILED(1, 0, barrier), CARRIER(CONTINUATION(three_frames(0, 6)), 0));
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), MOUNTED, RUN, SECOND, FROM_ENTRY);
    toy_set(toy.thread, SF_THREAD_STATE, 10); /* _thread_blocked */
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), MOUNTED, SECOND, FROM_ENTRY);
    toy.vm.zgc.kind = SF_ZGC_NONE;
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), MOUNTED, RUN, SECOND, FROM_ENTRY);
}

static uint64_t innermost_entry(uint64_t java_thread)
{
    struct sf_walker *walker = sf_reference_create(&toy.target, &toy.vm, &(struct sf_error){0});
    uint64_t entry = sf_continuation_entry(walker, java_thread);
    sf_walker_destroy(walker);
    return entry;
}

static void an_entry_that_cannot_be_read_is_none(void **state)
{
    (void)state;
    boot();
    toy_write(toy.thread, UINT64_MAX, SF_WORD_SIZE); /* a decoy */
    assert_int_equal(innermost_entry(0), 0);
    assert_needs_all_it_reads(innermost_entry(toy.thread));
    toy_remove(SF_THREAD_CONTINUATION_ENTRY);
    assert_int_equal(innermost_entry(toy.thread), SLOT(AT_ENTRY));
    const uint64_t holes[] = {toy.vm.stub_list, barrier, toy.thread + TOY_CONTINUATION_ENTRY};
    for (size_t i = 0; i < SF_COUNT_OF(holes); i++) {
        toy.hole = (struct sf_range){holes[i], holes[i] + 1};
        assert_int_equal(innermost_entry(toy.thread), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unmounted_thread_has_the_frames_of_all_its_chunks),
        cmocka_unit_test(only_a_call_of_java_code_is_frozen_below_the_top),
        cmocka_unit_test(a_freeze_may_have_overwritten_the_top_frames_links),
        cmocka_unit_test(a_return_barrier_leads_through_the_chunks_to_the_carrier),
        cmocka_unit_test(jdk_19_yields_in_a_stub_and_has_a_shorter_entry),
        cmocka_unit_test(a_chunk_that_fails_part_of_the_way_is_a_gap),
        cmocka_unit_test(frames_that_a_freeze_has_copied_are_shown_once),
        cmocka_unit_test(a_thaws_room_shows_where_the_chunks_top_was),
        cmocka_unit_test(a_slow_thaw_may_have_unlinked_its_chunk),
        cmocka_unit_test(a_thawed_interpreted_frame_ends_at_its_last_sp),
        cmocka_unit_test(a_preempted_frame_stays_on_the_stack_until_the_stub_drops_it),
        cmocka_unit_test(a_deoptimised_frames_frozen_callers_come_before_the_carrier),
        cmocka_unit_test(under_zgc_a_thread_outside_java_code_has_a_stale_entry),
        cmocka_unit_test(an_entry_that_cannot_be_read_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
