/* Gathers the listings that are stored with a snapshot. */
#ifndef SF_ORACLE_LINK_FRAME_LISTINGS_H
#define SF_ORACLE_LINK_FRAME_LISTINGS_H

#include "oracle/link/recorder_link.h"

/* An answer that lists `pc`, and each pc and bytecode that a truth among `answers` names. It lasts
 * until the next call, which one thread at a time may make, from a signal handler too. */
struct sf_answer sf_list_frames(uint64_t pc, const struct sf_probe_answer *answers, size_t count);

#endif
