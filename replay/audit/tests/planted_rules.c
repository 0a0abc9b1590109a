/* Audits a real JVM with a walker whose rule is wrong at one instruction in every few dozen, and
 * counts how many of those the audit reports. It also holds the audit's decoder to the walker's.
 *
 * Usage: planted_rules --pid N | CORE [SYSROOT] */
#include "replay/audit/report.h"
#include "replay/read/open.h"
#include "replay/read/process/process_input.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ONE_IN = 61,
    /* A fault is out of reach between two edges that cannot be checked. */
    MOST_MISSED_PER_THOUSAND = 15,
};

static struct sf_map planted; /* 1 once it is reported */
static struct sf_flow *flow;
static const struct sf_memory *memory;
static uint64_t misread;

static void plant(struct sf_rule *rule, uint64_t choice)
{
    struct sf_location *fp = &rule->preserved[SF_PRESERVED_FP];
    switch (choice % 4) {
    case 0:
        rule->caller_sp.offset += SF_WORD_SIZE;
        break;
    case 1:
        rule->return_address.offset -= SF_WORD_SIZE;
        break;
    case 2:
        *fp = fp->kind == SF_LOCATION_SLOT ? sf_in_slot(fp->base, fp->offset + SF_WORD_SIZE)
                                           : rule->return_address;
        break;
    default:
        rule->caller_sp.base = SF_R14; /* x14 on AArch64, and no rule's on either */
        break;
    }
}

static void compare_decoders(enum sf_arch arch, uint64_t pc)
{
    uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH];
    struct sf_operation ours;
    struct sf_instruction theirs;
    if (!sf_read_operation(arch, bytes, sf_read_some(memory, pc, bytes, sizeof bytes), pc, &ours) ||
        !sf_flow_decode(flow, pc, &theirs))
        return;
    if (ours.control != theirs.control ||
        (!ours.is_filler && (ours.length != theirs.length || ours.target != theirs.target))) {
        printf("The decoders differ at 0x%" PRIx64 "\n", pc);
        misread++;
    }
}

bool __real_sf_inspect_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                            struct sf_site *site);
bool __wrap_sf_inspect_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                            struct sf_site *site);
bool __wrap_sf_inspect_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                            struct sf_site *site)
{
    bool is_found = __real_sf_inspect_site(walker, pc, interrupted, site);
    if (!flow || !is_found || !interrupted)
        return is_found;
    compare_decoders(sf_walker_vm(walker)->arch->id, pc);
    uint64_t hash = sf_hash_word(pc);
    if (hash % ONE_IN == 0 && site->rule.kind == SF_RULE_CALLER) {
        plant(&site->rule, hash / ONE_IN);
        if (!sf_map_find(&planted, pc) && !sf_map_put(&planted, pc, 0))
            abort();
    }
    return true;
}

void __real_sf_audit_findings_add(struct sf_audit_findings *findings,
                                  struct sf_audit_finding finding);
void __wrap_sf_audit_findings_add(struct sf_audit_findings *findings,
                                  struct sf_audit_finding finding);
void __wrap_sf_audit_findings_add(struct sf_audit_findings *findings,
                                  struct sf_audit_finding finding)
{
    const uint64_t ends[] = {finding.pc, finding.target};
    for (size_t i = 0; i < SF_COUNT_OF(ends) && finding.type == SF_INCONSISTENT; i++) {
        uint64_t *is_reported = sf_map_find(&planted, ends[i]);
        if (is_reported)
            *is_reported = 1;
    }
    __real_sf_audit_findings_add(findings, finding);
}

static bool is_traced(const char *pid)
{
    char text[4096];
    snprintf(text, sizeof text, "/proc/%s/status", pid);
    FILE *status = fopen(text, "r");
    if (!status)
        return true;
    text[fread(text, 1, sizeof text - 1, status)] = '\0';
    fclose(status);
    return !strstr(text, "TracerPid:\t0\n");
}

static bool found_enough(void)
{
    size_t missed = 0;
    for (size_t i = 0; i < planted.capacity; i++) {
        if (planted.entries[i].used && !planted.entries[i].value) {
            printf("Missed at 0x%" PRIx64 "\n", planted.entries[i].key);
            missed++;
        }
    }
    printf("Found %zu of %zu planted faults\n", planted.count - missed, planted.count);
    return planted.count > 0 && missed * 1000 <= planted.count * MOST_MISSED_PER_THOUSAND;
}

int main(int argc, char **argv)
{
    struct sf_error error = {"usage: planted_rules --pid N | CORE [SYSROOT]"};
    bool is_live = argc == 3 && strcmp(argv[1], "--pid") == 0;
    const struct sf_input_options options = {.sysroot = argc == 3 && !is_live ? argv[2] : NULL};
    struct sf_input *input = NULL;
    if (is_live)
        input = sf_process_input_open((pid_t)strtol(argv[2], NULL, 10), &options, &error);
    else if (argc > 1)
        input = sf_input_open(argv + 1, 1, &options, &error);
    struct sf_audit *audit = input ? sf_audit_create(input, &error) : NULL;
    bool is_held = is_live && is_traced(argv[2]);
    memory = audit ? &audit->target.memory : NULL;
    flow = audit ? sf_flow_create(audit->target.arch, memory, &error) : NULL;
    if (!flow || is_held || !sf_audit_run(audit, 1, NULL, &error)) {
        fprintf(stderr, "%s\n", flow && is_held ? "the JVM is still held" : error.message);
        return 2;
    }
    struct sf_json report = sf_audit_to_json(audit);
    sf_print_audit(stdout, report.value);
    bool has_passed = found_enough() && !misread && !sf_audit_passed(audit);
    json_object_put(report.value);
    sf_flow_destroy(flow);
    sf_audit_destroy(audit);
    sf_input_close(input);
    sf_map_deinit(&planted);
    return !has_passed;
}
