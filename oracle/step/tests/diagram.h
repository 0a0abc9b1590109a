/* Stacks as text, for the tests of the shadow stack. */
#ifndef SF_ORACLE_STEP_TESTS_DIAGRAM_H
#define SF_ORACLE_STEP_TESTS_DIAGRAM_H

#include "oracle/jvm/scopes.h"

#include <stdio.h>

/* A method's id is its letter. */
#define AT(letter, bci)                                                                            \
    {                                                                                              \
        (jmethodID)(uintptr_t)(letter), (bci)                                                      \
    }

/* "c7@110" is method c at bci 7 and pc 0x110. "~" hides physical frames, and "?" any frames. */
static inline const char *diagram(const struct sf_account *account)
{
    static char text[512];
    FILE *out = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; i < account->count; i++) {
        const struct sf_claim *claim = &account->claims[i];
        fputs(i ? " " : "", out);
        if (claim->flags & SF_CLAIM_HOLE)
            fputc(claim->flags & SF_CLAIM_JAVA ? '?' : '~', out);
        if (claim->method)
            fputc((int)claim->method, out);
        if (claim->bci != SF_NO_BCI)
            fprintf(out, "%d", claim->bci);
        if (claim->pc)
            fprintf(out, "@%x", (unsigned)claim->pc);
    }
    fclose(out);
    return text;
}

#endif
