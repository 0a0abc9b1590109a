/* pack_contains PACK TEXT: exits with 0 if the text is in the pack's decompressed entries or in a
 * snapshot's memory, and with 1 if it is not. */
#include "corpus/pack/blocks.h"
#include "corpus/pack/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool found;

static void search(void *text, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)address;
    found |= memmem(bytes, size, text, strlen(text)) != NULL;
}

int main(int argc, char **argv)
{
    static uint8_t bytes[1 << 24];
    struct sf_error error;
    struct sf_buffer plain = {0};
    bool partial = false;
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    struct sf_pack *pack = sf_pack_open_bytes(bytes, size, &error);
    if (!pack || !sf_blocks_read(bytes, size, &plain, &partial, &error))
        abort();
    fclose(file);

    search(argv[2], 0, plain.items, plain.count);
    for (size_t i = 0; i < sf_pack_count(pack); i++) {
        sf_pack_switch(pack, i);
        sf_pack_visit_memory(pack, search, argv[2]);
    }
    free(plain.items);
    sf_pack_close(pack);
    return !found;
}
