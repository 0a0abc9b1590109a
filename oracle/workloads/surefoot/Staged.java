package surefoot;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Brings threads to rest in known states, and then creates the file "ready". */
public final class Staged {
    private static final int QUIET_POLLS = 3;
    private static final int LIFE_MILLISECONDS = 300_000;

    private static final Object MONITOR = new int[0], OTHER_MONITOR = new long[0];
    private static final Lock LOCK = new ReentrantLock();
    private static final ReadWriteLock SHARED = new ReentrantReadWriteLock();

    private Staged() {}

    private static native void letSiblingsTrace();

    public static void main(String[] args) throws Exception {
        Run.loadNativeLibrary();
        letSiblingsTrace();
        start("holder", Thread.State.WAITING, () -> interpreted(42));
        start("compiled holder", Thread.State.WAITING, () -> compiled("known"));
        start("blocked", Thread.State.BLOCKED, () -> interpreted(0));
        start("parked", Thread.State.WAITING, LOCK::lock);
        start("writer", Thread.State.WAITING, SHARED.writeLock()::lock);
        start("waiting", Thread.State.WAITING, Staged::awaitNotification);
        start("initialiser", Thread.State.WAITING, () -> Endless.use());
        start("class user", null, () -> Endless.use());
        if (Run.release() >= 21) {
            Thread virtual = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                                 .invoke(null, (Runnable) Staged::rest);
            virtual.setName("unmounted");
            while (virtual.getState() != Thread.State.WAITING) {
                Workload.sleep(1);
            }
        }
        new File("ready").createNewFile();
        Workload.sleep(LIFE_MILLISECONDS);
    }

    /** A thread that waits for a class has no state to show it, so the kernel is asked too. */
    private static void start(String name, Thread.State state, Runnable task) throws Exception {
        CompletableFuture<Path> status = new CompletableFuture<>();
        Thread thread = Workload.startDaemon(name, () -> {
            status.complete(ownStatus());
            task.run();
        });
        for (int polls = 0; polls < QUIET_POLLS; Workload.sleep(5)) {
            String line = new String(Files.readAllBytes(status.get()), StandardCharsets.ISO_8859_1);
            boolean rests = line.contains(") S ") && (state == null || thread.getState() == state);
            polls = rests ? polls + 1 : 0;
        }
    }

    private static Path ownStatus() {
        try {
            return Paths.get("/proc/thread-self/stat").toRealPath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void interpreted(int number) {
        synchronized (MONITOR) {
            LOCK.lock();
            SHARED.readLock().lock();
            rest();
        }
        Workload.sink = number;
    }

    private static void compiled(String text) {
        synchronized (OTHER_MONITOR) {
            rest();
        }
        Workload.sink = text.length();
    }

    private static synchronized void awaitNotification() {
        try {
            while (Workload.running()) {
                Staged.class.wait();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void rest() {
        while (Workload.running()) {
            LockSupport.park();
        }
    }

    private static final class Endless {
        static {
            rest();
        }

        static void use() {}
    }
}
