/* A walk in a signal handler mostly waits for memory, its own code included. */
#ifndef SF_CORE_HINTS_H
#define SF_CORE_HINTS_H

#define SF_CACHE_LINE 64

/* These lay out what most walks run together, and away from what few do. */
#define SF_USUAL __attribute__((hot))
#define SF_RARE __attribute__((cold, noinline))
#define SF_INLINE static inline __attribute__((always_inline))

#endif
