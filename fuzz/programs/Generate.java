import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Usage: java Generate.java SEED FOLDER. Writes FOLDER/Program.java, a random Java 8 program that
 * runs for as many seconds as its argument says, and FOLDER/flags, random JVM flags for it.
 */
public final class Generate {
    private static final int METHODS = 24;
    private static final String[] TYPES = {"int", "long", "double", "float", "Object"};

    /** In these, @C is a call, @E an int expression, @S a statement and @V a fresh variable. */
    private static final String[] STATEMENTS = {
        "x += @C;",
        "x += @C + @C;",
        "x ^= @E;",
        "if ((x & 3) == 0) { @S } else { @S }",
        "if (round % 1999 == 1998) { @S }",
        "for (int @V = 0; @V < (x & 7); @V++) { @S }",
        "for (int @V = 0; @V < (round % 97 == 0 ? 3000 : 2); @V++) x += @V * x;",
        "switch (x & 7) { case 0: @S case 1: x++; break; case 2: @S break; case 3: x--; case 4: x *= 3; break; case 5: x += 9; break; default: @S }",
        "synchronized (OBJECTS[x & 3]) { @S }",
        "try { @S @S } catch (RuntimeException @V) { x++; }",
        "try { @S } finally { x += @E; }",
        "if ((x & 63) == 1) throw new IllegalStateException();",
        "if ((x & 15) == 2) throw READY;",
        "sink = new int[x & 3][2][x & 1];",
        "sink = new long[x & 255];",
        "sink = OBJECTS.clone();",
        "sink = new Shape1();",
        "COPIES[x & 3] = sink;",
        "System.arraycopy(OBJECTS, 0, round % 5 == 0 ? new Comparable[4] : COPIES, 0, x & 3);",
        "java.util.Arrays.fill(BYTES, 0, x & 127, (byte) x);",
        "{ final int @V = x; x += apply(() -> @V + again(@V)); }",
        "try { x += (int) HANDLE.invokeExact(x); } catch (Throwable @V) { x--; }",
        "try { x += (Integer) METHOD.invoke(null, x); } catch (ReflectiveOperationException @V) { x--; }",
        "if (round == 1500) x += new Object() { int value = again(1); }.value;",
        "if (round % 1500 == 700) try { overflow(x); } catch (StackOverflowError @V) { x++; }",
        "if (round % 2500 == 2400 && fuel > 36) System.gc();",
    };

    private static final String[] EXPRESSIONS = {
        "x * 31 + round",
        "100 / (x & 31)",
        "BYTES[x & 255]",
        "((x & 31) == 0 ? null : TEXTS[x & 3]).length()",
        "((Shape) OBJECTS[x & 3]).area(x)",
        "SHAPES[x & 3].area(x)",
        "((Base) SHAPES[round & 3]).side(x, 1L, 2.0)",
        "(OBJECTS[x & 3] instanceof Comparable ? 1 : OBJECTS[x & 3] instanceof Shape ? 2 : 3)",
        "TEXTS[x & 3].compareTo(TEXTS[round & 3])",
        "TEXTS[x & 3].indexOf(TEXTS[round & 1])",
        "(TEXTS[x & 3] + x).hashCode()",
        "java.util.Arrays.hashCode(BYTES)",
        "System.identityHashCode(new Object())",
        "(int) (Math.pow(x, 0.3) + Math.sin(x) + Math.log(round))",
        "(int) (x * 1e30f) + (int) (long) (x / 0.0) + (int) (x % 3.5)",
        "(int) (System.nanoTime() >> 62)",
        "Math.addExact(x, x)",
        "java.math.BigInteger.valueOf(x).pow(9).bitLength()",
        "(Thread.currentThread().isInterrupted() ? 1 : 0)",
    };

    /** One of each line, where an empty choice is the JVM's default. */
    private static final String[] FLAGS = {
        "|||-Xint|-XX:TieredStopAtLevel=1|-XX:TieredStopAtLevel=2|-XX:TieredStopAtLevel=3|-XX:-TieredCompilation",
        "|-XX:+UseSerialGC|-XX:+UseParallelGC|-XX:+UseG1GC",
        "|-Xbatch",
        "|-XX:CompileThresholdScaling=0.05",
        "||-XX:+PreserveFramePointer",
        "||-XX:-UseCompressedOops",
        "||-XX:+UseCompactObjectHeaders",
        "|-XX:+DebugNonSafepoints|-XX:-DebugNonSafepoints",
        "|||-XX:-Inline|-XX:MaxInlineSize=300",
        "|||-XX:-UseTLAB",
        "||-XX:-OmitStackTraceInFastThrow",
        "|||-XX:-UseInlineCaches",
        "||-XX:UseAVX=0|-XX:UseAVX=2",
        "||||-XX:+UseHeavyMonitors",
        "||||-Xcheck:jni",
    };

    private static final String FIXED_PART = String.join("\n", "static int fuel, round;",
        "static volatile Object sink;", "interface Shape { int area(int x); }",
        "abstract static class Base implements Shape { int side(int x, long y, double z) { return x; } }",
        "static final Shape[] SHAPES = {new Shape0(), new Shape1(), new Shape2(), new Shape3()};",
        "static final Object[] OBJECTS = {\"text\", SHAPES[1], SHAPES[2], SHAPES[3]}, COPIES = new Object[4];",
        "static final String[] TEXTS = {\"a\", \"aaaaaaaaaaaaaaaaaaaaab\", \"aaaaaaaaaaaaaaaaaaaaac\", \"\\u20aca\"};",
        "static final byte[] BYTES = new byte[240];",
        "static final RuntimeException READY = new RuntimeException();",
        "static final java.lang.reflect.Method METHOD;",
        "static final java.lang.invoke.MethodHandle HANDLE;", "static { try {",
        "  METHOD = Program.class.getDeclaredMethod(\"again\", int.class);",
        "  HANDLE = java.lang.invoke.MethodHandles.lookup().unreflect(METHOD);",
        "} catch (ReflectiveOperationException e) { throw new Error(e); } }",
        "static int apply(java.util.function.IntSupplier supplier) { return supplier.getAsInt(); }",
        "static int overflow(int x) { return overflow(x + 1) + 1; }",
        "public static void main(String[] args) {",
        "  long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;",
        "  for (; System.nanoTime() < end; round++) {", "    fuel = 40;",
        "    try { again(round); } catch (RuntimeException e) { sink = e; }", "  }", "}\n");

    private final Random random;
    private final List<List<String>> signatures = new ArrayList<>();
    private int variables;

    private Generate(long seed) {
        random = new Random(new Random(seed).nextLong());
        for (int i = 0; i < METHODS; i++) {
            List<String> types = new ArrayList<>();
            for (int n = random.nextInt(random.nextBoolean() ? 4 : 20); n > 0; n--) {
                types.add(pick(TYPES));
            }
            signatures.add(types);
        }
    }

    private String pick(String[] choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String call() {
        int method = random.nextInt(METHODS);
        StringBuilder text = new StringBuilder("m" + method + "(x");
        for (String type : signatures.get(method)) {
            text.append(type.equals("Object") ? ", sink" : ", x + round");
        }
        return text + ")";
    }

    private String statement(int depth) {
        String template =
            STATEMENTS[random.nextInt(depth == 0 || random.nextBoolean() ? 3 : STATEMENTS.length)];
        String[] parts = template.replace("@V", "v" + variables++).split("@");
        StringBuilder text = new StringBuilder(parts[0]);
        for (int i = 1; i < parts.length; i++) {
            char hole = parts[i].charAt(0);
            text.append(hole == 'C' ? call()
                    : hole == 'E'   ? pick(EXPRESSIONS)
                                    : statement(depth - 1));
            text.append(parts[i].substring(1));
        }
        return text.toString();
    }

    private String method(int index) {
        StringBuilder text = new StringBuilder(random.nextInt(6) == 0 ? "synchronized " : "");
        StringBuilder result = new StringBuilder("x");
        text.append("static int m" + index + "(int x");
        int number = 0;
        for (String type : signatures.get(index)) {
            String name = "p" + number++;
            text.append(", " + type + " " + name);
            result.append(
                type.equals("Object") ? " + (" + name + " == null ? 1 : 0)" : " + (int) " + name);
        }
        text.append(") {\n  if (--fuel < 0) return x;\n");
        for (int n = 1 + random.nextInt(5); n > 0; n--) {
            text.append("  " + statement(3) + "\n");
        }
        return text + "  return " + result + ";\n}\n";
    }

    private String program() {
        StringBuilder text = new StringBuilder("public final class Program {\n" + FIXED_PART);
        text.append("static int again(int x) { return (x & 1) == 0 ? " + call()
            + " : (x & 2) == 0 ? " + call() + " : " + call() + "; }\n");
        for (int i = 0; i < 4; i++) {
            text.append("static class Shape" + i + " extends Base {\n");
            text.append("  public int area(int x) { return " + call() + "; }\n");
            text.append("  int side(int x, long y, double z) { return " + call() + "; }\n}\n");
        }
        for (int i = 0; i < METHODS; i++) {
            text.append(method(i));
        }
        return text + "}\n";
    }

    private List<String> flags() {
        List<String> flags = new ArrayList<>(List.of("-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+UnlockDiagnosticVMOptions", "-Xmx64m", "-Xss512k", "-XX:CompileCommand=quiet"));
        for (String choices : FLAGS) {
            flags.add(pick(choices.split("\\|")));
        }
        for (int i = 0; i < METHODS; i++) {
            String command = pick(new String[] {"", "", "", "dontinline", "inline", "exclude"});
            flags.add(command.isEmpty() ? "" : "-XX:CompileCommand=" + command + ",Program::m" + i);
        }
        flags.removeIf(String::isEmpty);
        return flags;
    }

    public static void main(String[] args) throws IOException {
        Generate generator = new Generate(Long.parseLong(args[0]));
        Path folder = Files.createDirectories(Paths.get(args[1]));
        Files.writeString(folder.resolve("Program.java"), generator.program());
        Files.write(folder.resolve("flags"), generator.flags());
    }
}
