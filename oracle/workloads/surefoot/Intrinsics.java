package surefoot;

import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Library calls that HotSpot replaces with stubs. Small inputs stress entries and exits. */
final class Intrinsics extends Workload {
    private final byte[] bytes = new byte[256];
    private final Object[] objects = new Object[32];
    private final String[] strings = new String[32];
    private final Checksum[] checksums = {new CRC32(), new Adler32()};
    private final MessageDigest[] digests = {MessageDigest.getInstance("MD5"),
        MessageDigest.getInstance("SHA-1"), MessageDigest.getInstance("SHA-256"),
        MessageDigest.getInstance("SHA-512")};
    private final Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    private final SecretKeySpec key = new SecretKeySpec(new byte[16], "AES");
    private final BigInteger big = new BigInteger(1024, new Random(1));
    private final StringBuilder text = new StringBuilder();
    private int rounds;

    Intrinsics() throws GeneralSecurityException {
        new Random(1).nextBytes(bytes);
        Arrays.fill(objects, "element");
    }

    @Override
    void round() throws GeneralSecurityException {
        rounds++;
        for (int i = 0; i < 8; i++) {
            copy();
            search();
            calculate(1.5 + i);
        }
        hash();
        encode();
    }

    private void copy() {
        System.arraycopy(bytes, 0, bytes, 1, 200);
        System.arraycopy(objects, 0, strings, 0, objects.length);
        check(Arrays.equals(bytes, bytes.clone()), "an equal copy");
    }

    private void search() {
        text.append("a haystack of some length, with a needle in it").append(rounds);
        check(text.toString().indexOf("needle") == 34, "the needle at 34");
        text.delete(0, text.length());
    }

    private void calculate(double x) {
        double one = Math.pow(Math.sin(x), 2) + Math.cos(x) * Math.cos(x);
        check(Math.abs(Math.log(Math.exp(one)) - 1) < 1e-9, "sin^2 + cos^2 = 1");
        sink = (long) (Math.pow(x, x) + Math.tan(x) % x);
    }

    private void hash() {
        for (Checksum checksum : checksums) {
            checksum.update(bytes, 0, bytes.length);
        }
        for (MessageDigest digest : digests) {
            sink = digest.digest(bytes)[0];
        }
        sink = big.multiply(big.negate()).bitLength() + big.multiply(big).bitLength();
    }

    private void encode() throws GeneralSecurityException {
        byte[] decoded = Base64.getDecoder().decode(Base64.getEncoder().encode(bytes));
        check(Arrays.equals(decoded, bytes), "Base64 to give the bytes back");
        // The cipher refuses the same nonce twice in a row.
        byte[] nonce = new byte[12];
        nonce[0] = (byte) rounds;
        cipher.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, nonce));
        check(cipher.doFinal(bytes).length == bytes.length + 16, "a tag of 16 bytes");
    }
}
