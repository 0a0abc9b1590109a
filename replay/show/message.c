#include "replay/show/message.h"

#include "replay/read/base/clean_text.h"

#include <stdarg.h>
#include <stdio.h>

void sf_print_message(const char *format, ...)
{
    char message[2048];
    char clean[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "surefoot: %s\n", sf_text_clean(message, clean, sizeof clean));
}

enum sf_result sf_report_unusable(const struct sf_error *error)
{
    sf_print_message("%s", error->message);
    return SF_RESULT_UNUSABLE;
}

bool sf_print_json(struct sf_json report)
{
    const char *text = sf_json_text(&report);
    bool is_whole = text;
    if (is_whole) {
        sf_text_print(stdout, text);
        putchar('\n');
    } else {
        sf_print_message("out of memory");
    }
    json_object_put(report.value);
    return is_whole;
}
