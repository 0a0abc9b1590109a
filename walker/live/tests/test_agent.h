/* What the agents of the tests and benchmarks share. Each defines the three functions below. */
#ifndef SF_TESTS_TEST_AGENT_H
#define SF_TESTS_TEST_AGENT_H

#include "surefoot_agent.h"
#include "walker/live/os.h"

#include <jvmti.h>

/* `options` lasts for good. */
bool test_load(JavaVM *vm, char *options, struct sf_error *error);
bool test_begin(jvmtiEnv *jvmti, struct sf_error *error);

/* Returns whether the test passed. If not, the JVM exits with 1. */
bool test_end(void);

#define EXPECT(condition) test_expect(condition, #condition, __LINE__)

extern _Atomic unsigned test_failures;

void test_expect(bool condition, const char *text, int line);

typedef void call_trace_function(struct surefoot_call_trace *trace, jint depth, void *ucontext);

/* NULL on threads that JVMTI has not seen start, or has seen end. Signal-safe. */
JNIEnv *test_env(void);

/* A walker apart from the agent's, for one thread at a time. */
struct sf_walker *test_walker_create(struct sf_error *error);

/* That walker's libraries. Neither may run while another thread walks with it, or refreshes. */
bool test_knows_code(const void *address);
bool test_refresh_libraries(struct sf_error *error);

/* sf_walk_java() with that walker, repeated as the agent's is if a collection meets it. */
void test_walk_java(struct sf_walker *walker, const struct sf_thread *thread,
                    struct sf_trace *trace);

/* Call it after each walk of that walker, which keeps copies of what it has read. */
void test_forget_memory(void);

/* The calling thread, for that walker. Signal-safe. */
struct sf_thread test_thread(const ucontext_t *context);

#endif
