#include "walker/live/agent/handles.h"
#include "walker/live/queue.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define FLOODERS 3

struct embedder {
    _Atomic surefoot_handle handle;
    _Atomic bool is_stuck;
    _Atomic uint64_t accepted, received, received_tags;
};

static void receive(const struct surefoot_trace *trace, void *context)
{
    struct embedder *embedder = context;
    while (embedder->is_stuck)
        sf_os_sleep(SF_NS_PER_MS);
    embedder->received_tags += trace->tag;
    embedder->received++;
}

static void open_handle(struct embedder *embedder)
{
    struct sf_error error;
    embedder->handle = surefoot_open(receive, embedder, &error);
    assert_true(embedder->handle);
}

static enum surefoot_status request(surefoot_handle name, uint64_t tag)
{
    struct sf_trace_message message = {{SF_MESSAGE_REQUEST, sizeof message}, .trace.tag = tag};
    struct sf_handle *handle = sf_handle_enter(name);
    if (!handle)
        return SUREFOOT_BAD_HANDLE;
    enum surefoot_status status = sf_handle_queue(handle, &message.header);
    sf_handle_leave(handle);
    return status;
}

static struct surefoot_counts stop(struct embedder *embedder)
{
    struct sf_error error;
    struct surefoot_counts counts;
    assert_true(surefoot_stop(embedder->handle, &counts, &error));
    return counts;
}

static void await_count(const _Atomic uint64_t *count, uint64_t least)
{
    while (*count < least)
        sf_os_sleep(SF_NS_PER_MS);
}

static void a_stuck_receiver_with_a_full_queue_holds_up_no_other(void **state)
{
    (void)state;
    struct embedder stuck = {.is_stuck = true}, brisk = {0};
    open_handle(&stuck);
    open_handle(&brisk);
    while (request(stuck.handle, 1) == SUREFOOT_OK)
        stuck.accepted++;
    assert_int_equal(request(brisk.handle, 1000000), SUREFOOT_OK);
    await_count(&brisk.received, 1);
    struct surefoot_counts counts = stop(&brisk);
    assert_true(counts.requests == 1 && counts.outcomes[SUREFOOT_EXACT] == 1);
    assert_true(brisk.received_tags == 1000000 && stuck.received == 0);

    stuck.is_stuck = false;
    counts = stop(&stuck);
    assert_true(stuck.accepted >= SF_QUEUE_CELLS && stuck.received_tags == stuck.accepted);
    assert_int_equal(counts.outcomes[SUREFOOT_EXACT], stuck.accepted);
    assert_int_equal(counts.dropped[SUREFOOT_DROP_QUEUE_FULL], 1);
    surefoot_get_counts(&counts);
    assert_int_equal(counts.requests, 0);
}

static void a_stopped_handle_never_reaches_its_successor(void **state)
{
    (void)state;
    struct sf_error error;
    struct surefoot_counts counts;
    struct embedder first = {0}, all[SUREFOOT_MAX_HANDLES] = {0};
    open_handle(&first);
    assert_int_equal(request(first.handle, 1), SUREFOOT_OK);
    stop(&first);
    for (size_t i = 0; i < SUREFOOT_MAX_HANDLES; i++)
        open_handle(&all[i]);
    assert_false(surefoot_open(receive, NULL, &error));
    assert_string_equal(error.message, "8 handles are open already");

    const surefoot_handle bad[] = {first.handle, 0, UINT64_MAX};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(request(bad[i], 1), SUREFOOT_BAD_HANDLE);
        assert_false(surefoot_handle_counts(bad[i], &counts));
        assert_false(surefoot_stop(bad[i], NULL, &error));
    }
    assert_false(surefoot_stop(SUREFOOT_DEFAULT_HANDLE, NULL, &error));
    for (size_t i = 0; i < SUREFOOT_MAX_HANDLES; i++)
        assert_int_equal(stop(&all[i]).requests, 0);
    assert_false(surefoot_open(NULL, NULL, &error));
}

static void *stop_elsewhere(void *embedder)
{
    struct sf_error error;
    return surefoot_stop(((struct embedder *)embedder)->handle, NULL, &error) ? embedder : NULL;
}

static void a_stop_waits_for_a_request_that_is_under_way(void **state)
{
    (void)state;
    struct sf_trace_message message = {{SF_MESSAGE_REQUEST, sizeof message}, .trace.tag = 7};
    struct surefoot_counts counts;
    struct embedder embedder = {0};
    pthread_t stopper;
    void *stopped;
    open_handle(&embedder);
    struct sf_handle *entered = sf_handle_enter(embedder.handle);
    pthread_create(&stopper, NULL, stop_elsewhere, &embedder);
    while (surefoot_handle_counts(embedder.handle, &counts))
        sf_os_sleep(SF_NS_PER_MS);
    sf_os_sleep(20 * SF_NS_PER_MS);
    assert_int_equal(sf_handle_queue(entered, &message.header), SUREFOOT_OK);
    sf_handle_leave(entered);
    pthread_join(stopper, &stopped);
    assert_true(stopped && embedder.received_tags == 7);
}

static _Atomic bool is_flooding;

static void *flood(void *context)
{
    struct embedder *embedder = context;
    while (is_flooding)
        embedder->accepted += request(embedder->handle, 1) == SUREFOOT_OK;
    return NULL;
}

static void stops_in_a_flood_lose_no_accepted_request(void **state)
{
    (void)state;
    struct embedder embedder = {0};
    pthread_t flooders[FLOODERS];
    uint64_t counted = 0;
    is_flooding = true;
    for (size_t i = 0; i < FLOODERS; i++)
        pthread_create(&flooders[i], NULL, flood, &embedder);
    for (unsigned round = 0; round < 10; round++) {
        open_handle(&embedder);
        await_count(&embedder.received, counted + 1);
        counted += stop(&embedder).outcomes[SUREFOOT_EXACT];
    }
    is_flooding = false;
    for (size_t i = 0; i < FLOODERS; i++)
        pthread_join(flooders[i], NULL);
    assert_true(embedder.received == embedder.accepted && counted == embedder.accepted);
}

static void try_to_stop(const struct surefoot_trace *trace, void *refusals)
{
    struct sf_error error;
    *(unsigned *)refusals =
        !surefoot_stop(trace->tag, NULL, &error) + !surefoot_set_receiver(NULL, NULL, &error);
}

static void a_receiver_that_tries_to_stop_gets_an_error(void **state)
{
    (void)state;
    struct sf_error error;
    unsigned refusals = 0;
    struct embedder other = {0};
    open_handle(&other);
    surefoot_handle handle = surefoot_open(try_to_stop, &refusals, &error);
    assert_int_equal(request(handle, other.handle), SUREFOOT_OK);
    assert_true(surefoot_stop(handle, NULL, &error));
    assert_int_equal(refusals, 2);
    stop(&other);
}

static void a_handle_may_take_only_its_share_of_the_walkers(void **state)
{
    (void)state;
    struct embedder greedy = {0}, modest = {0};
    open_handle(&greedy);
    struct sf_handle *handle = sf_handle_enter(greedy.handle);
    assert_ptr_equal(sf_handle_enter(greedy.handle), handle);
    assert_true(sf_handle_is_within_share(handle, 2, 0));
    assert_false(sf_handle_is_within_share(handle, 3, 1));
    open_handle(&modest);
    assert_false(sf_handle_is_within_share(handle, 3, 0));
    assert_true(sf_handle_is_within_share(handle, 4, 0));
    stop(&modest);
    assert_true(sf_handle_is_within_share(handle, 2, 0));
    sf_handle_leave(handle);
    sf_handle_leave(handle);
    stop(&greedy);
}

/* It must be the last. */
static void at_exit_all_that_waits_is_delivered(void **state)
{
    (void)state;
    struct embedder early = {0}, late = {0};
    open_handle(&early);
    assert_int_equal(request(early.handle, 1), SUREFOOT_OK);
    sf_handles_close();
    assert_int_equal(early.received, 1);
    open_handle(&late);
    assert_int_equal(request(late.handle, 1), SUREFOOT_NO_TRACE);
    assert_int_equal(stop(&late).dropped[SUREFOOT_DROP_NOT_RUNNING], 1);
    stop(&early);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_receiver_with_a_full_queue_holds_up_no_other),
        cmocka_unit_test(a_stopped_handle_never_reaches_its_successor),
        cmocka_unit_test(a_stop_waits_for_a_request_that_is_under_way),
        cmocka_unit_test(stops_in_a_flood_lose_no_accepted_request),
        cmocka_unit_test(a_receiver_that_tries_to_stop_gets_an_error),
        cmocka_unit_test(a_handle_may_take_only_its_share_of_the_walkers),
        cmocka_unit_test(at_exit_all_that_waits_is_delivered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
