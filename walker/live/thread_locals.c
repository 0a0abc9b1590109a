#include "walker/live/thread_locals.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* xnu allows a task 40,000 threads at most. A block takes memory only once a thread has had it. */
#define MAX_THREADS 40960

static _Alignas(64) char blocks[MAX_THREADS][SF_THREAD_LOCALS_SIZE];
static _Atomic bool is_taken[MAX_THREADS];
static pthread_key_t block_key;

static void give_back(void *block)
{
    memset(block, 0, sizeof *blocks);
    is_taken[(size_t)((char *)block - blocks[0]) / sizeof *blocks] = false;
}

__attribute__((constructor)) static void create_key(void)
{
    if (pthread_key_create(&block_key, give_back) != 0)
        abort();
}

static char *take_block(void)
{
    size_t index = 0;
    while (is_taken[index] || atomic_exchange(&is_taken[index], true))
        index = (index + 1) % MAX_THREADS;
    /* A handler may have interrupted this, and got the thread a block. */
    if (pthread_getspecific(block_key))
        give_back(blocks[index]);
    else
        pthread_setspecific(block_key, blocks[index]);
    return pthread_getspecific(block_key);
}

/* Variables lie in the order in which they entered this list, so threads that race agree. */
static size_t find_offset(struct sf_thread_local *variable)
{
    static _Atomic(struct sf_thread_local *) order[SF_THREAD_LOCALS_SIZE];
    for (size_t i = 0, offset = 0; i < SF_THREAD_LOCALS_SIZE && !variable->first_value; i++) {
        struct sf_thread_local *listed = NULL;
        if (atomic_compare_exchange_strong(&order[i], &listed, variable))
            listed = variable;
        offset += -offset % listed->alignment;
        if (listed == variable && offset + listed->size <= SF_THREAD_LOCALS_SIZE)
            return offset;
        offset += listed->size;
    }
    abort();
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__emutls_get_address(struct sf_thread_local *variable)
{
    if (!variable->place)
        variable->place = find_offset(variable) + 1;
    char *block = pthread_getspecific(block_key);
    return (block ? block : take_block()) + variable->place - 1;
}
