/* An agent that embeds libsurefoot: it prints the stack of the thread that ends the JVM.
 *
 *     cc -shared -fPIC -o libexit_stack.so exit_stack.c $(pkg-config --cflags --libs surefoot) */
#include <signal.h>
#include <stdio.h>
#include <surefoot.h>
#include <unistd.h>

int Agent_OnLoad(void);
void Agent_OnUnload(void);

static struct sf_walker *walker;
static struct sf_frame frames[64];
static struct sf_trace trace = {.frames = frames, .capacity = 64};

static void walk(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    struct sf_thread thread = {.java_thread = sf_find_java_thread(walker, (uintptr_t)&thread)};
    sf_registers_from_context(context, &thread.registers);
    sf_walk(walker, &thread, &trace);
}

int Agent_OnLoad(void)
{
    return sigaction(SIGURG, &(struct sigaction){.sa_sigaction = walk, .sa_flags = SA_SIGINFO},
                     NULL);
}

void Agent_OnUnload(void)
{
    struct sf_error error;
    struct sf_process *process = sf_process_open(getpid(), &error);
    walker = process ? sf_walker_create(sf_process_target(process), &error) : NULL;
    if (!walker) {
        puts(error.message);
        sf_process_close(process);
        return;
    }
    raise(SIGURG);
    for (size_t i = 0; i < trace.count; i++) {
        struct sf_description names;
        sf_describe(walker, &frames[i], &names);
        printf("%s %s\n", names.class_name, names.name);
    }
    puts(sf_end_name(trace.end));
    sf_walker_destroy(walker);
    sf_process_close(process);
}
