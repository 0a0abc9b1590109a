import java.util.Arrays;

/** Together SECONDS WORKLOAD...: runs workloads side by side in one JVM. */
public final class Together {
    public static void main(String[] args) {
        for (String workload : Arrays.copyOfRange(args, 1, args.length)) {
            new Thread(() -> run(workload, args[0]), workload).start();
        }
    }

    private static void run(String workload, String seconds) {
        try {
            Class.forName("surefoot.Run")
                .getMethod("main", String[].class)
                .invoke(null, (Object) new String[] {workload, seconds});
        } catch (ReflectiveOperationException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }
}
