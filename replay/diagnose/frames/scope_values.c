#include "replay/diagnose/frames/scope_values.h"

#include "replay/diagnose/frames/oop_maps.h"

#include <string.h>

/* The sender, the method and the bci. */
#define SCOPE_HEADER_ITEMS 3

uint32_t sf_scope_list_open(const struct sf_vm *vm, const struct sf_nmethod *nmethod,
                            uint32_t scope, enum sf_scope_list list, struct sf_stream *stream)
{
    *stream = (struct sf_stream){&vm->memory, nmethod->scopes.start + scope, nmethod->scopes.end,
                                 vm->facts.excluded_bytes, false};
    uint32_t offset = 0;
    for (unsigned i = 0; i <= SCOPE_HEADER_ITEMS + list; i++)
        offset = sf_stream_unsigned(stream);
    stream->position = nmethod->scopes.start + offset;
    uint32_t count = offset ? sf_stream_unsigned(stream) : 0;
    /* A method has no more locals, nor monitors. */
    stream->failed |= count > UINT16_MAX;
    return stream->failed ? 0 : count;
}

static struct sf_value missing(enum sf_missing cause)
{
    return (struct sf_value){.missing = cause};
}

static struct sf_value reference_at(const struct sf_inspector *inspector,
                                    struct sf_oop_format format, uint64_t address, bool is_narrow)
{
    struct sf_value value = {.kind = SF_VALUE_REFERENCE};
    value.missing = sf_read_stack_oop(inspector, format, address, is_narrow, &value.bits);
    return value;
}

/* A stub lists the registers that it saves. Any other callee saves only fp. */
static uint64_t find_register(const struct sf_inspector *inspector,
                              const struct sf_activation *activation, uint32_t vm_register)
{
    const struct sf_frame *stub = activation->stub;
    struct sf_blob blob;
    struct sf_oop_map map;
    uint64_t offset = 0;
    if (stub && !(stub->flags & SF_FRAME_INTERRUPTED) &&
        sf_blob_at(inspector->vm, stub->pc, &blob) &&
        sf_oop_map_at(inspector, &blob, stub->pc, &map) &&
        sf_oop_map_saved_register(inspector, &map, vm_register, &offset))
        return stub->sp + offset;
    return vm_register == inspector->layouts.fp_vm_register ? activation->saved_fp : 0;
}

static struct sf_value number_at(const struct sf_inspector *inspector, uint64_t address,
                                 uint64_t type)
{
    bool is_wide = type == sf_exported(inspector, SF_X_LOCATION_LONG) ||
                   type == sf_exported(inspector, SF_X_LOCATION_DOUBLE);
    bool is_widened_float = type == sf_exported(inspector, SF_X_LOCATION_FLOAT_IN_DOUBLE);
    bool is_narrow = type == sf_exported(inspector, SF_X_LOCATION_NORMAL) ||
                     type == sf_exported(inspector, SF_X_LOCATION_INT_IN_LONG);
    struct sf_value value = {.kind = is_wide ? SF_VALUE_64_BITS : SF_VALUE_32_BITS};
    if (!(is_wide || is_widened_float || is_narrow) ||
        !sf_read(&inspector->vm->memory, address, &value.bits,
                 is_narrow ? sizeof(uint32_t) : sizeof(uint64_t)))
        return missing(SF_MISSING_UNREADABLE);
    if (is_widened_float) {
        double wide;
        memcpy(&wide, &value.bits, sizeof wide);
        float narrow = (float)wide;
        value.bits = 0;
        memcpy(&value.bits, &narrow, sizeof narrow);
    }
    return value;
}

static struct sf_value value_at_location(const struct sf_inspector *inspector,
                                         const struct sf_activation *activation, uint32_t location)
{
    uint64_t type = location & sf_exported(inspector, SF_X_LOCATION_TYPE_MASK);
    uint32_t offset = location >> (sf_exported(inspector, SF_X_LOCATION_OFFSET_SHIFT) & 31);
    if (type == sf_exported(inspector, SF_X_LOCATION_INVALID))
        return missing(SF_MISSING_OPTIMIZED_OUT);
    uint64_t address =
        location & sf_exported(inspector, SF_X_LOCATION_WHERE_MASK)
            ? find_register(inspector, activation, offset)
            : activation->shown->frame.sp + (uint64_t)offset * inspector->layouts.vm_register_size;
    if (!address)
        return missing(SF_MISSING_UNKNOWN_REGISTER);
    bool is_narrow = type == sf_exported(inspector, SF_X_LOCATION_NARROW_OOP);
    return is_narrow || type == sf_exported(inspector, SF_X_LOCATION_OOP)
               ? reference_at(inspector, activation->oops, address, is_narrow)
               : number_at(inspector, address, type);
}

/* An nmethod's oops are numbered from 1. Without an offset of their own, they follow its code. */
static struct sf_value constant_oop(const struct sf_inspector *inspector,
                                    const struct sf_blob *blob, uint32_t number)
{
    if (number == 0)
        return (struct sf_value){.kind = SF_VALUE_REFERENCE};
    uint64_t offset = sf_member(inspector, blob->whole.start, SF_X_NMETHOD_OOPS, sizeof(int32_t));
    uint64_t address = (offset ? blob->whole.start + offset : blob->code.end) +
                       (uint64_t)(number - 1) * SF_WORD_SIZE;
    return sf_range_holds(blob->whole, address)
               ? reference_at(inspector, (struct sf_oop_format){0}, address, false)
               : missing(SF_MISSING_UNREADABLE);
}

/* Each half of a double is written backwards, so that its trailing zeros take no room. */
static uint64_t read_reversed(struct sf_stream *stream)
{
    uint32_t written = sf_stream_unsigned(stream);
    uint64_t bits = 0;
    for (unsigned i = 0; i < 32; i++)
        bits = bits << 1 | (written >> i & 1);
    return bits;
}

static struct sf_value read_value(const struct sf_inspector *inspector,
                                  const struct sf_activation *activation, struct sf_stream *stream)
{
    const struct sf_layouts *layouts = &inspector->layouts;
    uint32_t code = sf_stream_unsigned(stream);
    struct sf_value value = {.kind = SF_VALUE_64_BITS};
    if (code == layouts->scope_value_codes.location)
        return value_at_location(inspector, activation, sf_stream_unsigned(stream));
    if (code == layouts->scope_value_codes.oop_constant)
        return constant_oop(inspector, &activation->nmethod.blob, sf_stream_unsigned(stream));
    if (code == layouts->scope_value_codes.int_constant) {
        value = (struct sf_value){.kind = SF_VALUE_32_BITS, .bits = sf_stream_signed(stream)};
    } else if (code == layouts->scope_value_codes.long_constant) {
        value.bits = sf_stream_signed(stream);
        value.bits |= (uint64_t)sf_stream_signed(stream) << 32;
    } else if (code == layouts->scope_value_codes.double_constant) {
        value.bits = read_reversed(stream) << 32;
        value.bits |= read_reversed(stream);
    } else if (code == layouts->scope_value_codes.object_id) {
        (void)sf_stream_unsigned(stream);
        value = missing(SF_MISSING_SCALAR_REPLACED);
    } else {
        stream->failed = true;
    }
    return value;
}

struct sf_value sf_scope_value_next(const struct sf_inspector *inspector,
                                    const struct sf_activation *activation,
                                    struct sf_stream *stream)
{
    struct sf_value value = read_value(inspector, activation, stream);
    return stream->failed ? missing(SF_MISSING_UNREADABLE) : value;
}
