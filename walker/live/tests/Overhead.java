import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import javax.tools.ToolProvider;

/**
 * Overhead SECONDS SUREFOOT SOURCE...: compiles the sources over and over, into the working folder.
 * Once warm, it has itself profiled for every other second, and prints how much longer that makes
 * a compilation. With "-" for SUREFOOT, it prints its resident pages at the end instead.
 */
public final class Overhead {
    private static final long SECOND = 1000000000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final List<String> OPTIONS =
        new ArrayList<>(Arrays.asList("-proc:none", "-d", "."));

    public static void main(String[] args) throws Exception {
        long seconds = Long.parseLong(args[0]);
        OPTIONS.addAll(Arrays.asList(args).subList(2, args.length));
        compileFor(seconds * SECOND);
        if (args[1].equals("-")) {
            System.out.println(
                Files.readAllLines(Paths.get("/proc/self/statm")).get(0).split(" ")[1]);
            return;
        }
        List<Double> ratios = new ArrayList<>();
        double before = compileFor(SECOND);
        for (int i = 0; i < seconds; i++) {
            Process profiler = attach(args[1]);
            double profiled = compileFor(SECOND);
            profiler.destroy();
            profiler.waitFor();
            double after = compileFor(SECOND);
            ratios.add(100 * (2 * profiled / (before + after) - 1));
            before = after;
        }
        Collections.sort(ratios);
        int count = ratios.size();
        System.out.printf("%+.2f%% CPU time at a 10 ms interval (quartiles %+.2f%% and %+.2f%%)%n",
            ratios.get(count / 2), ratios.get(count / 4), ratios.get(3 * count / 4));
    }

    private static Process attach(String surefoot) throws IOException {
        String pid = new File("/proc/self").getCanonicalFile().getName();
        Process profiler =
            new ProcessBuilder(surefoot, "profile", "-o", "overhead.collapsed", "--pid", pid)
                .start();
        byte[] message = new byte[200];
        String text = new String(message, 0, profiler.getErrorStream().read(message), "UTF-8");
        if (!text.contains("sampling JVM")) {
            throw new IOException(text);
        }
        return profiler;
    }

    /** Returns this thread's CPU time for one compilation. */
    private static double compileFor(long nanoseconds) {
        long end = System.nanoTime() + nanoseconds;
        long start = THREADS.getCurrentThreadCpuTime();
        int rounds = 0;
        do {
            if (ToolProvider.getSystemJavaCompiler().run(
                    null, null, null, OPTIONS.toArray(new String[0]))
                != 0) {
                throw new IllegalArgumentException("the sources do not compile");
            }
            rounds++;
        } while (System.nanoTime() < end);
        return (double) (THREADS.getCurrentThreadCpuTime() - start) / rounds;
    }
}
