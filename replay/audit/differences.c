/* Why the rules at the two ends of an edge may rightly differ. */
#include "replay/audit/checker.h"

#include <string.h>

/* Where sp comes from, if the instruction sets it: from itself, or from elsewhere. */
static bool takes_sp_from_elsewhere(const struct checker *checker, const struct sf_node *node)
{
    const struct sf_operation *operation = &node->operation;
    for (unsigned i = 0; i < operation->transfer_count; i++) {
        struct sf_transfer transfer = operation->transfers[i];
        if (transfer.kind != SF_STORE && transfer.reg == checker->arch->sp &&
            (transfer.kind == SF_LOAD || transfer.base != checker->arch->sp))
            return true;
    }
    return false;
}

bool sf_links_agree_but_for(const struct links *a, struct links b, enum sf_link link)
{
    b.of[link] = a->of[link];
    return sf_first_different_link(a, &b) == SF_LINK_COUNT;
}

static bool accesses_through(const struct sf_operation *operation, unsigned base)
{
    for (unsigned i = 0; i < operation->transfer_count; i++)
        if (operation->transfers[i].base == base &&
            (operation->transfers[i].kind == SF_LOAD || operation->transfers[i].kind == SF_STORE))
            return true;
    return false;
}

/* Having left its own frame, or never built one, it uses the caller's fp as its own. */
static bool goes_on_in_caller(const struct checker *checker, const struct step *step,
                              const struct sf_facts *after, const struct links *links)
{
    const struct sf_pc_claim whole = sf_declared_claim(checker, SF_ENTERED_IN_INTERPRETER_FRAME);
    return checker->region->kind == SF_CODE_INTERPRETER &&
           accesses_through(&step->node->operation, checker->arch->fp) &&
           sf_terms_equal(after->registers[checker->arch->fp], step->links.of[SF_LINK_FP]) &&
           sf_claim_leads_to(checker, *after, &whole, links);
}

static struct sf_term return_address_in_place(const struct checker *checker, struct sf_facts *facts,
                                              const struct links *links)
{
    const struct sf_arch_info *arch = checker->arch;
    struct sf_term caller_sp = links->of[SF_LINK_SP];
    return !arch->call_push && sf_terms_equal(facts->registers[arch->sp], caller_sp)
               ? sf_name_register(facts, arch->link)
               : sf_name_slot(facts, sf_term_plus(caller_sp, -SF_WORD_SIZE));
}

bool sf_foresees_return_address(const struct checker *checker, const struct sf_pc_claim *claim)
{
    struct sf_location place = claim->links[SF_LINK_RETURN_ADDRESS];
    bool is_in_stack = place.base == checker->arch->sp || place.base == checker->arch->fp ||
                       place.base == SF_BASE_CALLER_SP;
    return claim->is_stub && !is_in_stack && (place.kind == SF_LOCATION_SLOT || place.offset == 0);
}

static bool has_new_return_address(const struct checker *checker, const struct step *step,
                                   struct sf_facts after, const struct sf_pc_claim *claim,
                                   const struct links *links)
{
    struct sf_term now = return_address_in_place(checker, &after, links);
    if (sf_terms_equal(now, step->links.of[SF_LINK_RETURN_ADDRESS]))
        return sf_foresees_return_address(checker, claim);
    return claim->is_stub && sf_terms_equal(now, links->of[SF_LINK_RETURN_ADDRESS]) &&
           (accesses_through(&step->node->operation, checker->arch->sp) ||
            sf_terms_equal(after.registers[checker->arch->sp], step->sp)) &&
           !sf_claim_leads_to(checker, after, &step->node->claim, &step->links);
}

/* An interpreted caller is found by fp, and restores its own sp. So code that serves only such
 * callers may move sp for good, or ignore the register that has the old one. */
static bool drops_interpreted_sp(const struct checker *checker, const struct step *step,
                                 const struct state *after, const struct sf_pc_claim *claim,
                                 const struct links *links)
{
    const struct sf_arch_info *arch = checker->arch;
    const struct sf_location passed =
        sf_in_register(checker->auditee->facts->interpreter.caller_sp_register, 0);
    const struct sf_location *old = &step->node->claim.links[SF_LINK_SP];
    const struct sf_location *new = &claim->links[SF_LINK_SP];
    bool is_leaving = step->node->operation.control == SF_CONTROL_RETURN &&
                      checker->region->kind == SF_CODE_INTERPRETER &&
                      memcmp(old, &passed, sizeof passed) == 0;
    bool is_at_sp = new->kind == SF_LOCATION_REGISTER &&new->base == arch->sp &&new->offset >= 0 &&
                    new->offset <= arch->call_push;
    return (after->has_interpreted_caller || is_leaving) && is_at_sp &&
           sf_links_agree_but_for(&step->links, *links, SF_LINK_SP);
}

/* The instruction leaves the caller alone, but the rules reach it through different registers. */
static bool only_changes_base(const struct checker *checker, const struct step *step,
                              const struct sf_facts *after, const struct links *links)
{
    return !sf_terms_related(step->links.of[SF_LINK_SP], links->of[SF_LINK_SP]) &&
           sf_claim_leads_to(checker, *after, &step->node->claim, &step->links);
}

enum sf_finding_type sf_explain_difference(const struct checker *checker, const struct step *step,
                                           const struct state *after,
                                           const struct sf_pc_claim *claim,
                                           enum sf_compared_with comparison)
{
    struct sf_facts facts = after->facts;
    const struct links links = sf_links_of_claim(checker->arch, &facts, claim);
    struct sf_term sp = facts.registers[checker->arch->sp];
    if (drops_interpreted_sp(checker, step, after, claim, &links))
        return SF_UNCHECKED_EXTENSION;
    if (after->has_foreign_frame && only_changes_base(checker, step, &facts, &links))
        return SF_UNCHECKED_FOREIGN_FRAME;
    if (comparison != SF_WITH_NEXT_RULE)
        return SF_INCONSISTENT;
    if (goes_on_in_caller(checker, step, &facts, &links))
        return SF_UNCHECKED_IN_CALLER;
    if (takes_sp_from_elsewhere(checker, step->node) && !sf_terms_related(sp, step->sp) &&
        !sf_terms_related(sp, step->links.of[SF_LINK_SP]) &&
        sf_terms_related(sp, links.of[SF_LINK_SP]))
        return SF_UNCHECKED_SWITCH;
    if (sf_links_agree_but_for(&step->links, links, SF_LINK_RETURN_ADDRESS) &&
        has_new_return_address(checker, step, facts, claim, &links))
        return SF_UNCHECKED_NEW_RETURN;
    return SF_INCONSISTENT;
}
