#include "replay/triage/signature.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void sf_signature_add(struct sf_signature *signature, const char *format, ...)
{
    if (signature->count == SF_MAX_SIGNATURES)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(signature->texts[signature->count++], SF_SIGNATURE_SIZE, format, arguments);
    va_end(arguments);
}

void sf_signature_to_json(const struct sf_signature *signature, struct sf_json *json)
{
    struct sf_json texts = sf_json_array();
    for (size_t i = 0; i < signature->count; i++)
        sf_json_add_text(&texts, NULL, signature->texts[i]);
    sf_json_add(json, "signatures", texts);
    sf_json_add_flag(json, "partial", signature->is_partial);
}

/* Threads that queue for a lock are many and anywhere. Its owner is the one to look at. */
static const char *place_of(const struct sf_finding *finding, size_t index)
{
    const struct sf_finding_thread *thread = &finding->threads[index];
    const struct sf_wait *wait = thread->waiting_for;
    bool has_owner = finding->kind == SF_FINDING_CONTENTION && wait && wait->owner_count;
    const char *at = has_owner ? wait->owners[0]->at : thread->identity->at;
    return at ? at : "the JDK";
}

/* Without the file and line, which a thread in a loop moves through. */
static int method_length(const char *place)
{
    return (int)strcspn(place, "(");
}

static int compare_methods(const char *a, const char *b)
{
    int shorter = method_length(a) < method_length(b) ? method_length(a) : method_length(b);
    int order = strncmp(a, b, (size_t)shorter);
    return order ? order : method_length(a) - method_length(b);
}

/* The first place, in alphabetical order, that comes after `last`; or NULL. */
static const char *next_place(const struct sf_finding *findings, size_t count, const char *last)
{
    const char *next = NULL;
    for (const struct sf_finding *finding = findings; finding < findings + count; finding++) {
        for (size_t i = 0; i < finding->listed; i++) {
            const char *place = place_of(finding, i);
            if (compare_methods(place, last) > 0 && (!next || compare_methods(place, next) < 0))
                next = place;
        }
    }
    return next;
}

void sf_sign_hang(const struct sf_findings *findings, struct sf_signature *signature)
{
    static const char *const kinds[] = {
        [SF_FINDING_SAFEPOINT] = "safepoint held up in",
        [SF_FINDING_DEADLOCK] = "deadlock in",
        [SF_FINDING_CONTENTION] = "contention for a lock held in",
        [SF_FINDING_PINNED] = "virtual threads pinned in",
    };
    if (!findings->count) {
        sf_signature_add(signature, "no crash or hang found");
        return;
    }
    /* Deadlocks come in no order, so all of them count. */
    const struct sf_finding *first = findings->items;
    size_t count = 1;
    while (count < findings->count && first[count].kind == SF_FINDING_DEADLOCK &&
           first->kind == SF_FINDING_DEADLOCK)
        count++;
    sf_signature_add(signature, "%s", kinds[first->kind]);
    char *text = signature->texts[0];
    const char *separator = " ";
    for (const char *place = next_place(first, count, "");
         place && strlen(text) + 1 < SF_SIGNATURE_SIZE; place = next_place(first, count, place)) {
        size_t length = strlen(text);
        snprintf(text + length, SF_SIGNATURE_SIZE - length, "%s%.*s", separator,
                 method_length(place), place);
        separator = ", ";
    }
}
