/* The calls that clang's -femulated-tls would make, made by hand. */
#include "walker/live/thread_locals.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define THREADS 16

static struct sf_thread_local flag = {.size = 1, .alignment = 1};
static struct sf_thread_local range = {.size = 16, .alignment = 8};
static struct sf_thread_local name = {.size = 20, .alignment = 4};
static struct sf_thread_local *const variables[] = {&flag, &range, &name};

static bool holds(struct sf_thread_local *variable, char value)
{
    const char *bytes = __emutls_get_address(variable);
    size_t same = 0;
    while (same < variable->size && bytes[same] == value)
        same++;
    return same == variable->size && (uintptr_t)bytes % variable->alignment == 0;
}

static _Atomic unsigned arrivals;

/* Threads meet the variables in different orders, and all write before any reads. */
static void *fill_and_read_back(void *number)
{
    size_t self = (size_t)number;
    bool is_right = true;
    for (size_t i = 0; i < 3; i++) {
        struct sf_thread_local *variable = variables[(self + i) % 3];
        is_right &= holds(variable, 0);
        memset(__emutls_get_address(variable), (int)(3 * self + i + 1), variable->size);
    }
    for (arrivals++; arrivals % THREADS;)
        sched_yield();
    for (size_t i = 0; i < 3; i++)
        is_right &= holds(variables[(self + i) % 3], (char)(3 * self + i + 1));
    return is_right ? __emutls_get_address(&flag) : NULL;
}

static void each_thread_has_its_own_which_start_as_zeros(void **state)
{
    (void)state;
    char *lowest = NULL, *highest = NULL;
    for (unsigned round = 0; round < 4; round++) {
        pthread_t threads[THREADS];
        for (size_t i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, fill_and_read_back, (void *)i), 0);
        for (size_t i = 0; i < THREADS; i++) {
            void *place;
            pthread_join(threads[i], &place);
            assert_non_null(place);
            lowest = !lowest || (char *)place < lowest ? place : lowest;
            highest = !highest || (char *)place > highest ? place : highest;
        }
    }
    /* Later rounds have had the blocks of the first. */
    assert_int_equal(highest - lowest, (THREADS - 1) * SF_THREAD_LOCALS_SIZE);
}

static void set_flag(int signal)
{
    (void)signal;
    *(char *)__emutls_get_address(&flag) = 'x';
}

static void a_handler_may_be_the_first_to_use_one(void **state)
{
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = set_flag}, NULL);
    raise(SIGUSR1);
    assert_true(holds(&flag, 'x') && holds(&range, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_has_its_own_which_start_as_zeros),
        cmocka_unit_test(a_handler_may_be_the_first_to_use_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
