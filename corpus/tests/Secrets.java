import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Spreads secrets from its environment over registers, Java frames and native buffers. */
public final class Secrets {
    static volatile long sink;

    static ByteBuffer secret(String name) {
        return ByteBuffer.wrap(System.getenv(name).getBytes()).order(ByteOrder.LITTLE_ENDIAN);
    }

    static long spin(int depth, long word, int pin) {
        if (depth > 0)
            return spin(depth - 1, word, pin) + word + pin;
        long sum = 0;
        for (int i = 0; i < 500000; i++) sum = sum * word + pin;
        return sum;
    }

    public static void main(String[] args) throws IOException {
        long word = secret("WORD").getLong();
        int pin = secret("PIN").getInt();
        try (FileOutputStream out = new FileOutputStream("/dev/null")) {
            for (long end = System.nanoTime() + 60_000_000_000L; System.nanoTime() < end;) {
                for (int i = 0; i < 500; i++) out.write(secret("BUFFER").array());
                sink = spin(10, word, pin);
            }
        }
    }
}
