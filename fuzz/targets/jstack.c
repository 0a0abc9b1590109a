/* Parses any bytes as the output of jstack. */
#include "oracle/session/jstack.h"
#include "fuzz/engine/target.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sf_jstack jstack = {0};
    sf_require(sf_array_reserve(&jstack.text, size + 1), "the fuzzer has memory");
    memcpy(jstack.text.items, data, size);
    jstack.text.items[size] = '\0';
    jstack.text.count = size + 1;
    bool parsed = sf_jstack_parse(&jstack);
    for (size_t i = 0; parsed && i < jstack.threads.count; i++) {
        struct sf_answer answer;
        if (!sf_jstack_answer(&jstack, jstack.threads.items[i].tid, &answer))
            continue;
        for (size_t f = 0; f < answer.frame_count; f++)
            sf_require(!answer.frames[f].name || strlen(answer.frames[f].name) <= size,
                       "a name comes from the text");
    }
    sf_jstack_clear(&jstack);
    return 0;
}
