#include "replay/validate/abilities.h"

#include "walker/api/hotspot.h"

#include <string.h>

#define ON INT_MAX
#define MAX_SPELLINGS 4
#define TEXT_SIZE 512
#define FLAG_PREFIX "-XX:"

enum builds {
    ALL,
    COMPILING, /* all but Zero */
    WITH_ZGC,
};

static const struct need {
    const char *ability;
    enum builds builds;
    int first, last;
    const char *entries;
} needs[] = {
#define NEED(...) {__VA_ARGS__},
#include "replay/validate/needs.def"
#undef NEED
};

static const struct entry {
    const char *id;
    const char *names[MAX_SPELLINGS];
} entries[] = {
#define FIELD(id, need, ...) {#id, {__VA_ARGS__}},
#define SIZE FIELD
#include "walker/core/hotspot/layout.def"
#undef FIELD
#define FIELD(id, ...) {#id, {__VA_ARGS__}},
#define CONSTANT FIELD
#include "replay/diagnose/frames/exports.def"
#undef CONSTANT
#undef SIZE
#undef FIELD
};

static struct entry entry_of(const char *word)
{
    for (size_t i = 0; i < SF_COUNT_OF(entries); i++)
        if (strcmp(entries[i].id, word) == 0)
            return entries[i];
    return (struct entry){.names = {word}};
}

static bool has_entry(const struct sf_validation *validation, const struct sf_vmstructs *tables,
                      struct entry entry)
{
    if (strncmp(entry.names[0], FLAG_PREFIX, strlen(FLAG_PREFIX)) == 0)
        return sf_vm_flag_value(&validation->flags, entry.names[0] + strlen(FLAG_PREFIX));
    for (size_t i = 0; i < MAX_SPELLINGS && entry.names[i]; i++)
        if (sf_vm_table_find(&tables->fields, entry.names[i]) ||
            sf_vm_table_find(&tables->types, entry.names[i]) ||
            sf_vm_table_find(&tables->constants, entry.names[i]))
            return true;
    return false;
}

static void append(char text[TEXT_SIZE], const char *before, const char *name)
{
    strncat(text, before, TEXT_SIZE - 1 - strlen(text));
    strncat(text, name, TEXT_SIZE - 1 - strlen(text));
}

/* Appends to `failure` each entry that the JVM lacks, with its alternatives. */
static void find_missing(const struct sf_validation *validation, const struct sf_vmstructs *tables,
                         const struct need *need, char failure[TEXT_SIZE])
{
    char words[TEXT_SIZE];
    snprintf(words, sizeof words, "%s", need->entries);
    for (char *rest = words, *choices; (choices = strsep(&rest, " "));) {
        char names[TEXT_SIZE] = "";
        bool has_one = false;
        for (const char *word; (word = strsep(&choices, "|"));) {
            has_one |= has_entry(validation, tables, entry_of(word));
            append(names, *names ? " or " : "", entry_of(word).names[0]);
        }
        if (!has_one && !strstr(failure, names))
            append(failure, *failure ? ", " : "the JVM lacks ", names);
    }
}

static bool applies(const struct sf_validation *validation, const struct need *need)
{
    return validation->release >= need->first && validation->release <= need->last &&
           (need->builds == ALL || !validation->is_zero) &&
           (need->builds != WITH_ZGC || !sf_lacks_collector_of(validation, "-XX:+UseZGC"));
}

void sf_check_needs(struct sf_validation *validation, const struct sf_vm *vm)
{
    const struct need *end = needs + SF_COUNT_OF(needs);
    for (const struct need *need = needs; need < end;) {
        const char *ability = need->ability;
        char failure[TEXT_SIZE] = "";
        bool is_expected = false;
        for (; need < end && strcmp(need->ability, ability) == 0; need++) {
            is_expected |= applies(validation, need);
            if (applies(validation, need))
                find_missing(validation, &vm->tables, need, failure);
        }
        if (is_expected)
            sf_note_ability(validation, ability, "tables", *failure ? failure : NULL, NULL);
    }
    if (!validation->is_zero)
        sf_note_ability(validation, "names and bounds of stubs", "tables",
                        vm->stub_list ? NULL : "no list of StubCodeDescs was found", NULL);
}

void sf_note_ability(struct sf_validation *validation, const char *name, const char *checked_in,
                     const char *failure, const char *skipped)
{
    struct sf_json ability = sf_json_object();
    sf_json_add_text(&ability, "name", name);
    sf_json_add_text(&ability, "checked_in", checked_in);
    sf_json_add_text(&ability, "failure", failure);
    sf_json_add_text(&ability, "skipped", skipped);
    sf_json_add(&validation->abilities, NULL, ability);
    if (failure)
        sf_add_finding(validation, SF_SUSPECT_SUREFOOT, true, "lost ability: %s: %s", name,
                       failure);
}
