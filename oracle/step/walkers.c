#include "oracle/step/walkers.h"

#include "oracle/jvm/agct.h"
#include "oracle/jvm/method_ids.h"
#include "oracle/jvm/threads.h"
#include "oracle/link/recorder_link.h"
#include "oracle/step/code_position.h"
#include "oracle/step/descriptions.h"
#include "oracle/step/guarded_memory.h"
#include "oracle/step/processor.h"
#include "oracle/step/shadow.h"
#include "walker/api/image.h"
#include "walker/api/inspection.h"
#include "walker/api/live.h"

#include <link.h>
#include <unistd.h>

#define MAX_WALK_FRAMES (SF_MAX_CLAIMS - 1)
#define TOP_FRAMES 4
#define SIGNAL_FRAME_SIZE 4096 /* with the red zone: a handler's own frames begin below them */
#define HANDLER_ROOM 49152     /* HotSpot's shadow zone leaves Java code more than this */

static struct sf_module_list *module_list;
static struct sf_modules modules; /* the walker's own copy */
static struct sf_vm vm;
static struct sf_walker *walker;
static struct sf_fast_path *fast_path;

/* The guarded view makes no system calls, so it has no reads to gather. */
static void expect_nothing(struct sf_in_process *self, uint64_t address, size_t size)
{
    (void)self;
    (void)address;
    (void)size;
}

/* With this the walkers load the stack and the code cache directly, as the agent's do. */
static struct sf_in_process in_process = {.expect = expect_nothing};

static struct sf_frame frames[MAX_WALK_FRAMES];
static struct sf_claim claims[MAX_WALK_FRAMES + 1];
static struct sf_agct_buffer buffers[SF_GRADED_COUNT];

static int count_library_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

static bool refresh(struct sf_error *error)
{
    static uint64_t known_changes;
    uint64_t changes = 0;
    dl_iterate_phdr(count_library_changes, &changes);
    if (changes == known_changes)
        return true;
    known_changes = changes;
    return sf_module_list_refresh(module_list, getpid(), error) &&
           sf_module_list_cover_all(module_list, error);
}

void sf_walkers_refresh(void)
{
    struct sf_error error;
    refresh(&error); /* what stays unknown shows as incomplete walks */
}

bool sf_walkers_init(struct sf_error *error)
{
    module_list = sf_module_list_create();
    if (!module_list)
        return sf_fail_no_memory(error);
    if (!refresh(error))
        return false;
    modules = *sf_walkers_modules();
    const struct sf_target target = {SF_HOST_ARCH, sf_guarded_memory, &modules};
    if (!sf_vm_init(&vm, &target, error))
        return false;
    sf_method_ids_init(&vm);
    walker = sf_fast_create(&target, &vm, &in_process, NULL, error);
    fast_path = walker ? sf_fast_path_create(walker, &in_process, MAX_WALK_FRAMES, error) : NULL;
    if (fast_path)
        sf_fast_path_expect_use(fast_path);
    return fast_path;
}

const struct sf_modules *sf_walkers_modules(void)
{
    return sf_module_list_published(module_list);
}

static uint64_t method_key(void *context, const struct sf_frame *frame)
{
    (void)context;
    return (uintptr_t)sf_id_of_method(frame->method);
}

/* Compiled linkers share one jmethodID, which is then right for the one that is running. */
static void fix_linker_id(struct sf_claim *top, uint64_t pc)
{
    if (!sf_may_be_linker((jmethodID)top->method))
        return;
    struct sf_code_position position = sf_code_position_at(pc);
    if (position.kind == SF_IN_NMETHOD && position.event &&
        top->method == (uintptr_t)position.event->method)
        top->method = (uintptr_t)position.method;
}

/* Empty unless sp is in it, and in no guard page. */
static struct sf_range stack_of(const struct sf_thread *thread)
{
    uint64_t sp = thread->registers.value[vm.arch->sp];
    struct sf_java_thread java;
    uint64_t word;
    bool is_readable = thread->java_thread &&
                       sf_java_thread_read(&vm, thread->java_thread, &java) &&
                       sf_range_holds(java.stack, sp) && sf_read_word(&vm.memory, sp, &word);
    return is_readable ? java.stack : (struct sf_range){0};
}

struct question {
    const ucontext_t *context;
    struct sf_step_walks *walks;
};

static void ask_others(void *argument)
{
    const struct question *question = argument;
    struct sf_step_walks *walks = question->walks;
    for (enum sf_graded other = SF_GRADED_AGCT; other < walks->count; other++) {
        walks->accounts[other] =
            sf_agct_ask(other, sf_probe_thread()->env, question->context, &buffers[other]);
        if (walks->accounts[other].count > 0)
            fix_linker_id(buffers[other].claims, sf_context_pc(question->context));
        walks->statuses[other] = buffers[other].status;
    }
}

/* A profiler's handler runs on the thread's own stack, and its walker may take the bounds of that
 * from a local variable. Only where there is no room does it stay on the stepper's signal stack. */
static void ask_others_as_a_profiler(struct sf_range stack, uint64_t sp, struct question question)
{
    uint64_t top = (sp - SIGNAL_FRAME_SIZE) & ~UINT64_C(15);
    uint64_t word;
    bool has_room = sf_range_holds(stack, top - HANDLER_ROOM) &&
                    sf_read_word(&vm.memory, top - HANDLER_ROOM, &word);
    /* While a handler of the program's runs, the signal stack is disarmed. */
    bool is_there_already = sf_range_holds(stack, (uintptr_t)&word);
    if (has_room && !is_there_already)
        sf_call_on_stack(&question, ask_others, (void *)top);
    else
        ask_others(&question);
}

void sf_walkers_ask(const ucontext_t *context, enum sf_compared_part part,
                    struct sf_step_walks *walks)
{
    struct sf_thread thread;
    struct sf_trace trace = {.frames = frames, .capacity = MAX_WALK_FRAMES};
    sf_probe_thread_state(context, &thread);
    modules = *sf_walkers_modules();
    uint64_t sp = thread.registers.value[vm.arch->sp];
    struct sf_range stack = stack_of(&thread);
    in_process.stack = (struct sf_range){stack.end ? sp : 0, stack.end};
    struct sf_comparison comparison = {0};
    if (part == SF_COMPARE_TOP)
        comparison = sf_fast_path_walk(
            fast_path, &thread, &(struct sf_trace){.frames = frames, .capacity = TOP_FRAMES});
    if (part == SF_COMPARE_STACK)
        comparison = sf_fast_path_walk(fast_path, &thread, &trace);
    else
        sf_walk(walker, &thread, &trace);
    *walks = (struct sf_step_walks){.count = sf_link_options()->guest_library[0] ? SF_GRADED_COUNT
                                                                                 : SF_GRADED_GUEST,
                                    .place = trace.count ? frames[0].place : SF_PLACE_BODY};
    if (sf_scorecard_add_comparison(&sf_link_shared()->scorecard, comparison, thread.registers.pc))
        walks->early_difference = comparison.difference;
    walks->accounts[SF_GRADED_SUREFOOT] = sf_account_of_trace(&trace, method_key, NULL, claims);
    walks->misdescription = sf_check_descriptions(walker, &trace, claims, &walks->misdescribed);
    ask_others_as_a_profiler(stack, sp, (struct question){context, walks});
}
