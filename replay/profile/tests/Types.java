import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordingFile;

/**
 * Types RECORDING: holds jdk.ExecutionSample, and every type below it, to this JDK's own. The
 * recording may have more fields at the end, which later JDKs have added.
 */
public final class Types {
    private static final String EVENT = "jdk.ExecutionSample";

    public static void main(String[] args) throws Exception {
        Map<String, List<String>> own = typesIn(FlightRecorder.getFlightRecorder().getEventTypes());
        try (RecordingFile file = new RecordingFile(Paths.get(args[0]))) {
            Map<String, List<String>> found = typesIn(file.readEventTypes());
            own.forEach((name, wanted) -> {
                List<String> fields = found.getOrDefault(name, new ArrayList<>());
                boolean isSame =
                    fields.subList(0, Math.min(fields.size(), wanted.size())).equals(wanted);
                System.out.println(isSame ? name : name + " has " + fields + ", not " + wanted);
            });
        }
    }

    private static Map<String, List<String>> typesIn(List<EventType> events) {
        Map<String, List<String>> types = new TreeMap<>();
        for (EventType event : events) {
            if (event.getName().equals(EVENT)) {
                add(types, EVENT, event.getFields());
            }
        }
        return types;
    }

    private static void add(
        Map<String, List<String>> types, String name, List<ValueDescriptor> fields) {
        List<String> list = new ArrayList<>();
        if (fields.isEmpty() || types.putIfAbsent(name, list) != null) {
            return;
        }
        for (ValueDescriptor field : fields) {
            list.add(field.getTypeName() + (field.isArray() ? "[] " : " ") + field.getName());
            add(types, field.getTypeName(), field.getFields());
        }
    }
}
