/* The embedders' handles. Each has a queue of traces, a thread that delivers them, and counts. */
#ifndef SF_AGENT_HANDLES_H
#define SF_AGENT_HANDLES_H

#include "walker/live/message.h"

struct sf_handle;

/* All from here to sf_handle_leave() are signal-safe. */

/* NULL for a bad handle. Otherwise a stop waits until the caller has left. */
struct sf_handle *sf_handle_enter(surefoot_handle name);

bool sf_handle_has_receiver(const struct sf_handle *handle);

/* Whether its requests that are under way, the caller's included, are within an equal share of so
 * many walkers. `others` also want one, besides the handles. */
bool sf_handle_is_within_share(const struct sf_handle *handle, unsigned walkers, unsigned others);

/* Each of these three counts one request. The first needs a handle that has had a receiver. The
 * second is for a trace that has gone elsewhere. */
enum surefoot_status sf_handle_queue(struct sf_handle *handle, const struct sf_message *trace);
enum surefoot_status sf_handle_count(struct sf_handle *handle, const struct surefoot_trace *trace);
enum surefoot_status sf_handle_drop(struct sf_handle *handle, enum surefoot_drop cause);

void sf_handle_leave(struct sf_handle *handle);

/* Delivers what is waiting. Later requests are dropped. */
void sf_handles_close(void);

/* Those of the default handle, and of each that is open. */
void sf_handles_print_counts(FILE *out);

#endif
