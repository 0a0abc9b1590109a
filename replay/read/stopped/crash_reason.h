/* What the JVM and its libraries have left in memory about why the process ends. */
#ifndef SF_REPLAY_READ_STOPPED_CRASH_REASON_H
#define SF_REPLAY_READ_STOPPED_CRASH_REASON_H

#include "replay/read/stopped/stopped_jvm.h"

/* Each fills in its part of jvm->crash, and returns false if there is none. */

/* A failed check or a lack of memory that HotSpot is reporting. It takes libjvm's symbols. */
bool sf_read_jvm_error(struct sf_stopped_jvm *jvm);

/* What glibc printed before it aborted the thread that has this stack. */
bool sf_read_libc_message(struct sf_stopped_jvm *jvm, const struct sf_stack *stack);

/* The C++ exception for which that thread has called std::terminate(). */
bool sf_read_uncaught_exception(struct sf_stopped_jvm *jvm, const struct sf_stack *stack);

/* The method that a compiler thread is working on. */
bool sf_read_compile_task(struct sf_stopped_jvm *jvm, const struct sf_input_thread *thread);

/* Reads as much of a C string as is there and fits, as one line. False if that is nothing. */
bool sf_read_message(const struct sf_memory *memory, uint64_t address, char *out, size_t size);

#define SF_MESSAGE_SIZE 1024

#endif
