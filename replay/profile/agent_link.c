#include "replay/profile/agent_link.h"

#include "walker/api/base.h"

#include <poll.h>
#include <sys/socket.h>

pid_t sf_peer_of(int connection)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

bool sf_link_init(struct sf_agent_link *link, int connection, struct sf_receiver *host,
                  struct sf_error *error)
{
    *link = (struct sf_agent_link){connection, sf_peer_of(connection), NULL,
                                   sf_receiver_create_guest(host), 0};
    if (link->receiver)
        return true;
    sf_os_disconnect(connection);
    return sf_fail_no_memory(error);
}

void sf_link_deinit(struct sf_agent_link *link)
{
    sf_os_hang_up(link->connection);
    sf_os_disconnect(link->connection);
    if (link->channel)
        sf_os_unmap(link->channel, sizeof *link->channel);
    sf_receiver_destroy(link->receiver);
}

void sf_link_ask_to_stop(const struct sf_agent_link *link)
{
    shutdown(link->connection, SHUT_WR);
}

static bool accept_channel(struct sf_agent_link *link, bool is_last, struct sf_error *error)
{
    if (poll(&(struct pollfd){link->connection, POLLIN, 0}, 1, 0) > 0)
        link->channel = sf_os_accept_memory(link->connection, sizeof *link->channel);
    else if (!is_last)
        return true;
    return link->channel ||
           sf_fail(error, "the agent shares no memory for its samples. The JVM's own output may "
                          "say why, or it holds another version of Surefoot");
}

static void begin_output_if_due(struct sf_agent_link *link, struct sf_output_file *output)
{
    const struct sf_received *received = sf_receiver_totals(link->receiver);
    sf_output_count_frames(output, received->frames - link->frames_reported);
    link->frames_reported = received->frames;
    if (received->has_program_code)
        sf_output_begin(output);
}

/* Reads at most one queue's worth, since the agent may write faster than this reads. Once the agent
 * has gone, a half-written message is skipped. */
static bool take_messages(struct sf_agent_link *link, bool is_agent_gone,
                          struct sf_output_file *output, struct sf_error *error)
{
    struct sf_queue *queue = &link->channel->queue;
    for (size_t i = 0; i < SF_QUEUE_CELLS; i++) {
        size_t size;
        const struct sf_message *message = sf_queue_front(queue, &size);
        if (message && !sf_receiver_take(link->receiver, message, size, error))
            return false;
        begin_output_if_due(link, output);
        if ((!message && !is_agent_gone) || !sf_queue_pop(queue))
            break;
    }
    sf_queue_rewind(queue);
    return true;
}

bool sf_link_receive(struct sf_agent_link *link, bool is_last, struct sf_output_file *output,
                     struct sf_error *error)
{
    if (!link->channel && !accept_channel(link, is_last, error))
        return false;
    if (!link->channel)
        return true;
    if (!take_messages(link, is_last, output, error))
        return false;
    begin_output_if_due(link, output);
    return true;
}

size_t sf_link_backlog(const struct sf_agent_link *link)
{
    return link->channel ? sf_queue_backlog(&link->channel->queue) : 0;
}
