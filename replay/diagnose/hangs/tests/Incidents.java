import static java.lang.Thread.State.BLOCKED;
import static java.lang.Thread.State.TERMINATED;
import static java.lang.Thread.State.TIMED_WAITING;
import static java.lang.Thread.State.WAITING;

import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Stages hangs, the "common" or the "rare" ones, and comes to rest. A byte of input then starts a
 * safepoint that is never reached. incidents_test.sh has what each thread waits for.
 */
public final class Incidents {
    private static final int JDK =
        Integer.parseInt(System.getProperty("java.specification.version").replace("1.", ""));
    private static final Stage.Meeting INITIALIZERS = new Stage.Meeting(2);
    private static final Stage.Meeting MIXED = new Stage.Meeting(3);
    private static final Object MIXED_MONITOR = new Object();
    private static volatile int lastToSpin;
    private static volatile long punctualTurns;
    private static volatile Object kept;

    private Incidents() {}

    static final class Left {
        static final Object VALUE;

        static {
            Stage.meet(INITIALIZERS);
            VALUE = Right.VALUE;
        }
    }

    static final class Right {
        static final Object VALUE;

        static {
            Stage.meet(INITIALIZERS);
            VALUE = Left.VALUE;
        }
    }

    static final class Mixed {
        static final Object VALUE = cross(new Object(), MIXED, MIXED_MONITOR);
    }

    static class Base { static final Object VALUE = hold(new Object(), Stage::pass); }

    /** Its initialisation has begun, but it has no frame while that of Base runs. */
    static final class Derived extends Base {}

    static final class Pinning { static final Object VALUE = hold(new Object(), Stage::pass); }

    /** Runs the task inside a Lock, or inside any other object's monitor. */
    private static Object hold(Object lock, Runnable task) {
        if (lock instanceof Lock) {
            ((Lock) lock).lock();
            task.run();
        } else {
            synchronized (lock) {
                task.run();
            }
        }
        return lock;
    }

    private static Object cross(Object held, Stage.Meeting meeting, Object wanted) {
        return hold(held, () -> {
            Stage.meet(meeting);
            hold(wanted, Stage::pass);
        });
    }

    private static void cycle(String name, Object a, Object b, Thread.State state, boolean virtual)
        throws Exception {
        Stage.Meeting meeting = new Stage.Meeting(2);
        Stage.Task forwards = () -> cross(a, meeting, b);
        Stage.Task backwards = () -> cross(b, meeting, a);
        Thread one = (virtual ? Stage.startVirtual(name + "-1", forwards)
                              : Stage.start(name + "-1", forwards));
        Thread two = (virtual ? Stage.startVirtual(name + "-2", backwards)
                              : Stage.start(name + "-2", backwards));
        Stage.awaitEnd(meeting);
        Stage.await(state, one, two);
    }

    private static void mixedCycle() {
        Lock lock = new ReentrantLock();
        Thread initializer = Stage.start("mixed-initializer", () -> kept = Mixed.VALUE);
        Thread monitor = Stage.start("mixed-monitor", () -> cross(MIXED_MONITOR, MIXED, lock));
        Stage.start("mixed-lock", () -> hold(lock, () -> {
            Stage.meet(MIXED);
            kept = Mixed.VALUE;
        }));
        Stage.awaitEnd(MIXED);
        Stage.await(BLOCKED, initializer);
        Stage.await(WAITING, monitor);
    }

    private static void common() throws Exception {
        cycle("monitor", new Object(), new Object(), BLOCKED, false);
        cycle("lock", new ReentrantLock(), new ReentrantLock(true), WAITING, false);
        Stage.start("initializer-left", () -> kept = Left.VALUE);
        Stage.start("initializer-right", () -> kept = Right.VALUE);
        Stage.awaitEnd(INITIALIZERS);
        mixedCycle();

        Object shared = Incidents.class;
        Stage.await(TIMED_WAITING, Stage.start("pool-owner", () -> hold(shared, Stage::sleep)));
        for (int i = 0; i < 20; i++) {
            Stage.await(BLOCKED, Stage.start("pool-" + i, () -> hold(shared, Stage::pass)));
        }
        if (JDK >= 24) {
            Stage.await(WAITING, Stage.startVirtual("pinned", () -> kept = Pinning.VALUE));
        } else if (JDK >= 21) {
            Stage.await(
                WAITING, Stage.startVirtual("pinned", () -> hold(new Object(), Stage::pass)));
        }
    }

    private static void readersAndWriters() {
        ReentrantReadWriteLock read = new ReentrantReadWriteLock();
        Stage.await(WAITING, Stage.start("reader-1", () -> hold(read.readLock(), Stage::pass)));
        Stage.await(WAITING, Stage.start("reader-2", () -> hold(read.readLock(), Stage::pass)));
        Stage.await(WAITING, Stage.start("former-reader", () -> {
            read.readLock().lock();
            read.readLock().unlock();
            Stage.pass();
        }));
        Stage.await(WAITING, Stage.start("writer", read.writeLock()::lock));

        ReentrantReadWriteLock upgraded = new ReentrantReadWriteLock();
        Stage.await(WAITING,
            Stage.start("upgrader", () -> hold(upgraded.readLock(), upgraded.writeLock()::lock)));

        ReentrantReadWriteLock written = new ReentrantReadWriteLock();
        Stage.await(TERMINATED, Stage.start("ended", written.writeLock()::lock));
        Stage.await(TIMED_WAITING,
            Stage.start("patient", () -> written.readLock().tryLock(1, TimeUnit.DAYS)));
    }

    private static void waits() {
        Object signal = new Object();
        Thread notified = Stage.start("notified", () -> hold(signal, () -> Stage.waitOn(signal)));
        Stage.await(WAITING, notified);
        Stage.await(
            WAITING, Stage.start("waiting", () -> hold(signal, () -> Stage.waitOn(signal))));
        Stage.await(WAITING, Stage.start("notifier", () -> hold(signal, () -> {
            signal.notify();
            Stage.pass();
        })));
        Stage.await(BLOCKED, notified);
        Stage.await(WAITING, Stage.start("latched", new CountDownLatch(1)::await));

        Object monitor = new Object();
        Thread[] joined = new Thread[1];
        Stage.await(WAITING, Stage.start("joiner", () -> {
            synchronized (monitor) {
                joined[0] = Stage.start("joined", () -> hold(monitor, Stage::pass));
                joined[0].join();
    }
}));
Stage.await(BLOCKED, joined[0]);
}

private static void virtualThreads() throws Exception {
    cycle("virtual-lock", new ReentrantLock(), new ReentrantLock(), WAITING, true);
    Stage.await(
        WAITING, Stage.startVirtual("pinned", () -> Stage.callBackWithoutLock(Stage::pass)));
    cycle("virtual-monitor", new Object(), new Object(), BLOCKED, true);
    Object monitor = new Object();
    Stage.await(WAITING, Stage.startVirtual("virtual-owner", () -> hold(monitor, Stage::pass)));
    Stage.await(BLOCKED, Stage.start("behind-virtual", () -> hold(monitor, Stage::pass)));
    Object signal = new Object();
    Thread notified =
        Stage.startVirtual("virtual-notified", () -> hold(signal, () -> Stage.waitOn(signal)));
    Stage.await(WAITING, notified);
    Stage.await(WAITING, Stage.start("notifier-of-virtual", () -> hold(signal, () -> {
        signal.notify();
        Stage.pass();
    })));
    Stage.await(BLOCKED, notified);
}

private static void rare() throws Exception {
    Tiers.stage();
    readersAndWriters();
    waits();
    Stage.await(WAITING, Stage.start("base", Derived::new));
    Stage.start("derived", Derived::new);
    if (JDK >= 21) {
        virtualThreads();
    }
}

/** C2 puts no poll in counted loops. The volatile store keeps the load of the gate in them. */
private static void spin(int count, ByteBuffer gate, int index, int size) {
spinning:
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            lastToSpin = index;
            if (gate.get(index) != 0) {
                break spinning;
            }
        }
    }
    kept = new byte[size];
}

/** Returns once this very thread is in the loop: until then a safepoint would stop it. */
private static void startSpinner(String name, ByteBuffer gate, int index) throws Exception {
    lastToSpin = -1;
    Stage.start(name, () -> spin(Integer.MAX_VALUE - 5, gate, index, 30 << 20));
    while (lastToSpin != index) {
        Thread.sleep(1);
    }
}

/** Its loop has a poll, so it stops at once. Returns when it no longer waits for the compiler. */
private static void startPunctualThread() throws Exception {
    Stage.start("punctual", () -> {
        while (true) {
            punctualTurns++;
        }
    });
    while (punctualTurns < 1_000_000) {
        Thread.sleep(1);
    }
}

/** Once the first byte of the file "gate" is set, the allocator needs the Heap_lock. */
private static void slowSafepoint() throws Exception {
    ByteBuffer gate;
    try (RandomAccessFile file = new RandomAccessFile("gate", "rw")) {
        gate = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 3);
    }
    gate.put(2, (byte) 1);
    for (int i = 0; i < 20_000; i++) {
        spin(4, gate, 1 + i % 2, 1);
    }
    startPunctualThread();
    startSpinner("spinner", gate, 1);
    if (JDK >= 24) {
        startSpinner("allocator", gate, 0);
    }
    System.gc();
}

public static void main(String[] args) throws Exception {
    Stage.sink = 0;
    if (args[0].equals("common")) {
        common();
    } else {
        rare();
    }
    // Every reference on a stack has now been updated, or left stale, by a collector.
    System.gc();
    if (Stage.rest() >= 0) {
        slowSafepoint();
    }
}
}
