/* An agent that embeds Surefoot: it prints the stack of the thread that ends the JVM. */
#include <stdio.h>
#include <surefoot.h>
#include <ucontext.h>
#include <unistd.h>

int Agent_OnLoad(void);
void Agent_OnUnload(void);

int Agent_OnLoad(void)
{
    return 0;
}

/* The pc, and the frame and stack pointers by their DWARF numbers. */
static struct sf_registers registers_of(const mcontext_t *machine)
{
#ifdef __aarch64__
    return (struct sf_registers){
        machine->regs[30], {[29] = machine->regs[29], [31] = machine->sp}, 1U << 29 | 1U << 31};
#else
    const unsigned long long *saved = (const unsigned long long *)machine->gregs;
    return (struct sf_registers){
        saved[REG_RIP], {[6] = saved[REG_RBP], [7] = saved[REG_RSP]}, 1U << 6 | 1U << 7};
#endif
}

void Agent_OnUnload(void)
{
    struct sf_error error;
    struct sf_process *process = sf_process_open(getpid(), &error);
    struct sf_walker *walker =
        process ? sf_walker_create(sf_process_target(process), &error) : NULL;
    if (!walker) {
        puts(error.message);
        return;
    }
    ucontext_t context;
    getcontext(&context);
    struct sf_thread thread = {registers_of(&context.uc_mcontext),
                               sf_find_java_thread(walker, (uint64_t)gettid())};
    struct sf_frame frames[64];
    struct sf_trace trace = {.frames = frames, .capacity = 64};
    sf_walk(walker, &thread, &trace);
    for (size_t i = 0; i < trace.count; i++) {
        struct sf_description names;
        sf_describe(walker, &frames[i], &names);
        printf("%s %s\n", names.class_name, names.name);
    }
    puts(sf_end_name(trace.end));
    sf_walker_destroy(walker);
    sf_process_close(process);
}
