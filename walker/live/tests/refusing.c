/* refusing SYSTEM_CALL COMMAND...: runs it with that system call refused. */
#include "walker/live/tests/refusal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned number_of(const char *name)
{
    if (strcmp(name, "openat2") == 0)
        return SYS_openat2;
    return strcmp(name, "perf_event_open") == 0 ? SYS_perf_event_open : SYS_process_vm_writev;
}

int main(int count, char **words)
{
    if (count > 2 && refuse_system_call(number_of(words[1])))
        execvp(words[2], words + 2);
    perror("refusing");
    return EXIT_FAILURE;
}
