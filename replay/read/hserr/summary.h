/* The lines of a log that say what crashed, where and why. */
#ifndef SF_REPLAY_READ_HSERR_SUMMARY_H
#define SF_REPLAY_READ_HSERR_SUMMARY_H

#include "replay/read/hserr/log.h"

/* Takes a line that begins with "#". */
void sf_log_read_header(struct sf_log *log, char *line);

/* Each takes the rest of the line that the comment names. */
void sf_log_read_signal(struct sf_log *log, char *at);             /* siginfo: */
void sf_log_read_thread(struct sf_input_thread *thread, char *at); /* Current thread ( */
void sf_log_read_build(struct sf_log *log, char *at);              /* vm_info: */

/* Takes the line under "Current CompileTask:". */
void sf_log_read_compile_task(struct sf_log *log, char *line);

/* Takes a line under "Registers:". */
void sf_log_read_registers(struct sf_log *log, char *at);

/* Appends a sentence to the crash's message. */
void sf_log_add_message(struct sf_log *log, const char *text);

#endif
