import java.io.File;
import java.io.IOException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Starts threads and brings them to rest. incidents.sh keeps the compilers from inlining it. */
public final class Stage {
    static {
        System.loadLibrary("call_back");
    }

    static volatile long sink;

    /** The main thread only warms code up, so nothing here holds it. */
    private static final Thread MAIN = Thread.currentThread();

    /** A body that may be interrupted. */
    interface Task {
        void run() throws Exception;
    }

    /** Lets threads go on once all have come. */
    static final class Meeting {
        private final AtomicInteger absent;
        private final AtomicInteger present;

        Meeting(int count) {
            absent = new AtomicInteger(count);
            present = new AtomicInteger(count);
        }
    }

    synchronized native void callBack(Runnable task);

    static synchronized native void callBackInClassLock(Runnable task);

    static native void callBackWithoutLock(Runnable task);

    static void meet(Meeting meeting) {
        if (Thread.currentThread() == MAIN) {
            return;
        }
        meeting.absent.decrementAndGet();
        while (meeting.absent.get() > 0) {
            LockSupport.parkNanos(1_000_000);
        }
        meeting.present.decrementAndGet();
    }

    static void awaitEnd(Meeting meeting) {
        while (meeting.present.get() > 0) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void pass() {
        while (Thread.currentThread() != MAIN) {
            LockSupport.park();
        }
    }

    static int loopLength() {
        return Thread.currentThread() == MAIN ? 2 : 200_000;
    }

    static void sleep() {
        try {
            while (Thread.currentThread() != MAIN) {
                Thread.sleep(Long.MAX_VALUE);
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void waitOn(Object object) {
        try {
            while (Thread.currentThread() != MAIN) {
                object.wait();
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static Runnable unchecked(Task task) {
        return () -> {
            try {
                task.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        };
    }

    static Thread start(String name, Task task) {
        Thread thread = new Thread(unchecked(task), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Thread startVirtual(String name, Task task) throws ReflectiveOperationException {
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        type.getMethod("name", String.class).invoke(builder, name);
        ThreadFactory factory = (ThreadFactory) type.getMethod("factory").invoke(builder);
        Thread thread = factory.newThread(unchecked(task));
        thread.start();
        return thread;
    }

    static void await(Thread.State state, Thread... threads) {
        for (Thread thread : threads) {
            while (thread.getState() != state) {
                LockSupport.parkNanos(1_000_000);
            }
        }
    }

    /** Creates the file "ready", and returns the next byte of input, or -1 at its end. */
    static int rest() throws IOException {
        new File("ready").createNewFile();
        return System.in.read();
    }
}
