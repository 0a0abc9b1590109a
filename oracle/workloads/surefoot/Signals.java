package surefoot;

/** A busy signal handler on the main thread's stack, above the Java code that it interrupted. */
final class Signals extends Workload {
    static {
        Run.loadNativeLibrary();
    }

    private final Calls calls = new Calls();

    /** Installs the handler, and makes the calling thread the target of interrupt(). */
    private static native void install();

    private static native void interrupt();

    Signals() {
        install();
        startDaemon("interrupter", () -> {
            while (running()) {
                interrupt();
                sleep(1);
            }
        });
    }

    @Override
    void round() {
        calls.round();
    }
}
