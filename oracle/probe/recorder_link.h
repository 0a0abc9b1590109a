/* The probe's end of its link to the recorder. */
#ifndef SF_PROBE_RECORDER_LINK_H
#define SF_PROBE_RECORDER_LINK_H

#include "probe/shared.h"

/* Takes the agent's options. False if they do not come from a recorder. */
bool sf_link_open(const char *descriptors);

struct sf_shared *sf_link_shared(void);

/* False once the recorder has gone, or wants no more. */
bool sf_link_is_up(void);

/* Sends a request that needs no mailbox, and waits until it has been served. */
bool sf_link_request(enum sf_request request);

#endif
