import java.io.File;
import java.util.ArrayList;
import java.util.List;

/**
 * Incident LIBRARY NAME: loads the library and deletes it if its name ends in .tmp, then crashes.
 */
public final class Incident {
    private static native void stage(String name);

    private static int hot(int number) {
        return number * 31;
    }

    public static void main(String[] arguments) {
        File library = new File(arguments[0]);
        System.load(library.getAbsolutePath());
        if (library.getName().endsWith(".tmp") && !library.delete())
            throw new IllegalStateException("cannot delete " + library);

        if (arguments[1].equals("out_of_memory")) {
            List<byte[]> hoard = new ArrayList<>();
            while (hoard.add(new byte[1 << 20])) {
            }
        } else if (arguments[1].equals("compiler")) {
            for (int i = 0; i < 100_000; i++) hot(i);
        } else if (arguments[1].equals("exception")) {
            throw new ArithmeticException();
        } else {
            stage(arguments[1]);
        }
    }
}
