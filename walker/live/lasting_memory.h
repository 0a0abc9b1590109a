/* The parts of the JVM in this process that, once readable, stay so until it exits: libjvm, what is
 * committed of the code cache and its segment maps, and the descriptors of stubs. */
#ifndef SF_LIVE_LASTING_MEMORY_H
#define SF_LIVE_LASTING_MEMORY_H

#include "walker/core/hotspot/vm.h"

/* This and the next are for one thread at a time. */
void sf_lasting_add_segment(struct sf_range segment);

/* Call it again to take in the stubs that have been generated since. */
void sf_lasting_add_code_cache(const struct sf_vm *vm);

/* Signal-safe. Whether these bytes can be loaded directly. */
bool sf_is_lasting(uint64_t address, size_t size);

/* Signal-safe. Whether it is in the space that is reserved for a code heap or its segment map. */
bool sf_may_become_lasting(uint64_t address);

/* Signal-safe. The kernel has just copied this byte. A code heap is committed from its start, so
 * that also proves all that comes before. */
void sf_lasting_note_readable(uint64_t address);

#endif
