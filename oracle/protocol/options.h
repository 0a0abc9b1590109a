/* The probe's options. They are passed in shared memory, so they hold no pointer. */
#ifndef SF_ORACLE_PROTOCOL_OPTIONS_H
#define SF_ORACLE_PROTOCOL_OPTIONS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct sf_probe_options {
    bool step;      /* single-step, in place of sampling */
    bool recording; /* `record`, which wants a variety of snapshots; otherwise `verify` */
    bool keep;      /* snapshots are wanted, for a pack or to be shown */
    bool skip_agct; /* on a JVM that it crashes */
    uint64_t limit; /* samples or steps after which to stop, or 0 */
    uint64_t seed;
    uint32_t delay_us;            /* of CPU time, before the first burst of steps */
    uint32_t interval_us;         /* between samples */
    char guest_library[PATH_MAX]; /* --walker; or empty */
    char guest_symbol[256];
    bool command_starts_guest; /* with an -agentpath of its own */
};

#endif
