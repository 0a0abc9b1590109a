package surefoot;

import java.util.TreeMap;

/** Compiled code that pushes in mid-body: String.compareTo and the slow subtype check. */
final class Pushes extends Workload {
    interface Left {}

    interface Right {}

    static final class Both implements Left, Right {}

    static final class Reversed implements Right, Left {}

    static final class Third implements Cloneable, Left, Right {}

    private final TreeMap<String, Integer> map = new TreeMap<>();
    private final String[] keys = new String[32];
    private final Object[] objects = {new Both(), new Reversed(), new Third(), "neither"};

    Pushes() {
        for (int i = 0; i < keys.length; i++) {
            // With and without characters beyond Latin-1, for each form of the intrinsic.
            keys[i] =
                "a prefix that fills a vector register or two " + i + (i % 3 == 0 ? "\u03a9" : "");
            map.put(keys[i], i);
        }
    }

    @Override
    void round() {
        for (int i = 0; i < keys.length; i++) {
            check(map.get(keys[i]) == i, "each key's index");
            check(countInterfaces() == 6, "two interfaces on three classes");
        }
    }

    private int countInterfaces() {
        int count = 0;
        for (Object object : objects) {
            count += (object instanceof Left ? 1 : 0) + (object instanceof Right ? 1 : 0);
        }
        return count;
    }
}
