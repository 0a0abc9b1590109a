/* refusing process_vm_writev|perf_event_open COMMAND...: runs it with that system call refused. */
#include "walker/live/tests/refusal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **words)
{
    if (count > 2 &&
        refuse_system_call(strcmp(words[1], "perf_event_open") == 0 ? SYS_perf_event_open
                                                                    : SYS_process_vm_writev))
        execvp(words[2], words + 2);
    perror("refusing");
    return EXIT_FAILURE;
}
