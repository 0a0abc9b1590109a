/* For the other parts: flow analysis, the reference walker, and the routes that the agent takes. */
#ifndef SF_API_INSPECTION_H
#define SF_API_INSPECTION_H

#include "walker/api/hotspot.h"
#include "walker/core/fast/fast.h"
#include "walker/core/site/archive.h"
#include "walker/core/walk/inspect.h"
#include "walker/core/walk/java_frames.h"

#endif
