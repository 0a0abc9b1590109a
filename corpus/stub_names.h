/* What HotSpot's names for blobs, stubs and codelets mean to the capture and the oracles.
 *
 * The walker classifies code by a table of its own, and this one must not draw on it: a mistake
 * shared by the walker and an oracle would pass unseen. */
#ifndef SF_CORPUS_STUB_NAMES_H
#define SF_CORPUS_STUB_NAMES_H

#include <stdbool.h>

/* A name may have several meanings, or none. */
enum sf_name_meaning {
    /* CodeBlob::_name */
    SF_NAMES_COMPILED_METHOD,
    SF_NAMES_NATIVE_WRAPPER,
    SF_NAMES_DEOPT_BLOB,        /* replaces its compiled caller with interpreted frames */
    SF_NAMES_STUB_BUFFER,       /* holds stubs, as opposed to data */
    SF_NAMES_FOREIGN_CALL_STUB, /* a downcall or upcall stub, which may be freed */
    SF_NAMES_COMPILER_BUFFER,   /* a compiler's workspace, which is never run */

    /* StubCodeDesc::_name, or the name in JVMTI's DynamicCodeGenerated */
    SF_NAMES_CATCH_EXCEPTION, /* where the call stub continues after an exception */
    SF_NAMES_HANDLER_LOOKUP,  /* finds its caller's exception handler, and returns into it */
    SF_NAMES_UNCALLED_STUB,   /* entered by a jump or from a signal handler */
    SF_NAMES_THAW,            /* mounts a continuation */
    SF_NAMES_ANY_THAW,        /* that stub, and on some JDKs the return barriers */
    SF_NAMES_PREEMPT,         /* unmounts a virtual thread that has blocked in the VM */

    /* InterpreterCodelet::_description */
    SF_NAMES_METHOD_ENTRY,
    SF_NAMES_RETURN, /* a return bytecode's template; with no bytecode, where a call returns to */
};

/* Safe in a signal handler. */
bool sf_name_means(const char *name, enum sf_name_meaning meaning);

#endif
