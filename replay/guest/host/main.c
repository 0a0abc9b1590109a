/* surefoot-host LIBRARY SYMBOL MEMORY SOCKET: runs an in-process walker for `surefoot check`.
 * The last two are descriptors. */
#include "replay/guest/host/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

static struct sf_exchange *exchange;
static const struct sf_in_process_walker *walker;
static struct sf_error failure;

static bool fail(const char *what, const char *why)
{
    snprintf(failure.message, sizeof failure.message, "%s: %s", what, why);
    return false;
}

/* A pack's bytes are never executable. */
static bool change_access(void)
{
    for (size_t i = 0; i < exchange->change_count; i++) {
        const struct sf_access_change *change = &exchange->changes[i];
        if (mprotect((void *)change->address, change->size,
                     change->opens ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
            return fail("cannot put a snapshot in place", strerror(errno));
    }
    return true;
}

static bool start_walker(const char *path, const char *symbol)
{
    exchange->report.is_starting = true;
    sf_export_vm_variables(&exchange->variables);
    pthread_key_create(&exchange->jvm.thread_key, NULL);
    pthread_setspecific(exchange->jvm.thread_key, exchange->sample.java_thread);
    sf_faults_init(&exchange->report.fault);
    /* Lazily, since an agent may refer to functions of libjvm that its walker never calls. */
    void *library = dlopen(path, RTLD_LAZY);
    walker = library ? dlsym(library, symbol) : NULL;
    if (!walker)
        return fail("cannot load the walker", dlerror());
    if (walker->version != SF_IN_PROCESS_VERSION || !walker->walk)
        return fail(symbol, "it is no struct sf_in_process_walker of this version of Surefoot");
    exchange->report.has_declined = walker->start && !walker->start(&exchange->jvm);
    sf_faults_watch_guest();
    exchange->report.is_starting = false;
    return true;
}

static void call_walker(void)
{
    struct sf_walk_report *report = &exchange->report;
    struct sf_trace trace = {.frames = report->frames, .capacity = SF_GUEST_MAX_FRAMES};
    walker->walk(&exchange->sample, &trace);
    report->count = trace.count;
    report->end = trace.end;
}

static void walk(void)
{
    pthread_setspecific(exchange->jvm.thread_key, exchange->sample.java_thread);
    for (size_t i = 0; walker->add_stub && i < exchange->stub_count; i++) {
        const struct sf_new_stub *stub = &exchange->stubs[i];
        walker->add_stub(stub->name, (const void *)stub->start, stub->size);
    }
    exchange->report.fault.has_happened = false;
    static ucontext_t host, guest;
    getcontext(&guest);
    guest.uc_stack =
        (stack_t){.ss_sp = (void *)exchange->call_stack, .ss_size = exchange->call_stack_size};
    guest.uc_link = &host;
    makecontext(&guest, call_walker, 0);
    swapcontext(&host, &guest);
}

static bool serve_request(char **argv)
{
    if (!change_access() || (!walker && !start_walker(argv[1], argv[2])))
        return false;
    if (!exchange->report.has_declined)
        walk();
    fflush(stdout);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("surefoot-host is a part of `surefoot check`\n", stderr);
        return EXIT_FAILURE;
    }
    int memory = (int)strtol(argv[3], NULL, 10);
    int parent = (int)strtol(argv[4], NULL, 10);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    exchange = sf_map_layout(memory, argv, &failure);
    close(memory);
    fcntl(parent, F_SETFD, FD_CLOEXEC);
    char request;
    for (bool works = true; works && TEMP_FAILURE_RETRY(recv(parent, &request, 1, 0)) == 1;) {
        works = exchange && serve_request(argv);
        TEMP_FAILURE_RETRY(
            send(parent, failure.message, strlen(failure.message) + 1, MSG_NOSIGNAL));
    }
    _exit(EXIT_SUCCESS); /* the guest's destructors may look for a JVM */
}
