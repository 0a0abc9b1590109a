#include "probe/epilogues.h"

#include "core/support/array.h"

#include <string.h>

#define POP_RBP 0x5d
#define RET 0xc3
#define MAX_POLL_INSTRUCTIONS 2

static size_t length_of_poll_instruction(const uint8_t *code)
{
    static const struct {
        const char *start;
        size_t length;
    } instructions[] = {
        {"\x85\x05", 6},     /* test %eax,disp32(%rip) */
        {"\x49\xba", 10},    /* movabs $page,%r10 */
        {"\x4d\x8b\x57", 4}, /* mov disp8(%r15),%r10 */
        {"\x4d\x8b\x97", 7}, /* mov disp32(%r15),%r10 */
        {"\x41\x85\x02", 3}, /* test %eax,(%r10) */
        {"\x49\x3b\x67", 4}, /* cmp disp8(%r15),%rsp */
        {"\x49\x3b\xa7", 7}, /* cmp disp32(%r15),%rsp */
        {"\x0f\x87", 6},     /* ja rel32 */
    };
    for (size_t i = 0; i < SF_COUNT_OF(instructions); i++)
        if (memcmp(code, instructions[i].start, strlen(instructions[i].start)) == 0)
            return instructions[i].length;
    return 0;
}

bool sf_has_released_frame(const uint8_t *code)
{
    if (*code == POP_RBP)
        return true;
    for (int i = 0; i < MAX_POLL_INSTRUCTIONS; i++)
        code += length_of_poll_instruction(code);
    return *code == RET;
}
