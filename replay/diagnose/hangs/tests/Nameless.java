/** Compiled without the names of its variables. Each line says what is left in its slots. */
final class Nameless {
    private Nameless() {}

    static double run(short argument, String[] words, Runnable rest) {
        if (words.length > 0) {
            Object reused = words[0]; // 3: a long, below
            argument += (short) reused.hashCode();
        }
        long wide = 5_000_000_000L + argument; // 3 and 4
        float chosen; // 5
        switch (argument) {
            case 6:
            case 7:
            case 8:
                chosen = 0.25f;
                break;
            default:
                chosen = 2;
        }
        String text = words.length > 9 ? "long" : "short"; // 6
        if (argument > 0) {
            int onePath = argument * 3; // 7: nothing that all paths agree on
            wide -= onePath;
        }
        rest.run();
        return wide + chosen + text.length() + argument + words.length + rest.hashCode();
    }
}
