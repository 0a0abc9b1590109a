/* Sorts incidents into groups by their signatures. */
#ifndef SF_REPLAY_TRIAGE_GROUPS_H
#define SF_REPLAY_TRIAGE_GROUPS_H

#include "replay/read/base/json.h"

/* `incidents` is an array of objects with a `path`, `version` and `cause`, and what
 * sf_signature_to_json() adds. Returns the `groups` of `triage --json`, the largest first. */
struct sf_json sf_group_incidents(json_object *incidents);

#endif
