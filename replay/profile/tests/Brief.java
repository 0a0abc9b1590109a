import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Brief STEP...: a cheap JVM that can be told from others. The steps "first", "second" and "third"
 * use 50 ms of CPU time in a method of that name. "say" prints the property "word", and "wait"
 * takes a step for each line of the file "input" until that ends. Any other step creates a file.
 */
public final class Brief {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static volatile long sink;

    public static void main(String[] steps) throws IOException {
        for (String step : steps) {
            take(step);
        }
    }

    private static void take(String step) throws IOException {
        switch (step) {
            case "first":
                first();
                break;
            case "second":
                second();
                break;
            case "third":
                third();
                break;
            case "say":
                System.out.println(System.getProperty("word"));
                break;
            case "wait":
                follow();
                break;
            default:
                new File(step).createNewFile();
        }
    }

    private static void follow() throws IOException {
        try (FileInputStream input = new FileInputStream("input")) {
            StringBuilder line = new StringBuilder();
            for (int b; (b = input.read()) >= 0;) {
                if (b == '\n') {
                    take(line.toString());
                    line.setLength(0);
                } else {
                    line.append((char) b);
                }
            }
        }
    }

    private static void first() {
        spin();
    }

    private static void second() {
        spin();
    }

    private static void third() {
        spin();
    }

    private static void spin() {
        long end = THREADS.getCurrentThreadCpuTime() + 50000000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 10000; i++) {
                sink += i;
            }
        }
    }
}
