package glownet;

/** How a picture is brought to the shape of a model's input. */
public enum Fit {
    /** The picture is distorted to fill the input. */
    STRETCH,
    /** The whole picture keeps its proportions, and a fill colour takes up the rest of the input: a letterbox. */
    CONTAIN,
    /** The picture keeps its proportions and fills the input. What sticks out is cut off. */
    COVER
}
