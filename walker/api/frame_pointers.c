#include "walker/api/frame_pointers.h"

#include "walker/core/walk/cursor.h"

#include <stdlib.h>

bool sf_find_frame_pointers(struct sf_walker *walker, const struct sf_thread *thread,
                            size_t max_frames, struct sf_map *fp_by_sp)
{
    struct sf_trace trace = {.frames = malloc(max_frames * sizeof *trace.frames),
                             .capacity = max_frames};
    if (!trace.frames)
        return false;
    struct sf_cursor cursor;
    sf_walk_begin(&cursor, walker, thread, false, &trace);
    const struct sf_registers *registers = &cursor.registers;
    unsigned fp = cursor.vm->arch->fp;
    bool is_stored = true;
    do {
        if (sf_register_known(registers, fp) &&
            sf_code_heap_at(cursor.vm, registers->pc & cursor.vm->arch->address_mask))
            is_stored = sf_map_put(fp_by_sp, sf_cursor_sp(&cursor), registers->value[fp]);
    } while (is_stored && sf_step(&cursor));
    free(trace.frames);
    return is_stored;
}
