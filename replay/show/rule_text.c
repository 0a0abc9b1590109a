#include "replay/show/rule_text.h"

#include <inttypes.h>

static const char *base_name(const struct sf_arch_info *arch, unsigned base)
{
    if (base == SF_BASE_CALLER_SP)
        return "cfa";
    return base < arch->register_count ? arch->register_names[base] : "?";
}

static void print_offset(FILE *stream, int32_t offset)
{
    if (offset)
        fprintf(stream, "%+" PRId32, offset);
}

void sf_print_location(FILE *stream, const struct sf_arch_info *arch, struct sf_location location)
{
    if (location.kind == SF_LOCATION_REGISTER) {
        fputs(base_name(arch, location.base), stream);
        print_offset(stream, location.offset);
    } else if (location.kind == SF_LOCATION_SLOT) {
        fprintf(stream, "[%s", base_name(arch, location.base));
        print_offset(stream, location.offset);
        fputc(']', stream);
        print_offset(stream, location.addend);
    } else {
        fputs(location.kind == SF_LOCATION_SAME ? "same" : "?", stream);
    }
}

void sf_print_rule(FILE *stream, const struct sf_arch_info *arch, const struct sf_rule *rule)
{
    if (rule->kind == SF_RULE_ROOT) {
        fputs("root: no caller", stream);
    } else if (rule->kind == SF_RULE_SIGNAL) {
        fputs("signal context at sp", stream);
    } else if (rule->kind != SF_RULE_CALLER) {
        fputs("no rule", stream);
    } else {
        fputs("cfa=", stream);
        sf_print_location(stream, arch, rule->caller_sp);
        fputs(" ra=", stream);
        sf_print_location(stream, arch, rule->return_address);
        for (unsigned i = 0; i < arch->preserved_count; i++) {
            struct sf_location location = rule->preserved[i];
            if (location.kind == SF_LOCATION_SAME || location.kind == SF_LOCATION_UNKNOWN)
                continue;
            fprintf(stream, " %s=", base_name(arch, arch->preserved[i]));
            sf_print_location(stream, arch, location);
        }
    }
}

void sf_print_inspected_rule(FILE *stream, const struct sf_arch_info *arch,
                             const struct sf_inspection *inspection)
{
    if (inspection->has_inner_frame)
        fprintf(stream, "with [%s] for %s: ", base_name(arch, arch->fp), base_name(arch, arch->fp));
    sf_print_rule(stream, arch, &inspection->rule);
    if (inspection->method.kind != SF_LOCATION_UNKNOWN) {
        fputs(" method=", stream);
        sf_print_location(stream, arch, inspection->method);
    }
}
