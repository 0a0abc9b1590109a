import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;

/**
 * Busy MILLISECONDS: one thread spends that much CPU time in light(), and another three times as
 * much under hostile names. Busy wait: spins now and then, until its input ends.
 */
public final class Busy {
    private static final String THREAD_NAME =
        "</pre><img src=x onerror=alert(1)>;\n\u001b[2J\ud83d\ude00";
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static volatile long sink;

    public static void main(String[] args) throws Exception {
        if (args[0].equals("wait")) {
            waitBusily();
            return;
        }
        long milliseconds = Long.parseLong(args[0]);
        Thread thread = new Thread(hostileCopy(3 * milliseconds), THREAD_NAME);
        thread.start();
        light(milliseconds);
        thread.join();
        System.out.println("done");
        System.exit(args.length > 1 ? Integer.parseInt(args[1]) : 0);
    }

    private static void light(long milliseconds) {
        spin(milliseconds);
    }

    public static void spin(long milliseconds) {
        long end = THREADS.getCurrentThreadCpuTime() + milliseconds * 1000000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 10000; i++) {
                sink += i;
            }
        }
    }

    private static void waitBusily() throws IOException {
        Thread thread = new Thread(Busy::work, "a worker with a long name");
        thread.setDaemon(true);
        thread.start();
        new File("ready").createNewFile();
        System.in.read();
    }

    private static void work() {
        try {
            while (true) {
                light(20);
                Thread.sleep(20);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static final class Heavy implements Runnable {
        public long milliseconds;

        @Override
        public void run() {
            aNameOfTheSameLengthHere();
        }

        private void aNameOfTheSameLengthHere() {
            spin(milliseconds);
        }
    }

    /** The JVM allows far more in a method's name than javac does. */
    private static Runnable hostileCopy(long milliseconds) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Busy.class.getResourceAsStream("Busy$Heavy.class")) {
            for (int b; (b = in.read()) >= 0;) {
                bytes.write(b);
            }
        }
        byte[] patched = bytes.toString("ISO-8859-1")
                             .replace("aNameOfTheSameLengthHere", "\" onclick='x()' &lt\r\n 42")
                             .getBytes(StandardCharsets.ISO_8859_1);
        Class<?> type = new ClassLoader() {
            Class<?> define() {
                return defineClass(null, patched, 0, patched.length);
            }
        }.define();
        Object heavy = type.getConstructor().newInstance();
        type.getField("milliseconds").setLong(heavy, milliseconds);
        return (Runnable) heavy;
    }
}
