import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Queries URL SECONDS: updates and joins over JDBC. */
public final class Queries {
    private static volatile long sink;

    public static void main(String[] args) throws SQLException {
        long end = System.nanoTime() + Long.parseLong(args[1]) * 1000000000;
        try (Connection connection = DriverManager.getConnection(args[0]);
             Statement statement = connection.createStatement()) {
            statement.execute("create table items (id int primary key, owner int, name varchar)");
            statement.execute("create index owners on items (owner)");
            PreparedStatement merge =
                connection.prepareStatement("merge into items values (?,?,?)");
            for (int i = 0; System.nanoTime() < end; i++) {
                merge.setInt(1, i % 5000);
                merge.setInt(2, i % 499);
                merge.setString(3, "item " + i);
                merge.execute();
                if (i % 10 == 0) {
                    join(statement, i % 499);
                }
            }
        }
    }

    private static void join(Statement statement, int owner) throws SQLException {
        try (ResultSet rows = statement.executeQuery(
                 "select a.name, count(*) from items a join items b on b.owner = a.owner"
                 + " where a.owner = " + owner + " group by a.name order by a.name")) {
            while (rows.next()) {
                sink = rows.getLong(2);
            }
        }
    }
}
