#include "step/backlog.h"

#include <string.h>

/* Points `account` at a lasting copy of its claims. */
static bool store(struct sf_backlog *backlog, struct sf_account *account)
{
    if (account->count > SF_BACKLOG_CLAIMS - backlog->claim_count)
        return false;
    account->claims = memcpy(&backlog->claims[backlog->claim_count], account->claims,
                             account->count * sizeof *account->claims);
    backlog->claim_count += account->count;
    return true;
}

bool sf_backlog_add(struct sf_backlog *backlog, const struct sf_waiting_step *step)
{
    if (backlog->step_count == SF_BACKLOG_STEPS)
        return false;
    struct sf_waiting_step *copy = &backlog->steps[backlog->step_count];
    *copy = *step;
    bool stored = store(backlog, &copy->truth);
    for (size_t i = 0; stored && i < copy->attempts.count; i++)
        stored = store(backlog, &copy->attempts.accounts[i]);
    backlog->step_count += stored;
    return stored;
}

void sf_backlog_clear(struct sf_backlog *backlog)
{
    backlog->step_count = 0;
    backlog->claim_count = 0;
}

struct sf_account sf_backlog_truth(const struct sf_waiting_step *step,
                                   const struct sf_scopes *unknown, struct sf_claim *claims)
{
    struct sf_account truth = step->truth;
    truth.claims = claims;
    truth.count = 0;
    for (size_t i = 0; i < step->truth.count; i++) {
        const struct sf_claim *claim = &step->truth.claims[i];
        if (claim->flags != (SF_CLAIM_HOLE | SF_CLAIM_BOTH)) {
            claims[truth.count++] = *claim;
            continue;
        }
        claims[truth.count++] = SF_HOLE(SF_CLAIM_PHYSICAL);
        for (size_t level = step->learned; level < unknown->count; level++)
            claims[truth.count++] = sf_claim_of_scope(&unknown->items[level]);
    }
    return truth;
}
