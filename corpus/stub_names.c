#include "corpus/stub_names.h"

#include "walker/api/base.h"

#include <string.h>

enum name_match {
    WHOLE,
    PART,
    PART_IN_ANY_CASE,
};

/* Each comment gives the JDKs that use the name. */
static const struct {
    enum sf_name_meaning meaning;
    enum name_match match;
    const char *text;
} names[] = {
    {SF_NAMES_COMPILED_METHOD, WHOLE, "nmethod"},             /* all */
    {SF_NAMES_NATIVE_WRAPPER, WHOLE, "native nmethod"},       /* all */
    {SF_NAMES_DEOPT_BLOB, WHOLE, "DeoptimizationBlob"},       /* all */
    {SF_NAMES_DEOPT_BLOB, WHOLE, "UncommonTrapBlob"},         /* all */
    {SF_NAMES_DEOPT_BLOB, PART, "deopt_blob"},                /* 25+, from an AOT cache */
    {SF_NAMES_DEOPT_BLOB, PART, "uncommon_trap_blob"},        /* 25+, from an AOT cache */
    {SF_NAMES_STUB_BUFFER, PART_IN_ANY_CASE, "stub"},         /* all */
    {SF_NAMES_FOREIGN_CALL_STUB, PART, "invoker"},            /* 17+ */
    {SF_NAMES_FOREIGN_CALL_STUB, PART_IN_ANY_CASE, "upcall"}, /* 17+ */
    {SF_NAMES_COMPILER_BUFFER, PART, "temporary CodeBuffer"}, /* all, C1 */
    {SF_NAMES_COMPILER_BUFFER, PART, "Compile::"},            /* all, C2 */
    {SF_NAMES_CATCH_EXCEPTION, PART, "catch_exception"},      /* all */
    {SF_NAMES_HANDLER_LOOKUP, PART, "handle_exception"},      /* all, C1 */
    {SF_NAMES_HANDLER_LOOKUP, PART, "ExceptionHandlerStub"},  /* any with Graal */
    {SF_NAMES_UNCALLED_STUB, PART, "ExceptionBlob"},          /* all */
    {SF_NAMES_UNCALLED_STUB, PART, "SafepointBlob"},          /* all */
    {SF_NAMES_UNCALLED_STUB, PART, "polling_page"},           /* 24+ */
    {SF_NAMES_UNCALLED_STUB, PART, "forward_exception"},      /* all, C1; 25+ */
    {SF_NAMES_UNCALLED_STUB, PART, "forward exception"},      /* before 25 */
    {SF_NAMES_THAW, WHOLE, "Cont thaw"},                      /* 21 to 24 */
    {SF_NAMES_THAW, PART, "cont_thaw"},                       /* 25+ */
    {SF_NAMES_ANY_THAW, PART, "thaw"},                        /* 21+ */
    {SF_NAMES_PREEMPT, PART, "Continuation preempt"},         /* 24 */
    {SF_NAMES_PREEMPT, PART, "cont_preempt"},                 /* 25+ */
    {SF_NAMES_METHOD_ENTRY, PART, "method entry point"},      /* all */
    {SF_NAMES_RETURN, PART, "return"},                        /* all */
};

static bool matches(const char *name, enum name_match match, const char *text)
{
    if (match == WHOLE)
        return strcmp(name, text) == 0;
    return match == PART ? strstr(name, text) : strcasestr(name, text);
}

bool sf_name_means(const char *name, enum sf_name_meaning meaning)
{
    for (size_t i = 0; i < SF_COUNT_OF(names); i++)
        if (names[i].meaning == meaning && matches(name, names[i].match, names[i].text))
            return true;
    return false;
}
