/* Reads any bytes as `surefoot walk` would. What is neither a pack nor a core is taken for a log.
 */
#include "fuzz/engine/target.h"
#include "fuzz/targets/show.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sf_show_file(sf_file_of(data, size));
    return 0;
}
