/* A signal handler waits for its code as it does for its data. So what most walks run is laid out
 * together, and away from what few do. */
#ifndef SF_CORE_HINTS_H
#define SF_CORE_HINTS_H

#define SF_USUAL __attribute__((hot))
#define SF_RARE __attribute__((cold, noinline))
#define SF_INLINE static inline __attribute__((always_inline))

#endif
