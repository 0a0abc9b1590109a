/* Loads an agent into a running JVM, through HotSpot's attach mechanism. */
#ifndef SF_REPLAY_PROFILE_ATTACH_H
#define SF_REPLAY_PROFILE_ATTACH_H

#include "oracle/session/attach_socket.h"

bool sf_attach_load(const struct sf_attach_target *target, const char *library, const char *options,
                    struct sf_error *error);

#endif
