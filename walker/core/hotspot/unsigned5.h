/* HotSpot's compressed integers, used in ScopeDescs, line tables and field lists. */
#ifndef SF_CORE_UNSIGNED5_H
#define SF_CORE_UNSIGNED5_H

#include "walker/core/base/memory.h"

/* A cursor that never reads at or past `end`. After a failure it yields only zeros. */
struct sf_stream {
    const struct sf_memory *memory;
    uint64_t position;
    uint64_t end;
    uint8_t excluded_bytes;
    bool failed;
};

uint8_t sf_stream_byte(struct sf_stream *stream);
uint32_t sf_stream_unsigned(struct sf_stream *stream);

/* A signed value, as the unsigned word that it wraps to. */
uint32_t sf_stream_signed(struct sf_stream *stream);

#endif
