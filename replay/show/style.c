#include "replay/show/style.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool sf_output_has_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void sf_set_style(FILE *stream, bool has_colour, enum sf_style style)
{
    static const char *const codes[] = {
        [SF_STYLE_PLAIN] = "0",   [SF_STYLE_FINDING] = "0;1;31", [SF_STYLE_TITLE] = "0;1",
        [SF_STYLE_JAVA] = "0;32", [SF_STYLE_FAINT] = "0;2",
    };
    if (has_colour)
        fprintf(stream, "\033[%sm", codes[style]);
}
