//! Which points are joined when an object is drawn. Each list is a path from point to point.

pub(super) type Skeleton = &'static [&'static [u16]];

const HAND: Skeleton =
    &[&[0, 1, 2, 3, 4], &[0, 5, 9, 13, 17, 0], &[5, 6, 7, 8], &[9, 10, 11, 12], &[13, 14, 15, 16], &[17, 18, 19, 20]];

/// MediaPipe's body: the eyes, the mouth, the torso, the arms and the legs.
const BODY: Skeleton = &[
    &[7, 3, 2, 1, 0, 4, 5, 6, 8],
    &[9, 10],
    &[11, 12, 24, 23, 11],
    &[11, 13, 15, 17, 19, 15, 21],
    &[12, 14, 16, 18, 20, 16, 22],
    &[23, 25, 27, 29, 31, 27],
    &[24, 26, 28, 30, 32, 28],
];

/// The COCO data set's body.
const COCO_BODY: Skeleton = &[&[3, 1, 0, 2, 4], &[9, 7, 5, 6, 8, 10], &[5, 11, 12, 6], &[11, 13, 15], &[12, 14, 16]];

/// The outlines of the face, the lips and the eyes.
const FACE: Skeleton = &[
    &[
        10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377, 152, 148, 176, 149,
        150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109, 10,
    ],
    &[61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 409, 270, 269, 267, 0, 37, 39, 40, 185, 61],
    &[78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 415, 310, 311, 312, 13, 82, 81, 80, 191, 78],
    &[33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246, 33],
    &[263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466, 263],
];

/// The skeleton of an object with this many points. Any other object's points are not joined.
pub(super) fn with_points(count: usize) -> Skeleton {
    match count {
        17 => COCO_BODY,
        21 => HAND,
        33 => BODY,
        468 | 478 => FACE,
        _ => &[],
    }
}
