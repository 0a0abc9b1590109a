/* The libraries of a log that are on this machine too, for their symbols and unwind rules. */
#ifndef SF_REPLAY_READ_HSERR_BINARIES_H
#define SF_REPLAY_READ_HSERR_BINARIES_H

#include "replay/read/hserr/log.h"
#include "walker/api/image.h"

struct sf_log_binaries {
    SF_ARRAY(struct sf_module_list *) lists; /* one for each file that is in use */
};

/* Looks for each library that a frame or the stack points into, and notes in `input` which it
 * lacks. Zero-initialise `binaries` first. False if memory ran out. */
bool sf_log_binaries_find(struct sf_log_binaries *binaries, struct sf_log *log,
                          const struct sf_input_options *options, struct sf_input *input);
void sf_log_binaries_deinit(struct sf_log_binaries *binaries);

/* NULL if no file was found for the library at that address. */
const struct sf_module *sf_log_binary_at(const struct sf_log_binaries *binaries, uint64_t address);

/* The file that has code at this address, and its base; or NULL. */
const struct sf_image *sf_log_image_at(const struct sf_log_binaries *binaries, uint64_t address,
                                       uint64_t *base);

/* Names a native frame at this pc, if it has no name yet and a file has one. */
void sf_log_binaries_name(const struct sf_log_binaries *binaries, uint64_t pc,
                          struct sf_stack_frame *frame);

#endif
