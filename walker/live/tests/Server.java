import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Server SECONDS: an HTTP server on the loopback address and its clients, on virtual threads. */
public final class Server {
    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000000;
        ExecutorService threads =
            (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
                .invoke(null);
        System.setProperty("sun.net.httpserver.nodelay", "true");
        System.setProperty("http.maxConnections", "20");
        HttpServer server =
            HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", Server::answer);
        server.start();
        URL url = new URL("http", "127.0.0.1", server.getAddress().getPort(), "/");
        Callable<Long> client = () -> ask(url, end);
        threads.invokeAll(Collections.nCopies(20, client)).get(0).get();
        server.stop(0);
    }

    private static void answer(HttpExchange exchange) throws IOException {
        byte[] body = IntStream.range(0, 100)
                          .mapToObj(i -> String.format("{\"id\": %d}", i))
                          .collect(Collectors.joining(","))
                          .getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(200, body.length);
        try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
        }
    }

    private static long ask(URL url, long end) throws IOException {
        byte[] buffer = new byte[4096];
        long received = 0;
        while (System.nanoTime() < end) {
            try (InputStream in = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
                for (int count; (count = in.read(buffer)) > 0;) {
                    received += count;
                }
            }
        }
        return received;
    }
}
