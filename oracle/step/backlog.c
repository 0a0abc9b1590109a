#include "oracle/step/backlog.h"

#include <string.h>

#define LONGEST_HEAD 48

static struct sf_account *account_of(struct sf_step *step, size_t index)
{
    return index < SF_GRADED_COUNT ? &step->walks.accounts[index] : &step->truth;
}

static bool same_claim(const struct sf_claim *a, const struct sf_claim *b)
{
    return a->method == b->method && a->pc == b->pc && a->sp == b->sp && a->bci == b->bci &&
           a->line == b->line && a->flags == b->flags;
}

static struct sf_claim_run common_tail(const struct sf_account *account, struct sf_claim_run run)
{
    size_t count = 0;
    while (count < account->count && count < run.count &&
           same_claim(&account->claims[account->count - 1 - count],
                      &run.claims[run.count - 1 - count]))
        count++;
    return (struct sf_claim_run){count ? &run.claims[run.count - count] : NULL, count};
}

static bool store(struct sf_backlog *backlog, struct sf_waiting_step *waiting, size_t index)
{
    struct sf_account *account = account_of(&waiting->step, index);
    if (!account->count)
        return true;
    struct sf_claim_run tail = common_tail(account, backlog->whole[index]);
    bool stores_whole = !backlog->whole[index].count || account->count - tail.count > LONGEST_HEAD;
    if (!stores_whole) {
        waiting->tails[index] = tail;
        account->count -= tail.count;
    }
    if (account->count > SF_BACKLOG_CLAIMS - backlog->claim_count)
        return false;
    account->claims = memcpy(&backlog->claims[backlog->claim_count], account->claims,
                             account->count * sizeof *account->claims);
    backlog->claim_count += account->count;
    if (stores_whole)
        backlog->whole[index] = (struct sf_claim_run){account->claims, account->count};
    return true;
}

bool sf_backlog_add(struct sf_backlog *backlog, const struct sf_step *step)
{
    if (backlog->step_count == SF_BACKLOG_STEPS)
        return false;
    struct sf_waiting_step *waiting = &backlog->steps[backlog->step_count];
    *waiting = (struct sf_waiting_step){.step = *step};
    for (size_t i = 0; i < SF_STEP_ACCOUNTS; i++) {
        if (!store(backlog, waiting, i))
            return false;
    }
    backlog->step_count++;
    return true;
}

void sf_backlog_clear(struct sf_backlog *backlog)
{
    backlog->step_count = 0;
    backlog->claim_count = 0;
    memset(backlog->whole, 0, sizeof backlog->whole);
}

static void fill_hole(struct sf_account *truth, struct sf_claim *claims,
                      const struct sf_claim *revealed, size_t count)
{
    size_t hole = 0;
    while (claims[hole].flags != (SF_CLAIM_HOLE | SF_CLAIM_BOTH))
        hole++;
    if (count > SF_MAX_CLAIMS - truth->count)
        return;
    struct sf_claim *place = &claims[hole];
    memmove(place + count, place + 1, (truth->count - hole - 1) * sizeof *place);
    memcpy(place, revealed, count * sizeof *place);
    truth->count += count - 1;
}

struct sf_step sf_backlog_step(const struct sf_backlog *backlog, size_t index,
                               const struct sf_claim_list *unknown, struct sf_step_claims *scratch)
{
    const struct sf_waiting_step *waiting = &backlog->steps[index];
    struct sf_step step = waiting->step;
    for (size_t i = 0; i < SF_STEP_ACCOUNTS; i++) {
        struct sf_account *account = account_of(&step, i);
        for (size_t at = 0; at < account->count; at++)
            scratch->of[i][at] = account->claims[at];
        for (size_t at = 0; at < waiting->tails[i].count; at++)
            scratch->of[i][account->count++] = waiting->tails[i].claims[at];
        account->claims = scratch->of[i];
    }
    if (unknown)
        fill_hole(&step.truth, scratch->of[SF_GRADED_COUNT], &unknown->items[step.revealed],
                  unknown->count - step.revealed);
    return step;
}
