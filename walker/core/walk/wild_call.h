/* A call through a bad pointer stops at an address that holds no code, with its caller intact. */
#ifndef SF_CORE_WILD_CALL_H
#define SF_CORE_WILD_CALL_H

#include "core/walk/cursor.h"

/* Makes a site for the interrupted pc, if the registers show that a call has just gone there. */
SF_RARE bool sf_site_of_wild_call(const struct sf_cursor *cursor, struct sf_site *site);

#endif
