#include "fuzz/targets/show.h"

#include "fuzz/engine/target.h"
#include "replay/audit/report.h"
#include "replay/diagnose/hangs/hangs.h"
#include "replay/read/open.h"
#include "replay/show/input.h"

#include <json.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SHOWN_THREADS = 3
};

/* The linker puts these in the place of the functions that find the files an input names. */
bool __wrap_sf_file_candidate(const void *finder, const char *path, unsigned attempt, char *out);
bool __wrap_sf_file_candidate(const void *finder, const char *path, unsigned attempt, char *out)
{
    (void)finder;
    (void)path;
    (void)attempt;
    out[0] = '\0';
    return false;
}

void __wrap_sf_image_find_debug_file(void *image, const char *root, const char *path);
void __wrap_sf_image_find_debug_file(void *image, const char *root, const char *path)
{
    (void)image;
    (void)root;
    (void)path;
}

/* A walker that serves one input does not pay for clearing a huge page. */
int __wrap_madvise(void *start, size_t size, int advice);
int __wrap_madvise(void *start, size_t size, int advice)
{
    (void)start;
    (void)size;
    (void)advice;
    return 0;
}

char *sf_file_of(const uint8_t *data, size_t size)
{
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    sf_require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size,
               "the fuzzer can store its input");
    return path;
}

static void check_text(const char *text, size_t size, const struct sf_format *format)
{
    for (size_t i = 0; i < size; i++)
        sf_require((unsigned char)text[i] >= ' ' || text[i] == '\n' || text[i] == '\t',
                   "no control character reaches the terminal");
    if (format != &sf_json_format)
        return;
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *object = json_tokener_parse_ex(tokener, text, (int)size);
    sf_require(object, "--json prints JSON");
    json_object_put(object);
    json_tokener_free(tokener);
}

static void show(struct sf_input *input, const struct sf_selection *selection,
                 const struct sf_format *format)
{
    char *text = NULL;
    size_t size = 0;
    bool complete = true;
    FILE *stream = open_memstream(&text, &size);
    bool shown = stream && sf_show_threads(selection, input, format, stream, false, &complete);
    if (stream && fclose(stream) == 0 && shown)
        check_text(text, size, format);
    free(text);
}

struct sf_input *sf_open_to_show(char *path)
{
    struct sf_error error = {""};
    static const struct sf_input_options options = {.virtual_threads = true};
    struct sf_input *input = sf_input_open(&path, 1, &options, &error);
    sf_require(input || error.message[0], "a refusal names its cause");
    if (!input || sf_diagnose_hangs(input, true))
        return input;
    sf_input_close(input); /* memory ran out, as the test of allocations makes it */
    return NULL;
}

void sf_show_thread(struct sf_input *input, size_t index)
{
    struct sf_selection one = {.has_snapshot = true, .snapshot = index};
    show(input, &one, &sf_folded_format);
    show(input, &one, &sf_json_format);
}

void sf_show_audit(struct sf_input *input)
{
    struct sf_error error;
    struct sf_audit *audit = sf_audit_create(input, &error);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream && audit && sf_audit_run(audit, 1, NULL, &error)) {
        struct sf_json report = sf_audit_to_json(audit);
        if (!report.failed)
            sf_print_audit(stream, report.value);
        json_object_put(report.value);
    }
    if (stream && fclose(stream) == 0)
        check_text(text, size, &sf_text_format);
    free(text);
    sf_audit_destroy(audit);
}

void sf_show_file(char *path)
{
    struct sf_input *input = sf_open_to_show(path);
    if (!input)
        return;
    struct sf_selection selection = {.has_snapshot = input->thread_count > SHOWN_THREADS};
    show(input, &selection, &sf_folded_format);
    show(input, &selection, &sf_jstack_format);
    show(input, &selection, &sf_text_format);
    show(input, &selection, &sf_json_format);
    /* Explaining native code with no unwind table takes ten times as long as reading a core. */
    if (strcmp(input->kind, "core") != 0)
        show(input, &selection, &sf_explain_format);
    sf_show_audit(input);
    sf_input_close(input);
}
