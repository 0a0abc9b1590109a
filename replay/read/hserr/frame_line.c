#include "replay/read/hserr/frame_line.h"

#include "replay/read/hserr/scan.h"

#include <string.h>
#include <strings.h>

#define TOP_TIER 4

struct sf_stack_frame sf_blank_frame(enum sf_frame_kind kind)
{
    return (struct sf_stack_frame){
        .frame = {.kind = (uint8_t)kind, .bci = SF_NO_BCI},
        .names = {.class_name = "", .name = "", .signature = "", .file = "", .module = ""},
    };
}

static char *find_last(char *text, const char *part)
{
    char *last = NULL;
    for (char *at = strstr(text, part); at; at = strstr(at + 1, part))
        last = at;
    return last;
}

bool sf_parse_method_name(char *text, struct sf_description *names)
{
    char *colons = strstr(text, "::");
    char *dot = strrchr(text, '.');
    /* A method's own name has no dot, but may have colons. */
    char *separator = colons && (!dot || colons > dot) ? colons : dot;
    if (!separator)
        return false;
    names->name = separator + (separator == colons ? 2 : 1);
    names->class_name = sf_scan_cut(text, separator);
    for (char *at = strchr(text, '.'); at; at = strchr(at, '.'))
        *at = '/';
    return true;
}

void sf_parse_compiler(const char *name, struct sf_frame *frame)
{
    if (strcasecmp(name, "c1") == 0)
        frame->compiler = SF_COMPILER_C1;
    else if (strcasecmp(name, "c2") == 0)
        frame->compiler = SF_COMPILER_C2;
    else if (strcasecmp(name, "jvmci") == 0)
        frame->compiler = SF_COMPILER_JVMCI;
    if (frame->compiler == SF_COMPILER_C2 || frame->compiler == SF_COMPILER_JVMCI)
        frame->tier = TOP_TIER;
}

const char *sf_stub_name(char *text)
{
    static const char *const classes[] = {
        "StubRoutines::", "RuntimeStub::", "BufferBlob::", "UpcallStub::"};
    for (size_t i = 0; i < SF_COUNT_OF(classes); i++) {
        char *name = text;
        if (sf_scan(&name, classes[i]) && *name)
            return name;
    }
    return text;
}

static char *skip_type(char *at)
{
    at += strspn(at, "[");
    if (*at != 'L')
        return *at && strchr("BCDFIJSVZ", *at) ? at + 1 : NULL;
    at += strcspn(at, ";(");
    return *at == ';' ? at + 1 : NULL;
}

/* The end of the descriptor that starts at this parenthesis, or NULL if it is none. */
static char *skip_signature(char *at)
{
    for (at++; at && *at != ')';)
        at = skip_type(at);
    return at ? skip_type(at + 1) : NULL;
}

/* Parses "a.B.name(I)V". Other JVM languages put spaces and parentheses in the name. To make room
 * for its terminator, the name is moved left by one byte, over the space before it. */
static bool parse_method(char **at, struct sf_description *names)
{
    char *start = *at - 1;
    for (char *open = strchr(*at, '('); open; open = strchr(open + 1, '(')) {
        char *end = skip_signature(open);
        if (!end || (*end && *end != ' ' && *end != '+'))
            continue;
        memmove(start, *at, (size_t)(open - *at));
        open[-1] = '\0';
        *at = *end ? end + 1 : end;
        names->signature = sf_scan_cut(open, end);
        return sf_parse_method_name(start, names);
    }
    /* People edit private names out of a log, and break the descriptor. */
    char *name = sf_scan_until(at, "(");
    *at += strcspn(*at, " +");
    *at += **at != '\0';
    return name && sf_parse_method_name(name, names);
}

/* j  java.lang.Thread.run()V+11 java.base@21 */
static bool parse_interpreted(char *at, struct sf_stack_frame *frame)
{
    *frame = sf_blank_frame(SF_FRAME_INTERPRETED);
    if (sf_scan_hex(&at, &frame->frame.pc))
        return true;
    if (!parse_method(&at, &frame->names))
        return false;
    sf_scan_decimal(&at, &frame->frame.bci);
    return true;
}

/* J 12% c2 a.B.loop(I)V app@1 (20 bytes) @ 0x7f10 [0x7f00+0x10] */
static bool parse_compiled(char *at, struct sf_stack_frame *frame)
{
    int32_t compile_id = 0;
    *frame = sf_blank_frame(SF_FRAME_COMPILED);
    if (sf_scan_hex(&at, &frame->frame.pc))
        return true;
    if (sf_scan_decimal(&at, &compile_id) && sf_scan(&at, "%"))
        frame->frame.flags = SF_FRAME_OSR;
    at += strspn(at, " ");
    if (at[strcspn(at, ". ")] == ' ')
        sf_parse_compiler(sf_scan_until(&at, " "), &frame->frame);
    if (!parse_method(&at, &frame->names))
        return false;
    if (sf_scan_past(&at, "(0 bytes)"))
        frame->frame.kind = SF_FRAME_JNI;
    uint64_t pc = 0;
    if (sf_scan_past(&at, "@ 0x")) {
        at -= strlen("0x");
        /* A line that was cut short must not give half an address. */
        if (sf_scan_hex(&at, &pc) && *at)
            frame->frame.pc = pc;
    }
    return true;
}

/* v  ~StubRoutines::call_stub 0x7f00 */
static bool parse_stub(char *at, struct sf_stack_frame *frame)
{
    *frame = sf_blank_frame(SF_FRAME_STUB);
    if (!sf_scan(&at, "~") && !strstr(at, "blob 0x"))
        return false;
    char *address = find_last(at, "0x");
    char *end = address;
    uint64_t pc = 0;
    if (address && address > at && strchr(" :", address[-1]) && sf_scan_hex(&end, &pc) && !*end) {
        frame->frame.pc = pc;
        at = sf_scan_cut(at, address);
    }
    frame->names.name = sf_stub_name(at);
    return true;
}

/* Symbol+0x1c  (file.cpp:12), where either part may be missing. */
static void parse_symbol(char *at, struct sf_description *names)
{
    char *plus = find_last(at, "+0x");
    char *rest = plus ? plus + 1 : at;
    if (plus && sf_scan_hex(&rest, &names->symbol_offset))
        names->name = sf_scan_cut(at, plus);
    char *file = sf_scan(&rest, "(") ? sf_scan_until(&rest, ":") : NULL;
    if (file && sf_scan_decimal(&rest, &names->line))
        names->file = file;
}

/* V  [libjvm.so+0x9a8f67]  JavaCalls::call_helper(JavaValue*)+0x2d7 */
static bool parse_native(char *at, struct sf_stack_frame *frame)
{
    *frame = sf_blank_frame(SF_FRAME_NATIVE);
    if (sf_scan(&at, "[")) {
        char *module = at;
        char *plus = strstr(at, "+0x");
        at = plus ? plus + 1 : at;
        if (!plus || !sf_scan_hex(&at, &frame->names.module_offset) || !sf_scan(&at, "]"))
            return false;
        frame->names.module = sf_scan_cut(module, plus);
    } else if (!sf_scan_hex(&at, &frame->frame.pc)) {
        return false;
    }
    parse_symbol(at, &frame->names);
    return true;
}

bool sf_parse_frame(char *line, struct sf_stack_frame *frame)
{
    if (!line[0] || line[1] != ' ')
        return false;
    char *at = line + 1 + strspn(line + 1, " ");
    switch (line[0]) {
    case 'j':
        return parse_interpreted(at, frame);
    case 'J':
    case 'A':
        return parse_compiled(at, frame);
    case 'v':
        return parse_stub(at, frame);
    case 'V':
    case 'C':
        return parse_native(at, frame);
    default:
        return false;
    }
}
