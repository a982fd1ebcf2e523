package glownet;

/** A video's colour standard. Y is in 16..235, or in 0..255 for those that end in FULL. */
public enum Yuv { BT601, BT709, BT601_FULL, BT709_FULL }
