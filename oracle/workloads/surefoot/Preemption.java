package surefoot;

import java.lang.reflect.Method;

/** Virtual threads that the VM unmounts because a monitor is taken, or because they wait on one. */
final class Preemption extends Workload {
    private static final int DEPTH = 12;
    private static final int TURNS = 100;

    private final Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
    private final Object baton = new Object();
    private int entries;
    private int turn;

    Preemption() throws NoSuchMethodException {}

    @Override
    void round() throws ReflectiveOperationException, InterruptedException {
        entries = 0;
        turn = 0;
        Runnable[] tasks = {()
                                -> repeat(this::enterBlock),
            ()
                -> repeat(this::enterMethod),
            () -> repeat(() -> awaitTurn(0)), () -> repeat(() -> awaitTurn(1))};
        Thread[] threads = new Thread[tasks.length];
        for (int i = 0; i < tasks.length; i++) {
            threads[i] = (Thread) start.invoke(null, tasks[i]);
        }
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                interfere();
            }
        }
        check(entries == 2 * TURNS && turn == 2 * TURNS, "every thread to have had its turns");
    }

    /** A monitor may then come free during a freeze, or be taken again before a thaw. */
    private void interfere() throws InterruptedException {
        synchronized (this) {
            Thread.sleep(0, 200_000);
        }
        Thread.sleep(1);
    }

    /** At a depth that varies, so that some callers are still frozen and some are not. */
    private static void repeat(Runnable task) {
        for (int i = 0; i < TURNS; i++) {
            descend(i % DEPTH, task);
        }
    }

    private static void descend(int depth, Runnable task) {
        if (depth > 0) {
            descend(depth - 1, task);
        } else {
            task.run();
        }
    }

    /** Each yields while it owns the monitor, so the other thread blocks on it. */
    private void enterBlock() {
        synchronized (this) {
            entries++;
            Thread.yield();
        }
        Thread.yield();
    }

    private void enterMethod() {
        yieldAsOwner();
        Thread.yield();
    }

    private synchronized void yieldAsOwner() {
        entries++;
        Thread.yield();
    }

    private void awaitTurn(int parity) {
        synchronized (baton) {
            try {
                while (turn % 2 != parity) {
                    baton.wait();
                }
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            turn++;
            baton.notify();
        }
    }
}
