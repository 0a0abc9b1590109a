#include "replay/diagnose/frames/variables.h"

#include "replay/diagnose/frames/method_tables.h"
#include "replay/diagnose/frames/slot_flow.h"
#include "replay/read/stack/frame_text.h"

#include <stdlib.h>
#include <string.h>

/* JVMS 4.3.2. The first five are in the order of enum sf_slot_type. */
static const char letters[] = "IJFDLZBCS";
static const char *const type_names[] = {"int",     "long", "float", "double", "java.lang.Object",
                                         "boolean", "byte", "char",  "short"};

struct listing {
    struct sf_inspector *inspector;
    struct sf_pool scratch;
    struct sf_method method;
    struct sf_method_symbols symbols;
    struct sf_method_tables tables;
    struct sf_method_body body;
    struct sf_variable by_slot[SF_MAX_SLOTS]; /* those with no letter are unused */
};

void sf_variable_cache_deinit(struct sf_variable_cache *cache)
{
    sf_map_deinit(&cache->by_place);
    free(cache->lists.items);
}

enum sf_slot_type sf_slot_type_of(char letter)
{
    const char *found = letter ? memchr(letters, letter, SF_SLOT_NONE) : NULL;
    return found ? (enum sf_slot_type)(found - letters) : SF_SLOT_INT;
}

/* Sets the variable's type from the descriptor at `text`. Returns what follows that, or NULL. */
static const char *take_descriptor(struct sf_pool *pool, const char *text,
                                   struct sf_variable *variable)
{
    size_t dimensions = strspn(text, "[");
    const char *element = text + dimensions;
    const char *letter = *element ? strchr(letters, *element) : NULL;
    const char *last = *element == 'L' ? strchr(element, ';') : element;
    if (!letter || !last)
        return NULL;
    const char *name = *element == 'L' ? element + 1 : type_names[letter - letters];
    size_t length = *element == 'L' ? (size_t)(last - name) : strlen(name);
    char *type = sf_pool_allocate(pool, length + 2 * dimensions + 1, 1);
    if (!type)
        return NULL;
    char *end = mempcpy(type, name, length);
    for (size_t i = 0; i < dimensions; i++)
        end = stpcpy(end, "[]");
    sf_class_name_to_java(type);
    variable->type = type;
    variable->letter = (char)(dimensions ? 'L' : *element);
    return last + 1;
}

static const char *pool_text(const struct listing *listing, uint16_t index, struct sf_pool *pool)
{
    const struct sf_vm *vm = listing->inspector->vm;
    uint64_t slot =
        listing->symbols.pool + sf_vm_offset(vm, SF_POOL_SIZE) + (uint64_t)index * SF_WORD_SIZE;
    uint64_t symbol = 0;
    return index && sf_read_word(&vm->memory, slot, &symbol)
               ? sf_copy_symbol(listing->inspector, symbol, pool)
               : NULL;
}

/* JVMS 4.7.24: an element of MethodParameters starts with the index of its name. */
static const char *parameter_name(const struct listing *listing, size_t number)
{
    struct sf_method_table table = listing->tables.parameters;
    uint16_t index = 0;
    return number < table.count && sf_read_u16(&listing->inspector->vm->memory,
                                               table.start + number * table.element_size, &index)
               ? pool_text(listing, index, &listing->inspector->pool)
               : NULL;
}

static void add_arguments(struct listing *listing, bool is_static)
{
    struct sf_inspector *inspector = listing->inspector;
    unsigned slot = 0;
    if (!is_static)
        listing->by_slot[slot++] = (struct sf_variable){
            "this", sf_class_name(inspector, listing->symbols.holder), 'L', .is_argument = true};
    const char *rest = sf_copy_symbol(inspector, listing->symbols.signature, &listing->scratch);
    rest = rest && *rest == '(' ? rest + 1 : NULL;
    for (size_t number = 0; rest && *rest != ')' && slot < SF_MAX_SLOTS; number++) {
        struct sf_variable *argument = &listing->by_slot[slot];
        rest = take_descriptor(&inspector->pool, rest, argument);
        argument->name = parameter_name(listing, number);
        argument->is_argument = true;
        slot += sf_slot_width(sf_slot_type_of(argument->letter));
    }
    for (slot = 0; slot < SF_MAX_SLOTS; slot++) {
        char letter = listing->by_slot[slot].letter;
        listing->body.entry_types[slot] =
            (uint8_t)(letter ? sf_slot_type_of(letter) : SF_SLOT_NONE);
    }
}

static void add_named(struct listing *listing, uint16_t bci)
{
    struct sf_inspector *inspector = listing->inspector;
    struct sf_method_table table = listing->tables.variables;
    for (size_t i = 0; i < table.count; i++) {
        uint16_t start = sf_table_member(inspector, table, i, SF_X_VARIABLE_START);
        uint16_t slot = sf_table_member(inspector, table, i, SF_X_VARIABLE_SLOT);
        if (bci < start || slot >= SF_MAX_SLOTS ||
            bci - start >= sf_table_member(inspector, table, i, SF_X_VARIABLE_LENGTH))
            continue;
        struct sf_variable *variable = &listing->by_slot[slot];
        const char *descriptor =
            pool_text(listing, sf_table_member(inspector, table, i, SF_X_VARIABLE_DESCRIPTOR),
                      &listing->scratch);
        if (!descriptor || !take_descriptor(&inspector->pool, descriptor, variable))
            continue;
        variable->name = pool_text(
            listing, sf_table_member(inspector, table, i, SF_X_VARIABLE_NAME), &inspector->pool);
        variable->is_argument &= start == 0;
    }
}

static void read_body(struct listing *listing)
{
    struct sf_inspector *inspector = listing->inspector;
    struct sf_range bytecodes = listing->method.bytecodes;
    struct sf_method_table table = listing->tables.handlers;
    uint16_t size = (uint16_t)(bytecodes.end - bytecodes.start);
    uint8_t *bytes = sf_pool_allocate(&listing->scratch, size, 1);
    struct sf_handler *handlers =
        sf_pool_allocate(&listing->scratch, table.count, sizeof *handlers);
    if (!bytes || listing->scratch.failed ||
        !sf_read(&inspector->vm->memory, bytecodes.start, bytes, size))
        return;
    for (size_t i = 0; handlers && i < table.count; i++)
        handlers[i] = (struct sf_handler){sf_table_member(inspector, table, i, SF_X_HANDLER_START),
                                          sf_table_member(inspector, table, i, SF_X_HANDLER_END),
                                          sf_table_member(inspector, table, i, SF_X_HANDLER_BCI)};
    listing->body.code = (struct sf_code){bytes, size, inspector->layouts.first_fast_bytecode};
    listing->body.handlers = handlers;
    listing->body.handler_count = table.count;
    listing->body.slot_count = (unsigned)sf_member(inspector, listing->method.const_method,
                                                   SF_X_MAX_LOCALS, sizeof(uint16_t));
}

/* Without a table of variables, every slot that has a type is one. An argument's slot may have been
 * given to another variable. */
static void apply_flow(struct listing *listing, uint16_t bci)
{
    struct sf_slot_facts facts;
    read_body(listing);
    sf_stored(listing->inspector, sf_analyse_slots(&listing->body, bci, &facts));
    for (unsigned slot = 0; slot < SF_MAX_SLOTS; slot++) {
        struct sf_variable *variable = &listing->by_slot[slot];
        uint8_t type = facts.types[slot];
        bool is_other = variable->letter ? sf_slot_type_of(variable->letter) != type
                                         : listing->tables.variables.count == 0;
        if (type != SF_SLOT_NONE && is_other)
            *variable = (struct sf_variable){.type = type_names[type], .letter = letters[type]};
        variable->is_live = facts.is_live[slot];
    }
}

static struct sf_variables list_variables(struct sf_inspector *inspector, uint64_t method,
                                          uint16_t bci)
{
    const struct sf_vm *vm = inspector->vm;
    struct listing listing = {.inspector = inspector};
    if (!sf_method_read(vm, method, &listing.method) ||
        !sf_method_symbols(vm, &listing.method, &listing.symbols))
        return (struct sf_variables){0};
    (void)sf_method_tables_read(inspector, &listing.method, &listing.tables);
    add_arguments(&listing, sf_method_access_flags(vm, method) & SF_ACC_STATIC);
    add_named(&listing, bci);
    apply_flow(&listing, bci);
    sf_stored(inspector, !listing.scratch.failed);
    sf_pool_deinit(&listing.scratch);

    size_t count = 0;
    for (unsigned slot = 0; slot < SF_MAX_SLOTS; slot++) {
        listing.by_slot[slot].slot = (uint16_t)slot;
        if (listing.by_slot[slot].letter)
            listing.by_slot[count++] = listing.by_slot[slot];
    }
    const struct sf_variable *items =
        sf_pool_copy(&inspector->pool, listing.by_slot, count, sizeof *items);
    return (struct sf_variables){items, items ? count : 0};
}

struct sf_variables sf_variables_at(struct sf_inspector *inspector, struct sf_variable_cache *cache,
                                    uint64_t method, uint16_t bci)
{
    /* A Method is aligned, and lies below 2^51. */
    uint64_t key = method / SF_WORD_SIZE << 16 | bci;
    const uint64_t *index = sf_map_find(&cache->by_place, key);
    if (index)
        return cache->lists.items[*index];
    struct sf_variables variables = list_variables(inspector, method, bci);
    sf_stored(inspector, sf_array_push(&cache->lists, variables) &&
                             sf_map_put(&cache->by_place, key, cache->lists.count - 1));
    return variables;
}
