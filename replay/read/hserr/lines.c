#include "replay/read/hserr/lines.h"

#include "replay/read/hserr/scan.h"
#include "walker/api/base.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_MIB 64
/* HotSpot prints names through a buffer of 2000 bytes. Only the command line is longer. */
#define MAX_LINE 4096
#define MAX_PREFIX 512
#define CHUNK 65536

static const char *const headers[] = {
    "# A fatal error has been detected by the Java Runtime",
    "# There is insufficient memory for the Java Runtime",
    NULL,
};
static const char *const thread_parts[] = {
    "Native frames: (J=", "Java frames: (J=", "Current thread (0x", NULL};
static const char *const header_parts[] = {"# JRE version:", "# Problematic frame:", NULL};

static bool read_file(const char *path, char **text, size_t *size, struct sf_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return sf_fail(error, "%s", strerror(errno));
    SF_ARRAY(char) bytes = {0};
    bool ok = true;
    do {
        if (bytes.count > (size_t)MAX_MIB << 20)
            ok = sf_fail(
                error, "not a pack or a core file, and over the %d MiB that an hs_err log may have",
                MAX_MIB);
        else if (!sf_array_reserve(&bytes, CHUNK + 1))
            ok = sf_fail_no_memory(error);
        else
            bytes.count += fread(bytes.items + bytes.count, 1, CHUNK, file);
    } while (ok && !feof(file) && !ferror(file));
    if (ok && ferror(file))
        ok = sf_fail(error, "%s", strerror(errno));
    fclose(file);
    *text = bytes.items;
    *size = bytes.count;
    return ok;
}

/* PowerShell and Notepad save text as UTF-16, with a byte order mark. */
static bool decode_utf16(char **text, size_t *size, struct sf_error *error)
{
    if (*size < 2 || (memcmp(*text, "\xff\xfe", 2) != 0 && memcmp(*text, "\xfe\xff", 2) != 0))
        return true;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return sf_fail(error, "cannot convert UTF-16: %s", strerror(errno));
    size_t room = 2 * *size;
    char *result = malloc(room + 1);
    if (result) {
        char *in = *text;
        char *out = result;
        /* A broken character ends the conversion, as if the log were truncated there. */
        iconv(converter, &in, size, &out, &room);
        *size = (size_t)(out - result);
        free(*text);
        *text = result;
    }
    iconv_close(converter);
    return result || sf_fail_no_memory(error);
}

static size_t colour_length(const char *at)
{
    size_t length = strncmp(at, "\x1b[", 2) == 0 ? 2 + strspn(at + 2, "0123456789;") : 0;
    return length > 0 && at[length] == 'm' ? length + 1 : 0;
}

/* Tabs, web pages' no-break spaces and a crash's NUL bytes become spaces. A byte order mark and a
 * terminal's colours go. */
static void clean(char *text, size_t size)
{
    char *out = text;
    text[size] = '\0';
    for (const char *in = text; in < text + size; in++) {
        if (strncmp(in, "\xef\xbb\xbf", 3) == 0) {
            in += 2;
        } else if (colour_length(in) > 0) {
            in += colour_length(in) - 1;
        } else if (strncmp(in, "\xc2\xa0", 2) == 0) {
            in++;
            *out++ = ' ';
        } else {
            *out++ = (char)(*in == '\t' || *in == '\0' ? ' ' : *in);
        }
    }
    *out = '\0';
}

/* Docker keeps each line of a container's output as a JSON object. */
static void unwrap_json(char *line)
{
    if (strncmp(line, "{\"log\":", strlen("{\"log\":")) != 0)
        return;
    json_object *record = json_tokener_parse(line);
    const char *content = json_object_get_string(json_object_object_get(record, "log"));
    size_t length = content ? strcspn(content, "\r\n") : SIZE_MAX;
    if (length < strlen(line)) {
        memcpy(line, content, length);
        clean(line, length);
    }
    json_object_put(record);
}

static bool split(struct sf_lines *lines)
{
    char *rest = NULL;
    for (char *line = strtok_r(lines->text, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        unwrap_json(line);
        if (!sf_array_push(&lines->list, line))
            return false;
    }
    return true;
}

/* Where the first of the markers that the line has begins; or NULL. */
static char *find_marker(char *line, const char *const *markers)
{
    for (; *markers; markers++) {
        for (char *at = strchr(line, **markers); at; at = strchr(at + 1, **markers)) {
            char *probe = at;
            if (sf_scan(&probe, *markers))
                return at;
        }
    }
    return NULL;
}

static size_t find_line(const struct sf_lines *lines, size_t from, const char *const *markers)
{
    while (from < lines->list.count && !find_marker(lines->list.items[from], markers))
        from++;
    return from;
}

/* The JVM also prints the header to the console, so the log starts at the last header before a
 * thread section. */
static size_t select_log(struct sf_lines *lines)
{
    size_t count = lines->list.count;
    size_t start = find_line(lines, 0, headers);
    if (start == count)
        return 0;
    size_t thread = find_line(lines, start, thread_parts);
    size_t end = find_line(lines, start + 1, headers);
    while (end < thread) {
        start = end;
        end = find_line(lines, start + 1, headers);
    }
    lines->more_logs = find_line(lines, end, thread_parts) < count;
    lines->list.count = end;
    return start;
}

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || (unsigned char)character > 0x7f;
}

/* Skips a logger's prefix, such as a timestamp: text with the sample's punctuation, and any words,
 * numbers and spacing in between. A line without one is returned whole. */
static char *skip_prefix(char *line, const char *sample)
{
    char *at = line;
    while (*sample) {
        at += strspn(at, " ");
        if (*sample == ' ') {
            sample++;
        } else if (is_word(*sample) && is_word(*at)) {
            while (is_word(*sample))
                sample++;
            while (is_word(*at))
                at++;
        } else if (*sample++ != *at++) {
            return line;
        }
    }
    return at;
}

/* Takes a sample of the logger's prefix from before a known line. The header is tried last, since a
 * logger may prefix only the first line. */
static bool find_prefix(const struct sf_lines *lines, size_t start, char prefix[MAX_PREFIX])
{
    const char *const *const choices[] = {thread_parts, header_parts, headers};
    for (size_t i = 0; i < SF_COUNT_OF(choices); i++) {
        size_t index = find_line(lines, start, choices[i]);
        if (index < lines->list.count) {
            char *line = lines->list.items[index];
            snprintf(prefix, MAX_PREFIX, "%.*s", (int)(find_marker(line, choices[i]) - line), line);
            return true;
        }
    }
    return false;
}

bool sf_lines_read(struct sf_lines *lines, const char *path, struct sf_error *error)
{
    size_t size = 0;
    *lines = (struct sf_lines){0};
    if (!read_file(path, &lines->text, &size, error) || !decode_utf16(&lines->text, &size, error))
        return false;
    clean(lines->text, size);
    if (!split(lines))
        return sf_fail_no_memory(error);

    char prefix[MAX_PREFIX];
    size_t start = select_log(lines);
    if (!find_prefix(lines, start, prefix))
        return sf_fail(error, "not a pack, a core file or an hs_err log");
    size_t kept = 0;
    for (size_t i = start; i < lines->list.count; i++) {
        char *line = skip_prefix(lines->list.items[i], prefix);
        line = sf_scan_cut(line, line + strnlen(line, MAX_LINE));
        if (*line)
            lines->list.items[kept++] = line;
    }
    lines->list.count = kept;
    return true;
}

void sf_lines_deinit(struct sf_lines *lines)
{
    free(lines->text);
    free(lines->list.items);
}
