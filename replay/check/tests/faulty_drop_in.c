/* Plants a fault in the accelerated drop-in's route alone, through the linker's --wrap. It shows
 * only in a pack that has jmethodIDs. */
#include "walker/api/inspection.h"

__typeof__(sf_walk_java_frames) sound_route __asm__("__real_sf_fast_walk_java_frames");
__typeof__(sf_walk_java_frames) faulty_route __asm__("__wrap_sf_fast_walk_java_frames");

void faulty_route(struct sf_walker *walker, const struct sf_thread *thread,
                  struct sf_trace *scratch, struct sf_java_frames *java)
{
    sound_route(walker, thread, scratch, java);
    if (java->count > 0)
        java->frames[java->count - 1].method_id = java->frames[0].method_id;
}
