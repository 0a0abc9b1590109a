import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Weights MILLISECONDS STEP...: each step uses that much CPU time, in a method of the same name or
 * in a neighbour. -Dlife=MICROSECONDS is the CPU time of each short thread.
 */
public final class Weights {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final int LIFE = Integer.getInteger("life", 5000);
    private static volatile long sink;

    private static void spin(long microseconds) {
        long end = THREADS.getCurrentThreadCpuTime() + microseconds * 1000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 20000; i++) {
                sink += i;
            }
        }
    }

    private static void inJava(int milliseconds) {
        spin(milliseconds * 1000L);
    }

    private static void inKernel(int milliseconds) throws IOException {
        long end = THREADS.getCurrentThreadCpuTime() + milliseconds * 1000000L;
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 16);
        try (FileChannel random = new FileInputStream("/dev/urandom").getChannel()) {
            while (THREADS.getCurrentThreadCpuTime() < end) {
                buffer.clear();
                random.read(buffer);
            }
        }
    }

    private static void inShortJavaThread() {
        spin(LIFE);
    }

    private static void inLongThread() {
        while (true) {
            sink++;
        }
    }

    private static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Surefoot's own threads open a file or two for a moment. */
    private static void expectNoDescriptorsFor(int threads) throws InterruptedException {
        int before = new File("/proc/self/fd").list().length;
        CountDownLatch started = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            start(() -> {
                started.countDown();
                while (true) {
                    LockSupport.park();
                }
            });
        }
        started.await();
        int opened = new File("/proc/self/fd").list().length - before;
        if (opened > 10) {
            throw new AssertionError(threads + " threads keep " + opened + " descriptors");
        }
    }

    private static void take(String step, int milliseconds) throws Exception {
        int shortThreads = milliseconds * 1000 / LIFE;
        switch (step) {
            case "inJava":
                inJava(milliseconds);
                break;
            case "inKernel":
                inKernel(milliseconds);
                break;
            case "shortJavaThreads":
                for (int i = 0; i < shortThreads; i++) {
                    start(Weights::inShortJavaThread).join();
                }
                break;
            case "shortNativeThreads":
                Neighbours.shortThreads(shortThreads, LIFE);
                break;
            case "blockedThread":
                Neighbours.blockedThread(milliseconds);
                break;
            case "startLongThread":
                start(Weights::inLongThread);
                break;
            case "idleThreads":
                expectNoDescriptorsFor(300);
                break;
            default:
                Neighbours.end(step);
        }
    }

    public static void main(String[] args) throws Exception {
        for (String step : Arrays.copyOfRange(args, 1, args.length)) {
            take(step, Integer.parseInt(args[0]));
        }
    }
}
