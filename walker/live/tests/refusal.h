/* Makes a system call fail, as a container's seccomp filter does. */
#ifndef SF_TESTS_REFUSAL_H
#define SF_TESTS_REFUSAL_H

#include <stdbool.h>

/* For the calling thread, and all that it starts. False where there is no seccomp, as under qemu.
 */
bool refuse_system_call(unsigned number);

#endif
