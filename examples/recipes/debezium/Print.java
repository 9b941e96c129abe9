import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.util.Properties;

/** Runs Debezium's embedded engine and prints each event. The argument is a properties file. */
public class Print {
    public static void main(String[] arguments) throws Exception {
        Properties properties = new Properties();
        try (FileReader file = new FileReader(arguments[0])) {
            properties.load(file);
        }
        DebeziumEngine.create(Json.class)
            .using(properties)
            .notifying(event -> {
                System.out.println(event.value());
                if (System.out.checkError()) {
                    throw new IllegalStateException("cannot write to standard output");
                }
            })
            .using((success, message, error) -> {
                System.err.println(message);
                Runtime.getRuntime().halt(success ? 0 : 1);
            })
            .build()
            .run();
    }
}
