/**
 * Leaves the same frames on three threads, run by the interpreter, C1 and C2. Those named TIER hold
 * monitors and values, and those named TIER-blocked wait to enter one of those monitors.
 */
final class Tiers implements Runnable {
    static final class First {}

    static final class Second {}

    static final class Pair { int left; }

    private final First first = new First();
    private final Second second = new Second();
    private final Stage stage = new Stage();
    private final int[] array = new int[3];
    private final String[] words = {};
    private final String secret = System.getenv("SECRET") + " \u00e9\u7dda \"\u001b[2J";
    private final String longText = new String(new char[100]).replace('\0', 'x');
    private int seed = -7;

    synchronized void outer() {
        inlined();
    }

    void inlined() {
        synchronized (first) {
            synchronized (second) {
                stage.callBack(this);
            }
        }
    }

    @Override
    public void run() {
        Stage.sink = values(seed, 1L << 40, 1.5f, -0.1, '\u7dda', true, secret, null);
    }

    long values(int i, long l, float f, double d, char c, boolean z, String s, Object none) {
        byte b = (byte) (i * 20);
        long constant = -5_000_000_000L;
        double real = 0.375;
        String literal = "literal";
        String cut = longText;
        int[] numbers = array;
        Class<?> type = Tiers.class;
        int unused = i + 7;
        Pair pair = new Pair();
        pair.left = i;
        Stage.sink = unused;
        Stage.sink = (long) Nameless.run((short) -i, words, Stage::pass);
        return i + l + (long) (f + d + real) + c + (z ? b : constant) + s.length() + pair.left
            + literal.length() + cut.length() + numbers.length + type.hashCode() + seed
            + (none == null ? 0 : 1);
    }

    long enter(int i, double d) {
        long sum = i + 1L;
        synchronized (second) {
            return sum + i + (long) d + seed;
        }
    }

    private static void stop(String name, int calls) {
        Tiers warm = new Tiers();
        for (int i = 0; i < calls; i++) {
            warm.outer();
            Stage.sink = warm.enter(i, i);
        }
        Tiers tiers = new Tiers();
        Stage.await(Thread.State.WAITING, Stage.start(name, tiers::outer));
        Stage.await(
            Thread.State.BLOCKED, Stage.start(name + "-blocked", () -> tiers.enter(41, 2.5)));
    }

    static void stage() {
        stop("interpreter", 0);
        stop("c1", 600);
        stop("c2", 20_000);
    }
}
