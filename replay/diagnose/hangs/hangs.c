#include "replay/diagnose/hangs/hangs.h"

#include "replay/diagnose/frames/frame_reader.h"
#include "replay/diagnose/hangs/steps.h"

bool sf_diagnose_hangs(struct sf_input *input, bool with_locals)
{
    struct sf_stopped_jvm *jvm = sf_as_stopped_jvm(input);
    if (!jvm || input->native_only)
        return !with_locals ||
               sf_input_note(input, "no values are shown: they need a core file or --pid");
    struct sf_inspector *inspector = sf_add_frame_reader(input, with_locals);
    if (!inspector ||
        (inspector->is_collecting &&
         !sf_input_note(input, "the collector may be moving objects, so those that threads hold or "
                               "wait for are unknown")))
        return false;

    struct sf_graph graph;
    sf_graph_init(&graph, jvm, inspector);
    sf_find_java_waits(&graph);
    sf_find_mutex_waits(&graph);
    sf_find_pending_safepoint(&graph);
    sf_find_deadlocks(&graph);
    sf_find_contention(&graph);
    sf_find_pinned_threads(&graph);
    const struct sf_finding *items =
        sf_pool_copy(&input->pool, graph.findings.items, graph.findings.count, sizeof *items);
    input->findings = (struct sf_findings){true, items, items ? graph.findings.count : 0};
    sf_graph_deinit(&graph);
    return !inspector->pool.failed && !input->pool.failed;
}
