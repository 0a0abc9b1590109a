#include "replay/show/findings_text.h"

#include "replay/read/base/clean_text.h"
#include "replay/show/stack_text.h"

#include <inttypes.h>
#include <string.h>

/* JSON has the rest. */
#define MAX_FINDINGS_OF_KIND 5
#define MAX_LINES_OF_FINDING 8
#define MAX_NAMES_IN_LINE 3

static void print_quoted(FILE *stream, const char *before, const char *text)
{
    fprintf(stream, "%s%s", before, text ? "" : "(unnamed)");
    sf_print_between(stream, "\"", text, "\"");
}

static const char *plural(size_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

static void print_identity(FILE *stream, const struct sf_thread_identity *identity)
{
    if (!identity->virtual_id) {
        print_quoted(stream, "", identity->name);
        return;
    }
    fprintf(stream, "virtual thread #%" PRIu64, identity->virtual_id);
    if (identity->virtual_name)
        print_quoted(stream, " ", identity->virtual_name);
    if (identity->tid)
        print_quoted(stream, " on ", identity->name);
}

static void print_object(FILE *stream, const struct sf_object *object)
{
    if (!object->class_name) {
        fputs("an unknown object", stream);
        return;
    }
    if (object->mirror_of)
        sf_print_between(stream, "class ", object->mirror_of, "");
    else
        sf_text_print(stream, object->class_name);
    fprintf(stream, " 0x%" PRIx64, object->address);
}

/* What follows "waits". */
static void print_goal(FILE *stream, const struct sf_wait *wait)
{
    static const char *const phrases[] = {
        [SF_WAIT_MONITOR] = "for the monitor of ",
        [SF_WAIT_NOTIFICATION] = "to be notified on ",
        [SF_WAIT_JOIN] = "for the end of ",
        [SF_WAIT_LOCK] = "for the lock ",
        [SF_WAIT_READERS] = "for the readers of ",
        [SF_WAIT_PARK] = "to be unparked",
        [SF_WAIT_CLASS_INITIALIZATION] = "for the initialisation of ",
        [SF_WAIT_VM_MUTEX] = "for HotSpot's ",
        [SF_WAIT_VM_OPERATION] = "for the VM thread to run its operation",
        [SF_WAIT_SAFEPOINT] = "for a safepoint to end",
    };
    fputs(phrases[wait->kind], stream);
    if (wait->kind == SF_WAIT_CLASS_INITIALIZATION || wait->kind == SF_WAIT_VM_MUTEX) {
        sf_text_print(stream, wait->name ? wait->name : "(unknown)");
    } else if (wait->kind == SF_WAIT_JOIN && wait->owner_count > 0) {
        print_identity(stream, wait->owners[0]);
    } else if (wait->kind < SF_WAIT_PARK) {
        print_object(stream, &wait->object);
    } else if (wait->object.class_name) {
        fputs(" by ", stream);
        print_object(stream, &wait->object);
    }
}

/* NULL if such a thing has no owner. */
static const char *ownership(const struct sf_wait *wait)
{
    switch (wait->kind) {
    case SF_WAIT_MONITOR:
    case SF_WAIT_LOCK:
    case SF_WAIT_VM_MUTEX:
        return "held by ";
    case SF_WAIT_READERS:
        return "read by ";
    case SF_WAIT_CLASS_INITIALIZATION:
        return "run by ";
    default:
        return NULL;
    }
}

static void print_wait(FILE *stream, const struct sf_wait *wait)
{
    fputs(wait->is_reentry ? "waits again " : "waits ", stream);
    print_goal(stream, wait);
    if (ownership(wait))
        fprintf(stream, ", %s%s", ownership(wait), wait->owner_count ? "" : "an unknown thread");
    for (size_t i = 0; ownership(wait) && i < wait->owner_count; i++) {
        fputs(i ? ", " : "", stream);
        if (i == MAX_NAMES_IN_LINE) {
            fputs("...", stream);
            break;
        }
        print_identity(stream, wait->owners[i]);
    }
    fputs(wait->has_timeout ? ", with a timeout" : "", stream);
}

void sf_print_wait(FILE *stream, const struct sf_wait *wait)
{
    if (!wait)
        return;
    fputs("  ", stream);
    print_wait(stream, wait);
    fputc('\n', stream);
}

static void print_threads(FILE *stream, const struct sf_finding *finding)
{
    size_t shown = 0;
    for (; shown < finding->listed && shown < MAX_LINES_OF_FINDING; shown++) {
        const struct sf_finding_thread *thread = &finding->threads[shown];
        fputs("  ", stream);
        print_identity(stream, thread->identity);
        sf_print_between(stream, " at ", thread->identity->at, "");
        if (thread->waiting_for) {
            fputc(' ', stream);
            print_wait(stream, thread->waiting_for);
        }
        fputc('\n', stream);
    }
    if (shown < finding->count)
        fprintf(stream, "  and %zu more\n", finding->count - shown);
}

static void print_owners(FILE *stream, const struct sf_wait *wait)
{
    const char *verb = ownership(wait) ? ownership(wait) : "";
    if (wait->owner_count == 0)
        fprintf(stream, "  %san unknown thread\n", verb);
    for (size_t i = 0; i < wait->owner_count && i < MAX_NAMES_IN_LINE; i++) {
        const struct sf_thread_identity *owner = wait->owners[i];
        fprintf(stream, "  %s", verb);
        print_identity(stream, owner);
        sf_print_between(stream, ", which is ", owner->state, "");
        sf_print_between(stream, " at ", owner->at, "");
        fputs(i + 1 == MAX_NAMES_IN_LINE && i + 1 < wait->owner_count ? ", and others\n" : "\n",
              stream);
    }
}

static void print_contention(FILE *stream, const struct sf_finding *finding)
{
    const struct sf_finding_thread *first = &finding->threads[0];
    if (!first->waiting_for)
        return;
    fprintf(stream, "Blocked: %zu %s ", finding->count,
            plural(finding->count, "thread waits", "threads wait"));
    print_goal(stream, first->waiting_for);
    fputs(plural(finding->count, ": ", ", such as "), stream);
    print_identity(stream, first->identity);
    sf_print_between(stream, " at ", first->identity->at, "");
    fputc('\n', stream);
    print_owners(stream, first->waiting_for);
}

static void print_title(FILE *stream, const struct sf_finding *finding)
{
    size_t count = finding->count;
    if (finding->kind == SF_FINDING_DEADLOCK) {
        fprintf(stream, "Deadlock of %zu %s:\n", count, plural(count, "thread", "threads"));
    } else if (finding->kind == SF_FINDING_SAFEPOINT) {
        fputs("Safepoint pending", stream);
        if (finding->cause)
            print_quoted(stream, ", with a request from ", finding->cause);
        fprintf(stream, ": the JVM waits for %zu %s to stop:\n", count,
                plural(count, "thread", "threads"));
    } else {
        fprintf(stream, "Pinned: %zu virtual %s", count,
                plural(count, "thread blocks its carrier", "threads block their carriers"));
        if (finding->cause)
            fputs(strcmp(finding->cause, "monitor") == 0 ? ", because of a monitor"
                                                         : ", because of a native frame",
                  stream);
        fputs(":\n", stream);
    }
}

void sf_print_findings(FILE *stream, const struct sf_findings *findings)
{
    size_t of_kind = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct sf_finding *finding = &findings->items[i];
        if (++of_kind <= MAX_FINDINGS_OF_KIND && finding->kind == SF_FINDING_CONTENTION) {
            print_contention(stream, finding);
        } else if (of_kind <= MAX_FINDINGS_OF_KIND) {
            print_title(stream, finding);
            print_threads(stream, finding);
        }
        if (i + 1 < findings->count && finding[1].kind == finding->kind)
            continue;
        if (of_kind > MAX_FINDINGS_OF_KIND)
            fprintf(stream, "And %zu more of that kind, which --json lists\n",
                    of_kind - MAX_FINDINGS_OF_KIND);
        of_kind = 0;
    }
}

static void print_lock(FILE *stream, const struct sf_lock *lock)
{
    static const char *const phrases[] = {
        [SF_LOCK_HELD] = "holds the monitor of ",
        [SF_LOCK_RELEASED] = "has released, to wait, the monitor of ",
        [SF_LOCK_ELIMINATED] = "the compiler has eliminated the locking of ",
        [SF_LOCK_UNKNOWN] = "unknown whether it holds the monitor of ",
    };
    fprintf(stream, "       - %s", phrases[lock->state]);
    print_object(stream, &lock->object);
    fputc('\n', stream);
}

static void print_value(FILE *stream, const struct sf_local *local)
{
    static const char *const causes[] = {
        [SF_MISSING_OPTIMIZED_OUT] = "optimised out",
        [SF_MISSING_SCALAR_REPLACED] = "optimised out: scalar replaced",
        [SF_MISSING_DEAD_SLOT] = "dead slot: it reads as zero, but may have been cleared",
        [SF_MISSING_NO_DEBUG_RECORD] = "unknown: no debug record is for this pc",
        [SF_MISSING_UNKNOWN_REGISTER] = "unknown: in a register that was not saved",
        [SF_MISSING_MOVING_OBJECT] = "unknown: the collector may have moved it",
        [SF_MISSING_UNREADABLE] = "unknown: unreadable",
    };
    bool is_char = local->type && strcmp(local->type, "char") == 0;
    if (local->missing) {
        fprintf(stream, "<%s>", causes[local->missing]);
    } else if (local->value && local->object.address) {
        print_quoted(stream, "", local->value);
        fputs(local->is_cut ? "..." : "", stream);
    } else if (local->value) {
        sf_print_between(stream, is_char ? "'" : "", local->value, is_char ? "'" : "");
    } else {
        print_object(stream, &local->object);
    }
    if (local->length >= 0 && (local->is_cut || !local->value))
        fprintf(stream, " (length %" PRId32 ")", local->length);
}

static void print_local(FILE *stream, const struct sf_local *local)
{
    fputs("         ", stream);
    sf_print_between(stream, "", local->type, " ");
    if (local->name)
        sf_text_print(stream, local->name);
    else
        fprintf(stream, "<%s %u>", local->is_argument ? "argument in slot" : "slot", local->slot);
    fputs(" = ", stream);
    print_value(stream, local);
    fputc('\n', stream);
}

void sf_print_frame_contents(FILE *stream, const struct sf_frame_contents *contents)
{
    if (!contents)
        return;
    if (contents->locks_are_unknown)
        fputs("       - its monitors are unknown\n", stream);
    for (size_t i = 0; i < contents->lock_count; i++)
        print_lock(stream, &contents->locks[i]);
    for (size_t i = 0; i < contents->local_count; i++)
        print_local(stream, &contents->locals[i]);
}
