/* The socket of HotSpot's attach mechanism. */
#ifndef SF_ORACLE_SESSION_ATTACH_SOCKET_H
#define SF_ORACLE_SESSION_ATTACH_SOCKET_H

#include "oracle/session/attach_target.h"

/* A connection, or -1. The JVM is signalled only if that will make it open its socket. */
int sf_attach_connect(const struct sf_attach_target *target, struct sf_error *error);

#endif
