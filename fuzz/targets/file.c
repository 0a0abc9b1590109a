/* Reads any bytes as `surefoot walk` would. Built once for cores and once for hs_err logs, which
 * differ in their seeds. */
#include "fuzz/engine/target.h"
#include "fuzz/targets/show.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sf_show_file(sf_file_of(data, size));
    return 0;
}
