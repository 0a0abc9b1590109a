/* The parts of surefoot-host, the process in which an in-process walker runs. It is a program of
 * its own, and reads no pack, so that it takes few addresses and holds nothing worth damaging. */
#ifndef SF_REPLAY_GUEST_HOST_HOST_H
#define SF_REPLAY_GUEST_HOST_HOST_H

#include "replay/guest/host/protocol.h"

/* layout.c */

/* Maps the memory file as its header says. Where this process is in the way, it runs `argv` again
 * with another layout, a few times. Returns NULL and fills `error` on failure. */
struct sf_exchange *sf_map_layout(int file, char **argv, struct sf_error *error);

/* faults.c: notes where the guest faults, and then lets the signal take its course. */

/* Call before the guest is loaded. Its handlers may chain to these, as they would to HotSpot's. */
void sf_faults_init(struct sf_failed_read *fault);
/* Goes in front of any handlers that the guest has installed. */
void sf_faults_watch_guest(void);

/* vm_variables.c: this program exports the gHotSpotVM* variables, in libjvm's place. */

void sf_export_vm_variables(const struct sf_vm_variables *values);

#endif
