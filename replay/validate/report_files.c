/* Writes the report of a validation in each of its three formats. */
#include "replay/read/base/clean_text.h"
#include "replay/show/junit.h"
#include "replay/show/markup.h"
#include "replay/validate/validation.h"

#define PATH_SIZE (PATH_MAX + 32)

/* Each ability, run and audit is a test, as are the crash and the verdict on the whole. */
static bool write_junit(json_object *report, const char *path, struct sf_error *error)
{
    static const char *const lists[] = {"abilities", "runs", "audits"};
    struct sf_json tests = sf_json_array(), whole = sf_json_object();
    for (size_t i = 0; i < SF_COUNT_OF(lists); i++) {
        json_object *list = sf_json_get(report, lists[i]);
        for (size_t j = 0; j < sf_json_length(list); j++)
            sf_json_add(&tests, NULL, sf_json_share(json_object_array_get_idx(list, j)));
    }
    if (sf_json_get(report, "crash"))
        sf_json_add(&tests, NULL, sf_json_share(sf_json_get(report, "crash")));
    sf_json_add_text(&whole, "name", "verdict");
    sf_json_add_text(&whole, "failure", sf_first_fatal_finding(report));
    sf_json_add(&tests, NULL, whole);
    bool is_written = tests.failed ? sf_fail_no_memory(error)
                                   : sf_junit_write(path, "surefoot validate", tests.value, error);
    json_object_put(tests.value);
    return is_written;
}

static bool write_json(json_object *report, const char *path, struct sf_error *error)
{
    const char *text = sf_json_text(&(struct sf_json){report, false});
    FILE *file = text ? sf_report_open(path, error) : NULL;
    if (!file)
        return text ? false : sf_fail_no_memory(error);
    sf_text_print(file, text);
    putc('\n', file);
    return sf_report_close(file, path, error);
}

bool sf_write_validation_files(json_object *report, const char *folder, struct sf_error *error)
{
    char json[PATH_SIZE], junit[PATH_SIZE], page[PATH_SIZE];
    snprintf(json, sizeof json, "%s/report.json", folder);
    snprintf(junit, sizeof junit, "%s/junit.xml", folder);
    snprintf(page, sizeof page, "%s/report.html", folder);
    if (!write_json(report, json, error) || !write_junit(report, junit, error) ||
        !sf_write_validation_page(report, page, error))
        return false;
    sf_print_message("wrote %s, and report.json and junit.xml beside it", page);
    return true;
}
