/* `surefoot check --json PATH...`, to be linked with a walker other than the one that ships. */
#include "replay/check/check.h"

int main(int argc, char **argv)
{
    struct sf_check_options options = {.check = {.snapshot = SF_ALL_SNAPSHOTS, .quiet = true},
                                       .json = true,
                                       .jobs = 1,
                                       .shard = 1,
                                       .shard_count = 1};
    return (int)(argc > 1 ? sf_check_paths(&options, argv + 1) : SF_RESULT_UNUSABLE);
}
