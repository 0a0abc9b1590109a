/* The command's end of the connection to one JVM's agent, and of the memory that they share. */
#ifndef SF_REPLAY_PROFILE_AGENT_LINK_H
#define SF_REPLAY_PROFILE_AGENT_LINK_H

#include "replay/profile/output_file.h"
#include "replay/profile/receiver.h"
#include "walker/api/live.h"

struct sf_agent_link {
    int connection;
    pid_t pid;
    struct sf_channel *channel; /* NULL until the agent has sent it */
    struct sf_receiver *receiver;
    uint64_t frames_reported; /* to the output */
};

/* The process at the other end of a connection, or 0. */
pid_t sf_peer_of(int connection);

/* Owns the connection, even if it fails. The samples go to the host's writer. */
bool sf_link_init(struct sf_agent_link *link, int connection, struct sf_receiver *host,
                  struct sf_error *error);

/* The agent stops, if it has not yet. */
void sf_link_deinit(struct sf_agent_link *link);

/* The agent closes its side once it has stopped. */
void sf_link_ask_to_stop(const struct sf_agent_link *link);

/* Takes what has come, without waiting. With `is_last`, nothing more will come. Begins `output`
 * once the program's own code runs. */
bool sf_link_receive(struct sf_agent_link *link, bool is_last, struct sf_output_file *output,
                     struct sf_error *error);

/* The bytes that wait to be taken. */
size_t sf_link_backlog(const struct sf_agent_link *link);

#endif
