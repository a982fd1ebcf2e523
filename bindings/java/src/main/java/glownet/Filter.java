package glownet;

/** How a source is resized. AUTO takes AREA once a side shrinks to a third, and otherwise BILINEAR. */
public enum Filter { AUTO, BILINEAR, AREA }
