/* The stubs in a snapshot, named and bounded as in JVMTI's DynamicCodeGenerated events. */
#ifndef SF_REPLAY_GUEST_STUBS_H
#define SF_REPLAY_GUEST_STUBS_H

#include "corpus/pack/reader.h"
#include "replay/guest/host/protocol.h"
#include "walker/api/hotspot.h"

/* Lists in the exchange those of the current snapshot that are not yet in `announced`, and adds
 * them to that. False if memory ran out. */
bool sf_list_new_stubs(const struct sf_pack *pack, const struct sf_vm *vm, struct sf_map *announced,
                       struct sf_exchange *exchange);

#endif
