package surefoot;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;

/** Starts a workload of workloads.tsv or hosted.tsv by name. */
public final class Run {
    private static final String USAGE = "usage: java [FLAGS] -jar workloads.jar NAME [SECONDS]\n"
        + "       java -jar workloads.jar --list";
    private static final int NAME = 0, PROGRAM = 1, MIN_JDK = 2;
    private static final int EXIT_USAGE = 64;

    private Run() {}

    public static void main(String[] args) throws Throwable {
        if (args.length == 1 && args[0].equals("--list")) {
            table("workloads").forEach(System.out::println);
            return;
        }
        if (args.length < 1 || args.length > 2) {
            refuse(USAGE);
        }
        long milliseconds = milliseconds(args.length == 2 ? args[1] : "10");
        Workload workload = create(args[0]);
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        // A timer keeps the clock out of the workload's own stacks.
        Workload.startDaemon("timer", () -> {
            Workload.sleep(milliseconds);
            Workload.stop();
        });
        do {
            workload.round();
        } while (Workload.running());
    }

    /** The feature release of this JVM: 8, 11, 17... */
    static int release() {
        return Integer.parseInt(System.getProperty("java.specification.version").replace("1.", ""));
    }

    static File jar() {
        try {
            return new File(Run.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    static void loadNativeLibrary() {
        System.load(new File(jar().getParentFile(), "libworkloads.so").getPath());
    }

    private static Workload create(String name) throws IOException, ReflectiveOperationException {
        List<String> lines = table("workloads");
        lines.addAll(table("hosted"));
        for (String line : lines) {
            String[] row = line.split("\t");
            if (line.startsWith("#") || !row[NAME].equals(name)) {
                continue;
            }
            if (release() < Integer.parseInt(row[MIN_JDK])) {
                refuse("the workload " + name + " needs JDK " + row[MIN_JDK] + " or later");
            }
            Class<?> program = Class.forName("surefoot." + row[PROGRAM]);
            return (Workload) program.getDeclaredConstructor().newInstance();
        }
        return refuse("no workload is named " + name + "; --list shows them");
    }

    private static long milliseconds(String seconds) {
        if (!seconds.matches("[0-9]+(\\.[0-9]+)?")) {
            refuse(seconds + " is not a number of seconds\n" + USAGE);
        }
        return (long) (Double.parseDouble(seconds) * 1000);
    }

    private static List<String> table(String name) throws IOException {
        try (BufferedReader reader = new BufferedReader(new InputStreamReader(
                 Run.class.getResourceAsStream("/" + name + ".tsv"), StandardCharsets.UTF_8))) {
            return reader.lines().collect(Collectors.toList());
        }
    }

    static <T> T refuse(String message) {
        System.err.println(message);
        System.exit(EXIT_USAGE);
        return null;
    }
}
