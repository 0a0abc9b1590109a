/* What the build has taken out of the agent's copy of Capstone. */
#include <capstone.h>

cs_err sf_capstone_lacks(void);

/* Stands for the entry points of other processors, and for AT&T syntax. */
cs_err sf_capstone_lacks(void)
{
    return CS_ERR_ARCH;
}

#ifdef __x86_64__
/* The registers and groups of each x86 instruction take 650 KB, nine tenths of them zeros. So the
 * table lies in .bss, and the file has only the other bytes. Where the build could not move the
 * table, there are none. */
extern unsigned char sf_capstone_table[] __attribute__((weak));
extern const unsigned char sf_capstone_packed[][2];
extern const unsigned sf_capstone_packed_count;

__attribute__((constructor)) static void unpack_table(void)
{
    unsigned char *next = sf_capstone_table;
    for (unsigned i = 0; i < sf_capstone_packed_count; i++) {
        next += sf_capstone_packed[i][0];
        *next++ = sf_capstone_packed[i][1];
    }
}
#endif
