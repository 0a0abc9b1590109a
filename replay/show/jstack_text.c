/* The Java frames in jstack's format, for thread dump analysers. */
#include "replay/read/base/clean_text.h"
#include "replay/read/stack/frame_text.h"
#include "replay/show/format.h"
#include "replay/show/stack_text.h"

#include <inttypes.h>
#include <string.h>

/* HotSpot's words for what a thread does. */
struct thread_status {
    const char *in_title;
    const char *after_state;
};

static bool begin(struct sf_output *output)
{
    const char *version = output->input->vm.version;
    sf_print_between(output->stream, "Full thread dump OpenJDK 64-Bit Server VM (",
                     version ? version : "unknown", "):\n");
    return true;
}

static bool is_waiting_in_vm(const struct sf_input_thread *thread)
{
    return thread->vm_state && strcmp(thread->vm_state, "blocked") == 0 &&
           !(thread->waiting_for && thread->waiting_for->kind == SF_WAIT_SAFEPOINT);
}

static struct thread_status status_of(const struct sf_input_thread *thread)
{
    const struct sf_wait *wait = thread->waiting_for;
    if (!thread->state || strcmp(thread->state, "RUNNABLE") == 0)
        return (struct thread_status){
            is_waiting_in_vm(thread) ? "waiting on condition" : "runnable", ""};
    if (strcmp(thread->state, "BLOCKED") == 0)
        return (struct thread_status){wait && wait->is_reentry ? "in Object.wait()"
                                                               : "waiting for monitor entry",
                                      " (on object monitor)"};
    if (!wait)
        return (struct thread_status){"waiting on condition",
                                      strcmp(thread->state, "TIMED_WAITING") == 0 ? " (sleeping)"
                                                                                  : ""};
    if (wait->kind == SF_WAIT_NOTIFICATION || wait->kind == SF_WAIT_JOIN)
        return (struct thread_status){"in Object.wait()", " (on object monitor)"};
    return (struct thread_status){"waiting on condition", " (parking)"};
}

static void print_title(FILE *stream, const struct sf_input_thread *thread)
{
    const struct sf_java_attributes *java = &thread->java;
    struct thread_status status = status_of(thread);
    sf_print_between(stream, "\n\"", thread->name ? thread->name : "", "\" ");
    if (java->id)
        fprintf(stream, "#%" PRIu64 " ", java->id);
    if (java->priority)
        fprintf(stream, "%sprio=%" PRId32 " ", java->is_daemon ? "daemon " : "", java->priority);
    fprintf(stream, "tid=0x%016" PRIx64 " nid=0x%" PRIx64 " %s\n",
            thread->vm_thread ? thread->vm_thread : thread->thread.java_thread, thread->tid,
            status.in_title);
    sf_print_between(stream, "   java.lang.Thread.State: ", thread->state, status.after_state);
    fputs(thread->state ? "\n" : "", stream);
}

static void print_object(FILE *stream, const char *verb, const struct sf_object *object)
{
    if (!object->class_name)
        return;
    fprintf(stream, "\t- %s <0x%016" PRIx64 "> ", verb, object->address);
    sf_print_between(stream, "(a ", object->class_name, "");
    sf_print_between(stream, " for ", object->mirror_of, "");
    fputs(")\n", stream);
}

static void print_wait(FILE *stream, const struct sf_wait *wait)
{
    if (wait->kind == SF_WAIT_MONITOR)
        print_object(stream, wait->is_reentry ? "waiting to re-lock in wait()" : "waiting to lock",
                     &wait->object);
    else if (wait->kind == SF_WAIT_NOTIFICATION || wait->kind == SF_WAIT_JOIN)
        print_object(stream, "waiting on", &wait->object);
    else if (wait->kind == SF_WAIT_CLASS_INITIALIZATION)
        sf_print_between(stream, "\t- waiting on the Class initialization monitor for ", wait->name,
                         "\n");
    else if (wait->kind <= SF_WAIT_PARK)
        print_object(stream, "parking to wait for ", &wait->object);
}

static void print_locks(FILE *stream, const struct sf_frame_contents *contents)
{
    for (size_t i = 0; contents && i < contents->lock_count; i++) {
        const struct sf_lock *lock = &contents->locks[i];
        if (lock->state != SF_LOCK_UNKNOWN)
            print_object(stream, lock->state == SF_LOCK_ELIMINATED ? "eliminated" : "locked",
                         &lock->object);
    }
}

static bool print_thread(const struct sf_output *output, const struct sf_walked_thread *walked)
{
    FILE *stream = output->stream;
    const struct sf_wait *wait = walked->thread->waiting_for;
    print_title(stream, walked->thread);
    for (size_t i = 0; i < walked->stack.frames.count; i++) {
        struct sf_stack_frame frame = walked->stack.frames.items[i];
        char text[SF_FRAME_TEXT_SIZE];
        if (frame.frame.kind == SF_FRAME_GAP)
            fputs("\t(frames may be missing here)\n", stream);
        if (!sf_frame_is_java(&frame.frame))
            continue;
        frame.frame.bci = SF_NO_BCI;
        fprintf(stream, "\tat %s\n", sf_frame_text(&frame.frame, &frame.names, text, sizeof text));
        if (wait)
            print_wait(stream, wait);
        wait = NULL;
        print_locks(stream, frame.contents);
    }
    sf_print_end(stream, &walked->stack);
    return true;
}

static void print_deadlock(FILE *stream, const struct sf_finding *deadlock)
{
    fputs("\nFound one Java-level deadlock:\n=============================\n", stream);
    for (size_t i = 0; i < deadlock->listed; i++) {
        const struct sf_wait *wait = deadlock->threads[i].waiting_for;
        const char *name = deadlock->threads[i].identity->name;
        sf_print_between(stream, "\"", name ? name : "", "\":\n");
        if (!wait || !wait->owner_count)
            continue;
        if (wait->name)
            sf_print_between(stream, "  waiting for ", wait->name, ",\n");
        else
            fprintf(stream,
                    wait->kind == SF_WAIT_MONITOR
                        ? "  waiting to lock monitor (object 0x%016" PRIx64 ", "
                        : "  waiting for ownable synchronizer 0x%016" PRIx64 ", (",
                    wait->object.address);
        if (!wait->name)
            sf_print_between(stream, "a ", wait->object.class_name ? wait->object.class_name : "",
                             "),\n");
        name = wait->owners[0]->name;
        sf_print_between(stream, "  which is held by \"", name ? name : "", "\"\n");
    }
}

static bool end(const struct sf_output *output)
{
    const struct sf_findings *findings = &output->input->findings;
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].kind == SF_FINDING_DEADLOCK) {
            print_deadlock(output->stream, &findings->items[i]);
            count++;
        }
    }
    if (count)
        fprintf(output->stream, "\nFound %zu deadlock%s.\n", count, count == 1 ? "" : "s");
    fputc('\n', output->stream);
    return true;
}

const struct sf_format sf_jstack_format = {begin, print_thread, end, NULL};
