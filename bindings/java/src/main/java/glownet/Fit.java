package glownet;

/** How a picture is brought to the shape of a model's input. */
public enum Fit {
    STRETCH,
    /** All of it is shown, with a fill colour around it. */
    CONTAIN,
    /** It fills the input, and what sticks out is cut off. */
    COVER;

    /** As a GlownetFit of the C interface, where 0 is the default. */
    int number() {
        return ordinal() + 1;
    }
}
