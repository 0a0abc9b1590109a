#ifndef SF_REPLAY_DIAGNOSE_FRAMES_FRAME_READER_H
#define SF_REPLAY_DIAGNOSE_FRAMES_FRAME_READER_H

#include "replay/diagnose/frames/inspector.h"
#include "replay/read/input/input.h"

/* From here on, sf_input_walk() reads the contents of frames. Returns an inspector that lasts as
 * long as the input, or NULL if memory ran out. */
struct sf_inspector *sf_add_frame_reader(struct sf_input *input, bool with_locals);

#endif
