#include "replay/profile/jfr_encoding.h"

#include "replay/profile/intern.h"
#include "replay/read/base/clean_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FIELDS 6

struct jfr_field {
    const char *name;
    enum sf_jfr_type type;
    const char *label;
};

struct type {
    const char *name;
    const char *super_type;
    const char *label;
    struct jfr_field fields[MAX_FIELDS + 1];
};

static const char annotation[] = "java.lang.annotation.Annotation";
static const char event[] = "jdk.jfr.Event";

/* A type that the JDK has too has all of JDK 25's fields, in its order: some readers count on that,
 * and do not look at the metadata. */
static const struct type types[SF_JFR_TYPE_COUNT] = {
    [SF_JFR_BOOLEAN] = {.name = "boolean"},
    [SF_JFR_INT] = {.name = "int"},
    [SF_JFR_LONG] = {.name = "long"},
    [SF_JFR_STRING] = {.name = "java.lang.String"},
    [SF_JFR_CATEGORY] = {"jdk.jfr.Category", annotation, NULL, {{"value", SF_JFR_STRING, NULL}}},
    [SF_JFR_LABEL] = {"jdk.jfr.Label", annotation, NULL, {{"value", SF_JFR_STRING, NULL}}},
    [SF_JFR_TIMESTAMP] = {"jdk.jfr.Timestamp", annotation, NULL, {{"value", SF_JFR_STRING, NULL}}},
    [SF_JFR_EXECUTION_SAMPLE] = {"jdk.ExecutionSample",
                                 event,
                                 "Method Profiling Sample",
                                 {{"startTime", SF_JFR_LONG, "Start Time"},
                                  {"sampledThread", SF_JFR_THREAD, "Thread"},
                                  {"stackTrace", SF_JFR_STACK_TRACE, "Stack Trace"},
                                  {"state", SF_JFR_THREAD_STATE, "Thread State"}}},
    [SF_JFR_ASYNC_STACK_TRACE] = {"jdk.AsyncStackTrace",
                                  event,
                                  "Requested Stack Trace",
                                  {{"startTime", SF_JFR_LONG, "Start Time"},
                                   {"eventThread", SF_JFR_THREAD, "Event Thread"},
                                   {"stackTrace", SF_JFR_STACK_TRACE, "Stack Trace"},
                                   {"tag", SF_JFR_LONG, "Tag"},
                                   {"failed", SF_JFR_BOOLEAN, "Failed"},
                                   {"biased", SF_JFR_BOOLEAN, "Biased"}}},
    [SF_JFR_ACTIVE_SETTING] = {"jdk.ActiveSetting",
                               event,
                               "Recording Setting",
                               {{"startTime", SF_JFR_LONG, "Start Time"},
                                {"id", SF_JFR_LONG, "Event Id"},
                                {"name", SF_JFR_STRING, "Setting Name"},
                                {"value", SF_JFR_STRING, "Setting Value"}}},
    [SF_JFR_STACK_FRAME] = {"jdk.types.StackFrame",
                            .fields = {{"method", SF_JFR_METHOD, "Method"},
                                       {"lineNumber", SF_JFR_INT, "Line Number"},
                                       {"bytecodeIndex", SF_JFR_INT, "Bytecode Index"},
                                       {"type", SF_JFR_FRAME_TYPE, "Frame Type"}}},
    [SF_JFR_CLASS] = {"java.lang.Class",
                      .fields = {{"classLoader", SF_JFR_CLASS_LOADER, "Class Loader"},
                                 {"name", SF_JFR_SYMBOL, "Name"},
                                 {"package", SF_JFR_PACKAGE, "Package"},
                                 {"modifiers", SF_JFR_INT, "Access Modifiers"},
                                 {"hidden", SF_JFR_BOOLEAN, "Hidden"}}},
    [SF_JFR_CLASS_LOADER] = {"jdk.types.ClassLoader", .fields = {{"type", SF_JFR_CLASS, "Type"},
                                                                 {"name", SF_JFR_SYMBOL, "Name"}}},
    [SF_JFR_FRAME_TYPE] = {"jdk.types.FrameType", .fields = {{"description", SF_JFR_STRING, NULL}}},
    [SF_JFR_METHOD] = {"jdk.types.Method", .fields = {{"type", SF_JFR_CLASS, "Type"},
                                                      {"name", SF_JFR_SYMBOL, "Name"},
                                                      {"descriptor", SF_JFR_SYMBOL, "Descriptor"},
                                                      {"modifiers", SF_JFR_INT, "Access Modifiers"},
                                                      {"hidden", SF_JFR_BOOLEAN, "Hidden"}}},
    [SF_JFR_MODULE] = {"jdk.types.Module",
                       .fields = {{"name", SF_JFR_SYMBOL, "Name"},
                                  {"version", SF_JFR_SYMBOL, "Version"},
                                  {"location", SF_JFR_SYMBOL, "Location"},
                                  {"classLoader", SF_JFR_CLASS_LOADER, "Class Loader"}}},
    [SF_JFR_PACKAGE] = {"jdk.types.Package", .fields = {{"name", SF_JFR_SYMBOL, "Name"},
                                                        {"module", SF_JFR_MODULE, "Module"},
                                                        {"exported", SF_JFR_BOOLEAN, "Exported"}}},
    [SF_JFR_STACK_TRACE] = {"jdk.types.StackTrace",
                            .fields = {{"truncated", SF_JFR_BOOLEAN, "Truncated"},
                                       {"frames", SF_JFR_STACK_FRAME, "Stack Frames"}}},
    [SF_JFR_SYMBOL] = {"jdk.types.Symbol", .fields = {{"string", SF_JFR_STRING, NULL}}},
    [SF_JFR_THREAD] = {"java.lang.Thread",
                       .fields = {{"osName", SF_JFR_STRING, "OS Thread Name"},
                                  {"osThreadId", SF_JFR_LONG, "OS Thread Id"},
                                  {"javaName", SF_JFR_STRING, "Java Thread Name"},
                                  {"javaThreadId", SF_JFR_LONG, "Java Thread Id"},
                                  {"group", SF_JFR_THREAD_GROUP, "Java Thread Group"},
                                  {"virtual", SF_JFR_BOOLEAN, "Virtual Thread"}}},
    [SF_JFR_THREAD_GROUP] = {"jdk.types.ThreadGroup",
                             .fields = {{"parent", SF_JFR_THREAD_GROUP, "Parent"},
                                        {"name", SF_JFR_STRING, "Name"}}},
    [SF_JFR_THREAD_STATE] = {"jdk.types.ThreadState", .fields = {{"name", SF_JFR_STRING, NULL}}},
};

/* Seven bits a byte, lowest first, except that a ninth byte holds all the eight that are left. */
static size_t encode(uint64_t number, uint8_t bytes[9])
{
    size_t size = 0;
    for (; number >= 0x80 && size < 8; number >>= 7)
        bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size] = (uint8_t)number;
    return size + 1;
}

void sf_jfr_put_number(struct sf_buffer *out, uint64_t number)
{
    uint8_t bytes[9];
    sf_put_bytes(out, bytes, encode(number, bytes));
}

void sf_jfr_put_string(struct sf_buffer *out, const char *text)
{
    enum {
        NULL_STRING = 0,
        UTF8_STRING = 3,
        MOST_GROWTH = sizeof "\\u0000"
    };
    sf_jfr_put_number(out, text ? UTF8_STRING : NULL_STRING);
    if (!text)
        return;
    size_t size = strlen(text);
    char *clean = NULL;
    if (sf_text_plain_length(text) < size) {
        clean = malloc(size * MOST_GROWTH);
        out->failed |= !clean;
        text = clean ? sf_text_clean(text, clean, size * MOST_GROWTH) : "";
        size = strlen(text);
    }
    sf_jfr_put_number(out, size);
    sf_put_bytes(out, text, size);
    free(clean);
}

/* The size counts its own bytes. */
void sf_jfr_put_event_size(struct sf_buffer *out, size_t body_size)
{
    uint8_t bytes[9];
    size_t width = 1;
    while (encode(body_size + width, bytes) > width)
        width++;
    sf_put_bytes(out, bytes, width);
}

void sf_jfr_put_event(struct sf_buffer *out, struct sf_buffer *body)
{
    sf_jfr_put_event_size(out, body->count);
    sf_put_bytes(out, body->items, body->count);
    out->failed |= body->failed;
    body->count = 0;
}

/* Metadata is a tree of elements with attributes, as in XML, whose strings are in a table. */
struct tree {
    struct sf_intern strings;
    struct sf_buffer elements;
};

static void put_name(struct tree *tree, const char *text)
{
    sf_jfr_put_number(&tree->elements, sf_intern(&tree->strings, text, strlen(text) + 1));
}

struct attribute {
    const char *name;
    const char *value; /* NULL leaves it out */
};

/* `attributes` ends with one that has no name. The children must follow. */
static void put_element(struct tree *tree, const char *name, const struct attribute *attributes,
                        size_t children)
{
    size_t count = 0;
    for (const struct attribute *attribute = attributes; attribute->name; attribute++)
        count += attribute->value != NULL;
    put_name(tree, name);
    sf_jfr_put_number(&tree->elements, count);
    for (const struct attribute *attribute = attributes; attribute->name; attribute++) {
        if (attribute->value) {
            put_name(tree, attribute->name);
            put_name(tree, attribute->value);
        }
    }
    sf_jfr_put_number(&tree->elements, children);
}

struct id {
    char text[12];
};

static struct id id_of(enum sf_jfr_type type)
{
    struct id id;
    snprintf(id.text, sizeof id.text, "%d", (int)type);
    return id;
}

static void put_annotation(struct tree *tree, enum sf_jfr_type type, const char *value)
{
    struct id id = id_of(type);
    const char *key = type == SF_JFR_CATEGORY ? "value-0" : "value";
    put_element(tree, "annotation", (struct attribute[]){{"class", id.text}, {key, value}, {0}}, 0);
}

static void put_field(struct tree *tree, enum sf_jfr_type owner, const struct jfr_field *field)
{
    struct id id = id_of(field->type);
    bool is_array = field->type == SF_JFR_STACK_FRAME || owner == SF_JFR_CATEGORY;
    bool is_time = strcmp(field->name, "startTime") == 0;
    struct attribute attributes[] = {
        {"name", field->name},
        {"class", id.text},
        {"constantPool", field->type >= SF_JFR_FIRST_POOLED ? "true" : NULL},
        {"dimension", is_array ? "1" : NULL},
        {0}};
    put_element(tree, "field", attributes, (size_t)(field->label != NULL) + is_time);
    if (field->label)
        put_annotation(tree, SF_JFR_LABEL, field->label);
    if (is_time)
        put_annotation(tree, SF_JFR_TIMESTAMP, "TICKS");
}

static void put_type(struct tree *tree, enum sf_jfr_type number)
{
    const struct type *type = &types[number];
    struct id id = id_of(number);
    /* Readers replace a "simpleType" by its only field. */
    bool is_simple = number >= SF_JFR_FIRST_POOLED && !type->fields[0].label;
    struct attribute attributes[] = {{"name", type->name},
                                     {"id", id.text},
                                     {"superType", type->super_type},
                                     {"simpleType", is_simple ? "true" : NULL},
                                     {0}};
    size_t fields = 0;
    while (type->fields[fields].name)
        fields++;
    put_element(tree, "class", attributes, fields + (type->label ? 2 : 0));
    for (size_t i = 0; i < fields; i++)
        put_field(tree, number, &type->fields[i]);
    if (type->label) {
        put_annotation(tree, SF_JFR_LABEL, type->label);
        put_annotation(tree, SF_JFR_CATEGORY, "Profiling");
    }
}

void sf_jfr_put_metadata(struct sf_buffer *out)
{
    static const struct attribute none[] = {{0}};
    static const struct attribute region[] = {{"locale", "en"}, {"gmtOffset", "0"}, {0}};
    struct tree tree = {0};
    put_element(&tree, "root", none, 2);
    put_element(&tree, "metadata", none, SF_JFR_TYPE_COUNT - SF_JFR_BOOLEAN);
    for (enum sf_jfr_type type = SF_JFR_BOOLEAN; type < SF_JFR_TYPE_COUNT; type++)
        put_type(&tree, type);
    put_element(&tree, "region", region, 0);

    static const uint8_t head[] = {SF_JFR_METADATA, 0, 0, 1}; /* type, time, duration and version */
    struct sf_buffer body = {.failed = tree.strings.failed || tree.elements.failed};
    sf_put_bytes(&body, head, sizeof head);
    sf_jfr_put_number(&body, tree.strings.ends.count);
    for (size_t i = 0; i < tree.strings.ends.count; i++)
        sf_jfr_put_string(&body, sf_interned(&tree.strings, i, NULL));
    sf_put_bytes(&body, tree.elements.items, tree.elements.count);
    sf_jfr_put_event(out, &body);
    free(body.items);
    free(tree.elements.items);
    sf_intern_clear(&tree.strings);
}
