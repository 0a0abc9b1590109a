/* Stands a pack's snapshots, one at a time, at their own addresses in a host process, where an
 * in-process walker finds them as it would find a JVM. */
#ifndef SF_REPLAY_GUEST_STAGE_H
#define SF_REPLAY_GUEST_STAGE_H

#include "corpus/pack/reader.h"
#include "replay/guest/host/protocol.h"
#include "replay/guest/process.h"
#include "walker/api/hotspot.h"

struct sf_stage;

struct sf_stage_options {
    const char *library, *symbol;
    int output; /* for what the guest prints; or SF_INHERIT */
};

/* The pack is for this machine's architecture, and `vm` reads it. Switches snapshots. Returns NULL
 * and fills `error` on failure. */
struct sf_stage *sf_stage_create(const struct sf_stage_options *options, struct sf_pack *pack,
                                 const struct sf_vm *vm, struct sf_error *error);
void sf_stage_destroy(struct sf_stage *stage);

struct sf_walk_report *sf_stage_report(const struct sf_stage *stage);

/* Makes `host` ready to walk the pack's current snapshot. It starts a new host if there is none, or
 * if the JVM's libraries have changed. */
bool sf_stage_set(struct sf_stage *stage, const struct sf_snapshot *snapshot,
                  struct sf_guest_process *host, struct sf_error *error);

/* Whether the host can read the address now. */
bool sf_stage_is_open(const struct sf_stage *stage, uint64_t address);

/* 0 if it is the jmethodID of no Method in the snapshot. */
uint64_t sf_stage_method(const struct sf_stage *stage, uint64_t id);

#endif
