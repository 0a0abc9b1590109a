#include "replay/read/hserr/code_map.h"

#include "replay/read/hserr/scan.h"
#include "walker/api/hotspot.h"

#include <stdlib.h>
#include <string.h>

/* A log describes a few dozen blobs, and JDK 8 adds up to 250 events. */
#define MAX_BLOBS 4096
#define MAX_INLINE_DEPTH 256
/* Beyond this, a stack gets no more inlined frames. A real log has a few hundred at most. */
#define MAX_STACK_FRAMES 8192
/* Without a disassembler HotSpot takes every instruction to be this long. */
#define COMMENT_STEP 4

void sf_code_map_deinit(struct sf_code_map *map)
{
    free(map->blobs.items);
    free(map->scopes.items);
    free(map->methods.items);
    sf_map_deinit(&map->blob_by_compile_id);
    sf_map_deinit(&map->method_by_address);
}

static struct sf_log_blob *current_blob(struct sf_code_map *map)
{
    return map->current ? &map->blobs.items[map->current - 1] : NULL;
}

static void widen(struct sf_range *range, uint64_t start, uint64_t end)
{
    if (range->end == 0 || start < range->start)
        range->start = start;
    if (end > range->end)
        range->end = end;
}

static bool add_blob(struct sf_code_map *map, struct sf_log_blob blob)
{
    map->current = 0;
    if (map->blobs.count == MAX_BLOBS)
        return true;
    if (!sf_array_push(&map->blobs, blob))
        return false;
    map->current = map->blobs.count;
    return true;
}

/* 12 % !  4  a.B::loop @ 8 (20 bytes). A method that is described twice stays one blob. */
static bool read_task(struct sf_code_map *map, char *at, const char *compiler, size_t age)
{
    struct sf_log_blob blob = {.frame = sf_blank_frame(SF_FRAME_COMPILED), .age = age};
    struct sf_frame *frame = &blob.frame.frame;
    int32_t id = 0;
    map->current = 0;
    if (!sf_scan_decimal(&at, &id))
        return true;
    const uint64_t *known = sf_map_find(&map->blob_by_compile_id, (uint64_t)id);
    if (known) {
        map->current = age ? 0 : (size_t)*known;
        return true;
    }

    sf_parse_compiler(compiler, frame);
    for (size_t length = 0;; at += length) {
        at += strspn(at, " ");
        length = strspn(at, "%s!bn01234");
        if (length == 0 || at[length] != ' ')
            break;
        if (memchr(at, '%', length))
            frame->flags = SF_FRAME_OSR;
        if (memchr(at, 'n', length))
            frame->kind = SF_FRAME_JNI;
        if (*at >= '1' && *at <= '4')
            frame->tier = (uint8_t)(*at - '0');
    }
    char *end = frame->flags ? strstr(at, " @ ") : strrchr(at, '(');
    if (!end || !sf_parse_method_name(sf_scan_cut(at, end), &blob.frame.names))
        return true;
    return add_blob(map, blob) &&
           (!map->current || sf_map_put(&map->blob_by_compile_id, (uint64_t)id, map->current));
}

/* Compiled method (c2)  52  10  4  a.B::leaf (8 bytes) */
static bool read_compiled_method(struct sf_code_map *map, char *at)
{
    const char *compiler = sf_scan_until(&at, ")");
    at += strspn(at, " ");
    at += strspn(at, "0123456789"); /* the time */
    return !compiler || read_task(map, at, compiler, 0);
}

/* A compilation's start has the method, and its end "nmethod 12% 0x7f00 code [0x7f80, 0x7fc0]". */
static bool read_event(struct sf_code_map *map, char *at)
{
    uint64_t start = 0;
    uint64_t end = 0;
    int32_t id = 0;
    if (!sf_scan_past(&at, "Thread") || !sf_scan_hex(&at, &start))
        return true;
    if (!sf_scan(&at, "nmethod"))
        return read_task(map, at, "", ++map->events);
    if (!sf_scan_decimal(&at, &id) || !sf_scan_past(&at, "code") ||
        !sf_scan_range(&at, &start, &end))
        return true;
    const uint64_t *known = sf_map_find(&map->blob_by_compile_id, (uint64_t)id);
    struct sf_log_blob *blob = known ? &map->blobs.items[*known - 1] : NULL;
    if (blob && blob->age) {
        blob->range = (struct sf_range){start, end};
        blob->age = ++map->events;
    }
    return true;
}

/* NAME [0x7f00, 0x7f80[ (128 bytes) */
static bool read_stub(struct sf_code_map *map, char *at, const char *name_end)
{
    struct sf_log_blob blob = {.frame = sf_blank_frame(SF_FRAME_STUB)};
    char *range = strrchr(at, ',');
    range = range ? memrchr(at, '[', (size_t)(range - at)) : NULL;
    char *rest = range;
    if (!range || !sf_scan_range(&rest, &blob.range.start, &blob.range.end))
        return true;
    char *end = strstr(at, name_end);
    blob.frame.names.name = sf_stub_name(sf_scan_cut(at, end ? end : range));
    blob.entry = blob.range.start;
    return add_blob(map, blob);
}

/* The interpreter's entries for intrinsics call their stubs with no frame of their own. */
static bool read_codelet(struct sf_code_map *map, char *line)
{
    bool has_frame = !sf_codelet_is_method_entry(line) || strstr(line, "= native");
    map->current = 0;
    if (!read_stub(map, line, " [0x"))
        return false;
    if (map->current && has_frame)
        current_blob(map)->frame = sf_blank_frame(SF_FRAME_INTERPRETED);
    return true;
}

/* {method} {0x7f00} 'get' '(I)V' in 'a/B', as a register, a stack slot or a comment has it. */
static bool read_method(struct sf_code_map *map, char *at)
{
    struct sf_description names = sf_blank_frame(SF_FRAME_INTERPRETED).names;
    uint64_t address = 0;
    if (!sf_scan_hex(&at, &address) || !sf_scan(&at, "} '") || sf_code_map_method(map, address))
        return true;
    names.name = sf_scan_until(&at, "' '");
    names.signature = names.name ? sf_scan_until(&at, "' in '") : NULL;
    names.class_name = names.signature ? sf_scan_until(&at, "'") : NULL;
    return !names.class_name ||
           (sf_array_push(&map->methods, names) &&
            sf_map_put(&map->method_by_address, address, map->methods.count - 1));
}

/* ; - (reexecute) a.B::inner@32 (line 58) */
static bool read_scope(struct sf_code_map *map, struct sf_log_blob *blob, char *at)
{
    struct sf_log_scope scope = {.address = map->comment_address};
    struct sf_description names;
    sf_scan(&at, "(reexecute)");
    char *sign = strrchr(at, '@');
    char *rest = sign ? sign + 1 : NULL;
    if (!rest || !sf_scan_decimal(&rest, &scope.bci) ||
        !sf_parse_method_name(sf_scan_cut(at, sign), &names))
        return true;
    if (sf_scan(&rest, "(line"))
        sf_scan_decimal(&rest, &scope.line);
    scope.class_name = names.class_name;
    scope.name = names.name;

    /* Lookups use binary search, so a blob's scopes must be contiguous and sorted. */
    if (blob->scope_count == 0)
        blob->first_scope = map->scopes.count;
    else if (blob->first_scope + blob->scope_count != map->scopes.count ||
             scope.address < map->scopes.items[map->scopes.count - 1].address)
        return true;
    if (!sf_array_push(&map->scopes, scope))
        return false;
    blob->scope_count++;
    return true;
}

static bool read_machine_code(struct sf_code_map *map, struct sf_log_bytes *bytes, char *at)
{
    struct sf_log_blob *blob = current_blob(map);
    uint64_t address = 0;
    if (sf_scan_hex(&at, &address) && sf_scan(&at, ":")) {
        if (blob && map->at_entry)
            blob->entry = address;
        map->at_entry = false;
        map->comment_address = address;
        if (!sf_log_bytes_add_code(bytes, address, at))
            return false;
    }
    if (sf_scan(&at, "[Verified Entry Point]"))
        map->at_entry = true;
    else if (blob && sf_scan(&at, "; -"))
        return read_scope(map, blob, at);
    else if (blob && strstr(at, "(sp of caller)") && sf_scan(&at, "# [sp+"))
        sf_scan_hex(&at, &blob->frame_size);
    return true;
}

/* Lines that hold only a range: a method's parts and the code heaps. */
static void read_range(struct sf_code_map *map, char *at)
{
    struct sf_log_blob *blob = current_blob(map);
    uint64_t start = 0;
    uint64_t end = 0;
    if (sf_scan(&at, "main code") || sf_scan(&at, "stub code")) {
        if (blob && sf_scan_range(&at, &start, &end))
            widen(&blob->range, start, end);
    } else if (sf_scan(&at, "bounds")) {
        if (sf_scan_range(&at, &start, &end) && sf_scan(&at, ",") && sf_scan_hex(&at, &end))
            widen(&map->code_cache, start, end);
    }
}

bool sf_code_map_read(struct sf_code_map *map, struct sf_log_bytes *bytes, char *line)
{
    char *at = line;
    bool at_codelet = map->at_codelet;
    map->at_codelet = strstr(line, "in an Interpreter codelet") != NULL;
    if (at_codelet)
        return read_codelet(map, line);
    if (sf_scan(&at, "[MachCode]") || sf_scan(&at, "[/MachCode]")) {
        map->in_machine_code = line[1] != '/';
        map->current = map->in_machine_code ? map->current : 0;
        return true;
    }
    if (sf_scan(&at, "Compiled method ("))
        return read_compiled_method(map, at);
    if (sf_scan(&at, "Event:"))
        return read_event(map, at);
    if (sf_scan(&at, "Decoding CodeBlob, name:"))
        return read_stub(map, at, ", at ");
    if (sf_scan(&at, "StubRoutines::"))
        return read_stub(map, at, " [0x");
    if (sf_scan_past(&at, "{method} {"))
        return read_method(map, at);
    if (map->in_machine_code)
        return read_machine_code(map, bytes, line);
    read_range(map, line);
    return true;
}

/* Code that is freed may be reused, so of the events only the latest counts. */
const struct sf_log_blob *sf_code_map_find(const struct sf_code_map *map, uint64_t address)
{
    const struct sf_log_blob *best = NULL;
    for (size_t i = 0; i < map->blobs.count; i++) {
        const struct sf_log_blob *blob = &map->blobs.items[i];
        if (!sf_range_holds(blob->range, address))
            continue;
        if (blob->age == 0)
            return blob;
        if (!best || blob->age > best->age)
            best = blob;
    }
    return best;
}

const struct sf_description *sf_code_map_method(const struct sf_code_map *map, uint64_t address)
{
    const uint64_t *index = sf_map_find(&map->method_by_address, address);
    return index ? &map->methods.items[*index] : NULL;
}

/* A return address has its own PcDesc. An interrupted pc takes the next one. Returns the number of
 * scopes, or 0. */
static size_t find_record(const struct sf_code_map *map, const struct sf_log_blob *blob,
                          const struct sf_frame *frame, const struct sf_log_scope **record)
{
    if (!blob || blob->scope_count == 0)
        return 0;
    bool interrupted = frame->flags & SF_FRAME_INTERRUPTED;
    const struct sf_log_scope *low = &map->scopes.items[blob->first_scope];
    const struct sf_log_scope *end = low + blob->scope_count;
    for (const struct sf_log_scope *high = end; low < high;) {
        const struct sf_log_scope *middle = low + (high - low) / 2;
        if (middle->address + COMMENT_STEP < frame->pc + interrupted)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == end || (!interrupted && low->address >= frame->pc))
        return 0;
    size_t depth = 1;
    while (low + depth < end && low[depth].address == low->address && depth < MAX_INLINE_DEPTH)
        depth++;
    *record = low;
    /* A truncated log may lack the outer scopes. */
    return strcmp(low[depth - 1].name, blob->frame.names.name) == 0 ? depth : 0;
}

bool sf_code_map_has_record(const struct sf_code_map *map, uint64_t return_address)
{
    const struct sf_log_scope *record = NULL;
    return find_record(map, sf_code_map_find(map, return_address),
                       &(struct sf_frame){.pc = return_address}, &record) > 0;
}

bool sf_code_map_add_frames(const struct sf_code_map *map, struct sf_stack_frame frame,
                            struct sf_stack *stack)
{
    const struct sf_log_blob *blob =
        frame.frame.kind == SF_FRAME_COMPILED ? sf_code_map_find(map, frame.frame.pc) : NULL;
    if (blob && blob->age == 0 && !frame.frame.tier)
        frame.frame.tier = blob->frame.frame.tier;

    const struct sf_log_scope *record = NULL;
    size_t depth =
        stack->frames.count < MAX_STACK_FRAMES ? find_record(map, blob, &frame.frame, &record) : 0;
    if (depth > 0 && frame.frame.flags & SF_FRAME_INTERRUPTED)
        frame.frame.flags |= SF_FRAME_APPROXIMATE;
    for (size_t i = 0; i < depth; i++) {
        frame.frame.bci = record[i].bci;
        frame.names.line = record[i].line;
        if (i + 1 == depth)
            break;
        struct sf_stack_frame inlined = frame;
        inlined.frame.kind = SF_FRAME_INLINED;
        inlined.names.class_name = record[i].class_name;
        inlined.names.name = record[i].name;
        inlined.names.signature = "";
        inlined.disagreement = NULL;
        if (!sf_stack_add(stack, &inlined))
            return false;
    }
    return sf_stack_add(stack, &frame);
}
