/* HotSpot declares some entries. Others are known only to tables in the code, in the VM or in a
 * method's metadata, so any bytes that are left over are taken for code if they read as code. */
#include "replay/audit/graph.h"

#include <stdlib.h>

enum mark {
    UNSEEN,
    ADDRESSED, /* some instruction works out this address */
    NOT_CODE,  /* a trial from here has failed */
    UNDECODED, /* code leads here, and it cannot be read */
    FILLER,
    START,
    INSIDE,
};

enum {
    /* A jump that is written over an instruction may leave a part of it. AArch64 code has an
     * address or two after a trap or a far jump. */
    MAX_LEFT_OVER = 16,
    PATCH_RECORD_SIZE = 5,
};

struct search {
    struct sf_code_graph *graph;
    const struct sf_auditee *auditee;
    const struct sf_code_region *region;
    bool out_of_memory;
};

static uint8_t *mark_at(const struct search *search, uint64_t pc)
{
    return &search->graph->marks.items[pc - search->region->code.start];
}

static const uint8_t *bytes_at(const struct search *search, uint64_t pc)
{
    return &search->region->bytes.items[pc - search->region->code.start];
}

static bool is_inside(const struct search *search, uint64_t pc)
{
    return sf_range_holds(search->region->code, pc);
}

static bool is_free(const struct search *search, uint64_t pc)
{
    return is_inside(search, pc) && *mark_at(search, pc) <= NOT_CODE;
}

static bool read_at(const struct search *search, uint64_t pc, struct sf_operation *operation)
{
    return sf_read_operation(search->auditee->arch->id, bytes_at(search, pc),
                             search->region->code.end - pc, pc, operation);
}

static bool fits(const struct search *search, uint64_t pc, struct sf_operation *operation)
{
    if (!read_at(search, pc, operation))
        return false;
    for (unsigned i = 1; i < operation->length; i++)
        if (*mark_at(search, pc + i) >= START)
            return false;
    return true;
}

static bool has_sensible_target(const struct search *search, const struct sf_operation *operation)
{
    if (!operation->target)
        return true;
    if (is_inside(search, operation->target))
        return *mark_at(search, operation->target) != INSIDE;
    return search->auditee->is_code(search->auditee->context, operation->target);
}

/* Whether instructions run from here into known ones, or to a jump, a return or a call that may not
 * return. HotSpot often puts a stop after a jump, with nothing that leads to it. So a line that can
 * only trap counts if it is declared. Each byte is tried only once. */
static bool reads_as_code(const struct search *search, uint64_t pc, bool is_declared)
{
    struct sf_operation operation;
    bool may_trap = is_declared;
    for (; is_inside(search, pc) && *mark_at(search, pc) < NOT_CODE; pc += operation.length) {
        *mark_at(search, pc) = NOT_CODE;
        if (!fits(search, pc, &operation) || !has_sensible_target(search, &operation))
            return false;
        if (operation.control == SF_CONTROL_TRAP)
            return may_trap;
        may_trap |= operation.control == SF_CONTROL_BRANCH;
        if (!sf_falls_through(&operation) ||
            (operation.control == SF_CONTROL_CALL &&
             search->auditee->is_generated(search->auditee->context, operation.target)))
            return true;
    }
    return is_inside(search, pc) && *mark_at(search, pc) == START;
}

/* Whether they run to a return, and branch to nothing beyond it. */
static bool reads_as_leaf(const struct search *search, uint64_t start)
{
    struct sf_operation operation = {0};
    uint64_t furthest = start;
    uint64_t pc = start;
    for (; operation.control != SF_CONTROL_RETURN; pc += operation.length) {
        if (!is_free(search, pc) || !fits(search, pc, &operation) ||
            (operation.control != SF_CONTROL_NEXT && operation.control != SF_CONTROL_RETURN &&
             (operation.control == SF_CONTROL_CALL || operation.target <= pc)))
            return false;
        furthest = operation.target > furthest ? operation.target : furthest;
    }
    return furthest < pc;
}

static bool is_zero(const struct search *search, uint64_t pc, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        if (!is_inside(search, pc + i) || *bytes_at(search, pc + i) != 0)
            return false;
    return true;
}

static void fill(const struct search *search, uint64_t start, uint64_t end)
{
    for (uint64_t pc = start; pc < end && is_free(search, pc); pc++)
        *mark_at(search, pc) = FILLER;
}

static void note_targets(struct search *search, const struct sf_operation *operation)
{
    struct sf_transfer first = operation->transfers[0];
    /* The address in a trampoline may well read as a jump. */
    fill(search, operation->literal.start, operation->literal.end);
    if (is_free(search, operation->target))
        search->out_of_memory |= !sf_array_push(&search->graph->pending, operation->target);
    if (operation->transfer_count > 0 && first.kind == SF_COPY && first.base == SF_NO_REGISTER &&
        is_inside(search, first.number) && *mark_at(search, first.number) == UNSEEN)
        *mark_at(search, first.number) = ADDRESSED;
}

/* After a call that never returns, code may run off its end into zeros. */
static void follow_line(struct search *search, uint64_t pc)
{
    struct sf_operation operation = {0};
    for (; is_free(search, pc) && sf_falls_through(&operation); pc += operation.length) {
        if (!fits(search, pc, &operation)) {
            *mark_at(search, pc) = is_zero(search, pc, sizeof(uint32_t)) ? NOT_CODE : UNDECODED;
            return;
        }
        memset(mark_at(search, pc), INSIDE, operation.length);
        *mark_at(search, pc) = START;
        note_targets(search, &operation);
        if (pc + operation.length == search->region->stubs)
            return;
    }
}

static void follow(struct search *search, uint64_t pc)
{
    follow_line(search, pc);
    while (search->graph->pending.count > 0)
        follow_line(search, search->graph->pending.items[--search->graph->pending.count]);
}

static bool try_entry(struct search *search, uint64_t pc, bool is_declared)
{
    bool is_code = reads_as_code(search, pc, is_declared);
    if (is_code)
        follow(search, pc);
    return is_code;
}

static unsigned filler_length(const struct search *search, uint64_t pc)
{
    struct sf_operation operation;
    if (fits(search, pc, &operation) && operation.is_filler)
        return operation.length;
    unsigned unit = search->auditee->arch->shortest_instruction;
    return is_zero(search, pc, unit) ? unit : 0;
}

/* C1 writes a jump over an instruction that it will patch. A record before the jump's target, in
 * the form of a `mov eax`, ends with that instruction's length (PatchingStub::emit_code()). */
static unsigned patch_site_length(const struct search *search, const struct sf_operation *jump)
{
    uint64_t record = jump->target - PATCH_RECORD_SIZE;
    if (search->region->kind != SF_CODE_C1 || search->auditee->arch->id != SF_ARCH_X86_64 ||
        jump->control != SF_CONTROL_JUMP || !is_inside(search, record) ||
        !is_inside(search, jump->target))
        return 0;
    const uint8_t *bytes = bytes_at(search, record);
    return bytes[0] == 0xb8 && bytes[1] == 0 ? bytes[PATCH_RECORD_SIZE - 1] : 0;
}

static bool may_have_left_overs(const struct search *search, uint64_t pc)
{
    const struct sf_code_region *region = search->region;
    if (search->auditee->arch->id == SF_ARCH_AARCH64)
        return true;
    /* Up to JDK 24, a method that is made not entrant gets a jump at its verified entry. */
    for (size_t i = 0; region->kind <= SF_CODE_NATIVE_WRAPPER && i < region->entries.count; i++)
        if (region->entries.items[i].pc == pc &&
            region->entries.items[i].convention == SF_ENTERED_BY_CALL)
            return true;
    return false;
}

static void try_gap(struct search *search, uint64_t pc, unsigned left_over)
{
    unsigned unit = search->auditee->arch->shortest_instruction;
    for (uint64_t last = pc + left_over; is_free(search, pc); pc += unit) {
        for (unsigned length; is_free(search, pc) && (length = filler_length(search, pc));
             pc += length)
            fill(search, pc, pc + length);
        bool is_old = pc >= search->region->old_bytes &&
                      (search->region->kind != SF_CODE_STUB || !reads_as_leaf(search, pc));
        if (!is_free(search, pc) || is_old || try_entry(search, pc, false) || pc >= last)
            return;
    }
}

static void try_gaps(struct search *search)
{
    const struct sf_range code = search->region->code;
    try_gap(search, code.start, 0);
    for (uint64_t pc = code.start; pc < code.end; pc++) {
        struct sf_operation operation;
        if (*mark_at(search, pc) != START || !read_at(search, pc, &operation))
            continue;
        fill(search, pc + operation.length, pc + patch_site_length(search, &operation));
        uint64_t gap = pc + operation.length;
        while (is_inside(search, gap) && *mark_at(search, gap) == FILLER)
            gap++;
        /* A stub may keep constants after its return. */
        if (is_free(search, gap) &&
            (operation.control != SF_CONTROL_RETURN || search->region->kind != SF_CODE_STUB ||
             *mark_at(search, gap) != ADDRESSED))
            try_gap(search, gap, may_have_left_overs(search, pc) ? MAX_LEFT_OVER : 0);
    }
}

static void mark_code(struct search *search)
{
    const struct sf_code_region *region = search->region;
    for (size_t i = 0; i < region->headers.count; i++)
        fill(search, region->headers.items[i].start, region->headers.items[i].end);
    for (size_t i = 0; i < region->entries.count; i++) {
        struct sf_entry entry = region->entries.items[i];
        if (entry.convention == SF_ENTERED_SOMEHOW)
            (void)try_entry(search, entry.pc, true);
        else
            follow(search, entry.pc);
    }
    for (size_t i = 0; i < region->pc_descs.count; i++)
        (void)try_entry(search, region->pc_descs.items[i], true);
    try_gaps(search);
}

static uint64_t report_gap(const struct search *search, uint64_t start,
                           struct sf_audit_findings *findings)
{
    uint64_t end = start + 1;
    while (is_free(search, end))
        end++;
    struct sf_audit_finding finding = {.kind = search->region->kind,
                                       .type = *mark_at(search, start) == UNDECODED ? SF_UNDECODED
                                                                                    : SF_UNREACHED,
                                       .count = end - start,
                                       .pc = start};
    const struct sf_code_graph *graph = search->graph;
    const struct sf_node *last =
        graph->nodes.count ? &graph->nodes.items[graph->nodes.count - 1] : NULL;
    if (last && last->pc + last->operation.length == start)
        finding.before[SF_FINDING_CONTEXT - 1] = last->pc;
    sf_audit_findings_add(findings, finding);
    return end;
}

static bool list_nodes(const struct search *search, struct sf_audit_findings *findings)
{
    struct sf_counts *counts = &findings->counts[search->region->kind];
    for (uint64_t pc = search->region->code.start; is_inside(search, pc);) {
        struct sf_node node = {.pc = pc};
        if (*mark_at(search, pc) == FILLER) {
            counts->filler++;
            pc++;
        } else if (*mark_at(search, pc) != START || !read_at(search, pc, &node.operation)) {
            pc = report_gap(search, pc, findings);
        } else if (sf_array_push(&search->graph->nodes, node)) {
            counts->instructions++;
            pc += node.operation.length;
        } else {
            return false;
        }
    }
    return true;
}

static int compare_to_node(const void *key, const void *item)
{
    uint64_t pc = *(const uint64_t *)key;
    const struct sf_node *node = item;
    return (pc > node->pc) - (pc < node->pc);
}

struct sf_node *sf_code_graph_node_at(const struct sf_code_graph *graph, uint64_t pc)
{
    if (graph->nodes.count == 0 || !sf_range_holds(graph->region->code, pc))
        return NULL;
    return bsearch(&pc, graph->nodes.items, graph->nodes.count, sizeof *graph->nodes.items,
                   compare_to_node);
}

/* generate_verify_oop() gives back the rax and r10 that its caller has pushed, and pops them with
 * its two arguments. It is called through rax, straight after that is loaded from memory. */
static void mark_verify_oop_calls(struct sf_code_graph *graph)
{
    for (size_t i = 1; i < graph->nodes.count; i++) {
        struct sf_operation *call = &graph->nodes.items[i].operation;
        const struct sf_operation *load = &graph->nodes.items[i - 1].operation;
        if (call->control != SF_CONTROL_CALL || call->target_register != SF_RAX ||
            !((load->overwritten >> SF_RAX & 1) ||
              (load->transfer_count > 0 && load->transfers[0].kind == SF_LOAD &&
               load->transfers[0].reg == SF_RAX)))
            continue;
        *call = (struct sf_operation){.length = call->length, .target_register = SF_NO_REGISTER};
        sf_transfer(call, SF_LOAD, SF_RAX, SF_RSP, 2 * (int64_t)SF_WORD_SIZE);
        sf_transfer(call, SF_LOAD, SF_R10, SF_RSP, 3 * (int64_t)SF_WORD_SIZE);
        sf_transfer(call, SF_COPY, SF_RSP, SF_RSP, 4 * (int64_t)SF_WORD_SIZE);
    }
}

static void link_nodes(struct sf_code_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct sf_node *node = &graph->nodes.items[i];
        if (sf_falls_through(&node->operation) && i + 1 < graph->nodes.count &&
            node[1].pc == node->pc + node->operation.length && node[1].pc != graph->region->stubs) {
            node->next = node + 1;
            node->next->arrivals++;
        }
        node->target = sf_code_graph_node_at(graph, node->operation.target);
        if (node->target)
            node->target->arrivals++;
    }
    for (size_t i = 0; i < graph->region->entries.count; i++) {
        struct sf_node *node = sf_code_graph_node_at(graph, graph->region->entries.items[i].pc);
        if (node)
            node->is_entry = true;
    }
}

bool sf_code_graph_build(struct sf_code_graph *graph, const struct sf_auditee *auditee,
                         const struct sf_code_region *region, struct sf_audit_findings *findings)
{
    struct search search = {graph, auditee, region, false};
    graph->region = region;
    graph->nodes.count = 0;
    if (!sf_array_reserve(&graph->marks, region->bytes.count + 1))
        return false;
    memset(graph->marks.items, UNSEEN, region->bytes.count);
    mark_code(&search);
    if (search.out_of_memory || !list_nodes(&search, findings))
        return false;
    if (auditee->verify_oop_pops)
        mark_verify_oop_calls(graph);
    link_nodes(graph);
    return true;
}

void sf_code_graph_deinit(struct sf_code_graph *graph)
{
    free(graph->nodes.items);
    free(graph->marks.items);
    free(graph->pending.items);
}
