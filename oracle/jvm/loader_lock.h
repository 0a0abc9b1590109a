/* The lock that dl_iterate_phdr takes, and so libunwind too. A signal handler that waits for it may
 * wait for ever: its own thread may be halfway through taking it, or hold a lock of malloc's that
 * dlclose needs. So a handler first takes it here, with a time limit. The lock is recursive. */
#ifndef SF_ORACLE_JVM_LOADER_LOCK_H
#define SF_ORACLE_JVM_LOADER_LOCK_H

#include <stdbool.h>

/* Call in Agent_OnLoad. With a C library other than glibc, the other two then do nothing. */
void sf_loader_lock_init(void);

/* If it returns false, do without dl_iterate_phdr, and do not unlock. */
bool sf_loader_try_lock(void);
void sf_loader_unlock(void);

#endif
