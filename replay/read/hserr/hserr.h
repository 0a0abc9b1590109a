/* An hs_err log as an input: the crashed thread, walked as far as the log's bytes allow. */
#ifndef SF_REPLAY_READ_HSERR_HSERR_H
#define SF_REPLAY_READ_HSERR_HSERR_H

#include "replay/read/input/input.h"

sf_input_reader sf_hserr_open;

#endif
