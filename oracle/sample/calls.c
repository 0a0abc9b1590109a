#include "oracle/sample/calls.h"

#include "walker/api/base.h"

#include <string.h>

/* JVMS 6.5. */
enum {
    INVOKEVIRTUAL = 182,
    INVOKEDYNAMIC = 186,
};

/* The VM calls these of its own accord, to load, link, initialise or throw. */
static bool is_called_by_vm(const struct sf_probe_method *method)
{
    static const char *const parts_of_names[] = {
        ".<clinit>(",
        ".loadClass(",
        "Exception.<init>(",
        "Error.<init>(",
        "java/lang/ClassLoader.",
        "java/lang/invoke/MethodHandleNatives.",
        "java/lang/ref/Finalizer.register(",
        "jdk/internal/module/Modules.transformedByAgent(",
        "sun/instrument/InstrumentationImpl.transform(",
    };
    for (size_t i = 0; i < SF_COUNT_OF(parts_of_names); i++)
        if (strstr(method->name, parts_of_names[i]))
            return true;
    return false;
}

static bool invokes(const struct sf_probe_method *caller, size_t bci, uint64_t selector)
{
    if (bci + 3 > caller->bytecode_size)
        return false;
    const uint8_t *bytecode = caller->bytecodes + bci;
    if (*bytecode < INVOKEVIRTUAL || *bytecode > INVOKEDYNAMIC)
        return false;
    uint64_t called = sf_call_table_selector(caller->calls, (size_t)bytecode[1] << 8 | bytecode[2]);
    return called == SF_ANY_SELECTOR || called == selector;
}

bool sf_can_call(const struct sf_probe_method *caller, int32_t bci,
                 const struct sf_probe_method *callee)
{
    if (strstr(caller->name, "/Continuation.enterSpecial("))
        return strstr(callee->name, "/Continuation.enter(") || is_called_by_vm(callee);
    return !caller->bytecodes || bci < 0 || invokes(caller, (size_t)bci, callee->selector) ||
           is_called_by_vm(callee);
}
