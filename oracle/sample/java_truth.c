#include "oracle/sample/java_truth.h"

#include "oracle/jvm/code_events.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/threads.h"
#include "oracle/sample/agct_trust.h"
#include "oracle/sample/calls.h"

#include <string.h>

static struct sf_account inline_chain_at(uint64_t pc, struct sf_claim *claims)
{
    struct sf_account account = {
        .claims = claims, .lists = SF_CLAIM_JAVA, .source = SF_SOURCE_CODE_EVENTS};
    const struct sf_code_event *code = sf_code_event_at(pc);
    const struct sf_code_record *record = code ? sf_code_record_after(code, pc) : NULL;
    while (record && account.count < record->depth && account.count < SF_MAX_INLINE_DEPTH) {
        claims[account.count] = sf_claim_of_scope(&record->scopes[account.count]);
        account.count++;
    }
    claims[account.count++] = SF_HOLE(SF_CLAIM_JAVA);
    return account;
}

static bool has_impossible_call(const struct sf_account *agct, size_t first_caller)
{
    for (size_t i = first_caller; i < agct->count; i++) {
        const struct sf_claim *frames = agct->claims;
        const struct sf_probe_method *callee = sf_methods_find((jmethodID)frames[i - 1].method);
        const struct sf_probe_method *caller = sf_methods_find((jmethodID)frames[i].method);
        if (callee && caller && !sf_can_call(caller, frames[i].bci, callee))
            return true;
    }
    return false;
}

/* Why an answer from a trusted place is not believed after all, or NULL. */
static const char *doubt_about(const struct sf_account *agct, const struct sf_account *chain)
{
    if (!agct->count)
        return "AGCT sees no Java frame";
    if (agct->claims[0].flags & SF_CLAIM_HOLE)
        return agct->cause;
    if (sf_judge(agct, chain, 1).verdict == SF_VERDICT_WRONG)
        return "by JVMTI's events, the pc is not in AGCT's first frame";
    /* AGCT stops, with no error, at a frame that fails safe_for_sender(). */
    const struct sf_claim *root = &agct->claims[agct->count - 1];
    if (!(root->flags & SF_CLAIM_HOLE) && !sf_thread_may_start_in((jmethodID)root->method))
        return "AGCT ends at a method that the thread did not start in";
    /* Between safepoints C2's own records can name an impossible call, but they define the right
     * answer. So calls inside the chain are not checked. */
    size_t inlined = chain->count - 1;
    if (has_impossible_call(agct, inlined ? inlined : 1))
        return "AGCT names a caller whose bytecode cannot make the call";
    return NULL;
}

void sf_java_truth(const struct sf_registers *registers, const struct sf_account *agct,
                   struct sf_java_truth *truth)
{
    truth->inline_chain = inline_chain_at(registers->pc, truth->chain_claims);
    struct sf_agct_start start = sf_agct_start(registers);
    const char *doubt =
        start.trust == SF_TRUST_NOTHING ? start.place : doubt_about(agct, &truth->inline_chain);
    struct sf_claim *claims = truth->agct_claims;
    truth->from_agct =
        (struct sf_account){claims, doubt ? 1 : agct->count, SF_CLAIM_JAVA,
                            .source = SF_SOURCE_AGCT, .cause = doubt ? doubt : agct->cause};
    if (doubt)
        claims[0] = SF_HOLE(SF_CLAIM_JAVA);
    else
        memcpy(claims, agct->claims, agct->count * sizeof *claims);
    if (start.trust == SF_TRUST_ALL_BUT_TOP_BCI)
        claims[0].bci = SF_NO_BCI;
}
