/* What the writers of profiles are given, and how they name frames. */
#ifndef SF_REPLAY_PROFILE_SAMPLE_H
#define SF_REPLAY_PROFILE_SAMPLE_H

#include "surefoot_agent.h"

#include <stdio.h>

/* Shared by the thread's samples, and kept until the writer is destroyed. Its name may change. */
struct sf_profiled_thread {
    int32_t tid;
    int64_t java_id; /* 0 unless it is known as a Java thread */
    char *name;
};

struct sf_sample {
    /* A frame may have only its kind, flags, cause, compiler, bci (or -1) and names, and no file.
     */
    const struct surefoot_trace *trace;
    const struct sf_profiled_thread *thread;
    uint32_t intervals; /* of CPU time; 0 for a request that the program made itself */
};

struct sf_profile_settings {
    FILE *file;
    const char *title;
    uint32_t interval_us;
    bool by_thread;
};

/* All return NULL or false if memory ran out. Failed writes show in ferror(). */
struct sf_profile_format {
    const char *extension;
    bool shows_only_names; /* of Java frames: no signature, file or line */
    void *(*create)(const struct sf_profile_settings *settings);
    bool (*add)(void *writer, const struct sf_sample *sample);
    bool (*finish)(void *writer);
    void (*destroy)(void *writer);
};

extern const struct sf_profile_format sf_collapsed_format, sf_flame_graph_format, sf_jfr_format;

/* The letters are those of flame_graph.html. */
enum sf_category {
    SF_CATEGORY_JAVA = 'j',
    SF_CATEGORY_STUB = 's',
    SF_CATEGORY_VM = 'v',
    SF_CATEGORY_NATIVE = 'n',
    SF_CATEGORY_BROKEN = 'b',
    SF_CATEGORY_THREAD = 't',
    SF_CATEGORY_APPROXIMATE = 'a',
};

enum sf_category sf_category_of(const struct surefoot_frame *frame);

/* A frame of its own, so that the names of methods stay as they are. */
#define SF_APPROXIMATE_MARK "[approximate]"

/* Whether the mark goes between this frame and those that are inlined in it: they come from the
 * PcDesc of a safepoint that may be far from the pc. */
bool sf_has_borrowed_callees(const struct surefoot_trace *trace, size_t index);

/* A frame that is not Java, as "JavaThread::run", "[libz.so.1]" or "[gap: unknown_code]". The
 * result is not yet cleaned (clean_text.h), and may or may not be in `out`. */
const char *sf_routine_name(const struct surefoot_frame *frame, char *out, size_t size);

#endif
