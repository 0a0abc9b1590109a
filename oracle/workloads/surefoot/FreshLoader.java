package surefoot;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Defines its own copies of the classes nested in a workload. The JVM knows nothing of a copy, so
 * what happens once in a method's life happens again. A copy can use only public members of others.
 */
final class FreshLoader extends ClassLoader {
    private static final Map<String, byte[]> CLASS_FILES = new ConcurrentHashMap<>();

    private final String prefix;

    private FreshLoader(String prefix) {
        this.prefix = prefix;
    }

    static Object instanceOf(Class<?> nested) throws ReflectiveOperationException {
        String name = nested.getName();
        ClassLoader loader = new FreshLoader(name.substring(0, name.indexOf('$') + 1));
        return loader.loadClass(name).getConstructor().newInstance();
    }

    static byte[] classFile(String name) {
        return CLASS_FILES.computeIfAbsent(name, FreshLoader::read);
    }

    private static byte[] read(String name) {
        try (InputStream in = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(prefix)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        byte[] bytes = classFile(name);
        return loaded != null ? loaded : defineClass(name, bytes, 0, bytes.length);
    }
}
