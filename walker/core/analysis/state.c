#include "walker/core/analysis/state.h"

static const struct sf_location nowhere = {.kind = SF_LOCATION_UNKNOWN};

static bool is_known(struct sf_value value)
{
    return value.root != SF_ROOT_UNKNOWN && !sf_value_is_constant(value);
}

struct sf_value sf_value_plus(struct sf_value value, int32_t offset)
{
    return __builtin_add_overflow(value.offset, offset, &value.offset) ? sf_unknown_value() : value;
}

bool sf_values_related(struct sf_value a, struct sf_value b)
{
    return is_known(a) && a.root == b.root && a.is_loaded == b.is_loaded && a.slot == b.slot;
}

bool sf_values_equal(struct sf_value a, struct sf_value b)
{
    return sf_values_related(a, b) && a.offset == b.offset;
}

void sf_state_init(struct sf_state *state, const struct sf_arch_info *arch, uint8_t thread_register)
{
    state->arch = arch;
    state->thread_register = thread_register;
    state->next_opaque = SF_ROOT_FIRST_OPAQUE;
    state->store_count = 0;
    for (unsigned reg = 0; reg < SF_REGISTER_COUNT; reg++)
        state->registers[reg] = sf_initial_value(reg);
}

static struct sf_value stack_pointer(const struct sf_state *state)
{
    return state->registers[state->arch->sp];
}

static bool is_below_stack(const struct sf_state *state, struct sf_value address)
{
    struct sf_value sp = stack_pointer(state);
    return sf_values_related(address, sp) && address.offset < sp.offset;
}

static bool is_thread_field(const struct sf_state *state, struct sf_value address)
{
    return address.root == state->thread_register && !address.is_loaded;
}

static unsigned store_index(const struct sf_state *state, struct sf_value address)
{
    unsigned index = 0;
    while (index < state->store_count && !sf_values_equal(state->stores[index].address, address))
        index++;
    return index;
}

/* What a slot held at the start, if that can be said. */
static struct sf_value initial_content(const struct sf_state *state, struct sf_value address)
{
    if (!is_known(address) || address.is_loaded ||
        (address.root == state->arch->sp && address.offset < -state->arch->red_zone))
        return sf_unknown_value();
    return (struct sf_value){.root = address.root, .is_loaded = true, .slot = address.offset};
}

struct sf_value sf_state_load(const struct sf_state *state, struct sf_value address)
{
    unsigned index = store_index(state, address);
    return index < state->store_count ? state->stores[index].value
                                      : initial_content(state, address);
}

bool sf_state_has_stored(const struct sf_state *state, struct sf_value address)
{
    return store_index(state, address) < state->store_count;
}

/* Only the stack and the thread are followed: nothing else holds a frame's links. */
static void store(struct sf_state *state, struct sf_value address, struct sf_value value)
{
    unsigned index = store_index(state, address);
    if (index == state->store_count) {
        bool is_followed = sf_values_related(address, stack_pointer(state)) ||
                           sf_values_related(address, state->registers[state->arch->fp]) ||
                           is_thread_field(state, address);
        bool changes_nothing = !is_known(value) && !is_known(initial_content(state, address));
        if (!is_followed || changes_nothing || index == SF_MAX_STORES)
            return;
        state->store_count++;
    }
    state->stores[index] = (struct sf_store){address, value};
}

/* Forgets what was stored more than `depth` bytes below sp: another path may not have stored it. */
static void release_stack(struct sf_state *state, int32_t depth)
{
    struct sf_value limit = sf_value_plus(stack_pointer(state), -depth);
    unsigned live = 0;
    for (unsigned i = 0; i < state->store_count; i++) {
        struct sf_store entry = state->stores[i];
        bool is_released =
            sf_values_related(entry.address, limit) && entry.address.offset < limit.offset;
        if (is_released)
            entry.value = sf_unknown_value();
        /* A slot at or above the initial sp stays listed, or it would seem unchanged. */
        if (!is_released || entry.address.offset >= 0)
            state->stores[live++] = entry;
    }
    state->store_count = (uint8_t)live;
}

static void set_register(struct sf_state *state, unsigned reg, struct sf_value value)
{
    if (reg != state->arch->sp) {
        state->registers[reg] = value;
        return;
    }
    /* Pushes and pops still pair up on a stack pointer of unknown value. */
    if (!is_known(value) && state->next_opaque < SF_NO_REGISTER)
        value = (struct sf_value){.root = state->next_opaque++};
    bool grows = is_below_stack(state, value);
    state->registers[reg] = value;
    if (!grows)
        release_stack(state, state->arch->red_zone);
}

void sf_state_clobber(struct sf_state *state, uint32_t registers)
{
    for (; registers; registers &= registers - 1)
        set_register(state, (unsigned)__builtin_ctz(registers), sf_unknown_value());
}

static struct sf_value sum_of(const struct sf_state *state, struct sf_effect effect)
{
    struct sf_value number = state->registers[effect.offset];
    if (number.root != SF_ROOT_NUMBER || number.offset == INT32_MIN)
        return sf_unknown_value();
    return sf_value_plus(state->registers[effect.base],
                         effect.kind == SF_EFFECT_ADD ? number.offset : -number.offset);
}

void sf_state_apply(struct sf_state *state, struct sf_effect effect)
{
    struct sf_value operand = sf_value_plus(state->registers[effect.base], effect.offset);
    switch (effect.kind) {
    case SF_EFFECT_SET:
        set_register(state, effect.reg, operand);
        break;
    case SF_EFFECT_LOAD:
        set_register(state, effect.reg, sf_state_load(state, operand));
        break;
    case SF_EFFECT_STORE:
        store(state, operand,
              effect.reg == SF_NO_REGISTER ? sf_unknown_value() : state->registers[effect.reg]);
        break;
    case SF_EFFECT_NUMBER:
        set_register(state, effect.reg, (struct sf_value){SF_ROOT_NUMBER, .offset = effect.offset});
        break;
    case SF_EFFECT_ADDRESS:
        set_register(state, effect.reg, (struct sf_value){.root = SF_ROOT_ADDRESS});
        break;
    case SF_EFFECT_ADD:
    case SF_EFFECT_SUBTRACT:
        set_register(state, effect.reg, sum_of(state, effect));
        break;
    default:
        set_register(state, effect.reg, sf_unknown_value());
        break;
    }
}

void sf_state_after_call(struct sf_state *state)
{
    const struct sf_arch_info *arch = state->arch;
    uint32_t kept = 1U << arch->sp;
    for (unsigned i = 0; i < arch->preserved_count; i++)
        kept |= 1U << arch->preserved[i];
    sf_state_clobber(state, ~kept);
    release_stack(state, 0);
}

struct sf_location sf_location_at_start(struct sf_value value)
{
    if (value.root >= SF_REGISTER_COUNT)
        return nowhere;
    if (!value.is_loaded)
        return sf_in_register(value.root, value.offset);
    if (value.offset < INT16_MIN || value.offset > INT16_MAX)
        return nowhere;
    return (struct sf_location){SF_LOCATION_SLOT, value.root, (int16_t)value.offset, value.slot};
}

static bool relative_to(const struct sf_state *state, unsigned reg, struct sf_value value,
                        struct sf_location *location)
{
    int32_t offset;
    if (!sf_values_related(state->registers[reg], value) ||
        __builtin_sub_overflow(value.offset, state->registers[reg].offset, &offset))
        return false;
    *location = sf_in_register(reg, offset);
    return true;
}

/* The frame pointer comes first, because a loop that pushes moves sp by more than one path shows.
 * Preserved registers come before the rest, because they can be recovered in a caller. */
struct sf_location sf_state_find_in_register(const struct sf_state *state, struct sf_value value)
{
    const struct sf_arch_info *arch = state->arch;
    struct sf_location location = nowhere;
    if (relative_to(state, arch->fp, value, &location) ||
        relative_to(state, arch->sp, value, &location))
        return location;
    for (unsigned i = 0; i < arch->preserved_count; i++)
        if (relative_to(state, arch->preserved[i], value, &location))
            return location;
    for (unsigned reg = 0; reg < arch->register_count; reg++)
        if (relative_to(state, reg, value, &location))
            return location;
    return nowhere;
}

struct sf_location sf_state_slot_at(const struct sf_state *state, struct sf_value address)
{
    struct sf_location location = sf_state_find_in_register(state, address);
    if (location.kind == SF_LOCATION_REGISTER)
        location.kind = SF_LOCATION_SLOT;
    return location;
}

static bool is_in_frame(const struct sf_state *state, struct sf_value address)
{
    return !is_below_stack(state, address) && !is_thread_field(state, address);
}

static bool is_outside_frame(const struct sf_state *state, struct sf_value address)
{
    int64_t depth = (int64_t)stack_pointer(state).offset - address.offset;
    return is_thread_field(state, address) ||
           (is_below_stack(state, address) && depth <= state->arch->red_zone);
}

static bool is_by_sp_or_fp(const struct sf_state *state, struct sf_location location)
{
    return location.kind == SF_LOCATION_SLOT &&
           (location.base == state->arch->sp || location.base == state->arch->fp);
}

/* The oldest copy is the frame's own: later ones are temporaries, which other paths may lack. But
 * a slot that sp has lost track of may have been overwritten unseen, so it is the last resort. */
static struct sf_location find_in_slot(const struct sf_state *state, struct sf_value value,
                                       bool (*suits)(const struct sf_state *, struct sf_value))
{
    struct sf_location best = nowhere;
    struct sf_value home = {.root = value.root, .offset = value.slot};
    if (value.is_loaded && suits(state, home) && sf_values_equal(sf_state_load(state, home), value))
        best = sf_state_slot_at(state, home);
    for (unsigned i = 0; i < state->store_count && !is_by_sp_or_fp(state, best); i++) {
        const struct sf_store *entry = &state->stores[i];
        if (!sf_values_equal(entry->value, value) || !suits(state, entry->address))
            continue;
        struct sf_location location = sf_state_slot_at(state, entry->address);
        if (best.kind == SF_LOCATION_UNKNOWN || is_by_sp_or_fp(state, location))
            best = location;
    }
    return best;
}

struct sf_location sf_state_find_in_frame(const struct sf_state *state, struct sf_value value)
{
    struct sf_location location = find_in_slot(state, value, is_in_frame);
    return is_by_sp_or_fp(state, location) ? location : nowhere;
}

struct sf_location sf_state_find_outside_frame(const struct sf_state *state, struct sf_value value)
{
    struct sf_location location = find_in_slot(state, value, is_outside_frame);
    return location.kind != SF_LOCATION_UNKNOWN ? location
                                                : find_in_slot(state, value, is_in_frame);
}
