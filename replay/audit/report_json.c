#include "replay/audit/report.h"
#include "replay/read/input/summary_json.h"
#include "replay/read/stack/frame_text.h"
#include "replay/show/rule_text.h"

#define SCHEMA 1

const struct sf_finding_words sf_finding_words[] = {
    [SF_INCONSISTENT] = {"inconsistent", "Inconsistent"},
    [SF_NO_RULE] = {"no_rule", "No rule"},
    [SF_UNDECODED] = {"undecoded", "Not decoded"},
    [SF_UNREACHED] = {"unreached", "Not reached"},
    [SF_UNCHECKED_SWITCH] = {"stack_switch", "sp is taken from elsewhere"},
    [SF_UNCHECKED_NEW_RETURN] = {"new_return_address", "the code replaces its return address"},
    [SF_UNCHECKED_EXTENSION] = {"interpreted_caller",
                                "the code drops the sp of an interpreted caller"},
    [SF_UNCHECKED_IN_CALLER] = {"goes_on_in_caller",
                                "the interpreter goes on in its caller's frame"},
    [SF_UNCHECKED_FOREIGN_FRAME] = {"frame_built_elsewhere", "other code has built the frame"},
    [SF_UNCHECKED_NO_RETURN] = {"no_return", "a call cannot return, as other code follows it"},
    [SF_UNCHECKED_THREAD] = {"caller_from_thread", "the walker finds the caller in the thread"},
    [SF_UNCHECKED_STOP] = {"fatal_stop", "the code loses its caller as it ends the JVM"},
    [SF_UNCHECKED_NO_RULE] = {"missing_rule", "one end has no rule"},
    [SF_UNCHECKED_COMPUTED] = {"computed_jump", "a jump's target is not a constant"},
    [SF_UNCHECKED_LEAVES] = {"leaves_generated_code", "a jump's target is not generated code"},
};

static const char *const kind_names[] = {
    [SF_CODE_C1] = "c1",
    [SF_CODE_C2] = "c2",
    [SF_CODE_JVMCI] = "jvmci",
    [SF_CODE_NATIVE_WRAPPER] = "native_wrapper",
    [SF_CODE_INTERPRETER] = "interpreter",
    [SF_CODE_ADAPTER] = "adapter",
    [SF_CODE_DISPATCH] = "dispatch_stub",
    [SF_CODE_STUB] = "stub",
    [SF_CODE_ARCHIVE] = "archive",
    [SF_CODE_IDLE] = "idle",
};

static const char *const comparison_names[] = {
    [SF_WITH_NEXT_RULE] = "next_rule", [SF_WITH_RETURN_RULE] = "return_rule",
    [SF_WITH_ENTRY] = "entry",         [SF_WITH_FRAME_SIZE] = "frame_size",
    [SF_WITH_RETURN] = "return",
};

static const char *const link_names[] = {"cfa", "ra", "fp", "method"};

static void add_count(struct sf_json *json, const char *key, uint64_t count)
{
    sf_json_add_number(json, key, true, (int64_t)(count & INT64_MAX));
}

static void add_counts(struct sf_json *json, const struct sf_counts *counts)
{
    add_count(json, "blobs", counts->blobs);
    add_count(json, "bytes", counts->bytes);
    add_count(json, "filler", counts->filler);
    add_count(json, "instructions", counts->instructions);
    add_count(json, "edges", counts->edges);
    add_count(json, "declarations", counts->declarations);
    struct sf_json reasons = sf_json_object();
    for (unsigned type = 0; type < SF_FINDING_TYPE_COUNT; type++)
        add_count(type < SF_FIRST_UNCHECKED ? json : &reasons, sf_finding_words[type].name,
                  counts->of[type]);
    add_count(json, "unchecked", sf_unchecked_edges(counts));
    sf_json_add(json, "unchecked_by_reason", reasons);
}

static void add_rule(struct sf_json *line, const struct sf_arch_info *arch,
                     const struct sf_inspection *inspection)
{
    char text[512] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    line->failed |= !stream;
    if (stream) {
        sf_print_inspected_rule(stream, arch, inspection);
        fclose(stream);
    }
    sf_json_add_text(line, "rule", text);
}

/* Returns the next instruction's address, or 0. */
static uint64_t add_line(struct sf_json *code, struct sf_walker *walker, uint64_t pc,
                         bool interrupted)
{
    struct sf_inspection inspection;
    sf_inspect_as(walker, pc, interrupted, &inspection);
    struct sf_json line = sf_json_object();
    sf_json_add_address(&line, "pc", true, pc);
    sf_json_add_text(&line, "text", inspection.length ? inspection.text : "(no instruction)");
    add_rule(&line, sf_walker_vm(walker)->arch, &inspection);
    sf_json_add(code, NULL, line);
    return inspection.length ? pc + inspection.length : 0;
}

static struct sf_json code_around(struct sf_walker *walker, const struct sf_audit_finding *finding)
{
    struct sf_json code = sf_json_array();
    for (size_t i = 0; i < SF_FINDING_CONTEXT; i++)
        if (finding->before[i])
            (void)add_line(&code, walker, finding->before[i], true);
    uint64_t next = add_line(&code, walker, finding->pc, true);
    if (finding->target)
        next = add_line(&code, walker, finding->target, finding->comparison != SF_WITH_RETURN_RULE);
    for (unsigned i = 0; next && i < 2; i++)
        next = add_line(&code, walker, next, true);
    return code;
}

/* Names are not copied, so they come from the input. */
static void add_name(struct sf_json *json, const struct sf_audit *audit, uint64_t pc)
{
    struct sf_site site = {0};
    struct sf_blob blob = {0};
    struct sf_frame frame = {.kind = SF_FRAME_STUB, .bci = SF_NO_BCI};
    struct sf_nmethod nmethod;
    const struct sf_vm *vm = sf_walker_vm(audit->walker);
    (void)sf_inspect_site(audit->walker, pc, true, &site);
    if (sf_blob_at(vm, pc, &blob) &&
        (blob.kind == SF_BLOB_NMETHOD || blob.kind == SF_BLOB_NATIVE_WRAPPER) &&
        sf_nmethod_read(vm, &blob, &nmethod))
        frame = (struct sf_frame){.kind = SF_FRAME_COMPILED, .method = nmethod.method};
    else
        frame.stub_name = site.subject ? site.subject : blob.name;
    struct sf_description names;
    char name[SF_FRAME_TEXT_SIZE];
    sf_describe(audit->input->walker, &frame, &names);
    sf_json_add_text(json, "name", sf_frame_name(&frame, &names, name, sizeof name));
}

static struct sf_json finding_to_json(const struct sf_audit *audit,
                                      const struct sf_audit_finding *finding)
{
    struct sf_json json = sf_json_object();
    bool has_difference = finding->comparison != SF_WITH_NOTHING && finding->type != SF_NO_RULE;
    sf_json_add_text(&json, "type", sf_finding_words[finding->type].name);
    sf_json_add_text(&json, "kind", kind_names[finding->kind]);
    add_name(&json, audit, finding->pc);
    sf_json_add_address(&json, "pc", true, finding->pc);
    sf_json_add_address(&json, "target", finding->target != 0, finding->target);
    add_count(&json, "count", finding->count);
    sf_json_add_text(&json, "compared_with", comparison_names[finding->comparison]);
    sf_json_add_text(&json, "differs", has_difference ? link_names[finding->link] : NULL);
    sf_json_add(&json, "code", code_around(audit->walker, finding));
    return json;
}

struct sf_json sf_audit_to_json(const struct sf_audit *audit)
{
    const struct sf_audit_findings *findings = &audit->findings;
    const struct sf_counts total = sf_audit_findings_total(findings);
    struct sf_json json = sf_json_object();
    add_count(&json, "schema", SCHEMA);
    sf_json_add_text(&json, "input", audit->input->kind);
    sf_json_add(&json, "vm", sf_vm_to_json(&audit->input->vm));
    sf_json_add_flag(&json, "passed", sf_audit_passed(audit));
    add_counts(&json, &total);
    add_count(&json, "lost", audit->inventory.lost_bytes);

    struct sf_json kinds = sf_json_object();
    for (unsigned kind = 0; kind < SF_CODE_KIND_COUNT; kind++) {
        if (findings->counts[kind].blobs == 0)
            continue;
        struct sf_json counts = sf_json_object();
        add_counts(&counts, &findings->counts[kind]);
        sf_json_add(&kinds, kind_names[kind], counts);
    }
    sf_json_add(&json, "kinds", kinds);

    struct sf_json list = sf_json_array();
    for (size_t i = 0; i < findings->list.count; i++)
        sf_json_add(&list, NULL, finding_to_json(audit, &findings->list.items[i]));
    sf_json_add(&json, "findings", list);
    return json;
}
