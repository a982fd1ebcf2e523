package glownet;

/** How a picture is shrunk. AUTO means AREA if a side shrinks to a third or less, and otherwise BILINEAR. */
public enum Filter { AUTO, BILINEAR, AREA }
