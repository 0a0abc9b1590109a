import java.util.Arrays;

/**
 * Together SECONDS NAME...: runs programs side by side in one JVM. A name is that of a workload or,
 * if it starts with a capital, of a class whose main() takes the seconds.
 */
public final class Together {
    public static void main(String[] args) {
        for (String name : Arrays.copyOfRange(args, 1, args.length)) {
            new Thread(() -> run(name, args[0]), name).start();
        }
    }

    private static void run(String name, String seconds) {
        boolean isClass = Character.isUpperCase(name.charAt(0));
        String[] args = isClass ? new String[] {seconds} : new String[] {name, seconds};
        try {
            Class.forName(isClass ? name : "surefoot.Run")
                .getMethod("main", String[].class)
                .invoke(null, (Object) args);
        } catch (ReflectiveOperationException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }
}
