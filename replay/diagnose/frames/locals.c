#include "replay/diagnose/frames/locals.h"

#include "replay/diagnose/frames/scope_values.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STRING_LENGTH 80

void sf_locals_reader_init(struct sf_locals_reader *reader, struct sf_inspector *inspector)
{
    const struct sf_vm *vm = inspector->vm;
    uint8_t uses_compiler = true;
    if (!sf_read_u8(&vm->memory, sf_vm_flag_address(vm, "UseCompiler"), &uses_compiler))
        uses_compiler = true;
    *reader =
        (struct sf_locals_reader){.inspector = inspector, .may_have_deoptimized = uses_compiler};
}

void sf_locals_reader_deinit(struct sf_locals_reader *reader)
{
    sf_variable_cache_deinit(&reader->variables);
}

/* A long or a double is in the second of its two slots, in either kind of frame. */
static unsigned slot_with_value(const struct sf_variable *variable)
{
    return variable->slot + sf_slot_width(sf_slot_type_of(variable->letter)) - 1;
}

static enum sf_value_kind kind_of(const struct sf_variable *variable)
{
    if (variable->letter == 'L')
        return SF_VALUE_REFERENCE;
    return slot_with_value(variable) == variable->slot ? SF_VALUE_32_BITS : SF_VALUE_64_BITS;
}

/* Deoptimisation writes zero where compiled code had dropped a value, and leaves no mark on the
 * frame. So a zero is certain only in a slot that will be read again. */
static struct sf_value interpreted_value(const struct sf_locals_reader *reader,
                                         const struct sf_activation *activation,
                                         const struct sf_variable *variable)
{
    const struct sf_vm *vm = reader->inspector->vm;
    struct sf_value value = {.missing = SF_MISSING_UNREADABLE, .kind = kind_of(variable)};
    uint64_t address = 0;
    if (!sf_interpreter_pointer(vm, activation->fp, vm->facts.interpreter.locals_slot, &address))
        return value;
    address -= (uint64_t)slot_with_value(variable) * SF_WORD_SIZE;
    if (value.kind == SF_VALUE_REFERENCE)
        value.missing =
            sf_read_stack_oop(reader->inspector, activation->oops, address, false, &value.bits);
    else if (sf_read(&vm->memory, address, &value.bits,
                     value.kind == SF_VALUE_32_BITS ? sizeof(uint32_t) : sizeof(uint64_t)))
        value.missing = SF_MISSING_NOTHING;
    if (!value.missing && value.bits == 0 && !variable->is_live && reader->may_have_deoptimized &&
        activation->shown->frame.kind != SF_FRAME_JNI)
        value.missing = SF_MISSING_DEAD_SLOT;
    return value;
}

struct scope_cursor {
    struct sf_stream stream;
    uint32_t count;
    uint32_t next;
};

static struct sf_value compiled_value(const struct sf_inspector *inspector,
                                      const struct sf_activation *activation,
                                      struct scope_cursor *cursor,
                                      const struct sf_variable *variable)
{
    unsigned slot = slot_with_value(variable);
    struct sf_value value = {.missing = SF_MISSING_UNREADABLE};
    if (slot >= cursor->count && !cursor->stream.failed)
        value.missing = SF_MISSING_OPTIMIZED_OUT;
    for (; slot < cursor->count && cursor->next <= slot; cursor->next++)
        value = sf_scope_value_next(inspector, activation, &cursor->stream);
    if (!value.missing && value.kind != kind_of(variable))
        value.missing = SF_MISSING_UNREADABLE;
    return value;
}

/* With the fewest digits that give the same number back. */
static void format_real(double number, bool is_float, char *text, size_t size)
{
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, size, "%.*g", digits, number);
        if ((is_float ? (double)strtof(text, NULL) : strtod(text, NULL)) == number)
            return;
    }
}

static void format_primitive(char letter, uint64_t bits, char *text, size_t size)
{
    float single = 0;
    double wide = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&wide, &bits, sizeof wide);
    if (letter == 'Z')
        snprintf(text, size, "%s", bits ? "true" : "false");
    else if (letter == 'C' && bits >= ' ' && bits <= '~')
        snprintf(text, size, "%c", (char)bits);
    else if (letter == 'C')
        snprintf(text, size, "\\u%04" PRIx64, bits);
    else if (letter == 'F' || letter == 'D')
        format_real(letter == 'F' ? (double)single : wide, letter == 'F', text, size);
    else
        snprintf(text, size, "%" PRId64, letter == 'J' ? (int64_t)bits : (int32_t)bits);
}

static void describe_object(struct sf_inspector *inspector, uint64_t address, struct sf_pool *pool,
                            struct sf_local *local)
{
    const struct sf_vm *vm = inspector->vm;
    char text[3 * MAX_STRING_LENGTH + 4];
    local->object = sf_object_at(inspector, address);
    if (!local->object.class_name) {
        local->missing = SF_MISSING_UNREADABLE;
    } else if (strcmp(local->object.class_name, "java.lang.String") == 0) {
        local->length =
            sf_string_text(&inspector->threads, address, MAX_STRING_LENGTH, text, sizeof text);
        local->value = local->length >= 0 ? sf_pool_copy_text(pool, text) : NULL;
        local->is_cut = local->length > MAX_STRING_LENGTH;
    } else if (local->object.class_name[0] == '[' &&
               !sf_read_i32(&vm->memory, address + sf_object_header_size(vm), &local->length)) {
        local->length = -1;
    }
}

static struct sf_local describe(struct sf_inspector *inspector, const struct sf_variable *variable,
                                struct sf_value value, struct sf_pool *pool)
{
    struct sf_local local = {
        .name = variable->name,
        .type = variable->type,
        .slot = variable->slot,
        .is_argument = variable->is_argument,
        .missing = value.missing,
        .length = -1,
    };
    char text[32];
    if (value.missing)
        return local;
    if (value.kind != SF_VALUE_REFERENCE) {
        format_primitive(variable->letter, value.bits, text, sizeof text);
        local.value = sf_pool_copy_text(pool, text);
    } else if (value.bits) {
        describe_object(inspector, value.bits, pool, &local);
    } else {
        local.value = "null";
    }
    return local;
}

void sf_read_locals(struct sf_locals_reader *reader, const struct sf_activation *activation,
                    struct sf_pool *pool, struct sf_frame_contents *contents)
{
    struct sf_inspector *inspector = reader->inspector;
    const struct sf_frame *frame = &activation->shown->frame;
    enum sf_activation_kind kind = activation->kind;
    /* Where the bci is in doubt, so are the variables in scope, and only arguments are listed. */
    bool has_bci = frame->bci > 0 && !(frame->flags & SF_FRAME_APPROXIMATE);
    struct sf_variables variables = sf_variables_at(inspector, &reader->variables, frame->method,
                                                    has_bci ? (uint16_t)frame->bci : 0);
    struct scope_cursor cursor = {0};
    if (kind == SF_ACTIVATION_SCOPE)
        cursor.count = sf_scope_list_open(inspector->vm, &activation->nmethod, activation->scope,
                                          SF_SCOPE_LOCALS, &cursor.stream);
    struct sf_local *locals = sf_pool_allocate(pool, variables.count, sizeof *locals);
    for (size_t i = 0; locals && i < variables.count; i++) {
        const struct sf_variable *variable = &variables.items[i];
        struct sf_value value = {.missing = SF_MISSING_NO_DEBUG_RECORD};
        if (kind == SF_ACTIVATION_INTERPRETED)
            value = interpreted_value(reader, activation, variable);
        else if (kind == SF_ACTIVATION_SCOPE)
            value = compiled_value(inspector, activation, &cursor, variable);
        else if (kind == SF_ACTIVATION_UNKNOWN)
            value.missing = SF_MISSING_UNREADABLE;
        locals[contents->local_count++] = describe(inspector, variable, value, pool);
    }
    contents->has_locals = true;
    contents->locals = locals;
}
