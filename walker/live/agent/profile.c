#include "live/agent/profile.h"

#include "core/hotspot/threads.h"
#include "core/support/error.h"
#include "live/agent/java_threads.h"
#include "live/agent/pool.h"
#include "live/agent/requests.h"
#include "live/sampler/sampler.h"

#include <stdatomic.h>
#include <string.h>

#define OUTBOX_SIZE (64U << 10)

enum state {
    IDLE,
    CONNECTED,
    RUNNING,
    ENDED, /* its thread has yet to close the connection */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum state state;
static int connection;
static uint64_t interval;
static enum sf_detail detail;
static struct surefoot_counts counts_before;
static jfieldID java_id_field;

/* Each send wakes the other process. */
static struct {
    size_t size;
    char bytes[OUTBOX_SIZE];
} outbox;

static void send_bytes(const void *bytes, size_t size)
{
    if (!sf_os_send(connection, bytes, size))
        sf_os_hang_up(connection);
}

static void empty_outbox(void)
{
    send_bytes(outbox.bytes, outbox.size);
    outbox.size = 0;
}

static void send_soon(const struct sf_message *message)
{
    if (message->size > OUTBOX_SIZE - outbox.size)
        empty_outbox();
    if (message->size > OUTBOX_SIZE) {
        send_bytes(message, message->size);
        return;
    }
    memcpy(outbox.bytes + outbox.size, message, message->size);
    outbox.size += message->size;
}

static const struct sf_listener sender = {send_soon, empty_outbox};

static void send_failure(const struct sf_error *error)
{
    struct sf_failure_message failure = {{SF_MESSAGE_FAILURE, sizeof failure}, *error};
    send_bytes(&failure, sizeof failure);
    sf_os_hang_up(connection);
}

static void subtract(uint64_t *counts, const uint64_t *earlier, size_t count)
{
    for (size_t i = 0; i < count; i++)
        counts[i] -= earlier[i];
}

static void send_counts(void)
{
    struct sf_counts_message message = {.header = {SF_MESSAGE_COUNTS, sizeof message}};
    struct surefoot_counts *counts = &message.counts;
    surefoot_get_counts(counts);
    counts->requests -= counts_before.requests;
    subtract(counts->outcomes, counts_before.outcomes, SUREFOOT_OUTCOME_COUNT);
    subtract(counts->incomplete, counts_before.incomplete, SUREFOOT_MAX_CAUSES);
    subtract(counts->dropped, counts_before.dropped, SUREFOOT_DROP_COUNT);
    send_bytes(&message, sizeof message);
}

static void end(void)
{
    struct sf_error ignored;
    pthread_mutex_lock(&lock);
    if (state == RUNNING) {
        sf_sampler_stop();
        (void)sf_requests_set_listener(NULL, &ignored);
        send_counts();
        sf_os_hang_up(connection);
        state = ENDED;
    }
    pthread_mutex_unlock(&lock);
}

static void disconnect(void)
{
    sf_os_disconnect(connection);
    state = IDLE;
}

SF_USUAL static void sample(const ucontext_t *context, uint32_t intervals)
{
    sf_requests_sample(context, intervals, detail);
}

SF_USUAL static void on_tick(const ucontext_t *context, uint32_t intervals)
{
    sf_sampler_pace(sample, context, intervals);
}

static void *await_end(void *unused)
{
    sf_os_await_hang_up(connection);
    end();
    disconnect();
    return unused;
}

bool sf_profile_connect(const struct sf_profile_order *order, struct sf_error *error)
{
    int opened = sf_os_connect(order->socket, error);
    if (opened < 0)
        return false;
    if (!atomic_compare_exchange_strong(&state, &(enum state){IDLE}, CONNECTED)) {
        struct sf_failure_message busy = {.header = {SF_MESSAGE_FAILURE, sizeof busy}};
        sf_fail(&busy.error, "this JVM is already being profiled");
        (void)sf_os_send(opened, &busy, sizeof busy);
        sf_os_disconnect(opened);
        *error = busy.error;
        return false;
    }
    connection = opened;
    interval = order->interval_ns;
    detail = order->detail;
    return true;
}

void sf_profile_fail(const struct sf_error *error)
{
    if (state == CONNECTED) {
        send_failure(error);
        disconnect();
    }
}

void sf_profile_note_thread(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, enum sf_message_kind kind)
{
    struct sf_java_thread java_thread;
    jvmtiThreadInfo info;
    if (state != RUNNING ||
        !sf_java_thread_read(sf_pool_vm(), sf_java_thread_of_object(env, thread), &java_thread) ||
        (*jvmti)->GetThreadInfo(jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return;
    struct sf_thread_message message = {
        .header = {kind, sizeof message},
        .tid = (int32_t)java_thread.tid,
        .java_id = java_id_field ? (*env)->GetLongField(env, thread, java_id_field) : 0};
    snprintf(message.name, sizeof message.name, "%s", info.name ? info.name : "");
    sf_requests_post(&message.header);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    (*env)->DeleteLocalRef(env, info.thread_group);
    (*env)->DeleteLocalRef(env, info.context_class_loader);
}

static void note_all_threads(jvmtiEnv *jvmti, JNIEnv *env, enum sf_message_kind kind)
{
    jint count = 0;
    jthread *threads = NULL;
    if (state != RUNNING || (*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return;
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

void sf_profile_start(jvmtiEnv *jvmti, JNIEnv *env)
{
    struct sf_error error;
    pthread_t thread;
    if (state != CONNECTED)
        return;
    java_id_field = (*env)->GetFieldID(env, (*env)->FindClass(env, "java/lang/Thread"), "tid", "J");
    (*env)->ExceptionClear(env);
    ask_for_debug_records();
    surefoot_get_counts(&counts_before);
    if (!sf_requests_set_listener(&sender, &error)) {
        sf_profile_fail(&error);
        return;
    }
    state = RUNNING;
    note_all_threads(jvmti, env, SF_MESSAGE_THREAD_STARTED);
    if (sf_sampler_start(interval, on_tick, &error) &&
        sf_os_start_thread("surefoot-link", await_end, &thread, &error)) {
        pthread_detach(thread);
        return;
    }
    sf_sampler_stop();
    (void)sf_requests_set_listener(NULL, &error);
    state = CONNECTED;
    sf_profile_fail(&error);
}

void sf_profile_end_with_vm(jvmtiEnv *jvmti, JNIEnv *env)
{
    note_all_threads(jvmti, env, SF_MESSAGE_THREAD_ENDED);
    end();
}
