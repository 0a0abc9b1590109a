/* What the agent and the library need of a system and its C library. It takes no JVM, so it can run
 * wherever a release does. */
#include "walker/core/walk/reference.h"
#include "walker/live/os.h"
#include "walker/live/own_memory.h"
#include "walker/live/registers_here.h"
#include "walker/live/stack_switch.h"

#include <dlfcn.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#ifdef __APPLE__
#define AGENT "../lib/libsurefoot-agent.dylib"
#else
#define AGENT "../lib/libsurefoot-agent.so"
#endif

#define NEVER_NS (1000 * SF_NS_PER_SECOND)

static const char *program;

static void *symbol_of(const char *file, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", (int)(strrchr(program, '/') + 1 - program), program,
             file);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        fail_msg("%s", dlerror());
    return library ? dlsym(library, name) : NULL;
}

static void the_agent_loads_into_a_running_program(void **state)
{
    (void)state;
    uint32_t (*version)(void);
    void *symbol = symbol_of(AGENT, "surefoot_version");
    memcpy(&version, &symbol, sizeof version);
    assert_int_equal(version(), SUREFOOT_VERSION);
}

static void take_if_same_header(const struct sf_os_library *library, void *wanted)
{
    if (library->header == ((struct sf_os_library *)wanted)->header)
        *(struct sf_os_library *)wanted = *library;
}

static void the_loader_tells_of_a_new_library(void **state)
{
    (void)state;
    uint64_t changes = sf_os_library_changes();
    void *function = symbol_of("libplugin_a.so", "plugin_a");
    assert_int_not_equal(sf_os_library_changes(), changes);

    Dl_info truth;
    assert_true(dladdr(function, &truth));
    struct sf_os_library listed = {.header = (uintptr_t)truth.dli_fbase, .path = ""}, found;
    sf_os_visit_libraries(take_if_same_header, &listed);
    assert_non_null(strstr(listed.path, "libplugin_a.so"));
    assert_true(sf_os_library_below(&sf_own_memory, (uintptr_t)function, &found));
    assert_int_equal(found.header, listed.header);
}

static struct sf_os_wakeup wakeup;

static void ring(void)
{
    sf_os_wakeup_signal(&wakeup);
}

static void a_wait_ends_with_a_signal_or_in_time(void **state)
{
    (void)state;
    struct sf_error error;
    pthread_t thread;
    sf_os_wakeup_init(&wakeup);
    uint64_t start = sf_os_now_ns();
    sf_os_wakeup_wait(&wakeup, 20 * SF_NS_PER_MS);
    assert_true(sf_os_now_ns() - start >= 19 * SF_NS_PER_MS);

    ring();
    sf_os_wakeup_wait(&wakeup, NEVER_NS);
    assert_true(sf_os_start_thread("ringer", ring, &thread, &error));
    sf_os_wakeup_wait(&wakeup, NEVER_NS);
    pthread_join(thread, NULL);
}

static void a_key_is_found_by_its_value(void **state)
{
    pthread_key_t key, found;
    assert_int_equal(pthread_key_create(&key, NULL), 0);
    pthread_setspecific(key, state);
    assert_true(sf_os_find_thread_key((uintptr_t)state, &found));
    assert_int_equal(found, key);
}

static struct sf_walker *walker;
static struct sf_frame frames[64];
static struct sf_trace trace = {.frames = frames, .capacity = 64};
static volatile int calls; /* counted after each, so that none is a tail call */

static void walk(void *thread)
{
    sf_walk(walker, thread, &trace);
}

static void walk_from_context(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    struct sf_thread thread = {0};
    sf_registers_from_context(context, &thread.registers);
    walk(&thread);
}

/* As the agent does when it is given no context. */
static void walk_from_here(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    (void)context;
    struct sf_thread thread = {0};
    sf_registers_here(&thread.registers);
    sf_call_on_stack(&thread, walk, sf_os_map_stack(1 << 20));
}

static volatile uint64_t return_addresses[2];

__attribute__((noinline)) static void inner(void)
{
    return_addresses[0] = (uintptr_t)__builtin_return_address(0);
    raise(SIGUSR1);
    calls++;
}

__attribute__((noinline)) static void *outer(void *unused)
{
    return_addresses[1] = (uintptr_t)__builtin_return_address(0);
    inner();
    calls++;
    return unused;
}

static void expect_whole_stack(void (*handler)(int, siginfo_t *, void *), bool is_new_thread)
{
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    if (is_new_thread && pthread_create(&thread, NULL, outer, NULL) == 0)
        pthread_join(thread, NULL);
    else
        outer(NULL);
    size_t at = 0;
    while (at + 1 < trace.count && frames[at].pc != return_addresses[0])
        at++;
    assert_string_equal(sf_end_name(trace.end), "root");
    assert_int_equal(trace.gaps, 0);
    assert_true(at + 1 < trace.count && frames[at + 1].pc == return_addresses[1]);
}

static void a_walk_from_a_handler_goes_through_the_c_library_to_the_root(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_process *process = sf_process_open(getpid(), &error);
    assert_non_null(process);
    walker = sf_reference_create(sf_process_target(process), NULL, &error);
    for (int is_new_thread = 1; is_new_thread >= 0; is_new_thread--) {
        expect_whole_stack(walk_from_context, is_new_thread);
        expect_whole_stack(walk_from_here, is_new_thread);
    }
    sf_walker_destroy(walker);
    sf_process_close(process);
}

int main(int argc, char **argv)
{
    (void)argc;
    program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_loader_tells_of_a_new_library),
        cmocka_unit_test(a_wait_ends_with_a_signal_or_in_time),
        cmocka_unit_test(a_key_is_found_by_its_value),
        cmocka_unit_test(a_walk_from_a_handler_goes_through_the_c_library_to_the_root),
        cmocka_unit_test(the_agent_loads_into_a_running_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
