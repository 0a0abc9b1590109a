/* A JVM that a test starts, stops and reads. */
#ifndef SF_CORPUS_TESTS_JVM_H
#define SF_CORPUS_TESTS_JVM_H

#include "corpus/snapshot.h"
#include "walker/api/hotspot.h"
#include "walker/api/image.h"

struct test_jvm {
    pid_t pid;
    struct sf_module_list *modules;
    struct sf_target target;
    struct sf_vm vm;
};

/* Runs $JAVA_HOME/bin/java with these arguments. Returns with the JVM started and stopped. */
void jvm_start(struct test_jvm *jvm, const char *const *arguments);
void jvm_end(struct test_jvm *jvm);

/* Lets the JVM run for a moment, and stops it again. */
void jvm_advance(struct test_jvm *jvm, unsigned milliseconds);

/* The process's first thread, then each Java thread. Returns how many there are, up to `limit`. */
size_t jvm_threads(struct test_jvm *jvm, struct sf_snapshot *snapshots, size_t limit);

#endif
