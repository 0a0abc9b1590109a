package surefoot;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * javac compiling java.util.concurrent, .regex and .stream from the JDK's src.zip, or these
 * workloads where the JDK comes without sources. The class files stay in memory.
 */
final class Javac extends Workload {
    // Tripwire imports a package that JDK 8 hides from javac.
    private static final String LIBRARY_SOURCES =
        "(java\\.base/)?java/util/(concurrent|regex|stream)/(?!Tripwire)\\w+\\.java";

    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final List<String> options = new ArrayList<>(Arrays.asList("-proc:none", "-g"));
    private final List<File> sources = new ArrayList<>();
    private final Path folder;

    Javac() throws IOException {
        if (compiler == null) {
            Run.refuse("the workload javac needs a JDK, and this is a JRE");
        }
        folder = Files.createTempDirectory("surefoot-javac");
        folder.toFile().deleteOnExit();
        boolean modular = Run.release() > 8;
        File library =
            new File(System.getProperty("java.home"), modular ? "lib/src.zip" : "../src.zip");
        if (!library.isFile()) {
            unpack(Run.jar(), "surefoot/\\w+\\.java");
            return;
        }
        unpack(library, LIBRARY_SOURCES);
        if (modular) {
            options.addAll(Arrays.asList("--patch-module", "java.base=" + folder));
        }
    }

    private void unpack(File archive, String pattern) throws IOException {
        try (ZipFile zip = new ZipFile(archive)) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (entry.getName().matches(pattern)) {
                    Path source = folder.resolve(new File(entry.getName()).getName());
                    source.toFile().deleteOnExit();
                    Files.copy(zip.getInputStream(entry), source);
                    sources.add(source.toFile());
                }
            }
        }
    }

    @Override
    void round() throws IOException {
        DiagnosticCollector<JavaFileObject> messages = new DiagnosticCollector<>();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
            Iterable<? extends JavaFileObject> units = files.getJavaFileObjectsFromFiles(sources);
            if (!compiler.getTask(null, new InMemory(files), messages, options, null, units)
                     .call()) {
                throw new AssertionError(messages.getDiagnostics());
            }
        } catch (RuntimeException e) {
            if (!(e.getCause() instanceof CancellationException)) {
                throw e;
            }
        }
    }

    /** Discards the class files, and ends a compilation when the time is up. */
    private static final class InMemory extends ForwardingJavaFileManager<JavaFileManager> {
        InMemory(JavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
            Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            if (!running()) {
                throw new CancellationException();
            }
            return new SimpleJavaFileObject(URI.create("memory:/" + name), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return new ByteArrayOutputStream();
                }
            };
        }
    }
}
