import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import javax.tools.ToolProvider;

/**
 * Overhead SECONDS LIBRARY SOURCE...: compiles the sources over and over, into the working folder,
 * under `surefoot profile`. Once warm, it has LIBRARY switch the ticks for each compilation, and
 * prints how much longer they make one. With "-" for LIBRARY, it prints its resident pages instead.
 */
public final class Overhead {
    private static final long SECOND = 1000000000;
    private static final int PARENT_IN_STAT = 3;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final List<String> OPTIONS =
        new ArrayList<>(Arrays.asList("-proc:none", "-d", "."));

    private static native void setSampled(boolean isSampled);

    public static void main(String[] args) throws Exception {
        long duration = Long.parseLong(args[0]) * SECOND;
        OPTIONS.addAll(Arrays.asList(args).subList(2, args.length));
        compileFor(duration / 2);
        long helpersBefore = helpersTime();
        long spent = compileFor(duration / 2);
        double helpersShare = (double) (helpersTime() - helpersBefore) / spent;
        if (args[1].equals("-")) {
            System.out.println(word(Paths.get("/proc/self/statm"), 1));
            return;
        }
        System.load(args[1]);
        List<Double> ratios = new ArrayList<>();
        for (long end = System.nanoTime() + 3 * duration; System.nanoTime() < end;) {
            ratios.add(compileBothWays());
        }
        System.out.printf("%s CPU time at a 10 ms interval; other threads take %.2f%% of a core%n",
            summary(ratios), 100 * helpersShare);
    }

    private static long compileFor(long duration) {
        long start = System.nanoTime();
        while (System.nanoTime() < start + duration) {
            compile();
        }
        return System.nanoTime() - start;
    }

    /** The CPU time of the agent's threads, and of the command that started this JVM. */
    private static long helpersTime() throws IOException {
        Path self = Paths.get("/proc/self");
        List<Path> threads = new ArrayList<>();
        Files.list(self.resolve("task")).forEach(threads::add);
        threads.add(Paths.get("/proc", word(self.resolve("stat"), PARENT_IN_STAT)));
        long time = 0;
        for (Path thread : threads) {
            try {
                if (word(thread.resolve("comm"), 0).startsWith("surefoot")) {
                    time += Long.parseLong(word(thread.resolve("schedstat"), 0));
                }
            } catch (NoSuchFileException ended) {
                continue;
            }
        }
        return time;
    }

    private static String word(Path file, int index) throws IOException {
        return Files.readAllLines(file).get(0).split(" ")[index];
    }

    /** The time with samples over that without, in random order. */
    private static double compileBothWays() {
        boolean isSampledFirst = Math.random() < 0.5;
        setSampled(isSampledFirst);
        double first = compile();
        setSampled(!isSampledFirst);
        double second = compile();
        return isSampledFirst ? first / second : second / first;
    }

    /** The median, and the ranks around it that hold the true one with 95% confidence. */
    private static String summary(List<Double> ratios) {
        Collections.sort(ratios);
        int middle = ratios.size() / 2;
        int margin = Math.min((int) Math.sqrt(ratios.size()), (ratios.size() - 1) / 2);
        return String.format("%+.2f%% (%+.2f to %+.2f)", 100 * ratios.get(middle) - 100,
            100 * ratios.get(middle - margin) - 100, 100 * ratios.get(middle + margin) - 100);
    }

    /** Returns the CPU time that this thread took. */
    private static long compile() {
        long start = THREADS.getCurrentThreadCpuTime();
        if (ToolProvider.getSystemJavaCompiler().run(
                null, null, null, OPTIONS.toArray(new String[0]))
            != 0) {
            throw new IllegalArgumentException("the sources do not compile");
        }
        return THREADS.getCurrentThreadCpuTime() - start;
    }
}
