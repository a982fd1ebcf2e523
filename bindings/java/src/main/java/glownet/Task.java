package glownet;

/** What a model finds in a picture. */
public enum Task {
    /** The classes of the whole picture. */
    CLASSIFY,
    /** Objects with boxes. Some models add keypoints, a rotation or a mask. */
    DETECT,
    /** A mask of the foreground, or of classes. */
    SEGMENT,
    /** A map of depth. */
    DEPTH,
    /** The landmarks of faces. */
    FACE,
    /** The landmarks of hands. */
    HAND,
    /** The landmarks of bodies. */
    POSE
}
