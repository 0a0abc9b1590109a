/* Results as JUnit XML, which CI services display. */
#ifndef SF_REPLAY_SHOW_JUNIT_H
#define SF_REPLAY_SHOW_JUNIT_H

#include "replay/read/base/json.h"
#include "surefoot.h"

/* `tests` is an array of {"name", "failure", "skipped"}; the last two are texts or null. */
bool sf_junit_write(const char *path, const char *suite, json_object *tests,
                    struct sf_error *error);

#endif
