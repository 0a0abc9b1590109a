import java.io.File;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/**
 * Brings threads to rest in every state, creates the file "ready", and waits for its input to end.
 * System properties add to that:
 *
 * <ul>
 *   <li>threads=N: that many more parked threads
 *   <li>virtual=N: that many parked virtual threads, and one that sleeps, spins or has ended
 *   <li>overflow=KB: a thread with such a stack, parked where it overflowed
 *   <li>garbage=MB: so much live data in the heap
 *   <li>faults=true: a thread that takes one SIGSEGV after another
 * </ul>
 */
public final class Stopped {
    private static final Object LOCK = new Object();
    private static final List<Object> KEPT = new ArrayList<>();
    private static volatile long sink;
    private static volatile boolean spinning;

    private Stopped() {}

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) {
            compiled(false);
        }
        for (int i = Integer.getInteger("garbage", 0) * 4; i > 0; i--) {
            KEPT.add(filledArray());
        }
        start("sleeping", Thread.State.TIMED_WAITING, 0, Stopped::sleepInLock);
        start("blocked", Thread.State.BLOCKED, 0, Stopped::sleepInLock);
        start("compiled", Thread.State.WAITING, 0, () -> compiled(true));
        start("gr\u00f6\u00dfe", Thread.State.WAITING, 0, Stopped::park);
        start("\u7dda \ud83d\ude00 \u001b[2J", Thread.State.WAITING, 0, Stopped::park);
        start("secret keeper", Thread.State.WAITING, 0, () -> keep(System.getenv("SECRET")));
        for (int i = Integer.getInteger("threads", 0); i > 0; i--) {
            start("parked-" + i, Thread.State.WAITING, 0, () -> descend(10));
        }
        if (Integer.getInteger("overflow") != null) {
            long size = Integer.getInteger("overflow") * 1024L;
            start("overflowed", Thread.State.WAITING, size, Stopped::overflow);
        }
        if (Integer.getInteger("virtual") != null) {
            startVirtualThreads(Integer.getInteger("virtual"));
        }
        if (Boolean.getBoolean("faults")) {
            start("faulting", Thread.State.RUNNABLE, 0, Stopped::fault);
        }
        new File("ready").createNewFile();
        while (System.in.read() >= 0) {
            sink++;
        }
    }

    private static byte[] filledArray() {
        byte[] array = new byte[(1 << 18) - 64];
        java.util.Arrays.fill(array, (byte) 1);
        return array;
    }

    private static void start(String name, Thread.State state, long stackSize, Runnable task)
        throws InterruptedException {
        Thread thread = new Thread(null, task, name, stackSize);
        thread.setDaemon(true);
        thread.start();
        await(thread, state);
    }

    private static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    private static ThreadFactory virtual(String name) throws Exception {
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        type.getMethod("name", String.class).invoke(builder, name);
        return (ThreadFactory) type.getMethod("factory").invoke(builder);
    }

    private static Thread startVirtual(String name, Runnable task) throws Exception {
        Thread thread = virtual(name).newThread(task);
        thread.start();
        return thread;
    }

    private static Thread startInExecutor(String name, Runnable task) throws Exception {
        ThreadFactory factory = virtual(name);
        Thread[] made = new Thread[1];
        ThreadFactory recording = body -> made[0] = factory.newThread(body);
        Method create = Executors.class.getMethod("newThreadPerTaskExecutor", ThreadFactory.class);
        ((Executor) create.invoke(null, recording)).execute(task);
        return made[0];
    }

    private static void startVirtualThreads(int count) throws Exception {
        for (int i = 0; i < count; i++) {
            int depth = i % 7;
            await(startVirtual("virtual-" + i, () -> descend(depth)), Thread.State.WAITING);
        }
        await(startInExecutor("virtual-sleeping", Stopped::sleep), Thread.State.TIMED_WAITING);
        Thread ending = startVirtual("virtual-ended", LockSupport::park);
        await(ending, Thread.State.WAITING);
        // This leaves old copies of the threads in the heap, where all of them are parked.
        System.gc();
        LockSupport.unpark(ending);
        ending.join();
        startVirtual("virtual-spinning", Stopped::spin);
        while (!spinning) {
            Thread.sleep(1);
        }
    }

    private static void spin() {
        for (spinning = true; spinning;) {
            sink++;
        }
    }

    private static void park() {
        while (true) {
            LockSupport.park();
        }
    }

    private static void sleep() {
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void sleepInLock() {
        synchronized (LOCK) {
            sleep();
        }
    }

    private static void compiled(boolean stay) {
        inlined(stay);
    }

    private static void inlined(boolean stay) {
        opaque(stay);
    }

    private static void opaque(boolean stay) {
        if (stay) {
            park();
        }
    }

    private static void descend(int depth) {
        if (depth == 0) {
            park();
        }
        descend(depth - 1);
    }

    private static void overflow() {
        try {
            overflow();
        } catch (StackOverflowError e) {
            park();
        }
    }

    /** Holds the secret on the stack, in the heap and in a field. */
    private static void keep(String secret) {
        long word = 0;
        for (int i = 0; secret != null && i < Long.BYTES; i++) {
            word |= (long) secret.charAt(i) << (8 * i);
        }
        KEPT.add(secret);
        park();
        sink = word;
    }

    private static int length(int[] array) {
        return array.length;
    }

    /** The interpreter finds each null by the fault that it causes. */
    private static void fault() {
        while (true) {
            try {
                length(null);
            } catch (NullPointerException e) {
                sink++;
            }
        }
    }
}
