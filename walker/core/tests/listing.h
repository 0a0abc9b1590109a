/* Machine code under its disassembly, with the rule expected before each instruction. */
#ifndef SF_TESTS_LISTING_H
#define SF_TESTS_LISTING_H

#include "walker/core/site/site.h"

#define SF_LISTING_START 0x7f0000100000

struct sf_line {
    const char *bytes; /* in hex; NULL ends the listing */
    const char *text;
    enum sf_place place;
    struct sf_location sp, return_address, fp; /* the caller's; unchecked if sp is left out */
    struct sf_location method;
    bool has_pc_desc; /* at this pc */
    bool is_quick;    /* it needs no full analysis */
    bool has_no_rule;
};

#define AT(base, offset)                                                                           \
    {                                                                                              \
        SF_LOCATION_SLOT, base, 0, offset                                                          \
    }
#define IS(base, offset)                                                                           \
    {                                                                                              \
        SF_LOCATION_REGISTER, base, 0, offset                                                      \
    }
#define SAME                                                                                       \
    {                                                                                              \
        SF_LOCATION_SAME, 0, 0, 0                                                                  \
    }

/* Lines that are data, or that never run. */
#define UNCHECKED SF_PLACE_BODY

#define PROLOGUE SF_PLACE_PROLOGUE
#define BODY SF_PLACE_BODY
#define EPILOGUE SF_PLACE_EPILOGUE
#define RETURN_POLL SF_PLACE_RETURN_POLL

/* Looks ahead, or else behind from the first line, as is done for methods and stubs. */
void sf_check_listing(enum sf_arch arch, struct sf_routine routine, const struct sf_line *lines);

/* Looks only behind, as is done for the interpreter and adapters. */
void sf_check_listing_behind(enum sf_arch arch, enum sf_entry_kind entry,
                             const struct sf_line *lines);

/* Each line must be in a stub of this name, outside the JVM's code cache; for 0, in no known code.
 */
void sf_check_listing_of_stub(struct sf_vm *vm, uint64_t name, const struct sf_line *lines);

#endif
