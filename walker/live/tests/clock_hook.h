/* A library to preload. It lets a test run inside System.currentTimeMillis(), which compiled code
 * calls as a leaf: the thread stays in Java, and has no anchor. */
#ifndef SF_TESTS_CLOCK_HOOK_H
#define SF_TESTS_CLOCK_HOOK_H

/* Calls the function once, when this thread next asks for the time of day. */
void hook_next_clock_call(void (*function)(void));

#endif
