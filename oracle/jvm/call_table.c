#include "oracle/jvm/call_table.h"

#include "oracle/judge/hash.h"

#include <stdlib.h>
#include <string.h>

/* JVMS 4.4. */
enum {
    TAG_UTF8 = 1,
    TAG_LONG = 5,
    TAG_DOUBLE = 6,
    TAG_CLASS = 7,
    TAG_METHOD = 10,
    TAG_INTERFACE_METHOD = 11,
    TAG_NAME_AND_TYPE = 12,
};

struct sf_call_table {
    size_t count;
    uint64_t selectors[];
};

struct constant_pool {
    const uint8_t **entries; /* each at its tag; NULL where there is none */
    size_t count;
};

static size_t u16_at(const uint8_t *bytes)
{
    return (size_t)bytes[0] << 8 | bytes[1];
}

uint64_t sf_selector(const char *name, size_t name_size, const char *signature,
                     size_t signature_size)
{
    return sf_hash_text(sf_hash_text(0, name, name_size), signature, signature_size);
}

static bool index_pool(struct constant_pool *pool, const uint8_t *bytes, size_t size)
{
    static const uint8_t size_by_tag[] = {0, 3, 0, 5, 5, 9, 9, 3, 3, 5, 5,
                                          5, 5, 0, 0, 4, 3, 5, 5, 3, 3};
    for (size_t i = 1; i < pool->count; i++) {
        if (size < 3 || bytes[0] >= sizeof size_by_tag)
            return false;
        uint8_t tag = bytes[0];
        size_t length = size_by_tag[tag] + (tag == TAG_UTF8 ? u16_at(bytes + 1) : 0);
        if (!length || length > size)
            return false;
        pool->entries[i] = bytes;
        i += tag == TAG_LONG || tag == TAG_DOUBLE;
        bytes += length;
        size -= length;
    }
    return true;
}

/* The entry that the first or second index in `entry` refers to, if it has this tag. */
static const uint8_t *follow(const struct constant_pool *pool, const uint8_t *entry, size_t field,
                             int tag)
{
    size_t index = entry ? u16_at(entry + 1 + 2 * field) : 0;
    const uint8_t *target = index < pool->count ? pool->entries[index] : NULL;
    return target && target[0] == tag ? target : NULL;
}

static bool utf8_is(const uint8_t *utf8, const char *text)
{
    return u16_at(utf8 + 1) == strlen(text) && !memcmp(utf8 + 3, text, strlen(text));
}

static uint64_t selector_of(const struct constant_pool *pool, const uint8_t *entry)
{
    if (!entry || (entry[0] != TAG_METHOD && entry[0] != TAG_INTERFACE_METHOD))
        return SF_ANY_SELECTOR;
    const uint8_t *type = follow(pool, follow(pool, entry, 0, TAG_CLASS), 0, TAG_UTF8);
    const uint8_t *name_and_type = follow(pool, entry, 1, TAG_NAME_AND_TYPE);
    const uint8_t *name = follow(pool, name_and_type, 0, TAG_UTF8);
    const uint8_t *signature = follow(pool, name_and_type, 1, TAG_UTF8);
    /* A signature-polymorphic call can reach any method. */
    if (!type || !name || !signature || utf8_is(type, "java/lang/invoke/MethodHandle") ||
        utf8_is(type, "java/lang/invoke/VarHandle"))
        return SF_ANY_SELECTOR;
    return sf_selector((const char *)name + 3, u16_at(name + 1), (const char *)signature + 3,
                       u16_at(signature + 1));
}

struct sf_call_table *sf_call_table_create(const uint8_t *pool, size_t size, size_t entry_count)
{
    struct constant_pool index = {calloc(entry_count + 1, sizeof *index.entries), entry_count};
    struct sf_call_table *table = NULL;
    if (index.entries && index_pool(&index, pool, size))
        table = malloc(sizeof *table + entry_count * sizeof *table->selectors);
    if (table) {
        table->count = entry_count;
        for (size_t i = 0; i < entry_count; i++)
            table->selectors[i] = selector_of(&index, index.entries[i]);
    }
    free(index.entries);
    return table;
}

uint64_t sf_call_table_selector(const struct sf_call_table *table, size_t index)
{
    return table && index < table->count ? table->selectors[index] : SF_ANY_SELECTOR;
}
