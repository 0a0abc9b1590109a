#include "walker/live/agent/profile.h"

#include "walker/core/base/error.h"
#include "walker/core/hotspot/threads.h"
#include "walker/live/agent/java_threads.h"
#include "walker/live/agent/pool.h"
#include "walker/live/agent/profile_writer.h"
#include "walker/live/agent/samples.h"
#include "walker/live/sampler/sampler.h"

#include <string.h>

enum state {
    IDLE,
    RUNNING,
    ENDED, /* its thread has yet to let go of the connection and the channel */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum state state;
static int connection;
static struct sf_channel *channel;
static enum sf_detail detail;
static _Atomic bool knows_jvm;
static jfieldID java_id_field;

static void send_failure(struct sf_channel *to, const struct sf_error *error)
{
    struct sf_failure_message failure = {{SF_MESSAGE_FAILURE, sizeof failure}, *error};
    (void)sf_queue_push(&to->queue, &failure.header);
}

/* `error` may be NULL. */
static void end(const struct sf_error *error)
{
    pthread_mutex_lock(&lock);
    if (state == RUNNING) {
        if (error)
            send_failure(channel, error);
        sf_sampler_stop();
        sf_samples_set_channel(NULL);
        channel->has_ended = true;
        sf_os_hang_up(connection);
        knows_jvm = false;
        state = ENDED;
    }
    pthread_mutex_unlock(&lock);
}

static void let_go(void)
{
    sf_os_disconnect(connection);
    if (sf_pool_await_tasks())
        sf_os_unmap(channel, sizeof *channel);
    state = IDLE;
}

SF_USUAL static void sample(const ucontext_t *context, uint32_t intervals)
{
    sf_samples_take(context, intervals, detail);
}

SF_USUAL static void on_tick(const ucontext_t *context, uint32_t intervals)
{
    sf_sampler_pace(sample, context, intervals);
}

static void await_end(void)
{
    sf_os_await_hang_up(connection);
    end(NULL);
    let_go();
}

/* The last profile may have told its command that it is over, and not yet have let go. */
static bool await_turn(struct sf_error *error)
{
    while (state == ENDED)
        sf_os_sleep(SF_NS_PER_MS);
    return state == IDLE || sf_fail(error, "this JVM is already being profiled");
}

static bool start_sampling(int opened, const struct sf_profile_order *order, bool is_jvm_new,
                           struct sf_error *error)
{
    struct sf_channel *shared = sf_os_share_memory(opened, sizeof *shared, error);
    if (!shared || !await_turn(error)) {
        if (shared) {
            send_failure(shared, error);
            sf_os_unmap(shared, sizeof *shared);
        }
        sf_os_disconnect(opened);
        return false;
    }
    connection = opened;
    channel = shared;
    detail = order->detail;
    channel->before_ns = is_jvm_new ? sf_os_process_cpu_ns() : 0;
    state = RUNNING;

    pthread_t thread;
    sf_samples_set_channel(channel);
    if (sf_sampler_start(order->interval_ns, on_tick, &channel->cpu, error) &&
        sf_os_start_thread("surefoot-link", await_end, &thread, error)) {
        pthread_detach(thread);
        return true;
    }
    end(error);
    let_go();
    return false;
}

/* A JVM may inherit the option in its environment, and start long after the command has gone. */
bool sf_profile_start(const struct sf_profile_order *order, bool is_jvm_new, struct sf_error *error)
{
    struct sf_profile_order agreed = *order;
    int opened =
        order->file ? sf_profile_writer_start(&agreed, error) : sf_os_connect(order->socket, error);
    if (opened < 0)
        return is_jvm_new && !order->file;
    bool is_started = start_sampling(opened, &agreed, is_jvm_new, error);
    if (!is_started && is_jvm_new)
        fprintf(stderr, "surefoot: %s\n", error->message);
    return is_started || is_jvm_new;
}

void sf_profile_fail(const struct sf_error *error)
{
    end(error);
}

void sf_profile_note_thread(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, enum sf_message_kind kind)
{
    struct sf_java_thread java_thread;
    jvmtiThreadInfo info;
    if (!knows_jvm ||
        !sf_java_thread_read(sf_pool_vm(), sf_java_thread_of_object(env, thread), &java_thread) ||
        (*jvmti)->GetThreadInfo(jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return;
    struct sf_thread_message message = {
        .header = {kind, sizeof message},
        .tid = (int32_t)java_thread.tid,
        .java_id = java_id_field ? (*env)->GetLongField(env, thread, java_id_field) : 0};
    snprintf(message.name, sizeof message.name, "%s", info.name ? info.name : "");
    pthread_mutex_lock(&lock);
    if (state == RUNNING)
        (void)sf_queue_push(&channel->queue, &message.header);
    pthread_mutex_unlock(&lock);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    (*env)->DeleteLocalRef(env, info.thread_group);
    (*env)->DeleteLocalRef(env, info.context_class_loader);
}

static void note_all_threads(jvmtiEnv *jvmti, JNIEnv *env, enum sf_message_kind kind)
{
    jint count = 0;
    jthread *threads = NULL;
    if (!knows_jvm || (*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return;
    sf_expect_local_references(env, count);
    for (jint i = 0; i < count; i++) {
        sf_profile_note_thread(jvmti, env, threads[i], kind);
        (*env)->DeleteLocalRef(env, threads[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
}

/* Without this the compilers describe only safepoints, and time is charged to the wrong inlined
 * method. JVMTI's way to it, the CompiledMethodLoad event, would cost far more. */
static void ask_for_debug_records(void)
{
    uint64_t flag = sf_vm_flag_address(sf_pool_vm(), "DebugNonSafepoints");
    if (flag)
        *(volatile bool *)flag = true;
}

void sf_profile_meet_jvm(jvmtiEnv *jvmti, JNIEnv *env)
{
    if (state != RUNNING || knows_jvm)
        return;
    java_id_field = (*env)->GetFieldID(env, (*env)->FindClass(env, "java/lang/Thread"), "tid", "J");
    (*env)->ExceptionClear(env);
    ask_for_debug_records();
    pthread_mutex_lock(&lock);
    knows_jvm = state == RUNNING;
    pthread_mutex_unlock(&lock);
    note_all_threads(jvmti, env, SF_MESSAGE_THREAD_STARTED);
}

void sf_profile_end_with_vm(jvmtiEnv *jvmti, JNIEnv *env)
{
    note_all_threads(jvmti, env, SF_MESSAGE_THREAD_ENDED);
    end(NULL);
    sf_profile_writer_await();
}
