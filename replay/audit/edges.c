/* A first pass works out the facts at the start of each block. A second compares the rules. */
#include "replay/audit/edges.h"

#include "replay/audit/checker.h"
#include "replay/audit/stops.h"
#include "walker/api/image.h"

#include <stdlib.h>

/* StackAlignmentInBytes, which holds wherever a frame has its declared size. */
#define STACK_ALIGNMENT 16

static struct sf_pc_claim claim_at(const struct checker *checker, uint64_t pc, bool interrupted)
{
    return checker->auditee->claim(checker->auditee->context, pc, interrupted);
}

static void report(const struct checker *checker, const struct sf_node *node,
                   struct sf_audit_finding finding)
{
    finding.kind = checker->region->kind;
    finding.pc = node->pc;
    finding.count = finding.count ? finding.count : 1;
    for (size_t i = SF_FINDING_CONTEXT; i-- > 0 && node > checker->graph.nodes.items; node--) {
        if (node[-1].pc + node[-1].operation.length != node->pc)
            break;
        finding.before[i] = node[-1].pc;
    }
    sf_audit_findings_add(checker->findings, finding);
}

static struct sf_counts *counts_of(const struct checker *checker)
{
    return &checker->findings->counts[checker->region->kind];
}

static void pass_over(const struct checker *checker, const struct sf_node *node,
                      enum sf_finding_type why, uint64_t target)
{
    counts_of(checker)->edges++;
    report(checker, node, (struct sf_audit_finding){.type = why, .target = target});
}

static bool lacks_rule(const struct sf_pc_claim *claim)
{
    return !claim->has_rule && !claim->uses_thread && !claim->is_lost;
}

static void compare(const struct checker *checker, const struct step *step, struct state *after,
                    const struct sf_pc_claim *claim, struct sf_audit_finding finding)
{
    const struct sf_node *node = step->node;
    if (!node->claim.has_rule || !claim->has_rule) {
        enum sf_finding_type why =
            node->claim.is_lost || claim->is_lost ? SF_UNCHECKED_STOP : SF_UNCHECKED_THREAD;
        pass_over(checker, node,
                  lacks_rule(&node->claim) || lacks_rule(claim) ? SF_UNCHECKED_NO_RULE : why,
                  finding.target);
        return;
    }
    counts_of(checker)->edges++;
    counts_of(checker)->declarations += finding.comparison >= SF_WITH_ENTRY;
    struct links links = sf_links_of_claim(checker->arch, &after->facts, claim);
    finding.link = sf_first_different_link(&step->links, &links);
    if (finding.link == SF_LINK_COUNT)
        return;
    finding.type = sf_explain_difference(checker, step, after, claim, finding.comparison);
    report(checker, node, finding);
}

static void compare_with_declared(const struct checker *checker, const struct step *step,
                                  struct state state, struct sf_pc_claim declared,
                                  enum sf_compared_with comparison)
{
    compare(checker, step, &state, &declared, (struct sf_audit_finding){.comparison = comparison});
}

static void compare_with_next(const struct checker *checker, const struct step *step,
                              struct state *after, const struct sf_pc_claim *claim, uint64_t pc)
{
    compare(checker, step, after, claim,
            (struct sf_audit_finding){.comparison = SF_WITH_NEXT_RULE, .target = pc});
}

static void compare_with_return_rule(const struct checker *checker, const struct step *step,
                                     struct state *after, uint64_t pc)
{
    struct sf_pc_claim claim = claim_at(checker, pc, false);
    claim.is_lost = step->node->next && step->node->next->claim.is_lost;
    struct sf_audit_finding finding = {.comparison = SF_WITH_RETURN_RULE, .target = pc};
    compare(checker, step, after, &claim, finding);
    finding.type = SF_NO_RULE;
    if (step->node->claim.has_rule && lacks_rule(&claim))
        report(checker, step->node, finding);
}

static void enqueue(struct checker *checker, struct block *block)
{
    if (!block->is_queued)
        checker->findings->out_of_memory |= !sf_array_push(&checker->queue, block->first->block);
    block->is_queued = true;
    block->is_reached = true;
}

static void flow_into(struct checker *checker, const struct sf_node *node, struct state *state)
{
    struct block *block = &checker->blocks.items[node->block - 1];
    (void)sf_name_register(&state->facts, checker->arch->sp);
    (void)sf_name_register(&state->facts, checker->auditee->facts->thread_register);
    (void)sf_links_of_claim(checker->arch, &state->facts, &node->claim);
    if (!block->is_reached) {
        block->state = *state;
        enqueue(checker, block);
        return;
    }
    bool has_lost = (block->state.has_interpreted_caller && !state->has_interpreted_caller) ||
                    (!block->state.has_foreign_frame && state->has_foreign_frame);
    block->state.has_foreign_frame |= state->has_foreign_frame;
    block->state.has_interpreted_caller &= state->has_interpreted_caller;
    if (sf_facts_join(&block->state.facts, &state->facts) || has_lost)
        enqueue(checker, block);
}

static void go_to(struct checker *checker, const struct step *step, struct state *after,
                  const struct sf_node *node)
{
    if (checker->is_comparing)
        compare_with_next(checker, step, after, &node->claim, node->pc);
    else if (node->block)
        flow_into(checker, node, after);
}

static bool is_entry_rule(const struct checker *checker, struct sf_facts *facts,
                          const struct sf_pc_claim *claim, struct links *links)
{
    const struct sf_pc_claim entry = sf_declared_claim(checker, SF_ENTERED_BY_CALL);
    struct links claimed = sf_links_of_claim(checker->arch, facts, claim);
    *links = sf_links_of_claim(checker->arch, facts, &entry);
    return sf_foresees_return_address(checker, claim)
               ? sf_links_agree_but_for(links, claimed, SF_LINK_RETURN_ADDRESS)
               : sf_first_different_link(links, &claimed) == SF_LINK_COUNT;
}

/* A handler may jump to a stub as if it had called it from the pc that threw. */
static bool is_called_from_throw(const struct checker *checker, const struct step *step,
                                 const struct sf_facts *facts, const struct sf_pc_claim *claim)
{
    const struct sf_arch_info *arch = checker->arch;
    const struct sf_pc_claim frame = sf_declared_claim(checker, SF_ENTERED_WITH_FRAME);
    const struct sf_location thrown_at =
        sf_in_register(checker->auditee->facts->exception_pc_register, 0);
    /* Where there is a link register, that has the same address. */
    struct sf_pc_claim callee = sf_declared_claim(checker, SF_ENTERED_BY_CALL);
    if (arch->call_push) {
        callee.links[SF_LINK_SP] = sf_in_register(arch->sp, 0);
        callee.links[SF_LINK_RETURN_ADDRESS] = thrown_at;
    }
    return step->node->claim.is_throwing &&
           sf_claim_leads_to(checker, *facts, &frame, &step->links) && claim->has_rule &&
           memcmp(claim->links, callee.links, sizeof callee.links) == 0;
}

/* Code may also make a call by putting an address of its own where a call would, and jumping. */
static void jump_to_address(struct checker *checker, const struct step *step, struct state after,
                            uint64_t pc)
{
    const struct sf_node *node = sf_code_graph_node_at(&checker->graph, pc);
    if (!node && !checker->auditee->is_generated(checker->auditee->context, pc)) {
        pass_over(checker, step->node, SF_UNCHECKED_LEAVES, pc);
        return;
    }
    struct sf_pc_claim claim = node ? node->claim : claim_at(checker, pc, true);
    struct links callee;
    if (is_called_from_throw(checker, step, &after.facts, &claim)) {
        counts_of(checker)->edges++;
    } else if (is_entry_rule(checker, &after.facts, &claim, &callee) &&
               callee.of[SF_LINK_RETURN_ADDRESS].symbol == SF_SYMBOL_ZERO &&
               !sf_claim_leads_to(checker, after.facts, &claim, &step->links)) {
        after.facts.registers[checker->arch->sp] = callee.of[SF_LINK_SP];
        compare_with_return_rule(checker, step, &after, callee.of[SF_LINK_RETURN_ADDRESS].offset);
    } else {
        compare_with_next(checker, step, &after, &claim, pc);
    }
}

static void push_return_address(const struct checker *checker, struct sf_facts *facts, uint64_t pc)
{
    const struct sf_arch_info *arch = checker->arch;
    struct sf_term *sp = &facts->registers[arch->sp];
    *sp = sf_term_plus(*sp, -arch->call_push);
    if (arch->call_push)
        sf_facts_store(facts, *sp, SF_WORD_SIZE, sf_constant_term(pc));
    else
        facts->registers[arch->link] = sf_constant_term(pc);
}

static bool has_pc_desc(const struct sf_code_region *region, uint64_t pc)
{
    return region->pc_descs.count > 0 &&
           bsearch(&pc, region->pc_descs.items, region->pc_descs.count, sizeof pc,
                   sf_compare_first_words);
}

/* The callee starts a frame of its own, or else is a part of the caller. True for the first. */
static bool enter_callee(struct checker *checker, const struct step *step, struct state inside,
                         uint64_t target)
{
    const struct sf_node *node = step->node;
    push_return_address(checker, &inside.facts, node->pc + node->operation.length);
    if (!node->target && (!checker->is_comparing ||
                          !checker->auditee->is_generated(checker->auditee->context, target)))
        return true;
    struct sf_pc_claim claim = node->target ? node->target->claim : claim_at(checker, target, true);
    struct links callee;
    if (is_entry_rule(checker, &inside.facts, &claim, &callee)) {
        counts_of(checker)->edges += checker->is_comparing;
        if (node->target && !checker->is_comparing)
            flow_into(checker, node->target, &(struct state){0});
        return true;
    }
    if (node->target)
        go_to(checker, step, &inside, node->target);
    else
        compare_with_next(checker, step, &inside, &claim, target);
    return false;
}

static uint64_t target_of(const struct sf_node *node, const struct sf_facts *facts)
{
    uint8_t reg = node->operation.target_register;
    return reg != SF_NO_REGISTER && facts->registers[reg].symbol == SF_SYMBOL_ZERO
               ? facts->registers[reg].offset
               : node->operation.target;
}

static bool is_also_reached(const struct sf_node *node)
{
    return node->arrivals > 1 || node->is_entry;
}

/* False if nothing comes back to the next instruction. */
static bool call(struct checker *checker, const struct step *step, struct state *state)
{
    const struct sf_node *node = step->node;
    uint64_t next = node->pc + node->operation.length;
    uint64_t target = target_of(node, &state->facts);
    if (target && !enter_callee(checker, step, *state, target) && target == next)
        return false;
    if (checker->is_comparing && has_pc_desc(checker->region, next))
        compare_with_declared(checker, step, *state,
                              sf_declared_claim(checker, SF_ENTERED_WITH_FRAME),
                              SF_WITH_FRAME_SIZE);
    sf_facts_after_call(&state->facts, checker->arch);
    if (checker->is_comparing)
        compare_with_return_rule(checker, step, state, next);
    /* What follows a call that never returns is other code, which is checked on the way to it. */
    const struct sf_node *other = node->next;
    while (other && !is_also_reached(other) && other->operation.is_filler)
        other = other->next;
    if (!other || !is_also_reached(other) || !node->claim.has_rule || !other->claim.has_rule ||
        sf_claim_leads_to(checker, state->facts, &other->claim, &step->links))
        return true;
    if (checker->is_comparing)
        pass_over(checker, node, SF_UNCHECKED_NO_RETURN, next);
    return false;
}

static void leave(struct checker *checker, const struct step *step, struct state after)
{
    const struct sf_arch_info *arch = checker->arch;
    const struct sf_node *node = step->node;
    /* An inline cache stub that is no longer used may jump to code that has been freed. */
    if (node->operation.control != SF_CONTROL_RETURN && checker->region->kind != SF_CODE_DISPATCH) {
        uint64_t target = target_of(node, &after.facts);
        if (target)
            jump_to_address(checker, step, after, target);
        else
            pass_over(checker, node, SF_UNCHECKED_COMPUTED, 0);
        return;
    }
    const struct sf_pc_claim entry = sf_declared_claim(checker, SF_ENTERED_BY_CALL);
    struct links links = sf_links_of_claim(checker->arch, &after.facts, &entry);
    struct sf_term to = links.of[SF_LINK_RETURN_ADDRESS];
    const struct sf_pc_claim whole = sf_declared_claim(checker, SF_ENTERED_IN_INTERPRETER_FRAME);
    if (to.symbol == SF_SYMBOL_ZERO &&
        !sf_terms_equal(to, step->links.of[SF_LINK_RETURN_ADDRESS])) {
        after.facts.registers[arch->sp] = links.of[SF_LINK_SP];
        jump_to_address(checker, step, after, to.offset);
    } else if (checker->region->kind == SF_CODE_INTERPRETER &&
               sf_claim_leads_to(checker, after.facts, &whole, &step->links)) {
        /* The interpreter's own subroutines run in its frame. */
        pass_over(checker, node, SF_UNCHECKED_COMPUTED, 0);
    } else {
        compare_with_declared(checker, step, after, entry, SF_WITH_RETURN);
    }
}

/* The register that the instruction stores in _last_Java_sp, or SF_NO_REGISTER. */
static unsigned anchored_register(const struct checker *checker, const struct sf_node *node)
{
    struct sf_transfer store = node->operation.transfers[0];
    bool is_anchor = node->operation.transfer_count == 1 && store.kind == SF_STORE &&
                     store.base == checker->auditee->facts->thread_register &&
                     store.number == (uint64_t)checker->auditee->anchor_offset;
    return is_anchor ? store.reg : SF_NO_REGISTER;
}

/* By storing sp in its anchor, code tells the VM that its frame has the declared size. A stub need
 * not have filled in its return address yet, and Graal's keep fp elsewhere. */
static void check_anchor(const struct checker *checker, const struct step *step,
                         const struct state *state)
{
    unsigned reg = anchored_register(checker, step->node);
    if (checker->region->frame_size == 0 || reg == SF_NO_REGISTER ||
        !sf_terms_related(state->facts.registers[reg], step->sp))
        return;
    struct sf_pc_claim declared = sf_frame_claim(reg, checker->region->frame_size);
    for (unsigned link = SF_LINK_SP + 1; link < SF_LINK_COUNT && step->node->claim.is_stub; link++)
        declared.links[link] = step->node->claim.links[link];
    compare_with_declared(checker, step, *state, declared, SF_WITH_FRAME_SIZE);
}

/* A caller's sp is aligned: always on AArch64, and on x86-64 if the callee has a declared frame. */
static struct sf_operation simplified(const struct checker *checker, const struct step *step,
                                      const struct sf_facts *facts)
{
    struct sf_operation operation = step->node->operation;
    struct sf_transfer *mask = operation.transfers;
    struct sf_term caller_sp = step->links.of[SF_LINK_SP];
    if (operation.transfer_count == 1 && mask->kind == SF_MASK && mask->base != SF_NO_REGISTER &&
        ~mask->number < STACK_ALIGNMENT &&
        (checker->region->frame_size > 0 || checker->arch->id == SF_ARCH_AARCH64) &&
        sf_terms_related(caller_sp, facts->registers[mask->base])) {
        uint64_t excess = (facts->registers[mask->base].offset - caller_sp.offset) & ~mask->number;
        *mask = (struct sf_transfer){
            .kind = SF_COPY, .reg = mask->reg, .base = mask->base, .number = -excess};
    }
    return operation;
}

/* Takes the state past the instruction. False if that does not fall through. */
static bool run_node(struct checker *checker, const struct sf_node *node, struct state *state)
{
    struct step step = {.node = node,
                        .links = sf_links_of_claim(checker->arch, &state->facts, &node->claim),
                        .sp = state->facts.registers[checker->arch->sp]};
    if (checker->is_comparing)
        check_anchor(checker, &step, state);
    const struct sf_operation operation = simplified(checker, &step, &state->facts);
    sf_facts_apply(&state->facts, checker->arch, &operation);
    enum sf_control control = node->operation.control;
    if (control == SF_CONTROL_CALL) {
        if (!call(checker, &step, state))
            return false;
    } else if (node->target) {
        go_to(checker, &step, state, node->target);
    } else if (checker->is_comparing && control != SF_CONTROL_NEXT && control != SF_CONTROL_TRAP) {
        leave(checker, &step, *state);
    }
    if (node->next)
        go_to(checker, &step, state, node->next);
    return node->next;
}

static void run_block(struct checker *checker, const struct block *block)
{
    struct state state = block->state;
    const struct sf_node *node = block->first;
    while (run_node(checker, node, &state) && !node->next->block)
        node++;
}

static void settle(struct checker *checker)
{
    for (size_t i = 0; i < checker->queue.count; i++) {
        struct block *block = &checker->blocks.items[checker->queue.items[i] - 1];
        block->is_queued = false;
        run_block(checker, block);
    }
    checker->queue.count = 0;
}

/* An adapter's first entry is for the interpreter alone, and so is enterSpecial's. A method's entry
 * in the interpreter is not. */
static struct state state_at(const struct sf_code_region *region, struct sf_entry entry)
{
    bool is_for_interpreter =
        region->kind == SF_CODE_NATIVE_WRAPPER && entry.convention == SF_ENTERED_AS_INTERPRETED;
    return (struct state){.has_interpreted_caller =
                              region->kind == SF_CODE_ADAPTER || is_for_interpreter};
}

static bool has_saved_fp(const struct sf_node *node)
{
    return node->claim.links[SF_LINK_FP].kind == SF_LOCATION_SLOT && node->claim.is_stub;
}

/* Code that nothing is seen to lead to starts with no facts. So does what is left after that: a
 * loop that is entered from a table. */
static void find_facts(struct checker *checker)
{
    for (size_t i = 0; i < checker->region->entries.count; i++) {
        struct sf_entry entry = checker->region->entries.items[i];
        const struct sf_node *node = sf_code_graph_node_at(&checker->graph, entry.pc);
        struct state state = state_at(checker->region, entry);
        if (node && entry.convention != SF_ENTERED_SOMEHOW)
            flow_into(checker, node, &state);
    }
    for (unsigned round = 0; round < 2; round++) {
        for (size_t i = 0; i < checker->blocks.count; i++) {
            const struct block *block = &checker->blocks.items[i];
            if (!block->is_reached && (round > 0 || block->first->arrivals == 0))
                flow_into(checker, block->first,
                          &(struct state){.has_foreign_frame = has_saved_fp(block->first)});
            settle(checker);
        }
    }
}

static bool start_block(struct checker *checker, struct sf_node *node)
{
    if (!node || node->block)
        return true;
    node->block = (uint32_t)checker->blocks.count + 1;
    return sf_array_push(&checker->blocks, (struct block){.first = node});
}

static bool find_blocks(struct checker *checker)
{
    for (size_t i = 0; i < checker->graph.nodes.count; i++) {
        struct sf_node *node = &checker->graph.nodes.items[i];
        if (((node->arrivals == 0 || node->is_entry) && !start_block(checker, node)) ||
            !start_block(checker, node->target))
            return false;
    }
    return true;
}

static bool adds_register_to_sp(const struct checker *checker, const struct sf_operation *operation)
{
    return (operation->overwritten >> checker->arch->sp & 1) ||
           (operation->transfer_count > 0 && operation->transfers[0].kind == SF_ADD &&
            operation->transfers[0].reg == checker->arch->sp);
}

/* A deoptimisation calls the VM for a vframeArray, pops the old frame, pushes the new ones and
 * anchors them. From that call to that anchor, the walker uses the array in place of any rule. */
static void note_unpacking(struct checker *checker)
{
    struct sf_node *nodes = checker->graph.nodes.items;
    size_t after_call = 0;
    bool has_popped = false;
    for (size_t i = 0; i < checker->graph.nodes.count && nodes[i].claim.is_deoptimizing; i++) {
        if (nodes[i].operation.control == SF_CONTROL_CALL && !has_popped)
            after_call = i + 1;
        has_popped |= after_call && adds_register_to_sp(checker, &nodes[i].operation);
        if (has_popped && anchored_register(checker, &nodes[i]) != SF_NO_REGISTER) {
            while (after_call <= i)
                nodes[after_call++].claim = (struct sf_pc_claim){.uses_thread = true};
            return;
        }
    }
}

static void ask_walker(struct checker *checker)
{
    struct sf_node *nodes = checker->graph.nodes.items;
    size_t count = checker->graph.nodes.count;
    for (size_t i = 0; i < count; i++)
        nodes[i].claim = claim_at(checker, nodes[i].pc, true);
    note_unpacking(checker);
    sf_mark_fatal_stops(&checker->graph, checker->arch, checker->region);
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && lacks_rule(&nodes[end].claim);)
            end++;
        if (end > first)
            report(checker, &nodes[first],
                   (struct sf_audit_finding){.type = SF_NO_RULE, .count = end - first});
    }
}

static void check_entries(const struct checker *checker)
{
    for (size_t i = 0; i < checker->region->entries.count; i++) {
        struct sf_entry entry = checker->region->entries.items[i];
        const struct sf_node *node = sf_code_graph_node_at(&checker->graph, entry.pc);
        if (!node || entry.convention == SF_ENTERED_SOMEHOW)
            continue;
        const struct sf_pc_claim declared = sf_declared_claim(checker, entry.convention);
        struct state state = state_at(checker->region, entry);
        struct step step = {.node = node,
                            .links = sf_links_of_claim(checker->arch, &state.facts, &declared)};
        compare(checker, &step, &state, &node->claim,
                (struct sf_audit_finding){.comparison = SF_WITH_ENTRY});
    }
}

bool sf_audit_region(const struct sf_auditee *auditee, const struct sf_code_region *region,
                     struct sf_audit_findings *findings)
{
    struct checker checker = {
        .auditee = auditee, .arch = auditee->arch, .region = region, .findings = findings};
    if (sf_code_graph_build(&checker.graph, auditee, region, findings) && find_blocks(&checker)) {
        ask_walker(&checker);
        find_facts(&checker);
        checker.is_comparing = true;
        check_entries(&checker);
        for (size_t i = 0; i < checker.blocks.count; i++)
            run_block(&checker, &checker.blocks.items[i]);
    } else {
        findings->out_of_memory = true;
    }
    sf_code_graph_deinit(&checker.graph);
    free(checker.blocks.items);
    free(checker.queue.items);
    return !findings->out_of_memory;
}
