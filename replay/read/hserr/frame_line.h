/* Frames and methods as HotSpot prints them. The strings of a result are cut out of the line. */
#ifndef SF_REPLAY_READ_HSERR_FRAME_LINE_H
#define SF_REPLAY_READ_HSERR_FRAME_LINE_H

#include "replay/read/stack/stack.h"

/* A frame of that kind about which nothing else is known. */
struct sf_stack_frame sf_blank_frame(enum sf_frame_kind kind);

/* A line under "Native frames:" or "Java frames:". */
bool sf_parse_frame(char *line, struct sf_stack_frame *frame);

/* Splits "java.util.Map::get" or "java.util.Map.get" into class and name. */
bool sf_parse_method_name(char *text, struct sf_description *names);

/* "c1", "C2" or "jvmci", in any case. Sets the tier too where there is only one. */
void sf_parse_compiler(const char *name, struct sf_frame *frame);

/* Drops the C++ class before a stub's name, as the walker's names have none. */
const char *sf_stub_name(char *text);

#endif
