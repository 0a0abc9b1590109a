/* The functions that surefoot.Panama calls. */
#include <stdint.h>

int64_t sf_workload_increment(int64_t x)
{
    return x + 1;
}

int64_t sf_workload_apply(int64_t (*function)(int64_t), int64_t x)
{
    return function(x) + 1;
}
