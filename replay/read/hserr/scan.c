#include "replay/read/hserr/scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static char *skip_spaces(char *at)
{
    return at + strspn(at, " ");
}

bool sf_scan(char **at, const char *text)
{
    char *next = skip_spaces(*at);
    for (; *text; text++) {
        if (*text == ' ')
            next = skip_spaces(next);
        else if (*next++ != *text)
            return false;
    }
    *at = next;
    return true;
}

bool sf_scan_past(char **at, const char *text)
{
    for (char *next = strchr(*at, text[0]); next; next = strchr(next + 1, text[0])) {
        if (sf_scan(&next, text)) {
            *at = next;
            return true;
        }
    }
    return false;
}

bool sf_scan_hex(char **at, uint64_t *value)
{
    char *next = *at;
    if (!sf_scan(&next, "0x") || !isxdigit((unsigned char)*next))
        return false;
    *value = strtoull(next, at, 16);
    return true;
}

bool sf_scan_decimal(char **at, int32_t *value)
{
    char *end = NULL;
    long long number = strtoll(*at, &end, 10);
    if (end == *at || number < INT32_MIN || number > INT32_MAX)
        return false;
    *value = (int32_t)number;
    *at = end;
    return true;
}

bool sf_scan_range(char **at, uint64_t *start, uint64_t *end)
{
    char *next = *at;
    if (!sf_scan(&next, "[") || !sf_scan_hex(&next, start) || !sf_scan(&next, ",") ||
        !sf_scan_hex(&next, end) || *end < *start)
        return false;
    *at = next;
    return true;
}

char *sf_scan_cut(char *start, char *end)
{
    while (end > start && end[-1] == ' ')
        end--;
    *end = '\0';
    return skip_spaces(start);
}

char *sf_scan_until(char **at, const char *delimiter)
{
    char *start = *at;
    char *end = strstr(start, delimiter);
    if (!end)
        return NULL;
    *at = end + strlen(delimiter);
    return sf_scan_cut(start, end);
}
