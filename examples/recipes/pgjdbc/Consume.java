import java.nio.ByteBuffer;
import java.sql.DriverManager;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.postgresql.PGConnection;
import org.postgresql.PGProperty;
import org.postgresql.replication.PGReplicationStream;

/** pgjdbc's polling loop, used the way its manual describes. Arguments: URL USER PASSWORD SLOT. */
public class Consume {
    public static void main(String[] arguments) throws Exception {
        Properties properties = new Properties();
        PGProperty.USER.set(properties, arguments[1]);
        PGProperty.PASSWORD.set(properties, arguments[2]);
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "9.4");
        PGProperty.REPLICATION.set(properties, "database");
        PGProperty.PREFER_QUERY_MODE.set(properties, "simple");
        PGConnection connection =
            DriverManager.getConnection(arguments[0], properties).unwrap(PGConnection.class);

        // readPending() notices a closed connection only when a status update cannot be sent,
        // which takes two of these intervals.
        PGReplicationStream stream = connection.getReplicationAPI().replicationStream().logical()
            .withSlotName(arguments[3])
            .withStatusInterval(500, TimeUnit.MILLISECONDS)
            .start();

        while (true) {
            ByteBuffer message = stream.readPending();
            if (message == null) {
                TimeUnit.MILLISECONDS.sleep(10);
                continue;
            }
            System.out.write(message.array(), message.arrayOffset(), message.remaining());
            System.out.println();
            if (System.out.checkError()) {
                throw new IllegalStateException("cannot write to standard output");
            }
            stream.setAppliedLSN(stream.getLastReceiveLSN());
            stream.setFlushedLSN(stream.getLastReceiveLSN());
        }
    }
}
