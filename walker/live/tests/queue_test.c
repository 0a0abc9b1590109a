#include "walker/core/base/map.h"
#include "walker/live/queue.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define WRITERS 4
#define MESSAGES_EACH 3000

static struct sf_queue queue;

static int empty_queue(void **state)
{
    (void)state;
    memset(&queue, 0, sizeof queue);
    return 0;
}

/* Its kind is `number`, and so is each byte of its body. */
static enum sf_queue_answer push(uint32_t number, uint32_t size)
{
    struct sf_message *message = malloc(size);
    memset(message, (uint8_t)number, size);
    *message = (struct sf_message){number, size};
    enum sf_queue_answer answer = sf_queue_push(&queue, message);
    free(message);
    return answer;
}

static uint32_t pop(void)
{
    const struct sf_message *message;
    size_t size;
    while (!(message = sf_queue_front(&queue, &size)))
        sf_os_sleep(SF_NS_PER_MS);
    uint32_t number = message->kind;
    assert_int_equal(((const uint8_t *)message)[sizeof *message], (uint8_t)number);
    assert_int_equal(((const uint8_t *)message)[message->size - 1], (uint8_t)number);
    assert_int_equal(size, message->size);
    assert_true(sf_queue_pop(&queue));
    return number;
}

static void the_largest_message_fits_wherever_the_head_is(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 40; i++) {
        assert_int_equal(push(i, i % 2 ? SF_MAX_MESSAGE_SIZE : 9 + i * 10007), SF_QUEUE_ACCEPTED);
        assert_int_equal(pop(), i);
        assert_false(sf_queue_pop(&queue));
    }
}

static void a_queue_that_is_kept_empty_uses_only_its_first_cells(void **state)
{
    (void)state;
    for (uint32_t i = 1; i < 1000; i += 2) {
        assert_int_equal(push(i, 10000), SF_QUEUE_ACCEPTED);
        assert_int_equal(push(i + 1, 10000), SF_QUEUE_ACCEPTED);
        assert_int_equal(pop(), i);
        sf_queue_rewind(&queue);
        assert_int_equal(pop(), i + 1);
        sf_queue_rewind(&queue);
    }
    static char untouched[sizeof queue.cells - (256 << 10)];
    assert_memory_equal(queue.cells + (256 << 10), untouched, sizeof untouched);
}

static void a_full_or_closed_queue_refuses_and_keeps_what_it_has(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < SF_QUEUE_CELLS; i++)
        assert_int_equal(push(i, SF_QUEUE_CELL_SIZE), SF_QUEUE_ACCEPTED);
    assert_int_equal(push(0, 9), SF_QUEUE_FULL);
    sf_queue_close(&queue);
    for (uint32_t i = 0; i < SF_QUEUE_CELLS; i++)
        assert_int_equal(pop(), i);
    assert_int_equal(push(0, 9), SF_QUEUE_CLOSED);
    assert_int_equal(sf_queue_backlog(&queue), 0);
}

static void a_message_that_its_writer_never_finished_can_be_passed_over(void **state)
{
    (void)state;
    size_t size;
    assert_int_equal(push(1, 1000), SF_QUEUE_ACCEPTED);
    assert_int_equal(push(2, 1000), SF_QUEUE_ACCEPTED);
    queue.lengths[0] &= UINT16_MAX; /* reserved, and not filled */
    assert_null(sf_queue_front(&queue, &size));
    assert_true(sf_queue_pop(&queue));
    assert_int_equal(pop(), 2);
}

/* The writer is another process, and may belong to another user. */
static void whatever_the_writer_leaves_the_reader_stays_inside(void **state)
{
    (void)state;
    unsigned messages = 0;
    memset(queue.cells, 0xff, sizeof queue.cells);
    for (uint64_t seed = 1; seed <= 100000; seed++) {
        uint64_t noise = sf_hash_word(seed);
        size_t size;
        queue.tail = sf_hash_word(noise);
        queue.lengths[queue.tail % SF_QUEUE_CELLS] = (uint32_t)noise >> noise % 31 | 1U << 31;
        const char *message = (const char *)sf_queue_front(&queue, &size);
        messages += message != NULL;
        assert_true(!message ||
                    (message >= queue.cells && message + size <= queue.cells + sizeof queue.cells));
    }
    assert_true(messages > 10000);
}

static void *write_messages(void *writer)
{
    for (uint32_t i = 0; i < MESSAGES_EACH; i++)
        while (push(i * WRITERS + (uint32_t)(uintptr_t)writer, 9 + i * 7919 % 20000) !=
               SF_QUEUE_ACCEPTED)
            sf_os_sleep(SF_NS_PER_MS);
    return NULL;
}

static void each_writers_messages_come_whole_and_in_order(void **state)
{
    (void)state;
    pthread_t writers[WRITERS];
    uint32_t next[WRITERS] = {0};
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&writers[i], NULL, write_messages, (void *)i);
    for (unsigned i = 0; i < WRITERS * MESSAGES_EACH; i++) {
        uint32_t number = pop();
        assert_int_equal(number / WRITERS, next[number % WRITERS]++);
        sf_queue_rewind(&queue);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_largest_message_fits_wherever_the_head_is, empty_queue),
        cmocka_unit_test_setup(a_queue_that_is_kept_empty_uses_only_its_first_cells, empty_queue),
        cmocka_unit_test_setup(a_full_or_closed_queue_refuses_and_keeps_what_it_has, empty_queue),
        cmocka_unit_test_setup(a_message_that_its_writer_never_finished_can_be_passed_over,
                               empty_queue),
        cmocka_unit_test_setup(whatever_the_writer_leaves_the_reader_stays_inside, empty_queue),
        cmocka_unit_test_setup(each_writers_messages_come_whole_and_in_order, empty_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
