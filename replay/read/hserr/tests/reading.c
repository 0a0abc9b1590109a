#include "replay/read/hserr/tests/reading.h"

#include "replay/read/input/thread_walk.h"
#include "replay/read/stack/frame_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct sf_input_options no_options;

char *read_text(const char *path)
{
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    char *text = NULL;
    size_t size = 0;
    assert_true(getdelim(&text, &size, '\0', file) > 0);
    fclose(file);
    return text;
}

struct sf_input *try_log(const char *text, size_t size, struct sf_error *error)
{
    char path[64];
    int fd = memfd_create("log", MFD_CLOEXEC);
    assert_int_equal(write(fd, text, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct sf_input *input = sf_hserr_open(path, &no_options, error);
    close(fd);
    return input;
}

struct sf_input *open_log(const char *text)
{
    struct sf_error error;
    struct sf_input *input = try_log(text, strlen(text), &error);
    if (!input)
        fail_msg("%s", error.message);
    return input;
}

static void show_frame(FILE *out, const struct sf_stack_frame *frame)
{
    char name[SF_FRAME_TEXT_SIZE];
    if (frame->frame.kind == SF_FRAME_GAP) {
        fputs("gap\n", out);
        return;
    }
    sf_frame_name(&frame->frame, &frame->names, name, sizeof name);
    fprintf(out, "%s%s %s %s", frame->origin & SF_ORIGIN_WALKED ? "W" : "",
            frame->origin & SF_ORIGIN_REPORTED ? "R" : "", sf_frame_label(&frame->frame),
            name[0]                  ? name
            : frame->names.module[0] ? frame->names.module
                                     : "?");
    if (frame->names.line > 0)
        fprintf(out, ":%d", frame->names.line);
    if (frame->disagreement)
        fprintf(out, " (not %s)", frame->disagreement);
    fputc('\n', out);
}

const char *show_stack(struct sf_input *input, size_t thread)
{
    static char text[1 << 16];
    struct sf_stack stack = {0};
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    assert_true(sf_input_walk(input, input->ops->thread(input, thread), &stack));
    for (size_t i = 0; i < stack.frames.count; i++)
        show_frame(out, &stack.frames.items[i]);
    fprintf(out, "end %s\n", stack.end);
    fclose(out);
    sf_stack_deinit(&stack);
    return text;
}

const char *show_log(const char *text)
{
    struct sf_input *input = open_log(text);
    const char *shown = show_stack(input, 0);
    sf_input_close(input);
    return shown;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected\n%s\nin\n%s", part, text);
}

struct form {
    const char *above;
    const char *before_number, *after_number; /* a prefix with a number that grows; or NULL */
    const char *line_end;
};

static char *rewrite(const char *text, const struct form *form)
{
    char *result = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&result, &size);
    fputs(form->above, out);
    for (unsigned number = 1; *text; number++) {
        int length = (int)strcspn(text, "\r\n");
        if (form->before_number)
            fprintf(out, "%s%u%s", form->before_number, number * 37, form->after_number);
        fprintf(out, "%.*s%s", length, text, form->line_end);
        text += length + (text[length] != '\0');
    }
    fclose(out);
    return result;
}

static void assert_beginnings_are_safe(const char *text)
{
    const char *process = strstr(text, "P R O C E S S");
    size_t size = process ? (size_t)(process - text) : strlen(text);
    for (size_t length = 1; length < size; length += size / 23 + 1) {
        struct sf_error error;
        struct sf_input *input = try_log(text, length, &error);
        assert_contains(input ? show_stack(input, 0) : error.message,
                        input ? "end " : "hs_err log");
        sf_input_close(input);
    }
}

void assert_forms_agree(const char *text)
{
    static const struct form forms[] = {
        {"\xef\xbb\xbf", NULL, NULL, "\r\n"},
        {"Hello, it crashed again:\nJ 1 c2 a.Decoy.run()V\nRegisters:\n", NULL, NULL, "\n\n"},
        {"", "2026-01-02T03:04:05.", "Z stdout F ", "\n"},
        {"", "INFO   | jvm 1    | 2026/01/02 03:04:", " | ", "\r\n"},
        {"Started.\n", "Jan  2 03:04:05 h\xc3\xb4te java[", "]: ", "\n"},
        {"", "\x1b[36mapp-", "  |\x1b[1;31m ", "\x1b[0m\n"},
    };
    char *expected = strdup(show_log(text));
    for (size_t i = 0; i < SF_COUNT_OF(forms); i++) {
        char *variant = rewrite(text, &forms[i]);
        assert_string_equal(show_log(variant), expected);
        free(variant);
    }
    free(expected);
    assert_beginnings_are_safe(text);
}

char *thread_section(const char *text)
{
    const char *start = strstr(text, "---------------  T H R E A D");
    const char *end = strstr(text, "---------------  P R O C E S S");
    return start && end ? strndup(start, (size_t)(end - start)) : NULL;
}
