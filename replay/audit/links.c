/* The caller that a rule leads to, in terms of the facts; and the rules that HotSpot declares. */
#include "replay/audit/checker.h"

static struct sf_term evaluate(struct sf_facts *facts, struct sf_location location,
                               struct sf_term caller_sp)
{
    if (location.kind != SF_LOCATION_REGISTER && location.kind != SF_LOCATION_SLOT)
        return (struct sf_term){0};
    struct sf_term base =
        location.base >= SF_BASE_CALLER_SP ? caller_sp : sf_name_register(facts, location.base);
    struct sf_term value = sf_term_plus(base, location.offset);
    return location.kind == SF_LOCATION_REGISTER
               ? value
               : sf_term_plus(sf_name_slot(facts, value), location.addend);
}

struct links sf_links_of_claim(const struct sf_arch_info *arch, struct sf_facts *facts,
                               const struct sf_pc_claim *claim)
{
    struct links links = {0};
    struct sf_term fp = facts->registers[arch->fp];
    if (claim->has_inner_frame) {
        fp = sf_name_register(facts, arch->fp);
        facts->registers[arch->fp] = sf_name_slot(facts, fp);
    }
    for (unsigned link = 0; link < SF_LINK_COUNT && claim->has_rule; link++)
        links.of[link] = evaluate(facts, claim->links[link], links.of[SF_LINK_SP]);
    if (claim->has_inner_frame)
        facts->registers[arch->fp] = fp;
    return links;
}

enum sf_link sf_first_different_link(const struct links *a, const struct links *b)
{
    for (unsigned link = 0; link < SF_LINK_COUNT; link++) {
        bool is_given = link != SF_LINK_METHOD || (a->of[link].symbol && b->of[link].symbol);
        if (is_given && !sf_terms_equal(a->of[link], b->of[link]))
            return link;
    }
    return SF_LINK_COUNT;
}

bool sf_claim_leads_to(const struct checker *checker, struct sf_facts facts,
                       const struct sf_pc_claim *claim, const struct links *links)
{
    struct links others = sf_links_of_claim(checker->arch, &facts, claim);
    return sf_first_different_link(links, &others) == SF_LINK_COUNT;
}

struct sf_pc_claim sf_frame_claim(unsigned base, int32_t size)
{
    return (struct sf_pc_claim){.has_rule = true,
                                .links = {sf_in_register(base, size),
                                          sf_in_slot(base, size - SF_WORD_SIZE),
                                          sf_in_slot(base, size - 2 * SF_WORD_SIZE)}};
}

struct sf_pc_claim sf_declared_claim(const struct checker *checker, enum sf_convention convention)
{
    const struct sf_arch_info *arch = checker->arch;
    const struct sf_interpreter_layout *interpreter = &checker->auditee->facts->interpreter;
    struct sf_pc_claim claim = {
        .has_rule = true,
        .links = {sf_in_register(arch->sp, arch->call_push),
                  arch->call_push ? sf_in_slot(arch->sp, 0) : sf_in_register(arch->link, 0),
                  sf_in_register(arch->fp, 0)}};
    switch (convention) {
    case SF_ENTERED_WITH_FRAME:
        return sf_frame_claim(arch->sp, checker->region->frame_size);
    case SF_ENTERED_AS_INTERPRETED:
        claim.links[SF_LINK_SP] = sf_in_register(interpreter->caller_sp_register, 0);
        claim.links[SF_LINK_METHOD] = sf_in_register(interpreter->method_register, 0);
        return claim;
    case SF_ENTERED_IN_INTERPRETER_FRAME:
        claim = sf_frame_claim(arch->fp, 2 * SF_WORD_SIZE);
        claim.links[SF_LINK_SP] = sf_in_slot(arch->fp, interpreter->caller_sp_slot);
        claim.links[SF_LINK_METHOD] = sf_in_slot(arch->fp, interpreter->method_slot);
        return claim;
    default:
        return claim;
    }
}
