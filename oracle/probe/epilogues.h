/* Evidence from machine code. It matches bytes on purpose: the walker decodes and follows the
 * code, and an oracle must not share its mistakes. */
#ifndef SF_PROBE_EPILOGUES_H
#define SF_PROBE_EPILOGUES_H

#include <stdbool.h>
#include <stdint.h>

/* Whether all that is left of a compiled method at `code` is `pop %rbp`, the return poll or `ret`.
 */
bool sf_has_released_frame(const uint8_t *code);

#endif
