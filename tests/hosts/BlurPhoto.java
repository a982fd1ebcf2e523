import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import javax.imageio.ImageIO;

/** Is the app around examples/java/BackgroundBlur.java: BlurPhoto SEGMENTER.onnx IN.png OUT.png. */
public final class BlurPhoto {
    public static void main(String[] arguments) throws IOException {
        BufferedImage photo = ImageIO.read(new File(arguments[1]));
        int width = photo.getWidth(), height = photo.getHeight();
        ByteBuffer rgba = ByteBuffer.allocateDirect(4 * width * height);
        for (int i = 0; i < width * height; i++) {
            rgba.putInt(4 * i, Integer.rotateLeft(photo.getRGB(i % width, i / width), 8));
        }

        Host.makeContext();
        int frame = Host.makeTexture(width, height, rgba), result = Host.makeTexture(width, height, rgba);
        try (BackgroundBlur blur = new BackgroundBlur(Files.readAllBytes(Paths.get(arguments[0])))) {
            while (!blur.draw(frame, result, width, height)) {
                Thread.yield();
            }
        }
        Host.read(result, width, height, rgba);

        for (int i = 0; i < width * height; i++) {
            photo.setRGB(i % width, i / width, Integer.rotateRight(rgba.getInt(4 * i), 8));
        }
        ImageIO.write(photo, "png", new File(arguments[2]));
    }
}
