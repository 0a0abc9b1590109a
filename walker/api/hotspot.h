/* For the other parts: HotSpot's structures, read through a view. */
#ifndef SF_API_HOTSPOT_H
#define SF_API_HOTSPOT_H

#include "walker/api/base.h"
#include "walker/core/hotspot/chunks.h"
#include "walker/core/hotspot/heap.h"
#include "walker/core/hotspot/method.h"
#include "walker/core/hotspot/nmethod.h"
#include "walker/core/hotspot/stubs.h"
#include "walker/core/hotspot/threads.h"
#include "walker/core/hotspot/unsigned5.h"

#endif
