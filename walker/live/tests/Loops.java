import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Loops SECONDS: small loops over the class library, a few frames deep. */
public final class Loops {
    private static volatile long sink;

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000;
        while (System.nanoTime() < end) {
            List<String> words = words(2000);
            words.sort(null);
            sink = count(words).size() + String.join(" ", words).hashCode() + series(5000);
        }
    }

    private static List<String> words(int count) {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            words.add(new StringBuilder("w").append(i * 7919 % 1009).reverse().toString());
        }
        return words;
    }

    private static Map<String, Integer> count(List<String> words) {
        Map<String, Integer> counts = new HashMap<>();
        for (String word : words) {
            counts.merge(word, 1, Integer::sum);
        }
        return counts;
    }

    private static long series(int terms) {
        double sum = 0;
        for (int i = 1; i <= terms; i++) {
            sum += Math.log(i) / i;
        }
        return (long) sum;
    }
}
