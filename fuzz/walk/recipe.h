/* An input of the walk target: one snapshot of the corpus, and the damage done to it. As text:
 *
 *     snapshot javac-17.pack 12
 *     write 7f3a5c1fe8a0 8 7f3a44b2c10c
 *
 * Addresses are the snapshot's own, so a finding means the same whatever the walker later reads. */
#ifndef SF_FUZZ_WALK_RECIPE_H
#define SF_FUZZ_WALK_RECIPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SF_MAX_EDITS 16
#define SF_MAX_PACK_NAME 96

/* Each is a line of three hexadecimal numbers: address, size and value. */
enum sf_edit_kind {
    SF_EDIT_WRITE,    /* the range holds the value, over and over; it need not have been readable */
    SF_EDIT_FLICKER,  /* likewise for every second read, as if another thread wrote */
    SF_EDIT_HOLE,     /* the range cannot be read */
    SF_EDIT_REGISTER, /* register number `address` holds the value, or is unknown if size is 0 */
    SF_EDIT_PC,
    SF_EDIT_THREAD,   /* the value is the JavaThread */
    SF_EDIT_CAPACITY, /* the trace has room for so many frames */
    SF_EDIT_STORM,  /* `size` more walks, each with other damage to the stack; the value seeds it */
    SF_EDIT_CREATE, /* the walker is created after the damage */
    SF_EDIT_CAPTURE, /* a snapshot is captured after the damage */
    SF_EDIT_KIND_COUNT,
};

struct sf_edit {
    enum sf_edit_kind kind;
    uint64_t address, size, value;
};

struct sf_recipe {
    char pack[SF_MAX_PACK_NAME];
    size_t snapshot;
    struct sf_edit edits[SF_MAX_EDITS];
    size_t count;
};

/* Skips any line that it does not understand, so comments may stand anywhere. */
void sf_recipe_parse(const uint8_t *data, size_t size, struct sf_recipe *recipe);

/* Writes as many whole lines as fit. Returns their size. */
size_t sf_recipe_print(const struct sf_recipe *recipe, uint8_t *data, size_t room);

bool sf_recipe_has(const struct sf_recipe *recipe, enum sf_edit_kind kind);

void sf_recipe_drop(struct sf_recipe *recipe, size_t index);

#endif
