import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Spreads secrets from its environment over registers, frames, stack chunks and native buffers. */
public final class Secrets {
    static volatile long sink;

    static ByteBuffer secret(String name) {
        return ByteBuffer.wrap(System.getenv(name).getBytes()).order(ByteOrder.LITTLE_ENDIAN);
    }

    static long spin(int depth, long word, int pin) {
        if (depth > 0)
            return spin(depth - 1, word, pin) + word + pin;
        // On a virtual thread, this copies the frames into the heap.
        if (Thread.currentThread().isDaemon())
            Thread.yield();
        long sum = 0;
        for (int i = 0; i < 500000; i++) sum = sum * word + pin;
        return sum;
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        long word = secret("WORD").getLong();
        int pin = Integer.parseInt(System.getenv("PIN"), 16);
        Runnable task = () -> {
            while (true) sink = spin(10, word, pin);
        };
        try {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        } catch (NoSuchMethodException beforeVirtualThreads) {
            new Thread(task).start();
        }
        try (FileOutputStream out = new FileOutputStream("/dev/null")) {
            for (long end = System.nanoTime() + 60_000_000_000L; System.nanoTime() < end;) {
                for (int i = 0; i < 500; i++) out.write(secret("BUFFER").array());
                sink = spin(10, word, pin);
            }
        }
        System.exit(0);
    }
}
