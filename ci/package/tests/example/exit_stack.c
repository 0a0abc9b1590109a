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
    struct sf_thread thread = {.java_thread = sf_find_java_thread(walker, (uintptr_t)&context)};
    sf_registers_from_context(&context, &thread.registers);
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
