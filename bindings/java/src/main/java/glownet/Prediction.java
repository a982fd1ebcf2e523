package glownet;

import java.util.Arrays;

/**
 * The results for one picture. Positions are in the source's pixels, with (0, 0) at its top left corner. A list that
 * the model does not give is empty. Nothing here refers to native memory, so it can be kept and given to any thread.
 */
public final class Prediction {
    /** The source's size. */
    public final int width, height;
    /** The classes of the whole picture, best first. */
    public final Category[] classes;
    /** The objects, best first. */
    public final Detection[] objects;
    /** Null if there is none. A model that has a mask for each object gives none if it finds no object. */
    public final Mask mask;

    Prediction(int width, int height, Category[] classes, Detection[] objects, Mask mask) {
        this.width = width;
        this.height = height;
        this.classes = classes;
        this.objects = objects;
        this.mask = mask;
    }

    /** One of a model's classes, with its score. */
    public static final class Category {
        /** Its place among the model's classes. */
        public final int index;
        /** Its name, or its index as text if it has none. It comes from the model's file, so it is untrusted text. */
        public final String label;
        /** How sure the model is, in 0..1. */
        public final float score;

        Category(int index, String label, float score) {
            this.index = index;
            this.label = label;
            this.score = score;
        }
    }

    /** Something that a model has found in a picture. */
    public static final class Detection {
        /** The index of its class. */
        public final int index;
        /** As {@link Category#label}. A hand's is "Left" or "Right". */
        public final String label;
        /** How sure the model is that it is there, in 0..1. */
        public final float score;
        /** Its box as left, top, right and bottom, within the picture. */
        public final float[] bounds;
        /**
         * Its own rectangle, from a model of oriented boxes, or null. The five numbers are the arguments of
         * {@link Glownet.Image#crop}: the centre's x and y, the width, the height, and the angle in radians, clockwise.
         */
        public final float[] rotated;
        /**
         * Its keypoints or landmarks, each as x, y and z. A smaller z is nearer to the camera, in the units of x. It is
         * 0 if the model does not tell. A point may lie outside the picture.
         */
        public final float[][] points;
        /** For each point of a body, how likely it is to be seen, in 0..1. */
        public final float[] visibility;
        /** The points of a hand or a body in metres, around its middle or its hips. */
        public final float[][] worldPoints;
        /** Which hand it is, or null. */
        public final Category handedness;
        /** A hand's gesture, from a gesture bundle, or null. */
        public final Category gesture;
        /** How strongly a face shows each expression. */
        public final Category[] blendshapes;
        /** The column-major 4x4 matrix that places MediaPipe's canonical face before a camera, or null. */
        public final float[] matrix;
        /** In a video, a number from 1 up that stays with the object from frame to frame. In a photo it is 0. */
        public final int track;

        Detection(int index, String label, float score, float[] bounds, float[] rotated, float[] points,
                float[] visibility, float[] worldPoints, Category handedness, Category gesture, Category[] blendshapes,
                float[] matrix, int track) {
            this.index = index;
            this.label = label;
            this.score = score;
            this.bounds = bounds;
            this.rotated = rotated;
            this.points = inThrees(points);
            this.visibility = visibility;
            this.worldPoints = inThrees(worldPoints);
            this.handedness = handedness;
            this.gesture = gesture;
            this.blendshapes = blendshapes;
            this.matrix = matrix;
            this.track = track;
        }

        private static float[][] inThrees(float[] coordinates) {
            float[][] points = new float[coordinates.length / 3][];
            for (int i = 0; i < points.length; i++) {
                points[i] = Arrays.copyOfRange(coordinates, 3 * i, 3 * i + 3);
            }
            return points;
        }
    }

    /** What a mask's numbers mean. */
    public enum MaskKind {
        /** How surely a pixel belongs to the foreground, in 0..1. */
        FOREGROUND,
        /** The index of a pixel's class, for {@link Predictor#labels}. */
        CLASSES,
        /** 0 for the background, and otherwise 1 more than an index into {@link Prediction#objects}. */
        OBJECTS,
        /** Depth in the model's own unit. Most models give larger numbers for nearer things. */
        DEPTH
    }

    /** A number for each pixel of the source. */
    public static final class Mask {
        public final MaskKind kind;
        /** The prediction's width times its height numbers, row by row from the top. */
        public final float[] values;

        Mask(String kind, float[] values) {
            this.kind = MaskKind.valueOf(kind);
            this.values = values;
        }
    }
}
