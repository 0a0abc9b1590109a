#include "walker/live/queue.h"

#include <stdatomic.h>
#include <string.h>

#define CLOSED (UINT64_C(1) << 63)
#define CELLS_BEFORE_REWIND 512
#define FILLED (UINT32_C(1) << 31)
#define MAX_WAITS_FOR_WRITERS 2000

_Static_assert(2 * SF_MAX_MESSAGE_SIZE <= SF_QUEUE_CELLS * SF_QUEUE_CELL_SIZE,
               "an empty queue has room for any message, wherever its head is");

/* A message that would run over the end starts at the beginning instead. */
static uint64_t start_of(uint64_t position, uint32_t length)
{
    uint64_t left = SF_QUEUE_CELLS - position % SF_QUEUE_CELLS;
    return length <= left ? position : position + left;
}

static void *cell_at(struct sf_queue *queue, uint64_t position)
{
    return queue->cells + position % SF_QUEUE_CELLS * SF_QUEUE_CELL_SIZE;
}

SF_USUAL enum sf_queue_answer sf_queue_push(struct sf_queue *queue,
                                            const struct sf_message *message)
{
    uint32_t length = (message->size + SF_QUEUE_CELL_SIZE - 1) / SF_QUEUE_CELL_SIZE;
    uint64_t head = queue->head;
    uint64_t start;
    do {
        if (head & CLOSED)
            return SF_QUEUE_CLOSED;
        start = start_of(head, length);
        if (start + length > queue->tail + SF_QUEUE_CELLS)
            return SF_QUEUE_FULL;
    } while (!atomic_compare_exchange_weak(&queue->head, &head, start + length));
    atomic_store_explicit(&queue->lengths[head % SF_QUEUE_CELLS], length, memory_order_relaxed);
    memcpy(cell_at(queue, start), message, message->size);
    queue->lengths[head % SF_QUEUE_CELLS] = length | FILLED;
    return SF_QUEUE_ACCEPTED;
}

size_t sf_queue_backlog(const struct sf_queue *queue)
{
    uint64_t tail = queue->tail;
    return ((queue->head & ~CLOSED) - tail) * SF_QUEUE_CELL_SIZE;
}

struct sf_message *sf_queue_front(struct sf_queue *queue, size_t *size)
{
    uint64_t tail = queue->tail;
    uint32_t length = queue->lengths[tail % SF_QUEUE_CELLS] ^ FILLED;
    if (length == 0 || length > SF_QUEUE_CELLS)
        return NULL;
    struct sf_message *message = cell_at(queue, start_of(tail, length));
    size_t claimed = *(volatile uint32_t *)&message->size;
    size_t room = (size_t)length * SF_QUEUE_CELL_SIZE;
    *size = claimed < room ? claimed : room;
    return message;
}

bool sf_queue_pop(struct sf_queue *queue)
{
    uint64_t tail = queue->tail;
    uint32_t length = queue->lengths[tail % SF_QUEUE_CELLS] & ~FILLED;
    if (length == 0)
        return false;
    queue->lengths[tail % SF_QUEUE_CELLS] = 0;
    queue->tail = start_of(tail, length) + length;
    return true;
}

void sf_queue_drain(struct sf_queue *queue, void (*take)(struct sf_message *message, void *context),
                    void *context)
{
    uint64_t end = queue->head & ~CLOSED;
    for (unsigned waits = 0; queue->tail < end && waits < MAX_WAITS_FOR_WRITERS;) {
        size_t size;
        struct sf_message *message = sf_queue_front(queue, &size);
        if (message) {
            take(message, context);
            (void)sf_queue_pop(queue);
        } else {
            sf_os_sleep(SF_NS_PER_MS);
            waits++;
        }
    }
}

/* Until the tail has followed, writers have only the cells that lie before it. */
void sf_queue_rewind(struct sf_queue *queue)
{
    uint64_t tail = queue->tail;
    uint64_t used = tail % SF_QUEUE_CELLS;
    uint64_t next_lap = tail - used + SF_QUEUE_CELLS;
    if (used >= CELLS_BEFORE_REWIND &&
        atomic_compare_exchange_strong(&queue->head, &tail, next_lap))
        queue->tail = next_lap;
}

void sf_queue_close(struct sf_queue *queue)
{
    queue->head |= CLOSED;
}
