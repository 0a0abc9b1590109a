package surefoot;

import java.lang.reflect.Method;

/** Virtual threads that compute without blocking, compute when partly thawed, and only yield. */
final class VirtualThreads extends Workload {
    private static final int DEPTH = 40;

    private final Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);

    VirtualThreads() throws NoSuchMethodException {}

    @Override
    void round() throws ReflectiveOperationException, InterruptedException {
        Runnable[] tasks = {
            () -> compute(40_000), VirtualThreads::dive, VirtualThreads::yieldOften};
        Thread[] threads = new Thread[tasks.length];
        for (int i = 0; i < tasks.length; i++) {
            threads[i] = (Thread) start.invoke(null, tasks[i]);
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void compute(int steps) {
        for (int i = 0; i < steps; i++) {
            sink = i;
        }
    }

    private static void dive() {
        for (int i = 0; i < 100; i++) {
            check(descend(DEPTH) == DEPTH, "every frame to be thawed");
        }
    }

    /** After the yield only the top frames are back, and returns run into the barrier. */
    private static int descend(int depth) {
        if (depth > 0) {
            return descend(depth - 1) + 1;
        }
        Thread.yield();
        compute(400);
        return 0;
    }

    private static void yieldOften() {
        for (int i = 0; i < 500; i++) {
            Thread.yield();
        }
    }
}
