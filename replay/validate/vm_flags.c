#include "replay/validate/vm_flags.h"

#include "replay/validate/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FLAGS_DRAWN 8

/* A flag of a compiler or a platform, or a switch of the runtime that is named as one. No list of
 * flags is kept, so that a new one is drawn too. */
#define OF_CODE_KIND "C1|C2|ARCH|pd|lp64"
#define OF_CODE_NAME                                                                               \
    "^(Use|Inline|Compact|Rewrite|Tiered|Segmented|Enable|Restrict|Optimize|Deoptimize)"
/* These report, wait, stop the JVM, choose its collector, or keep code from running. */
#define NEVER_DRAWN                                                                                \
    "Print|Trace|Log|Verify|Dump|Break|Abort|Crash|Stress|Check|Debug|Time|Stat|Perf|"             \
    "^Use[A-Za-z0-9]*GC$|JVMCI|Shared|Pages|NUMA|Signal|Priorit|Container|Stack|^UseInterpreter$"

/* Lines are like "  bool UseTLAB   = true   {pd product} {default}". JDK 8 has ":=" if it was set.
 */
bool sf_vm_flags_parse(struct sf_vm_flags *flags, const char *text)
{
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        char copy[512];
        struct sf_vm_flag flag;
        snprintf(copy, sizeof copy, "%.*s", (int)strcspn(line, "\n"), line);
        const char *kind = strchr(copy, '{');
        if (kind && sscanf(copy, "%15s %95s %*[:=] %31s", flag.type, flag.name, flag.value) == 3 &&
            sscanf(kind, "{%63[^}]", flag.kind) == 1 && !sf_array_push(&flags->all, flag))
            return false;
    }
    return true;
}

const char *sf_vm_flag_value(const struct sf_vm_flags *flags, const char *name)
{
    for (size_t i = 0; i < flags->all.count; i++)
        if (strcmp(flags->all.items[i].name, name) == 0)
            return flags->all.items[i].value;
    return NULL;
}

static bool may_be_drawn(const struct sf_vm_flag *flag)
{
    bool is_switch = strcmp(flag->type, "bool") == 0;
    bool is_number = strstr(flag->type, "int") && strtoll(flag->value, NULL, 10) < INT16_MAX;
    return (is_switch || is_number) &&
           (sf_regex_matches(OF_CODE_KIND, flag->kind) ||
            (is_switch && sf_regex_matches(OF_CODE_NAME, flag->name))) &&
           !sf_regex_matches(NEVER_DRAWN, flag->name);
}

static uint64_t next_random(uint64_t *state)
{
    return sf_hash_word(sf_hash_word(++*state));
}

/* A large number is halved or doubled, which keeps a power of two one. A small one may be a mode.
 */
static int64_t other_number(int64_t value, uint64_t random)
{
    if (value > 4)
        return random & 1 ? value * 2 : value / 2;
    return value > 0 && random & 1 ? (int64_t)(random / 2 % (uint64_t)value) : value + 1;
}

void sf_draw_vm_flags(const struct sf_vm_flags *flags, uint64_t seed, char *words, size_t size)
{
    uint64_t state = sf_hash_word(seed);
    *words = '\0';
    for (size_t drawn = 0, tries = 0; drawn < FLAGS_DRAWN && tries < flags->all.count; tries++) {
        const struct sf_vm_flag *flag = &flags->all.items[next_random(&state) % flags->all.count];
        if (!may_be_drawn(flag) || strstr(words, flag->name))
            continue;
        size_t length = strlen(words);
        const char *space = drawn++ ? " " : "";
        if (strcmp(flag->type, "bool") == 0)
            snprintf(words + length, size - length, "%s-XX:%c%s", space,
                     strcmp(flag->value, "true") == 0 ? '-' : '+', flag->name);
        else
            snprintf(words + length, size - length, "%s-XX:%s=%" PRId64, space, flag->name,
                     other_number(strtoll(flag->value, NULL, 10), next_random(&state)));
    }
}
