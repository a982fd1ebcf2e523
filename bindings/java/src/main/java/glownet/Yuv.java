package glownet;

/** How a video's Y, U and V stand for colours. Y is in 16..235 unless the range is full. */
public enum Yuv { BT601, BT709, BT601_FULL, BT709_FULL }
