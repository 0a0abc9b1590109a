/* The JVM's version, the crash and a thread's state as JSON, both for `walk --json` and inside an
 * extracted pack. Strings that are read back point into the JSON object. */
#ifndef SF_REPLAY_READ_INPUT_SUMMARY_JSON_H
#define SF_REPLAY_READ_INPUT_SUMMARY_JSON_H

#include "replay/read/base/json.h"
#include "replay/read/input/input.h"

struct sf_json sf_vm_to_json(const struct sf_vm_summary *vm);
void sf_vm_from_json(json_object *object, struct sf_vm_summary *vm);

struct sf_json sf_crash_to_json(const struct sf_crash *crash);
void sf_crash_from_json(json_object *object, const struct sf_vm_summary *vm,
                        struct sf_crash *crash);

/* The thread's state and flags, as members of `json`. */
void sf_thread_state_to_json(const struct sf_input_thread *thread, struct sf_json *json);
void sf_thread_state_from_json(json_object *object, struct sf_input_thread *thread);

#endif
