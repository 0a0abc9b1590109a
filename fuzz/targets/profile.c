/* Takes any bytes as what the agent sends to `surefoot profile`, and writes each format from them.
 */
#include "fuzz/engine/target.h"
#include "replay/profile/receiver.h"
#include "walker/api/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct sf_profile_format *const formats[] = {&sf_collapsed_format, &sf_flame_graph_format,
                                                       &sf_jfr_format};
    struct sf_profile_settings settings = {fopen("/dev/null", "we"), "fuzz", 1000, size % 2};
    for (size_t i = 0; i < SF_COUNT_OF(formats); i++) {
        struct sf_receiver *receiver = sf_receiver_create(formats[i], &settings);
        struct sf_error error;
        sf_require(receiver, "the fuzzer has memory");
        (void)sf_receiver_take(receiver, data, size, &error);
        sf_require(sf_receiver_finish(receiver, &error), "what has come can be written");
        sf_receiver_destroy(receiver);
    }
    fclose(settings.file);
    return 0;
}
