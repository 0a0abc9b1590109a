/* An hs_err log as an input: the crashed thread, walked as far as the log's bytes allow. */
#ifndef SF_HSERR_H
#define SF_HSERR_H

#include "input/input.h"

sf_input_reader sf_hserr_open;

#endif
