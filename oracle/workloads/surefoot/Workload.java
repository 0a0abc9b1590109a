package surefoot;

/** A program that keeps the main thread in some situation until its time is up. */
abstract class Workload {
    /** Results go here, so that the compilers cannot drop the work. */
    static volatile long sink;

    private static volatile boolean stopped;

    /** One short piece of work. It throws if its result is not what the program was built for. */
    abstract void round() throws Throwable;

    static boolean running() {
        return !stopped;
    }

    static void stop() {
        stopped = true;
    }

    static void check(boolean condition, String expectation) {
        if (!condition) {
            throw new AssertionError("expected " + expectation);
        }
    }

    static Thread startDaemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void sleep(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
