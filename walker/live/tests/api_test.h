/* What the native methods of ApiTest.java and its parts share. */
#ifndef SF_TESTS_API_TEST_H
#define SF_TESTS_API_TEST_H

#include "walker/live/tests/test_agent.h"

size_t count_frames(const struct surefoot_trace *trace, const char *class_name, const char *name);

#endif
