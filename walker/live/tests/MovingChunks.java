import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;

/**
 * MovingChunks SECONDS: virtual threads run native code with most of their frames frozen, while the
 * collector keeps moving the chunks that hold those frames. It needs JDK 21.
 */
public final class MovingChunks {
    private static final int THREADS = 6, YOUNG_OBJECTS = 4000, NATIVE_CALLS = 300;
    private static final File ROOT = new File("/");
    private static volatile Object sink;

    public static void main(String[] args) throws ReflectiveOperationException {
        long end = System.nanoTime() + Integer.parseInt(args[0]) * 1000000000L;
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Thread[] threads = new Thread[THREADS];
        for (int round = 0; System.nanoTime() < end; round++) {
            for (int i = 0; i < THREADS; i++) {
                int depth = 20 + 5 * i;
                Runnable work = i == 0 ? MovingChunks::block : MovingChunks::callNativeCode;
                if (threads[i] == null || !threads[i].isAlive()) {
                    threads[i] = (Thread) start.invoke(null, (Runnable) () -> descend(depth, work));
                }
            }
            for (int i = 0; i < YOUNG_OBJECTS; i++) {
                sink = new byte[1000];
            }
            if (round % 8 == 0) {
                System.gc();
            }
        }
    }

    /** A yield after a collection starts a new chunk, so the frames come to lie in several. */
    private static void descend(int depth, Runnable work) {
        if (depth % 10 == 0) {
            Thread.yield();
            work.run();
        }
        if (depth > 0) {
            descend(depth - 1, work);
        }
    }

    private static void callNativeCode() {
        for (int i = 0; i < NATIVE_CALLS; i++) {
            ROOT.exists();
        }
    }

    /** Stays mounted, and in read(), for whole collections. ZGC leaves such a stack as it is. */
    private static void block() {
        try (InputStream output = new ProcessBuilder("sleep", "0.2").start().getInputStream()) {
            output.read();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
