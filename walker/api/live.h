/* For the other parts: the sampler, the switch of stacks, and what the agent shares with
 * `surefoot profile`. */
#ifndef SF_API_LIVE_H
#define SF_API_LIVE_H

#include "walker/live/channel.h"
#include "walker/live/sampler/sampler.h"
#include "walker/live/sent_names.h"
#include "walker/live/stack_switch.h"

#endif
