#include "replay/audit/audit.h"

#include "replay/audit/edges.h"
#include "replay/read/process/process_input.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct work {
    const struct sf_audit *audit;
    _Atomic size_t next_item;
    _Atomic uint64_t bytes_done;
};

struct worker {
    struct work *work;
    void (*progress)(uint64_t done, uint64_t all);
    struct sf_walker *walker;
    void *instructions;
    struct sf_audit_findings findings;
    pthread_t thread;
    bool has_thread;
};

static bool is_in_stub(const struct sf_vm *vm, const struct sf_site *site)
{
    struct sf_blob blob;
    return site->frame_size > 0 ||
           (site->blob && sf_blob_at(vm, site->pc, &blob) && blob.kind == SF_BLOB_STUB);
}

static struct sf_pc_claim claim(void *context, uint64_t pc, bool interrupted)
{
    struct sf_walker *walker = ((struct worker *)context)->walker;
    struct sf_site site;
    if (!sf_inspect_site(walker, pc, interrupted, &site))
        return (struct sf_pc_claim){0};
    struct sf_location fp = site.rule.preserved[SF_PRESERVED_FP];
    if (fp.kind == SF_LOCATION_SAME)
        fp = sf_in_register(sf_walker_vm(walker)->arch->fp, 0);
    /* The walker tests such a register at run time, before it believes it. */
    if (site.traits & SF_SITE_METHOD_IN_DOUBT)
        site.method = (struct sf_location){0};
    return (struct sf_pc_claim){
        .has_rule = site.rule.kind == SF_RULE_CALLER && fp.kind != SF_LOCATION_UNKNOWN,
        .uses_thread = site.traits & (SF_SITE_THAW | SF_SITE_PREEMPTED),
        .is_deoptimizing = site.traits & SF_SITE_DEOPTIMIZING,
        .is_stub = site.kind == SF_FRAME_STUB && is_in_stub(sf_walker_vm(walker), &site),
        .has_inner_frame = site.traits & SF_SITE_INNER_FRAME,
        .is_throwing = site.original_pc.kind == SF_LOCATION_REGISTER,
        .links = {site.rule.caller_sp, site.rule.return_address, fp, site.method},
    };
}

static bool is_generated(void *context, uint64_t address)
{
    const struct worker *worker = context;
    struct sf_blob blob;
    return sf_blob_at(sf_walker_vm(worker->walker), address, &blob)
               ? sf_range_holds(blob.code, address)
               : sf_is_archived_code(&worker->work->audit->inventory.archived, address);
}

static bool is_code(void *context, uint64_t address)
{
    const struct worker *worker = context;
    const struct sf_module *module = sf_module_at(sf_walker_vm(worker->walker)->modules, address);
    return module ? address >= module->code_start && address < module->code_end
                  : is_generated(context, address);
}

static struct sf_auditee auditee_of(struct worker *worker)
{
    const struct sf_vm *vm = sf_walker_vm(worker->walker);
    uint64_t anchor = sf_vm_offset(vm, SF_THREAD_ANCHOR) + sf_vm_offset(vm, SF_ANCHOR_SP);
    return (struct sf_auditee){.arch = vm->arch,
                               .facts = &vm->facts,
                               .anchor_offset = (int32_t)(anchor & INT32_MAX),
                               .claim = claim,
                               .is_code = is_code,
                               .is_generated = is_generated,
                               .verify_oop_pops = vm->verify_oop_pops,
                               .context = worker};
}

static void audit_item(struct worker *worker, const struct sf_item *item)
{
    const struct sf_auditee auditee = auditee_of(worker);
    struct sf_audit_findings *findings = &worker->findings;
    uint64_t size = item->blob.code.end - item->blob.code.start;
    struct sf_code_region region = {0};
    findings->counts[item->kind].blobs++;
    findings->counts[item->kind].bytes += size;
    if (item->kind == SF_CODE_IDLE)
        sf_audit_findings_add(findings,
                              (struct sf_audit_finding){item->kind, SF_UNREACHED, .count = size,
                                                        .pc = item->blob.code.start});
    else if (!sf_region_init(&region, &worker->work->audit->inventory, item,
                             sf_walker_vm(worker->walker)) ||
             !sf_audit_region(&auditee, &region, findings))
        findings->out_of_memory = true;
    sf_region_deinit(&region);
    worker->work->bytes_done += size;
}

static void *work_through_items(void *context)
{
    struct worker *worker = context;
    const struct sf_inventory *inventory = &worker->work->audit->inventory;
    for (size_t i; (i = worker->work->next_item++) < inventory->items.count &&
                   !worker->findings.out_of_memory;) {
        audit_item(worker, &inventory->items.items[i]);
        if (worker->progress)
            worker->progress(worker->work->bytes_done, inventory->bytes);
    }
    return NULL;
}

static bool prepare_worker(struct worker *worker, struct work *work, struct sf_error *error)
{
    const struct sf_audit *audit = work->audit;
    worker->work = work;
    worker->walker = sf_fast_create(&audit->target, sf_walker_vm(audit->walker), NULL, NULL, error);
    if (worker->walker)
        worker->instructions = sf_decode_once(worker->walker);
    return worker->walker;
}

/* A thread that cannot be started leaves its share to the others. */
bool sf_audit_run(struct sf_audit *audit, unsigned jobs,
                  void (*progress)(uint64_t done, uint64_t all), struct sf_error *error)
{
    struct work work = {.audit = audit};
    struct worker *workers = calloc(jobs, sizeof *workers);
    if (!workers || !prepare_worker(&workers[0], &work, error)) {
        free(workers);
        return sf_fail_no_memory(error);
    }
    for (unsigned i = 1; i < jobs; i++)
        workers[i].has_thread =
            prepare_worker(&workers[i], &work, error) &&
            pthread_create(&workers[i].thread, NULL, work_through_items, &workers[i]) == 0;
    workers[0].progress = progress;
    (void)work_through_items(&workers[0]);
    for (unsigned i = 0; i < jobs; i++) {
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
        sf_walker_destroy(workers[i].walker);
        free(workers[i].instructions);
        sf_audit_findings_merge(&audit->findings, &workers[i].findings);
        free(workers[i].findings.list.items);
    }
    free(workers);
    return !audit->findings.out_of_memory || sf_fail_no_memory(error);
}

static bool can_audit(const struct sf_input *input, struct sf_error *error)
{
    if (strcmp(input->kind, "core") != 0 && strcmp(input->kind, "process") != 0)
        return sf_fail(error, "an audit needs a core file or --pid: a pack or a log holds only "
                              "scraps of the code");
    if (input->native_only)
        return sf_fail(error, "the JVM's structures cannot be read, so its code cannot be found");
    if (sf_walker_vm(input->walker)->is_zero)
        return sf_fail(error, "the Zero VM generates no code");
    return true;
}

static bool copy_code(struct sf_audit *audit, struct sf_error *error)
{
    struct sf_input *input = audit->input;
    audit->copy.source = &input->target->memory;
    audit->target = *input->target;
    audit->target.memory = sf_copy_view(&audit->copy);
    audit->walker = sf_fast_create(&audit->target, sf_walker_vm(input->walker), NULL, NULL, error);
    if (!audit->walker)
        return false;
    bool is_copied = sf_inventory_take(&audit->inventory, audit->walker, &audit->copy);
    audit->copy.source = NULL;
    if (strcmp(input->kind, "process") == 0)
        sf_process_input_resume(input);
    return is_copied || sf_fail_no_memory(error);
}

struct sf_audit *sf_audit_create(struct sf_input *input, struct sf_error *error)
{
    if (!can_audit(input, error))
        return NULL;
    struct sf_audit *audit = calloc(1, sizeof *audit);
    if (!audit) {
        sf_fail_no_memory(error);
        return NULL;
    }
    audit->input = input;
    if (copy_code(audit, error))
        return audit;
    sf_audit_destroy(audit);
    return NULL;
}

void sf_audit_destroy(struct sf_audit *audit)
{
    if (!audit)
        return;
    sf_walker_destroy(audit->walker);
    sf_inventory_deinit(&audit->inventory);
    sf_copy_deinit(&audit->copy);
    free(audit->findings.list.items);
    free(audit);
}

bool sf_audit_passed(const struct sf_audit *audit)
{
    struct sf_counts total = sf_audit_findings_total(&audit->findings);
    return sf_counts_pass(&total) && total.instructions > 0 && audit->inventory.lost_bytes == 0;
}
