#include "oracle/jvm/agct.h"

#include "oracle/jvm/own_jvm.h"
#include "walker/api/base.h"

#include <dlfcn.h>
#include <string.h>

/* InvocationEntryBci. Lower values are -3, for a native method, and Graal's markers. */
#define ENTRY_BCI (-1)
#define UNKNOWN_STATE (-7)

/* What async-profiler and its forks put in a frame's bci. No bci of AGCT's is one of these. */
#define FIRST_NON_JAVA_BCI (-10) /* and below: the frame has a name in place of a jmethodID */
#define ERROR_BCI (-18)          /* the walk broke off */
#define HAS_FRAME_TYPE (1 << 24) /* the type is above this bit, and a signed bci below it */

typedef void call_trace_fn(struct sf_agct_trace *trace, jint depth, void *context);

static struct sf_shared *shared;
static call_trace_fn *walkers[SF_GRADED_COUNT];

static bool find_walker(enum sf_graded walker, void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    memcpy(&walkers[walker], &symbol, sizeof symbol);
    return symbol;
}

/* A library that is also an agent is started as by an -agentpath with no options. */
static bool start_agent(void *library)
{
    jint (*on_load)(JavaVM *, char *, void *) = NULL;
    void *symbol = dlsym(library, "Agent_OnLoad");
    memcpy(&on_load, &symbol, sizeof symbol);
    return !on_load || on_load(sf_own_jvm()->vm, NULL, NULL) == JNI_OK;
}

bool sf_agct_init(struct sf_shared *memory, struct sf_error *error)
{
    shared = memory;
    const struct sf_probe_options *options = &shared->options;
    if (!find_walker(SF_GRADED_AGCT, RTLD_DEFAULT, "AsyncGetCallTrace"))
        return sf_fail(error, "this JVM has no AsyncGetCallTrace");
    if (!options->guest_library[0])
        return true;
    bool is_started =
        options->command_starts_guest || dlopen(options->guest_library, RTLD_NOW | RTLD_NOLOAD);
    void *library = dlopen(options->guest_library, RTLD_NOW);
    if (!library || !find_walker(SF_GRADED_GUEST, library, options->guest_symbol))
        return sf_fail(error, "cannot load the walker: %s", dlerror());
    return is_started || start_agent(library) ||
           sf_fail(error, "cannot load the walker: its Agent_OnLoad fails");
}

bool sf_agct_is_asked(void)
{
    return !shared->options.skip_agct && !(sf_own_jvm()->is_zero && sf_own_jvm()->release < 17);
}

static const char *error_text(jint status)
{
    static const char *const texts[] = {
        "AGCT error -1: class events are off",
        "AGCT error -2: GC is active",
        "AGCT error -3: unknown frame, not in Java",
        "AGCT error -4: not walkable, not in Java",
        "AGCT error -5: unknown frame in Java",
        "AGCT error -6: not walkable in Java",
        "AGCT error -7: unknown thread state",
        "AGCT error -8: no Java thread",
        "AGCT error -9: deoptimising",
        "AGCT error -10: at a safepoint",
    };
    size_t index = (size_t)(-1 - status);
    return index < SF_COUNT_OF(texts) ? texts[index] : "an error that AGCT does not define";
}

static struct sf_claim claim_of(const struct sf_agct_frame *frame)
{
    struct sf_claim claim = {.method = (uint64_t)frame->method, .flags = SF_CLAIM_JAVA};
    jint bci = frame->bci;
    if (bci >= HAS_FRAME_TYPE)
        bci = bci % (HAS_FRAME_TYPE / 2) - (bci & HAS_FRAME_TYPE / 2);
    if (bci < ENTRY_BCI)
        claim.bci = SF_NO_BCI;
    else if (bci > 0)
        claim.bci = bci;
    return claim;
}

struct sf_account sf_agct_ask(enum sf_graded walker, JNIEnv *env, const ucontext_t *context,
                              struct sf_agct_buffer *buffer)
{
    struct sf_account account = {
        .claims = buffer->claims, .lists = SF_CLAIM_JAVA, .source = SF_SOURCE_AGCT};
    if (walker == SF_GRADED_AGCT && !sf_agct_is_asked()) {
        buffer->claims[account.count++] = SF_HOLE(SF_CLAIM_JAVA);
        buffer->status = UNKNOWN_STATE;
        account.cause = "AGCT is not asked";
        return account;
    }
    struct sf_agct_trace trace = {env, 0, buffer->frames};
    shared->asking[walker]++;
    walkers[walker](&trace, SF_PROBE_MAX_FRAMES, (void *)context);
    shared->asking[walker]--;

    buffer->status = trace.frame_count < 0 ? trace.frame_count : 0;
    for (jint i = 0; i < trace.frame_count && i < SF_PROBE_MAX_FRAMES; i++) {
        if (buffer->frames[i].bci > FIRST_NON_JAVA_BCI) {
            buffer->claims[account.count++] = claim_of(&buffer->frames[i]);
        } else if (buffer->frames[i].bci == ERROR_BCI) {
            buffer->claims[account.count++] = SF_HOLE(SF_CLAIM_JAVA);
            account.cause = "an error frame";
        }
    }
    if (buffer->status || trace.frame_count >= SF_PROBE_MAX_FRAMES) {
        buffer->claims[account.count++] = SF_HOLE(SF_CLAIM_JAVA);
        account.cause = buffer->status ? error_text(buffer->status) : "too many frames";
    }
    return account;
}
