import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.KeyStore;

/** Posts JSON, and prints the answer. usage: URL BODY */
class Post {
    public static void main(String[] args) throws Exception {
        // Only with a password is the trust store's digest checked.
        KeyStore.getInstance(new File(System.getProperty("javax.net.ssl.trustStore")), "changeit".toCharArray());
        var request = HttpRequest.newBuilder(URI.create(args[0]))
            .header("content-type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(args[1]))
            .build();
        System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
    }
}
