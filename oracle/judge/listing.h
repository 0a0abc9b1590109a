/* Judges how a walk describes its frames: kind, tier, compiler, names, file and line. Which frames
 * there are is for judge.h. */
#ifndef SF_ORACLE_JUDGE_LISTING_H
#define SF_ORACLE_JUDGE_LISTING_H

#include "oracle/judge/judge.h"

/* The numbers are part of the pack format. */
enum sf_listed {
    SF_NOT_LISTED,
    SF_LISTED_INTERPRETER,
    SF_LISTED_NMETHOD,
    SF_LISTED_STUB,
    SF_LISTED_LIBRARY,
    SF_LISTED_METHOD,
    SF_LISTED_NATIVE_METHOD,
};

/* What JVMTI, the JVM's tables or an ELF file say about an address in code, or about a bytecode of
 * a method. */
struct sf_listing {
    enum sf_listed is;
    /* Of the codelet, stub, function or method; NULL if unknown. Aliases are on a line each. */
    const char *name;
    /* The base name of the library or source file. For a stub that is a whole blob, the blob's own
     * name, which for an upcall stub or in an AOT cache is not the one that JVMTI gives. */
    const char *file;
    bool has_source; /* methods: the file and line are known, even if as none */

    uint64_t address;  /* code: inside the instruction that a frame is at */
    uint64_t function; /* libraries: where the function starts, or 0 */
    uint8_t tier, compiler;

    int32_t bci, line; /* methods. The line is 0 if the class has none for that bytecode */
};

/* A pack holds each listing as so many frames of an answer from SF_SOURCE_LISTINGS. */
#define SF_FRAMES_PER_LISTING 2
void sf_listing_store(const struct sf_listing *listing, struct sf_answer_frame *frames);
struct sf_listing sf_listing_load(const struct sf_answer_frame *frames);

/* Where to look for the listings of a frame. */
uint64_t sf_listed_address(const struct sf_frame *frame);
int32_t sf_listed_bci(const struct sf_frame *frame);

/* How a frame and its names differ from the listings of its code and its method, or NULL. Safe in
 * a signal handler. */
const char *sf_misdescription(const struct sf_frame *frame, const struct sf_description *names,
                              const struct sf_listing *code, const struct sf_listing *method);

/* Makes a walk wrong for such a cause at that frame, unless it is wrong already or `cause` is NULL.
 */
void sf_judge_description(struct sf_judgement *judgement, const char *cause, size_t frame);

#endif
