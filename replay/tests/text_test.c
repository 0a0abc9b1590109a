#include "replay/read/base/clean_text.h"
#include "replay/tests/testing.h"

#include <locale.h>
#include <wchar.h>

#define REPLACED "\xef\xbf\xbd"

static void expect(const char *text, const char *clean)
{
    char out[64];
    assert_string_equal(sf_text_clean(text, out, sizeof out), clean);

    char *printed = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&printed, &size);
    sf_text_print(stream, text);
    assert_int_equal(fclose(stream), 0);
    assert_string_equal(printed, clean);
    free(printed);
}

static void keeps_ordinary_text(void **state)
{
    (void)state;
    expect("pool-1 \"größe\" 線 😀", "pool-1 \"größe\" 線 😀");
}

static void reads_modified_utf8(void **state)
{
    (void)state;
    expect("\xed\xa0\xbd\xed\xb8\x80", "😀");
    expect("a\xc0\x80z", "a\\u0000z");
}

static void escapes_what_a_terminal_would_obey(void **state)
{
    (void)state;
    expect("\033[2J\r\n\177", "\\u001b[2J\\u000d\\u000a\\u007f");
    expect("\xc2\x9bJ", "\\u009bJ");
    expect("\xe2\x80\xaez\xe2\x80\xac", "\\u202ez\\u202c");
}

static void replaces_what_is_no_character(void **state)
{
    (void)state;
    expect("\x9bJ", REPLACED "J");
    expect("\xc0\x9b", REPLACED REPLACED); /* ESC in two bytes */
    expect("\xed\xa0\xbdz", REPLACED "z"); /* half a surrogate pair */
    expect("z\xe7\xb7", "z" REPLACED REPLACED);
}

static void cuts_between_characters(void **state)
{
    (void)state;
    char out[6];
    assert_string_equal(sf_text_clean("線線", out, sizeof out), "線");
}

static void any_bytes_become_text_without_controls(void **state)
{
    (void)state;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    static const unsigned char alphabet[] = {0x1b, 'a',  0x7f, 0x80, 0x8f, 0x9b, 0xa0, 0xb0, 0xbf,
                                             0xc0, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xf5, 0xff};
    unsigned seed = 1;
    for (int round = 0; round < 100000; round++) {
        unsigned char text[9] = {0};
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = alphabet[(size_t)rand_r(&seed) % sizeof alphabet];
        char out[64];
        wchar_t wide[64];
        size_t length = mbstowcs(wide, sf_text_clean((char *)text, out, sizeof out), 64);
        assert_in_range(length, 1, 63);
        for (size_t i = 0; i < length; i++)
            assert_true((wide[i] >= 0x20 && wide[i] < 0x7f) ||
                        (wide[i] >= 0xa0 && wide[i] <= 0x10ffff));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_ordinary_text),
        cmocka_unit_test(reads_modified_utf8),
        cmocka_unit_test(escapes_what_a_terminal_would_obey),
        cmocka_unit_test(replaces_what_is_no_character),
        cmocka_unit_test(cuts_between_characters),
        cmocka_unit_test(any_bytes_become_text_without_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
