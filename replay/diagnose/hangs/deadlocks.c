/* A thread needs every owner of its resource to let go, so each cycle is a deadlock. Readers can
 * make cycles overlap; a thread is then listed in the first that is found. */
#include "replay/diagnose/hangs/steps.h"

#include <stdlib.h>

#define UNSEEN 0
#define FINISHED SIZE_MAX

/* A resource on the path of a depth-first search. */
struct step {
    struct sf_resource *resource;
    size_t next_owner;
    size_t first_free; /* no cycle has been listed among the steps from this one on */
};

struct search {
    struct sf_graph *graph;
    size_t *places; /* by resource: UNSEEN, FINISHED, or 1 + its index in the path */
    struct step *path;
    struct sf_party **owners; /* by step: the owner through which the path goes on */
    size_t depth;
};

static void enter(struct search *search, struct sf_resource *resource)
{
    size_t first_free = search->depth > 0 ? search->path[search->depth - 1].first_free : 0;
    search->path[search->depth++] = (struct step){resource, 0, first_free};
    search->places[resource->index] = search->depth;
}

static void list_cycle(struct search *search, size_t start)
{
    size_t count = search->depth - start;
    for (size_t i = start; i < search->depth; i++) {
        search->owners[i]->is_deadlocked = true;
        search->path[i].first_free = i + 1;
    }
    sf_graph_add_finding(search->graph, SF_FINDING_DEADLOCK, &search->owners[start], count, count,
                         NULL);
}

static void advance(struct search *search)
{
    struct step *step = &search->path[search->depth - 1];
    if (step->resource->is_open || step->next_owner == step->resource->owners.count) {
        search->places[step->resource->index] = FINISHED;
        search->depth--;
        return;
    }
    struct sf_party *owner = step->resource->owners.items[step->next_owner++];
    search->owners[search->depth - 1] = owner;
    size_t place = owner->waits_for ? search->places[owner->waits_for->index] : FINISHED;
    if (place == UNSEEN)
        enter(search, owner->waits_for);
    else if (place != FINISHED && place > step->first_free && !owner->is_deadlocked)
        list_cycle(search, place - 1);
}

void sf_find_deadlocks(struct sf_graph *graph)
{
    size_t count = graph->resources.count;
    struct sf_pool pool = {0};
    struct search search = {
        .graph = graph,
        .places = sf_pool_allocate(&pool, count, sizeof *search.places),
        .path = sf_pool_allocate(&pool, count, sizeof *search.path),
        .owners = (struct sf_party **)sf_pool_allocate(&pool, count, sizeof(void *)),
    };
    for (size_t i = 0; i < count && sf_stored(graph->inspector, !pool.failed); i++) {
        if (search.places[i] == UNSEEN)
            enter(&search, graph->resources.items[i]);
        while (search.depth > 0)
            advance(&search);
    }
    sf_pool_deinit(&pool);
}
