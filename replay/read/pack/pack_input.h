/* A pack as an input, with each snapshot as one thread. */
#ifndef SF_REPLAY_READ_PACK_PACK_INPUT_H
#define SF_REPLAY_READ_PACK_PACK_INPUT_H

#include "replay/read/input/input.h"

sf_input_reader sf_pack_input_open;

#endif
