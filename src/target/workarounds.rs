//! What glownet does differently on some drivers, and why. `docs/phones.md` gives the sources.
//!
//! They are probed once, as part of `Capabilities`, and are plain data so that plans can follow them too.

use std::ops::Range;

use crate::target::{DriverName, Family};

/// The Mesa releases in which llvmpipe reads other contexts' state without a lock.
const RACY_LLVMPIPE: Range<[u32; 3]> = [22, 1, 6]..[23, 1, 6];

/// Such as `[22, 3, 6]` for "OpenGL ES 3.2 Mesa 22.3.6-1". Browsers do not report it.
fn mesa_release(version: &str) -> Option<[u32; 3]> {
    if cfg!(target_arch = "wasm32") {
        return None;
    }
    let (_, release) = version.split_once("Mesa ")?;
    let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Workarounds {
    /// The most render targets of a draw, at 128 bits each. Metal on an iPhone or iPad allows 512 bits a pixel, and 256
    /// before the A11.
    pub max_render_targets: Option<usize>,
    /// Bound ranges of a uniform buffer must not overlap. ANGLE on Direct3D 11 copies each range, and keeps copies of
    /// only up to twice the buffer's size, so overlapping ranges would be copied again for every draw.
    pub separates_uniform_windows: bool,
    /// Flush after this many dispatches. Adreno's driver starts no work before a flush, and older ones need a flush
    /// after each memory barrier.
    pub dispatches_per_flush: Option<usize>,
    /// Adreno 3xx to 5xx, PowerVR and Vivante have crashed or drawn wrongly with a program that was loaded as a binary.
    pub distrusts_binaries: bool,
    /// Adreno's compiler has crashed on a local array that is zeroed in a loop.
    pub zeroes_without_loops: bool,
    /// Metal and Direct3D compile with fast maths, which reorders sums and assumes that there is no NaN or infinity.
    pub guards_against_fast_maths: bool,
    /// A tile-based GPU loads a target's old contents unless it is cleared first.
    pub clears_targets: bool,
    /// Keep the clipped edges of the covering triangle outside the target. Software drivers clip it into two triangles,
    /// and shade the fragments near their shared edge twice. In a narrow texture, that is all of them.
    pub avoids_seams: bool,
    /// llvmpipe compiles a program again for each mix of texture sides that are and are not powers of two.
    pub avoids_powers_of_two: bool,
    /// On a CPU, the range checks of `texelFetch` cost more than sampling at a texel's centre.
    pub samples_texels: bool,
    /// Add a `discard` that never runs. Without one, llvmpipe compiles a shader with one target twice.
    pub adds_dummy_discard: bool,
    /// Some releases of llvmpipe read every context's queued work without a lock, while its own thread may free it.
    pub needs_driver_lock: bool,
    /// Firefox warns on the console when it has to clear a texture for a read or a partial write.
    pub initialises_textures: bool,
    /// Poll fences with the flush flag. Firefox ignores a separate flush, and warns after 100 polls without the flag.
    pub flushes_in_polls: bool,
}

impl Workarounds {
    pub const NONE: Self = Self {
        max_render_targets: None,
        separates_uniform_windows: false,
        dispatches_per_flush: None,
        distrusts_binaries: false,
        zeroes_without_loops: false,
        guards_against_fast_maths: false,
        clears_targets: false,
        avoids_seams: false,
        avoids_powers_of_two: false,
        samples_texels: false,
        adds_dummy_discard: false,
        needs_driver_lock: false,
        initialises_textures: false,
        flushes_in_polls: false,
    };

    /// `version` is the text of `GL_VERSION`.
    pub fn for_driver(name: &DriverName, version: &str) -> Self {
        let family = name.family();
        let is_old_adreno = name.adreno_model().is_some_and(|model| model < 600);
        let is_old_iphone = name.number_after("apple", "a").is_some_and(|chip| chip < 11);
        let is_direct3d = name.has_any(&["direct3d11", "d3d11"]);
        let is_racy_mesa = mesa_release(version).is_some_and(|release| RACY_LLVMPIPE.contains(&release));
        let own = Self {
            max_render_targets: is_old_iphone.then_some(2),
            separates_uniform_windows: is_direct3d,
            dispatches_per_flush: is_old_adreno.then_some(1),
            distrusts_binaries: is_old_adreno || family == Family::PowerVr || name.has_any(&["vivante"]),
            guards_against_fast_maths: is_direct3d || name.has_any(&["metal"]),
            avoids_seams: family == Family::Software,
            avoids_powers_of_two: family == Family::Software,
            samples_texels: family == Family::Software,
            adds_dummy_discard: family == Family::Software,
            needs_driver_lock: name.has_any(&["llvmpipe"]) && is_racy_mesa,
            ..Self::NONE
        };
        own.with_family_workarounds(family)
    }

    /// Adds the workarounds for valid calls that Firefox warns about. One such call sets a viewport larger than the
    /// target, which `avoids_seams` needs.
    pub fn in_firefox(self) -> Self {
        Self { initialises_textures: true, flushes_in_polls: true, avoids_seams: false, ..self }
    }

    /// Adds the workarounds that every driver of a family gets, so that a plan for that family runs as it would there.
    pub fn with_family_workarounds(self, family: Family) -> Self {
        let is_tile_based = !matches!(family, Family::Integrated | Family::Desktop | Family::Software);
        Self {
            max_render_targets: self.max_render_targets.or((family == Family::Apple).then_some(4)),
            dispatches_per_flush: self.dispatches_per_flush.or((family == Family::Adreno).then_some(10)),
            zeroes_without_loops: self.zeroes_without_loops || family == Family::Adreno,
            // Safari does not say that it runs on Metal.
            guards_against_fast_maths: self.guards_against_fast_maths || family == Family::Apple,
            clears_targets: self.clears_targets || is_tile_based,
            samples_texels: self.samples_texels && family == Family::Software,
            adds_dummy_discard: self.adds_dummy_discard && family == Family::Software,
            ..self
        }
    }
}
