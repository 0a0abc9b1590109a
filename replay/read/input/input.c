#include "replay/read/input/input.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool sf_input_note(struct sf_input *input, const char *format, ...)
{
    char *note = NULL;
    va_list arguments;
    va_start(arguments, format);
    bool made = sf_array_reserve(&input->notes, 1) && vasprintf(&note, format, arguments) >= 0;
    va_end(arguments);
    if (made)
        input->notes.items[input->notes.count++] = note;
    return made;
}

void sf_input_close(struct sf_input *input)
{
    if (!input)
        return;
    for (size_t i = 0; i < input->notes.count; i++)
        free(input->notes.items[i]);
    free((void *)input->notes.items);
    if (input->walker)
        sf_walker_destroy(input->walker);
    input->ops->close(input);
}
