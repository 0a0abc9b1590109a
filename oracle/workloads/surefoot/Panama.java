package surefoot;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Optional;

/** Downcalls, critical downcalls and upcalls. Java 8 can name java.lang.foreign only in strings. */
final class Panama extends Workload {
    static {
        Run.loadNativeLibrary();
    }

    private final Object linker = call("Linker", "nativeLinker", null);
    private final MethodHandle increment = downcall("sf_workload_increment", 1);
    private final MethodHandle criticalIncrement = downcall("sf_workload_increment", 1, critical());
    private final MethodHandle apply = downcall("sf_workload_apply", 2);
    private final long twice = upcall("twice");

    Panama() throws ReflectiveOperationException {}

    private static long twice(long x) {
        return 2 * x;
    }

    @Override
    void round() throws Throwable {
        long x = 0;
        for (int i = 0; i < 5; i++) {
            x = (long) increment.invokeExact(x);
            x = (long) criticalIncrement.invokeExact(x);
        }
        check((long) apply.invokeExact(twice, x) == 21, "twice ten, and one");
    }

    private MethodHandle downcall(String name, int arity, Object... options)
        throws ReflectiveOperationException {
        Object lookup = call("SymbolLookup", "loaderLookup", null);
        Object function = ((Optional<?>) call("SymbolLookup", "find", lookup, name)).get();
        return (MethodHandle) call("Linker", "downcallHandle", linker, function, ofLongs(arity),
            arrayOf("Linker$Option", options));
    }

    private long upcall(String name) throws ReflectiveOperationException {
        MethodHandle target = MethodHandles.lookup().findStatic(
            Panama.class, name, methodType(long.class, long.class));
        Object stub = call("Linker", "upcallStub", linker, target, ofLongs(1),
            call("Arena", "global", null), arrayOf("Linker$Option"));
        return (Long) call("MemorySegment", "address", stub);
    }

    private static Object critical() throws ReflectiveOperationException {
        return Run.release() == 21 ? call("Linker$Option", "isTrivial", null)
                                   : call("Linker$Option", "critical", null, false);
    }

    /** The descriptor of a function that takes and returns longs. */
    private static Object ofLongs(int arity) throws ReflectiveOperationException {
        Object layout = foreign("ValueLayout").getField("JAVA_LONG").get(null);
        Object[] parameters = Collections.nCopies(arity, layout).toArray();
        return call("FunctionDescriptor", "of", null, layout, arrayOf("MemoryLayout", parameters));
    }

    private static Object arrayOf(String type, Object... elements) throws ClassNotFoundException {
        Object array = Array.newInstance(foreign(type), elements.length);
        System.arraycopy(elements, 0, array, 0, elements.length);
        return array;
    }

    private static Object call(String type, String name, Object receiver, Object... arguments)
        throws ReflectiveOperationException {
        for (Method method : foreign(type).getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                return method.invoke(receiver, arguments);
            }
        }
        throw new NoSuchMethodException(type + "." + name);
    }

    private static Class<?> foreign(String type) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign." + type);
    }
}
