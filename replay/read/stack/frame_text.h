/* One frame as text, which is cut if it does not fit. */
#ifndef SF_REPLAY_READ_STACK_FRAME_TEXT_H
#define SF_REPLAY_READ_STACK_FRAME_TEXT_H

#include "surefoot.h"

/* Enough for any name of a real program. */
#define SF_FRAME_TEXT_SIZE 4096

/* Turns HotSpot's name for a class, in place, into that of Class.getName(). */
void sf_class_name_to_java(char *name);

/* "java.lang.String.compareTo", "JavaThread::run()" or a stub's name; "" if unknown.
 * Not yet cleaned (clean_text.h). */
char *sf_frame_name(const struct sf_frame *frame, const struct sf_description *names, char *out,
                    size_t size);

/* "java.lang.String.compareTo(String.java:1163) @4", or "JavaThread::run()+0x2a (libjvm.so+0x…)".
 * Safe to print. */
char *sf_frame_text(const struct sf_frame *frame, const struct sf_description *names, char *out,
                    size_t size);

/* The frame's kind or compiler, in at most SF_FRAME_LABEL_WIDTH columns: "interpreted", "C2 osr",
 * "stub". */
#define SF_FRAME_LABEL_WIDTH 11
const char *sf_frame_label(const struct sf_frame *frame);

#endif
