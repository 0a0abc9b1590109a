#include "oracle/jvm/scopes.h"

/* A record at a method's entry has bci -1. */
static int32_t plain_bci(int32_t bci)
{
    return bci == -1 ? 0 : bci;
}

bool sf_same_scope(const struct sf_code_scope *a, const struct sf_code_scope *b)
{
    return a->method == b->method &&
           (a->bci == SF_NO_BCI || b->bci == SF_NO_BCI || plain_bci(a->bci) == plain_bci(b->bci));
}

struct sf_claim sf_claim_of_scope(const struct sf_code_scope *scope)
{
    return (struct sf_claim){
        .method = (uintptr_t)scope->method, .bci = plain_bci(scope->bci), .flags = SF_CLAIM_JAVA};
}
