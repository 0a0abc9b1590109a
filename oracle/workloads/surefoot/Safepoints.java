package surefoot;

/** Compiled code that another thread keeps stopping at its loop and return polls. */
final class Safepoints extends Workload {
    private final Calls calls = new Calls();

    Safepoints() {
        startDaemon("dumper", () -> {
            while (running()) {
                sink = Thread.getAllStackTraces().size();
            }
        });
    }

    @Override
    void round() {
        calls.round();
        for (long i = 0; i < 500; i++) {
            sink = i;
        }
    }
}
