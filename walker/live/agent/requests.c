/* Traces that an embedder asks for in a signal handler, and receives outside it. */
#include "walker/live/agent/handles.h"
#include "walker/live/agent/mixed_walk.h"
#include "walker/live/agent/other_thread.h"
#include "walker/live/agent/own_thread.h"
#include "walker/live/agent/samples.h"

#include <string.h>

/* It lies on the caller's stack. */
struct trace_request {
    struct sf_wanted_thread wanted;
    struct sf_handle *handle;
    uint64_t tag;
    enum surefoot_status status;
};

SF_USUAL static void walk_and_queue(struct sf_walker_slot *slot, void *argument)
{
    struct trace_request *request = argument;
    const struct sf_own_thread *own = sf_own_thread();
    struct sf_trace_message *head = (struct sf_trace_message *)slot->scratch;
    const struct sf_message *message = &head->header;
    *head = (struct sf_trace_message){
        .header.kind = SF_MESSAGE_REQUEST,
        .origin = (uintptr_t)head,
        .trace = {.tag = request->tag, .time_ns = sf_os_now_ns(), .tid = own->tid}};
    request->status = sf_turn_to_thread(slot, &request->wanted, &head->trace.tid);
    if (request->status != SUREFOOT_OK)
        return;
    if (head->trace.tid == own->tid)
        memcpy(head->thread_name, own->name, sizeof own->name);
    size_t used = sf_walk_and_name(slot, &head->trace, sizeof slot->scratch - sizeof *head);
    head->header.size = (uint32_t)(sizeof *head + used);
    bool is_profiled = sf_samples_add_request(message);
    if (sf_handle_has_receiver(request->handle))
        request->status = sf_handle_queue(request->handle, message);
    else if (is_profiled)
        request->status = sf_handle_count(request->handle, &head->trace);
    else
        request->status = sf_handle_drop(request->handle, SUREFOOT_DROP_NO_RECEIVER);
}

SF_INLINE enum surefoot_status serve(struct trace_request *request)
{
    struct sf_handle *handle = request->handle;
    bool is_profiled = sf_samples_are_wanted();
    if (!sf_pool_vm())
        return sf_handle_drop(handle, SUREFOOT_DROP_NOT_RUNNING);
    if (!sf_handle_has_receiver(handle) && !is_profiled)
        return sf_handle_drop(handle, SUREFOOT_DROP_NO_RECEIVER);
    if (!sf_handle_is_within_share(handle, SF_MAX_SLOTS, is_profiled) ||
        !sf_pool_run(sf_own_context(&request->wanted), walk_and_queue, request))
        return sf_handle_drop(handle, SUREFOOT_DROP_WALKERS_BUSY);
    return request->status;
}

SF_USUAL enum surefoot_status surefoot_handle_request(surefoot_handle handle, JNIEnv *thread,
                                                      void *ucontext, uint64_t tag)
{
    struct trace_request request = {{thread, ucontext}, sf_handle_enter(handle), tag, SUREFOOT_OK};
    if (!request.handle)
        return SUREFOOT_BAD_HANDLE;
    enum surefoot_status status = serve(&request);
    sf_handle_leave(request.handle);
    return status;
}

SF_USUAL bool surefoot_request(void *ucontext, uint64_t tag)
{
    return surefoot_handle_request(SUREFOOT_DEFAULT_HANDLE, NULL, ucontext, tag) == SUREFOOT_OK;
}
