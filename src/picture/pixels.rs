//! Pictures in host memory that are not laid out as a frame is.

/// A picture in a layout of your own, such as BGR or with gaps between its rows. It is converted straight into the
/// memory that it is uploaded from, which saves the copy into a [`Frame`](super::Frame).
///
/// ```
/// #[derive(Debug)]
/// struct Grey<'a>(&'a [u8], [u32; 2]);
///
/// impl glownet::Pixels for Grey<'_> {
///     fn size(&self) -> [u32; 2] {
///         self.1
///     }
///
///     fn write_rgba(&self, bytes: &mut [u8]) {
///         for (pixel, &level) in bytes.chunks_exact_mut(4).zip(self.0) {
///             pixel.copy_from_slice(&[level, level, level, 255]);
///         }
///     }
/// }
/// ```
pub trait Pixels: std::fmt::Debug {
    /// The width and the height.
    fn size(&self) -> [u32; 2];

    /// Fills `bytes` as [`PixelFormat::Rgba`](super::PixelFormat::Rgba) says. Reading them can be very slow.
    fn write_rgba(&self, bytes: &mut [u8]);

    /// Whether every alpha is 255. A [`Processor`](crate::Processor) saves the copy only then.
    fn is_opaque(&self) -> bool {
        false
    }
}
