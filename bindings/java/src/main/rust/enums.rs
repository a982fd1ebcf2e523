//! The names of the constants of Java's enums. Enums cross JNI by name, so their order matters on neither side.

use glownet::{Axes, Channels, DType, Encoding, Error, Filter, Fit, MaskKind, Precision, Task, Yuv};
use log::Level;

use crate::call::{Failure, Result, invalid};

/// A Java enum, and the Rust value for each of its constants.
pub struct JavaEnum<T: 'static> {
    /// Its class, within the package `glownet`.
    pub class: &'static str,
    constants: &'static [(&'static str, T)],
}

impl<T: Copy + PartialEq + std::fmt::Debug> JavaEnum<T> {
    pub fn value(&self, name: &str) -> Result<T> {
        let constant = self.constants.iter().find(|(known, _)| *known == name);
        constant.map(|&(_, value)| value).ok_or_else(|| unknown_constant(self.class, name))
    }

    pub fn name(&self, value: T) -> Result<&'static str> {
        let constant = self.constants.iter().find(|(_, known)| *known == value);
        let missing = || Error::Unsupported(format!("Java's {} has no constant for {value:?}", self.class)).into();
        constant.map(|&(name, _)| name).ok_or_else(missing)
    }
}

/// The error for Java classes that are newer than the native library.
pub fn unknown_constant(class: &str, name: &str) -> Failure {
    invalid(format!("the native library does not know {class}.{name}"))
}

pub const AXES: JavaEnum<Axes> = JavaEnum {
    class: "Glownet$Axes",
    constants: &[("AUTO", Axes::Auto), ("NCHW", Axes::ChannelsFirst), ("NHWC", Axes::ChannelsLast)],
};

pub const CHANNELS: JavaEnum<Channels> = JavaEnum {
    class: "Glownet$Channels",
    constants: &[("RGB", Channels::Rgb), ("BGR", Channels::Bgr), ("LUMA", Channels::Luma)],
};

pub const DTYPE: JavaEnum<DType> = JavaEnum {
    class: "DType",
    constants: &[
        ("F32", DType::F32),
        ("F16", DType::F16),
        ("F64", DType::F64),
        ("BOOL", DType::Bool),
        ("I8", DType::I8),
        ("I16", DType::I16),
        ("I32", DType::I32),
        ("I64", DType::I64),
        ("U8", DType::U8),
        ("U16", DType::U16),
        ("U32", DType::U32),
        ("U64", DType::U64),
    ],
};

pub const ENCODING_PRESET: JavaEnum<Encoding> = JavaEnum {
    class: "Encoding$Preset",
    constants: &[
        ("AUTOMATIC", Encoding::AUTO),
        ("UNIT", Encoding::UNIT),
        ("BYTES", Encoding::BYTES),
        ("SIGNED", Encoding::SIGNED),
        ("IMAGENET", Encoding::IMAGENET),
    ],
};

pub const FILTER: JavaEnum<Filter> = JavaEnum {
    class: "Filter",
    constants: &[("AUTO", Filter::Auto), ("BILINEAR", Filter::Bilinear), ("AREA", Filter::Area)],
};

pub const FIT: JavaEnum<Fit> = JavaEnum {
    class: "Fit",
    constants: &[("STRETCH", Fit::Stretch), ("CONTAIN", Fit::Contain), ("COVER", Fit::Cover)],
};

pub const LOG_LEVEL: JavaEnum<Level> = JavaEnum {
    class: "Logging$Level",
    constants: &[
        ("ERROR", Level::Error),
        ("WARNING", Level::Warn),
        ("INFO", Level::Info),
        ("DEBUG", Level::Debug),
        ("TRACE", Level::Trace),
    ],
};

pub const MASK_KIND: JavaEnum<MaskKind> = JavaEnum {
    class: "Prediction$MaskKind",
    constants: &[
        ("FOREGROUND", MaskKind::Foreground),
        ("CLASSES", MaskKind::Classes),
        ("OBJECTS", MaskKind::Objects),
        ("DEPTH", MaskKind::Depth),
    ],
};

pub const PRECISION: JavaEnum<Precision> = JavaEnum {
    class: "Precision",
    constants: &[("F32", Precision::F32), ("F16", Precision::F16), ("FAST", Precision::Fast)],
};

pub const TASK: JavaEnum<Task> = JavaEnum {
    class: "Task",
    constants: &[
        ("CLASSIFY", Task::Classify),
        ("DETECT", Task::Detect),
        ("SEGMENT", Task::Segment),
        ("DEPTH", Task::Depth),
        ("FACE", Task::Face),
        ("HAND", Task::Hand),
        ("POSE", Task::Pose),
    ],
};

pub const YUV: JavaEnum<Yuv> = JavaEnum {
    class: "Yuv",
    constants: &[
        ("BT601", Yuv::Bt601),
        ("BT709", Yuv::Bt709),
        ("BT601_FULL", Yuv::Bt601Full),
        ("BT709_FULL", Yuv::Bt709Full),
    ],
};
