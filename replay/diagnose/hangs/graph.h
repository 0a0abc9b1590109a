/* Who waits for what, and who owns that. Threads and resources take turns on each path, so a lock
 * with many waiters and many readers makes few edges. */
#ifndef SF_REPLAY_DIAGNOSE_HANGS_GRAPH_H
#define SF_REPLAY_DIAGNOSE_HANGS_GRAPH_H

#include "replay/diagnose/frames/inspector.h"
#include "replay/read/stopped/stopped_jvm.h"
#include "replay/read/stopped/virtual_threads.h"

/* A thread of the input or, once it matters, one that is unmounted or has ended. A mounted virtual
 * thread and its carrier are one party. */
struct sf_party {
    struct sf_input_thread *thread;
    struct sf_thread_identity identity;
    struct sf_resource *waits_for; /* or NULL */
    struct sf_party *next_waiter;  /* of that resource */
    bool is_deadlocked;
    bool has_location;
};

struct sf_resource {
    struct sf_wait wait; /* what its waiters' waits share */
    SF_ARRAY(struct sf_party *) owners;
    struct sf_party *first_waiter, *last_waiter;
    size_t index;
    /* Only readers wait for it, and only readers hold it: they have been woken, and will get it. */
    bool is_open;
};

/* From words to things in the input's pool. */
struct sf_index {
    struct sf_map positions;
    SF_ARRAY(void *) items;
    bool is_filled; /* for those that are filled on first use */
};

struct sf_graph {
    struct sf_stopped_jvm *jvm;
    struct sf_inspector *inspector;
    struct sf_pool *pool; /* the input's */
    SF_ARRAY(struct sf_party *) parties;
    SF_ARRAY(struct sf_resource *) resources;
    SF_ARRAY(struct sf_finding) findings;
    struct sf_index by_vm_thread, by_object; /* parties */
    struct sf_index by_address;              /* resources */

    SF_ARRAY(uint64_t) unmounted; /* java.lang.VirtualThreads */
    struct sf_virtual_thread_class virtual_thread_class;
};

/* Makes a party of each of the input's threads, and lists the unmounted ones. */
void sf_graph_init(struct sf_graph *graph, struct sf_stopped_jvm *jvm,
                   struct sf_inspector *inspector);
void sf_graph_deinit(struct sf_graph *graph);

void sf_index_deinit(struct sf_index *index);
void sf_index_put(struct sf_graph *graph, struct sf_index *index, uint64_t key, void *item);
void *sf_index_find(const struct sf_index *index, uint64_t key);

/* The party of a java.lang.Thread, which is made if need be. NULL if it is no thread. */
struct sf_party *sf_party_of_object(struct sf_graph *graph, uint64_t object);

/* The JavaThread's own java.lang.Thread, and not the virtual one that it carries. */
uint64_t sf_platform_thread_object(const struct sf_graph *graph, const struct sf_party *party);

/* The resource at this address, which is made if `*is_new`. NULL if memory ran out. */
struct sf_resource *sf_resource_at(struct sf_graph *graph, uint64_t address,
                                   const struct sf_wait *wait, bool *is_new);

/* Takes NULL for an owner that is unknown. */
void sf_resource_add_owner(struct sf_graph *graph, struct sf_resource *resource,
                           struct sf_party *owner);

/* Call it once the resource has its owners. Takes NULL. */
void sf_party_wait_for(struct sf_graph *graph, struct sf_party *party, struct sf_resource *resource,
                       bool has_timeout, bool is_reentry);

/* For what nobody owns. */
void sf_party_set_wait(struct sf_graph *graph, struct sf_party *party, const struct sf_wait *wait);

/* If the thread sleeps in the C library, the word on which it does. Otherwise anything, or 0. */
uint64_t sf_party_futex(const struct sf_graph *graph, const struct sf_party *party);

/* Walks into an empty stack, without the frames' contents. */
void sf_party_walk(struct sf_graph *graph, const struct sf_party *party, struct sf_stack *stack);

/* Whether a frame has this class, or "" for a native one, and a name that starts so. */
bool sf_stack_has_frame(const struct sf_stack *stack, const char *class_name, const char *name);

/* Lists the parties in a new finding, and gives the first `located` of them their `at`. */
void sf_graph_add_finding(struct sf_graph *graph, enum sf_finding_kind kind,
                          struct sf_party *const *parties, size_t count, size_t located,
                          const char *cause);

void sf_party_locate(struct sf_graph *graph, struct sf_party *party);

#endif
