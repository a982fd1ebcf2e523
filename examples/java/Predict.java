import glownet.Device;
import glownet.Frame;
import glownet.PredictOptions;
import glownet.Prediction.Detection;
import glownet.Predictor;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Locale;
import javax.imageio.ImageIO;

/** Prints what a model finds in a photo, on a desktop JVM: Predict MODEL PHOTO. */
public final class Predict {
    public static void main(String[] arguments) throws IOException {
        try (Device device = Device.headless();
                Predictor predictor = Predictor.open(device, new File(arguments[0]), new PredictOptions())) {
            for (Detection object : predictor.predict(read(new File(arguments[1]))).objects) {
                float[] box = object.bounds;
                System.out.printf(Locale.ROOT, "%s %.2f at %.0f %.0f %.0f %.0f%n", object.label, object.score, box[0],
                        box[1], box[2], box[3]);
            }
        }
    }

    static Frame read(File file) throws IOException {
        BufferedImage photo = ImageIO.read(file);
        int width = photo.getWidth(), height = photo.getHeight();
        ByteBuffer rgba = ByteBuffer.allocateDirect(4 * width * height);
        for (int i = 0; i < width * height; i++) {
            rgba.putInt(4 * i, Integer.rotateLeft(photo.getRGB(i % width, i / width), 8));
        }
        return Frame.rgba(width, height, rgba);
    }
}
