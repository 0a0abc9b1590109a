/* For the other parts, offline: the lines and inlined functions of native code. */
#ifndef SF_API_DEBUG_INFO_H
#define SF_API_DEBUG_INFO_H

#include "walker/api/image.h"
#include "walker/image/debug_info.h"

#endif
