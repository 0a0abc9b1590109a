/* For the other parts: the frame pointers that a walk passes, which a struct sf_frame leaves out.
 */
#ifndef SF_API_FRAME_POINTERS_H
#define SF_API_FRAME_POINTERS_H

#include "walker/api/base.h"

/* Walks the thread, as far as `max_frames`. Wherever the fp register is known in generated code, it
 * puts that in the map under the sp. Frozen frames are passed over. False if memory ran out. */
bool sf_find_frame_pointers(struct sf_walker *walker, const struct sf_thread *thread,
                            size_t max_frames, struct sf_map *fp_by_sp);

#endif
