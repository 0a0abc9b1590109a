/* An agent whose threads spend their short lives holding malloc's lock, or taking and releasing the
 * dynamic loader's. They never call the JVM, so they have none of libjvm's thread-local storage,
 * like a compiler thread that is starting. */
#include <jvmti.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define THREADS 30
#define LIFE_NS 15000000
#define UNCACHED_SIZE 5000 /* smaller blocks come from a cache that needs no lock */

static void allocate(void)
{
    void *volatile block = malloc(UNCACHED_SIZE);
    free(block);
}

static int stop_at_once(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library, (void)size, (void)unused;
    return 1;
}

static void list_libraries(void)
{
    dl_iterate_phdr(stop_at_once, NULL);
}

static void *repeat(void *job)
{
    void (**function)(void) = job;
    for (struct timespec used = {0}; !used.tv_sec && used.tv_nsec < LIFE_NS;
         clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used)) {
        for (int i = 0; i < 1000; i++)
            (*function)();
    }
    return NULL;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread current)
{
    (void)jvmti, (void)env, (void)current;
    static void (*jobs[])(void) = {allocate, list_libraries};
    pthread_t thread;
    for (int i = 0; i < THREADS && !pthread_create(&thread, NULL, repeat, &jobs[i % 2]); i++)
        pthread_join(thread, NULL);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    jvmtiEnv *jvmti;
    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init};
    return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) ||
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
}
