/* A blob's oop maps. They say which pcs are safepoints, and where a stub has saved registers. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_OOP_MAPS_H
#define SF_REPLAY_DIAGNOSE_FRAMES_OOP_MAPS_H

#include "replay/diagnose/frames/inspector.h"

struct sf_oop_map {
    uint64_t values; /* a compressed stream */
    uint32_t count;
    bool is_exact; /* for the very pc that was asked for */
};

/* The map of this pc or, in a blob that has just one, that one. */
bool sf_oop_map_at(const struct sf_inspector *inspector, const struct sf_blob *blob, uint64_t pc,
                   struct sf_oop_map *map);

/* Each gives a distance in bytes from the frame's sp. */
bool sf_oop_map_saved_register(const struct sf_inspector *inspector, const struct sf_oop_map *map,
                               uint32_t vm_register, uint64_t *offset);
bool sf_oop_map_lowest_oop(const struct sf_inspector *inspector, const struct sf_oop_map *map,
                           uint64_t *offset);

#endif
