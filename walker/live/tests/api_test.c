/* The native methods of ApiTest.java: each calls the agent from a real signal handler. */
#include "walker/live/tests/api_test.h"
#include "walker/core/base/error.h"
#include "walker/live/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 4096
#define NATIVE_METHOD_BCI (-3)

static bool has_finished;
static jvmtiEnv *tool;
static void (*handler_body)(ucontext_t *context);

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    errno = EDOM;
    handler_body(context);
    EXPECT(errno == EDOM);
}

/* The handler of SIGVTALRM blocks every signal, and that of SIGUSR1 none. */
static void in_handler(int signal, void (*body)(ucontext_t *context))
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    if (signal == SIGVTALRM)
        sigfillset(&action.sa_mask);
    sigaction(signal, &action, NULL);
    handler_body = body;
    raise(signal);
}

static struct surefoot_call_frame java_frames[DEPTH + 1];
static _Alignas(max_align_t) char buffer[DEPTH * 300];
static const struct surefoot_trace *mixed;

static jint call_drop_in(JNIEnv *env, jint depth, ucontext_t *context)
{
    struct surefoot_call_trace trace = {env, 1, java_frames};
    surefoot_AsyncGetCallTrace(&trace, depth, context);
    return trace.num_frames;
}

static void walk_mixed(ucontext_t *context)
{
    mixed = surefoot_walk(context, buffer, sizeof buffer);
}

size_t count_frames(const struct surefoot_trace *trace, const char *class_name, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < trace->count; i++)
        count += strcmp(trace->frames[i].names.class_name, class_name) == 0 &&
                 strcmp(trace->frames[i].names.name, name) == 0;
    return count;
}

static jvmtiFrameInfo true_frames[DEPTH];
static jint true_count;

static void compare_down_to(jint depth, ucontext_t *context)
{
    jint count = depth < true_count ? depth : true_count;
    memset(java_frames, 0, sizeof java_frames);
    EXPECT(call_drop_in(test_env(), depth, context) == count && !java_frames[count].method_id);
    for (jint i = 0; i < count && !test_failures; i++) {
        EXPECT(java_frames[i].method_id == true_frames[i].method);
        EXPECT(java_frames[i].lineno == (i == 0 ? NATIVE_METHOD_BCI : true_frames[i].location));
    }
}

/* A small depth may end within an inline chain. */
static void compare(ucontext_t *context)
{
    EXPECT(call_drop_in(NULL, DEPTH, context) == -8);
    compare_down_to(DEPTH, context);
    for (jint depth = 1; depth <= 12; depth++)
        compare_down_to(depth, context);
    /* The second walk has its names from the cache. */
    (void)surefoot_walk(context, buffer, sizeof buffer);
    mixed = surefoot_walk(context, buffer, sizeof buffer);
}

static jint line_of(jvmtiFrameInfo frame)
{
    jint count = 0;
    jvmtiLineNumberEntry *table = NULL, best = {-1, 0};
    (*tool)->GetLineNumberTable(tool, frame.method, &count, &table);
    for (jint i = 0; i < count; i++)
        if (table[i].start_location <= frame.location &&
            table[i].start_location > best.start_location)
            best = table[i];
    (*tool)->Deallocate(tool, (unsigned char *)table);
    return best.line_number;
}

static void compare_names(void)
{
    jint index = 0;
    for (size_t i = 0; i < mixed->count && index < true_count && !test_failures; i++) {
        const struct sf_description *names = &mixed->frames[i].names;
        char *name, *signature;
        if (!mixed->frames[i].frame.method)
            continue;
        jvmtiFrameInfo truth = true_frames[index++];
        EXPECT(mixed->frames[i].frame.method_id == (uintptr_t)truth.method);
        (*tool)->GetMethodName(tool, truth.method, &name, &signature, NULL);
        EXPECT(strcmp(names->name, name) == 0 && strcmp(names->signature, signature) == 0);
        EXPECT(names->line == line_of(truth));
        (*tool)->Deallocate(tool, (unsigned char *)name);
        (*tool)->Deallocate(tool, (unsigned char *)signature);
    }
    EXPECT(index == true_count);
}

JNIEXPORT void Java_ApiTest_compareWithJvmti(void)
{
    (*tool)->GetStackTrace(tool, NULL, 0, DEPTH, true_frames, &true_count);
    if (!test_failures)
        in_handler(SIGUSR1, compare);
    if (!test_failures)
        compare_names();
}

static jint java_count;

static void walk_java(ucontext_t *context)
{
    java_count = call_drop_in(test_env(), DEPTH, context);
    walk_mixed(context);
    jint index = 0;
    for (const struct surefoot_frame *at = mixed->frames; at < mixed->frames + mixed->count; at++)
        EXPECT(at->frame.method_id ==
               (at->frame.method ? (uintptr_t)java_frames[index++].method_id : 0));
    EXPECT(index == java_count);
}

JNIEXPORT jint Java_Redefining_countFramesOf(JNIEnv *env, jclass type, jobject method)
{
    (void)type;
    jmethodID id = (*env)->FromReflectedMethod(env, method);
    in_handler(SIGUSR1, walk_java);
    EXPECT(java_count > 0);
    jint count = 0;
    for (jint i = 0; i < java_count; i++)
        count += java_frames[i].method_id == id;
    return count;
}

JNIEXPORT void Java_Redefining_redefine(JNIEnv *env, jclass type, jclass target, jbyteArray file)
{
    (void)type;
    jbyte *bytes = (*env)->GetByteArrayElements(env, file, NULL);
    const jvmtiClassDefinition definition = {target, (*env)->GetArrayLength(env, file),
                                             (const unsigned char *)bytes};
    EXPECT((*tool)->RedefineClasses(tool, 1, &definition) == JVMTI_ERROR_NONE);
    (*env)->ReleaseByteArrayElements(env, file, bytes, JNI_ABORT);
}

static void walk_into_small_buffers(ucontext_t *context)
{
    EXPECT(surefoot_walk(context, buffer, 8) == NULL);
    for (size_t size = sizeof *mixed; size < 4000; size += 13) {
        buffer[size] = 'x';
        mixed = surefoot_walk(context, buffer, size);
        EXPECT(mixed->end == SF_END_TOO_DEEP && mixed->outcome == SUREFOOT_INCOMPLETE);
        EXPECT(buffer[size] == 'x');
    }
    EXPECT(mixed->count > 5);
}

JNIEXPORT void Java_ApiTest_expectMixedFrames(JNIEnv *env, jclass type, jint recursions)
{
    (void)env;
    (void)type;
    in_handler(SIGUSR1, walk_mixed);
    EXPECT(mixed->outcome == SUREFOOT_EXACT && mixed->tid == sf_os_thread_id());
    EXPECT(count_frames(mixed, "", "Java_ApiTest_expectMixedFrames") == 1);
    EXPECT(count_frames(mixed, "ApiTest", "expectMixedFrames") == 1);
    EXPECT(count_frames(mixed, "ApiTest", "descend") == (size_t)recursions);
    EXPECT(count_frames(mixed, "ApiTest", "main") == 1);
    in_handler(SIGUSR1, walk_into_small_buffers);
}

static void walk_without_stack(ucontext_t *context)
{
    const size_t size = 1 << 20;
    char *gone = sf_os_map(size);
    sf_os_unmap(gone, size);
    ucontext_t moved = *context;
#if defined(__APPLE__)
    __typeof__(*moved.uc_mcontext) machine = *moved.uc_mcontext;
    moved.uc_mcontext = &machine;
#ifdef __x86_64__
    machine.__ss.__rsp = machine.__ss.__rbp = (uint64_t)(gone + size / 2);
#else
    machine.__ss.__sp = machine.__ss.__fp = (uint64_t)(gone + size / 2);
#endif
#elif defined(__x86_64__)
    moved.uc_mcontext.gregs[REG_RSP] = moved.uc_mcontext.gregs[REG_RBP] = (greg_t)(gone + size / 2);
#else
    moved.uc_mcontext.sp = moved.uc_mcontext.regs[29] = (uint64_t)(gone + size / 2);
#endif
    walk_mixed(&moved);
    EXPECT(mixed->outcome == SUREFOOT_INCOMPLETE);
    EXPECT(sf_trace_cause(mixed) == SF_END_UNREADABLE_STACK);
}

JNIEXPORT void Java_ApiTest_walkUnmappedStack(void)
{
    in_handler(SIGUSR1, walk_without_stack);
    in_handler(SIGVTALRM, walk_without_stack);
}

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER; /* holds the receiver back */
static uint64_t next_tag = UINT64_MAX - 5, next_delivered_tag = UINT64_MAX - 5;
static bool was_accepted;
static const char *wanted_class = "", *wanted_method = "";
static size_t wanted_frames;

static void receive(const struct surefoot_trace *trace, void *context)
{
    pthread_mutex_lock(context);
    EXPECT(trace->tag == next_delivered_tag++);
    wanted_frames += count_frames(trace, wanted_class, wanted_method);
    pthread_mutex_unlock(context);
}

static void request(ucontext_t *context)
{
    was_accepted = surefoot_request(context, next_tag);
    next_tag += was_accepted;
}

JNIEXPORT void Java_ApiTest_requestTrace(void)
{
    in_handler(SIGUSR1, request);
}

JNIEXPORT void Java_ApiTest_holdDeliveries(void)
{
    struct sf_error error;
    EXPECT(surefoot_set_receiver(receive, &gate, &error));
    pthread_mutex_lock(&gate);
    Java_ApiTest_requestTrace();
}

static size_t count_delivered(const char *class_name, const char *method)
{
    struct sf_error error;
    wanted_class = class_name;
    wanted_method = method;
    wanted_frames = 0;
    pthread_mutex_unlock(&gate);
    EXPECT(surefoot_set_receiver(NULL, NULL, &error));
    EXPECT(next_delivered_tag == next_tag);
    return wanted_frames;
}

static void receive_second_embedders(const struct surefoot_trace *trace, void *received)
{
    const struct surefoot_frame *frame = trace->frames;
    while (frame < trace->frames + trace->count - 1 && !frame->frame.method)
        frame++;
    EXPECT(trace->tag == 4711 && frame->frame.method_id == (uintptr_t)true_frames[0].method);
    ++*(unsigned *)received;
}

/* The first embedder's receiver is stuck, and its queue is full. */
static void be_a_second_embedder(void)
{
    struct sf_error error;
    struct surefoot_counts counts;
    unsigned received = 0;
    (*tool)->GetStackTrace(tool, NULL, 0, 1, true_frames, &true_count);
    surefoot_handle handle = surefoot_open(receive_second_embedders, &received, &error);
    EXPECT(surefoot_handle_request(handle, NULL, NULL, 4711) == SUREFOOT_OK);
    EXPECT(surefoot_stop(handle, &counts, &error) && received == 1);
    EXPECT(counts.requests == 1 && counts.outcomes[SUREFOOT_EXACT] == 1);
    EXPECT(surefoot_handle_request(handle, NULL, NULL, 4711) == SUREFOOT_BAD_HANDLE);
}

JNIEXPORT void Java_ApiTest_countRequests(void)
{
    Java_ApiTest_requestTrace();
    EXPECT(!was_accepted);
    uint64_t first_tag = next_tag;
    Java_ApiTest_holdDeliveries();
    for (unsigned i = 0; was_accepted && i < 100000; i++)
        Java_ApiTest_requestTrace();
    uint64_t accepted = next_tag - first_tag;
    be_a_second_embedder();
    EXPECT(accepted > 1000 && count_delivered("ApiTest", "countRequests") == accepted);

    struct surefoot_counts counts;
    surefoot_get_counts(&counts);
    EXPECT(counts.requests == accepted + 3 && counts.outcomes[SUREFOOT_EXACT] == accepted);
    EXPECT(counts.outcomes[SUREFOOT_DROPPED] == 3);
    EXPECT(counts.dropped[SUREFOOT_DROP_NOT_RUNNING] == 1);
    EXPECT(counts.dropped[SUREFOOT_DROP_NO_RECEIVER] == 1);
    EXPECT(counts.dropped[SUREFOOT_DROP_QUEUE_FULL] == 1);
}

JNIEXPORT void Java_ApiTest_expectDelivered(JNIEnv *env, jclass type, jstring owner, jstring method)
{
    (void)type;
    EXPECT(count_delivered((*env)->GetStringUTFChars(env, owner, NULL),
                           (*env)->GetStringUTFChars(env, method, NULL)) == 1);
    has_finished = true;
}

static int walk_from_plugin(void)
{
    in_handler(SIGUSR1, walk_mixed);
    return 0;
}

/* The JVM announces a binding only if it changes something. */
static void bind_a_native_method(JNIEnv *env, jclass type)
{
    void (*const functions[])(void) = {Java_ApiTest_holdDeliveries, Java_ApiTest_requestTrace};
    for (size_t i = 0; i < 2; i++) {
        JNINativeMethod method = {"requestTrace", "()V", NULL};
        memcpy(&method.fnPtr, &functions[i], sizeof method.fnPtr);
        (*env)->RegisterNatives(env, type, &method, 1);
    }
}

/* Before the agent has heard of a library, a walk gets through it, and must not name the last one.
 */
static void walk_in_new_library(JNIEnv *env, jclass type, const char *folder, unsigned turn)
{
    static const char *const names[] = {"plugin_a", "plugin_b"};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lib%s.so", folder, names[turn % 2]);
    void *library = dlopen(path, RTLD_NOW);
    void *symbol = dlsym(library, names[turn % 2]);
    int (*plugin)(int (*callback)(void));
    memcpy(&plugin, &symbol, sizeof symbol);

    plugin(walk_from_plugin);
    EXPECT(mixed->outcome == SUREFOOT_EXACT && count_frames(mixed, "", names[1 - turn % 2]) == 0);
    size_t in_library = 0;
    for (size_t i = 0; i < mixed->count; i++)
        in_library += strcmp(mixed->frames[i].names.module, strrchr(path, '/') + 1) == 0;
    EXPECT(in_library == 1);
    bind_a_native_method(env, type);
    plugin(walk_from_plugin);
    EXPECT(mixed->outcome == SUREFOOT_EXACT && count_frames(mixed, "", names[turn % 2]) == 1);
    dlclose(library);
}

/* 0 on macOS. */
static size_t count_mappings(void)
{
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return 0;
    for (int c; (c = getc(maps)) != EOF;)
        count += c == '\n';
    fclose(maps);
    return count;
}

JNIEXPORT void Java_ApiTest_replaceLibraries(JNIEnv *env, jclass type, jstring folder)
{
    enum {
        TURNS = 400
    };
    const char *path = (*env)->GetStringUTFChars(env, folder, NULL);
    size_t before = count_mappings(); /* the agent must not keep a library's file mapped */
    for (unsigned turn = 0; turn < TURNS && !test_failures; turn++)
        walk_in_new_library(env, type, path, turn);
    EXPECT(count_mappings() < before + TURNS / 2);
}

static void ask_too_early(ucontext_t *context)
{
    static JNIEnv some_env;
    EXPECT(call_drop_in(&some_env, DEPTH, context) == -1);
    EXPECT(!surefoot_walk(context, buffer, sizeof buffer) && !surefoot_request(context, 1));
}

/* The agent itself comes from a bare -agentpath. */
/* NOLINTNEXTLINE(readability-non-const-parameter): other agents split their options */
bool test_load(JavaVM *vm, char *options, struct sf_error *error)
{
    (void)options;
    EXPECT(surefoot_version() == SUREFOOT_VERSION);
    in_handler(SIGUSR1, ask_too_early);
    EXPECT(!surefoot_start(vm, "counts,colour", error) && strstr(error->message, "'colour'"));
    return true;
}

bool test_begin(jvmtiEnv *jvmti, struct sf_error *error)
{
    tool = jvmti;
    return (*tool)->AddCapabilities(
               tool, &(jvmtiCapabilities){.can_redefine_classes = 1, .can_get_line_numbers = 1}) ==
               JVMTI_ERROR_NONE ||
           sf_fail(error, "this JVM cannot redefine classes");
}

bool test_end(void)
{
    return has_finished && !test_failures;
}
