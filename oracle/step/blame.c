#include "oracle/step/blame.h"

#include "corpus/stub_names.h"
#include "oracle/jvm/methods.h"
#include "oracle/step/code_position.h"
#include "oracle/step/walkers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *kind_of_position(const struct sf_code_position *position)
{
    switch (position->kind) {
    case SF_IN_NMETHOD:
        return sf_name_means(position->name, SF_NAMES_COMPILED_METHOD) ? "nmethod"
                                                                       : "native wrapper";
    case SF_IN_INTERPRETER:
        return "interpreter";
    case SF_IN_STUB:
        return "stub";
    default:
        return "native";
    }
}

const char *sf_kind_of_code(uint64_t pc)
{
    struct sf_code_position position = sf_code_position_at(pc);
    return kind_of_position(&position);
}

static void name_native_code(struct sf_code_position *position)
{
    const struct sf_module *module = sf_module_at(sf_walkers_modules(), position->pc);
    const struct sf_symbol *function = module ? sf_module_function(module, position->pc) : NULL;
    position->name = module ? module->name : "no module";
    position->routine = module ? module->base : 0;
    if (function) {
        position->name = function->name;
        position->routine += function->start;
    }
}

struct sf_code_name sf_name_code(uint64_t pc)
{
    struct sf_code_position position = sf_code_position_at(pc);
    if (position.kind == SF_IN_NATIVE_CODE)
        name_native_code(&position);
    struct sf_code_name name = {.offset = pc - position.routine};
    /* An adapter's name goes on with the signature that it serves. */
    int length = (int)strcspn(position.name, position.kind == SF_IN_STUB ? "(" : "");
    if (position.kind == SF_IN_NMETHOD)
        snprintf(name.text, sizeof name.text, "%s", kind_of_position(&position));
    else
        snprintf(name.text, sizeof name.text, "%s: %.*s", kind_of_position(&position), length,
                 position.name);
    return name;
}

static size_t first_hole(const struct sf_account *walk)
{
    size_t index = 0;
    while (index < walk->count && !(walk->claims[index].flags & SF_CLAIM_HOLE))
        index++;
    return index;
}

/* A false Java frame is often only the result of a false physical frame above it. */
static struct sf_judgement first_difference(const struct sf_account *walk,
                                            const struct sf_judgement *judgement)
{
    struct sf_account physical = *walk;
    physical.lists = SF_CLAIM_PHYSICAL;
    struct sf_judgement other = sf_judge(&physical, judgement->truth, 1);
    return other.verdict == SF_VERDICT_WRONG && other.walk_index <= judgement->walk_index
               ? other
               : *judgement;
}

uint64_t sf_blame(const struct sf_account *walk, const struct sf_judgement *judgement, uint64_t pc)
{
    size_t index = 0;
    if (judgement->verdict == SF_VERDICT_INCOMPLETE) {
        index = first_hole(walk);
    } else if (judgement->verdict == SF_VERDICT_WRONG && !judgement->truth) {
        index = judgement->walk_index + 1; /* it is misdescribed */
    } else if (judgement->verdict == SF_VERDICT_WRONG) {
        struct sf_judgement first = first_difference(walk, judgement);
        index = first.walk_index + (strcmp(first.cause, "wrong bci") == 0);
    }
    while (index-- > 0) {
        if (index < walk->count && walk->claims[index].pc)
            return walk->claims[index].pc;
    }
    return pc;
}

static void describe_claim(const struct sf_account *account, size_t index, char *out, size_t size)
{
    if (index >= account->count) {
        snprintf(out, size, "nothing");
        return;
    }
    const struct sf_claim *claim = &account->claims[index];
    const struct sf_probe_method *method = sf_methods_find((jmethodID)claim->method);
    int length = 0;
    if (claim->flags & SF_CLAIM_JAVA) {
        const char *name = method ? method->name : "a method with no id";
        length = snprintf(out, size, "%.*s bci %d ", (int)strcspn(name, "("), name,
                          claim->bci == SF_NO_BCI ? -1 : claim->bci);
    }
    if ((size_t)length < size)
        snprintf(out + length, size - (size_t)length, "[pc 0x%" PRIx64 " sp 0x%" PRIx64 " %s]",
                 claim->pc, claim->sp, claim->pc ? sf_name_code(claim->pc).text : "unseen");
}

void sf_describe_failure(const struct sf_account *walk, const struct sf_judgement *judgement,
                         uint64_t pc, char *out, size_t size)
{
    struct sf_code_name blamed = sf_name_code(sf_blame(walk, judgement, pc));
    struct sf_code_name top = sf_name_code(pc);
    int length = snprintf(out, size, "%s: %s at %s+0x%" PRIx64 " (top %s+0x%" PRIx64 ")",
                          sf_verdict_name(judgement->verdict), judgement->cause, blamed.text,
                          blamed.offset, top.text, top.offset);
    if (!judgement->truth || (size_t)length >= size)
        return;

    struct sf_judgement first = first_difference(walk, judgement);
    char expected[256];
    char got[256];
    describe_claim(first.truth, first.truth_index, expected, sizeof expected);
    describe_claim(walk, first.walk_index, got, sizeof got);
    snprintf(out + length, size - (size_t)length, ": frame %zu should be %s, not %s",
             first.walk_index, expected, got);
}
