/* A third party's walker (--walker) on a pack. It runs in a child process, since it may crash or
 * hang; that costs one snapshot, and the next gets a new process. */
#ifndef SF_REPLAY_GUEST_GUEST_H
#define SF_REPLAY_GUEST_GUEST_H

#include "corpus/pack/reader.h"
#include "surefoot_guest.h"

#define SF_DEFAULT_WALK_SECONDS 10

struct sf_guest {
    const char *library, *symbol;
    unsigned seconds;          /* that a walk may take */
    int output;                /* for what it prints; or SF_INHERIT */
    sf_guest_walker *function; /* NULL for an in-process walker, which only its host loads */
};

/* Finds out which kind the symbol is, and fills in `function`. */
bool sf_guest_load(struct sf_guest *guest, struct sf_error *error);

/* False for an in-process walker, if the pack is from another kind of processor. */
bool sf_guest_can_walk(const struct sf_guest *guest, struct sf_pack *pack);

struct sf_guest_outcome {
    /* What stands in for a walk that the guest did not finish; else NULL. */
    const char *cause;
    bool has_declined; /* with a cause: it does not support this JVM, which is not wrong */
    /* How it crashed or hung, or where it read in vain and went on; or empty. */
    char remark[256];
};

struct sf_guest_run;

/* `walker` is Surefoot's for the pack, and serves to read the JVM's structures. Switches snapshots.
 * Returns NULL and fills `error` on failure. */
struct sf_guest_run *sf_guest_run_create(const struct sf_guest *guest, struct sf_pack *pack,
                                         const struct sf_walker *walker, struct sf_error *error);
void sf_guest_run_destroy(struct sf_guest_run *run);

/* `snapshot` is the pack's current one, and `index` its number. Fills `trace`, in which each Java
 * frame has its Method. False if the guest cannot be run at all. */
bool sf_guest_walk(struct sf_guest_run *run, const struct sf_snapshot *snapshot, size_t index,
                   struct sf_trace *trace, struct sf_guest_outcome *outcome,
                   struct sf_error *error);

#endif
