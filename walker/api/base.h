/* For the other parts: memory views, registers, rules, modules, containers and errors. */
#ifndef SF_API_BASE_H
#define SF_API_BASE_H

#include "walker/core/base/array.h"
#include "walker/core/base/error.h"
#include "walker/core/base/map.h"
#include "walker/core/base/modules.h"
#include "walker/core/unwind/unwind.h"

#endif
