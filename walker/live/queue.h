/* A bounded queue of messages, from any number of signal handlers to one reader at a time.
 * Zero-initialise one to start. Whatever the writers put in it, the reader stays inside it. */
#ifndef SF_LIVE_QUEUE_H
#define SF_LIVE_QUEUE_H

#include "walker/live/message.h"

#define SF_QUEUE_CELL_SIZE 256
#define SF_QUEUE_CELLS (1U << 14)

struct sf_queue {
    _Atomic uint64_t head; /* cells ever reserved, and a bit that says it is closed */
    _Atomic uint64_t tail; /* cells ever read */
    /* At a reservation's first cell: the cells that its message takes, and a bit once it is there.
     */
    _Atomic uint32_t lengths[SF_QUEUE_CELLS];
    _Alignas(SF_QUEUE_CELL_SIZE) char cells[SF_QUEUE_CELLS * SF_QUEUE_CELL_SIZE];
};

enum sf_queue_answer {
    SF_QUEUE_ACCEPTED,
    SF_QUEUE_FULL,
    SF_QUEUE_CLOSED,
};

/* Signal-safe. */
enum sf_queue_answer sf_queue_push(struct sf_queue *queue, const struct sf_message *message);

/* Signal-safe. The bytes that are reserved and not yet read. */
size_t sf_queue_backlog(const struct sf_queue *queue);

/* The oldest message, or NULL if there is none or it is still being written. `size` gets its size,
 * which the message's own header need not keep if the writer is another process. */
struct sf_message *sf_queue_front(struct sf_queue *queue, size_t *size);

/* Passes over the oldest message, even one that its writer never finished. False if there is none.
 */
bool sf_queue_pop(struct sf_queue *queue);

/* For a reader in the writers' process. Hands it each message that was reserved before the call,
 * and waits some seconds at most for writers that were preempted. */
void sf_queue_drain(struct sf_queue *queue, void (*take)(struct sf_message *message, void *context),
                    void *context);

/* For the reader. If the queue is empty and has come some way, it starts again at its first cell.
 * Its other pages are then touched only by a backlog, and until then take no memory. */
void sf_queue_rewind(struct sf_queue *queue);

void sf_queue_close(struct sf_queue *queue);

#endif
