#include "oracle/jvm/code_cache.h"

#include "corpus/stub_names.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

#define FREE_SEGMENT 0xff

static struct {
    uint64_t only_heap; /* JDK 8 */
    uint64_t heaps;
    int64_t array_length, array_data;
    int64_t heap_memory, heap_segment_map, heap_segment_shift;
    int64_t space_low, space_high;
    int64_t block_used, block_size;
    int64_t blob_name, blob_size;
    int64_t blob_frame_size, blob_data;
    int64_t compile_id;
} layout;

bool sf_own_blobs_init(struct sf_error *error)
{
    layout.only_heap = sf_jvm_static("CodeCache", "_heap");
    layout.heaps = sf_jvm_static("CodeCache", "_heaps");
    layout.array_length = sf_jvm_offset("GrowableArrayBase", "_len");
    if (layout.array_length < 0)
        layout.array_length = sf_jvm_offset("GenericGrowableArray", "_len");
    layout.array_data = sf_jvm_offset("GrowableArray<int>", "_data");
    layout.heap_memory = sf_jvm_offset("CodeHeap", "_memory");
    layout.heap_segment_map = sf_jvm_offset("CodeHeap", "_segmap");
    layout.heap_segment_shift = sf_jvm_offset("CodeHeap", "_log2_segment_size");
    layout.space_low = sf_jvm_offset("VirtualSpace", "_low");
    layout.space_high = sf_jvm_offset("VirtualSpace", "_high");
    layout.block_used = sf_jvm_offset("HeapBlock::Header", "_used");
    layout.block_size = sf_jvm_size("HeapBlock");
    layout.blob_name = sf_jvm_offset("CodeBlob", "_name");
    layout.blob_size = sf_jvm_offset("CodeBlob", "_size");
    layout.blob_frame_size = sf_jvm_offset("CodeBlob", "_frame_size");
    layout.blob_data = sf_jvm_offset("CodeBlob", "_data_offset");
    layout.compile_id = sf_jvm_offset("nmethod", "_compile_id");

    int64_t all = layout.array_length | layout.array_data | layout.heap_memory |
                  layout.heap_segment_map | layout.heap_segment_shift | layout.space_low |
                  layout.space_high | layout.block_used | layout.block_size | layout.blob_name |
                  layout.blob_size | layout.blob_frame_size | layout.compile_id;
    if (all < 0 || !(layout.only_heap || layout.heaps))
        return sf_fail(error, "this JVM does not export the layout of its code cache");
    return true;
}

/* The CodeBlob of the used block around `address`, or 0. */
static uint64_t blob_in_heap(uint64_t heap, uint64_t address)
{
    if (!heap)
        return 0;
    uint64_t low = sf_own_word(heap, layout.heap_memory + layout.space_low);
    if (address < low || address >= sf_own_word(heap, layout.heap_memory + layout.space_high))
        return 0;

    /* Each byte of the segment map says how far to go back towards the block's first segment. */
    uint64_t map = sf_own_word(heap, layout.heap_segment_map + layout.space_low);
    int32_t shift = sf_own_int(heap, layout.heap_segment_shift);
    int64_t segment = (int64_t)((address - low) >> shift);
    for (uint8_t back; (back = sf_own_byte(map, segment)) != 0; segment -= back) {
        if (back == FREE_SEGMENT || back > segment)
            return 0;
    }
    uint64_t block = low + ((uint64_t)segment << shift);
    return sf_own_byte(block, layout.block_used) ? block + (uint64_t)layout.block_size : 0;
}

static uint64_t blob_in_cache(uint64_t address)
{
    if (layout.only_heap)
        return blob_in_heap(sf_own_word(layout.only_heap, 0), address);

    uint64_t heaps = sf_own_word(layout.heaps, 0);
    int32_t count = heaps ? sf_own_int(heaps, layout.array_length) : 0;
    uint64_t blob = 0;
    for (int64_t i = 0; i < count && !blob; i++)
        blob = blob_in_heap(sf_own_word(sf_own_word(heaps, layout.array_data), i * 8), address);
    return blob;
}

bool sf_own_blob_at(uint64_t address, struct sf_own_blob *blob)
{
    uint64_t start = blob_in_cache(address);
    if (!start)
        return false;
    *blob = (struct sf_own_blob){.start = start};
    blob->end = start + (uint32_t)sf_own_int(start, layout.blob_size);
    if (layout.blob_data >= 0)
        blob->code_end = start + (uint32_t)sf_own_int(start, layout.blob_data);
    blob->name = sf_own_pointer(sf_own_word(start, layout.blob_name));
    if (address >= blob->end || !blob->name)
        return false;
    blob->is_nmethod = sf_name_means(blob->name, SF_NAMES_COMPILED_METHOD) ||
                       sf_name_means(blob->name, SF_NAMES_NATIVE_WRAPPER);
    blob->has_frame = sf_own_int(start, layout.blob_frame_size) > 0;
    if (blob->is_nmethod)
        blob->compile_id = sf_own_int(start, layout.compile_id);
    return true;
}
