/* libinterposer.so, once preloaded, notices the calls that a signal handler must not make. */
#ifndef SF_TESTS_INTERPOSER_H
#define SF_TESTS_INTERPOSER_H

void interposer_watch(void);

/* The first such function that this thread called since interposer_watch(), or NULL. */
const char *interposer_verdict(void);

#endif
