#include "replay/show/junit.h"

#include "replay/show/markup.h"

static size_t count_with(json_object *tests, const char *key)
{
    size_t count = 0;
    for (size_t i = 0; i < json_object_array_length(tests); i++)
        count += sf_json_get_text(json_object_array_get_idx(tests, i), key) != NULL;
    return count;
}

static void write_outcome(FILE *file, json_object *test, const char *kind)
{
    const char *message = sf_json_get_text(test, kind);
    if (!message)
        return;
    fprintf(file, "<%s message=\"", kind);
    sf_markup_print(file, message);
    fputs("\"/>", file);
}

bool sf_junit_write(const char *path, const char *suite, json_object *tests, struct sf_error *error)
{
    FILE *file = sf_report_open(path, error);
    if (!file)
        return false;
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" skipped=\"%zu\">\n",
            suite, json_object_array_length(tests), count_with(tests, "failure"),
            count_with(tests, "skipped"));
    for (size_t i = 0; i < json_object_array_length(tests); i++) {
        json_object *test = json_object_array_get_idx(tests, i);
        fprintf(file, "  <testcase classname=\"%s\" name=\"", suite);
        sf_markup_print(file, sf_json_get_text(test, "name"));
        fputs("\">", file);
        write_outcome(file, test, "failure");
        write_outcome(file, test, "skipped");
        fputs("</testcase>\n", file);
    }
    fputs("</testsuite>\n", file);
    return sf_report_close(file, path, error);
}
