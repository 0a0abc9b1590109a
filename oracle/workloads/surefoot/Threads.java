package surefoot;

/** Threads that start and end, and native threads that attach and detach. */
final class Threads extends Workload {
    static {
        Run.loadNativeLibrary();
    }

    private static volatile int visits;

    /** Starts a native thread that attaches, calls visit() and detaches, that many times. */
    private static native void attachRepeatedly(int times);

    private static void visit() {
        visits++;
    }

    @Override
    void round() throws InterruptedException {
        visits = 0;
        startDaemon("short-lived", Threads::visit).join();
        attachRepeatedly(3);
        check(visits == 4, "four visits");
    }
}
