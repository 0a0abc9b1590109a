#include "replay/audit/findings.h"

#include <stdlib.h>

#define INSTRUCTIONS_PER_MISSING_RULE 100000

static void list(struct sf_audit_findings *findings, struct sf_audit_finding finding)
{
    uint16_t *listed = &findings->listed[finding.kind][finding.type];
    if (*listed == SF_MAX_FINDINGS)
        return;
    ++*listed;
    findings->out_of_memory |= !sf_array_push(&findings->list, finding);
}

void sf_audit_findings_add(struct sf_audit_findings *findings, struct sf_audit_finding finding)
{
    findings->counts[finding.kind].of[finding.type] += finding.count;
    list(findings, finding);
}

static void add_counts(struct sf_counts *sum, const struct sf_counts *more)
{
    sum->blobs += more->blobs;
    sum->bytes += more->bytes;
    sum->filler += more->filler;
    sum->instructions += more->instructions;
    sum->edges += more->edges;
    sum->declarations += more->declarations;
    for (unsigned type = 0; type < SF_FINDING_TYPE_COUNT; type++)
        sum->of[type] += more->of[type];
}

static int compare_findings(const void *first, const void *second)
{
    const struct sf_audit_finding *a = first;
    const struct sf_audit_finding *b = second;
    const uint64_t keys[][2] = {{a->kind, b->kind},
                                {a->type, b->type},
                                {a->pc, b->pc},
                                {a->target, b->target},
                                {a->comparison, b->comparison}};
    for (size_t i = 0; i < SF_COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

void sf_audit_findings_merge(struct sf_audit_findings *findings,
                             const struct sf_audit_findings *more)
{
    for (unsigned kind = 0; kind < SF_CODE_KIND_COUNT; kind++)
        add_counts(&findings->counts[kind], &more->counts[kind]);
    findings->out_of_memory |= more->out_of_memory;
    for (size_t i = 0; i < more->list.count; i++)
        findings->out_of_memory |= !sf_array_push(&findings->list, more->list.items[i]);
    size_t count = findings->list.count;
    if (count > 0)
        qsort(findings->list.items, count, sizeof *findings->list.items, compare_findings);
    memset(findings->listed, 0, sizeof findings->listed);
    findings->list.count = 0;
    for (size_t i = 0; i < count; i++)
        list(findings, findings->list.items[i]);
}

struct sf_counts sf_audit_findings_total(const struct sf_audit_findings *findings)
{
    struct sf_counts total = {0};
    for (unsigned kind = 0; kind < SF_CODE_KIND_COUNT; kind++)
        add_counts(&total, &findings->counts[kind]);
    return total;
}

uint64_t sf_unchecked_edges(const struct sf_counts *counts)
{
    uint64_t sum = 0;
    for (unsigned type = SF_FIRST_UNCHECKED; type < SF_FINDING_TYPE_COUNT; type++)
        sum += counts->of[type];
    return sum;
}

bool sf_counts_pass(const struct sf_counts *counts)
{
    return counts->of[SF_INCONSISTENT] == 0 &&
           counts->of[SF_NO_RULE] <= counts->instructions / INSTRUCTIONS_PER_MISSING_RULE;
}
