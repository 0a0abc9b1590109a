#include "replay/diagnose/hangs/steps.h"

#include <stdlib.h>

/* The larger first, and then by the first thread. */
static int compare_counts(const void *left, const void *right)
{
    const struct sf_finding *a = left;
    const struct sf_finding *b = right;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    const struct sf_thread_identity *x = a->threads[0].identity;
    const struct sf_thread_identity *y = b->threads[0].identity;
    if (x->tid != y->tid)
        return x->tid < y->tid ? -1 : 1;
    return (x->virtual_id > y->virtual_id) - (x->virtual_id < y->virtual_id);
}

/* To wait for a thread's end is no sign of trouble, unless it is part of a cycle. */
void sf_find_contention(struct sf_graph *graph)
{
    size_t first = graph->findings.count;
    SF_ARRAY(struct sf_party *) waiters = {0};
    for (size_t i = 0; i < graph->resources.count; i++) {
        const struct sf_resource *resource = graph->resources.items[i];
        waiters.count = 0;
        for (struct sf_party *party = resource->first_waiter; party; party = party->next_waiter) {
            if (!party->is_deadlocked && party->thread->waiting_for &&
                resource->wait.kind != SF_WAIT_JOIN)
                sf_stored(graph->inspector, sf_array_push(&waiters, party));
        }
        for (size_t n = 0; waiters.count > 0 && n < resource->wait.owner_count; n++)
            sf_party_locate(graph, resource->owners.items[n]);
        sf_graph_add_finding(graph, SF_FINDING_CONTENTION, waiters.items, waiters.count, 1, NULL);
    }
    free((void *)waiters.items);
    if (graph->findings.count > first)
        qsort(graph->findings.items + first, graph->findings.count - first,
              sizeof *graph->findings.items, compare_counts);
}
