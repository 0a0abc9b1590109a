import java.io.PrintStream;
import java.nio.file.Paths;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/** Prints each event of a recording on one line, as the JDK's RecordingFile reads it. */
public final class Events {
    public static void main(String[] args) throws Exception {
        try (RecordingFile file = new RecordingFile(Paths.get(args[0]));
             PrintStream out = new PrintStream(System.out, false, "UTF-8")) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                if (event.hasField("stackTrace")) {
                    out.println(describe(event));
                }
            }
        }
    }

    private static StringBuilder describe(RecordedEvent event) {
        StringBuilder line = new StringBuilder(event.getEventType().getName());
        boolean isRequest = event.hasField("tag");
        RecordedThread thread = event.getThread(isRequest ? "eventThread" : "sampledThread");
        line.append('|').append(event.getStartTime().getEpochSecond());
        line.append('|').append(thread.getJavaName()).append('|');
        if (isRequest) {
            line.append(Long.toHexString(event.getLong("tag")));
            line.append(event.getBoolean("failed") ? " failed" : "");
            line.append(event.getBoolean("biased") ? " biased" : "");
        }
        line.append(event.getStackTrace().isTruncated() ? "|truncated" : "|whole");
        for (RecordedFrame frame : event.getStackTrace().getFrames()) {
            RecordedMethod method = frame.getMethod();
            line.append('|')
                .append(method.getType().getName())
                .append('.')
                .append(method.getName());
            line.append(method.getDescriptor()).append(':').append(frame.getLineNumber());
            line.append(' ').append(frame.getType());
        }
        return line;
    }
}
