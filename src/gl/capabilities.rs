//! What a context can do, probed once.

use glow::HasContext;

use crate::base::error::{Result, bail};
use crate::target::Api;
use crate::target::Limits;
use crate::target::Workarounds;
use crate::target::{DriverName, Family};

/// Which driver a device runs on.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// `GL_VENDOR`.
    pub vendor: String,
    /// `GL_RENDERER`.
    pub renderer: String,
    /// `GL_VERSION`.
    pub version: String,
    /// The kind of context.
    pub api: Api,
    /// The driver runs on the CPU.
    pub software: bool,
    /// The GPU's family, which decides the default kernels.
    pub family: Family,
}

pub(crate) struct Capabilities {
    pub info: DeviceInfo,
    pub limits: Limits,
    /// `glTexStorage`, which desktop GL has only from 4.2.
    pub texture_storage: bool,
    /// Programs compile on the driver's threads, and can be asked whether they are done.
    pub parallel_compile: bool,
    /// Shaders can have a `samplerExternalOES`.
    pub external_textures: bool,
    /// `FRAMEBUFFER_SRGB` decides whether writes to an sRGB target are encoded. Without it they always are.
    pub srgb_switch: bool,
    /// A texture can be asked for its format.
    pub texture_level_queries: bool,
    /// Each draw buffer has its own blending and colour mask. The value is the suffix of the GL functions that set
    /// them, such as `OES`, and is empty where they are core.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "WebGL has its own way"))]
    pub indexed_draw_buffers: Option<&'static str>,
    /// There are several viewports, each with its scissor box and test. The value is the functions' suffix.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "WebGL has its own way"))]
    pub viewport_arrays: Option<&'static str>,
    /// `glPolygonMode` exists. The value is its suffix.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "WebGL has its own way"))]
    pub polygon_mode: Option<&'static str>,
    /// How many clip distances can be on.
    pub clip_distances: u32,
    /// Transform feedback can be paused.
    pub pausable_feedback: bool,
    /// Linked programs can be saved and loaded.
    pub program_binaries: bool,
    /// The context is a desktop compatibility profile, which also has fixed-function state.
    pub compatibility_profile: bool,
    /// The largest width and height of a viewport.
    pub viewport: [i32; 2],
    /// The extension that gives compute shaders `f16vec4`. Without one, 16-bit arithmetic is `mediump`.
    pub half_types: Option<&'static str>,
    /// The flags for this driver's faults. `limits` carries them to the planner.
    pub workarounds: Workarounds,
}

const UNMASKED_NAMES: [u32; 2] = [0x9245, 0x9246];
const HALF_TYPES: [&str; 3] =
    ["GL_NV_gpu_shader5", "GL_AMD_gpu_shader_half_float", "GL_EXT_shader_explicit_arithmetic_types_float16"];

/// The API and version of a native context, parsed from `GL_VERSION`. It fails if the version is too old.
///
/// The string can hold two versions. glow takes the last, which in Android's emulator is the host driver's.
pub(super) fn usable_version(text: &str) -> Result<(Api, (u32, u32))> {
    let (api, least) = if text.starts_with("OpenGL ES") { (Api::Gles, (3, 0)) } else { (Api::Gl, (3, 3)) };
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    match numbers.next().zip(numbers.next()) {
        Some(version) if version >= least => Ok((api, version)),
        _ => bail!(Context, "glownet needs OpenGL ES 3.0 or OpenGL 3.3, but the context is {text}"),
    }
}

impl Capabilities {
    pub(super) fn probe(gl: &glow::Context) -> Result<Self> {
        let text = |name| unsafe { gl.get_parameter_string(name) };
        let number = |name| unsafe { gl.get_parameter_i32(name) }.max(0) as usize;
        // WebGL's extension names have no `GL_` prefix.
        let has =
            |name: &str| [name, &format!("GL_{name}")].iter().any(|name| gl.supported_extensions().contains(*name));

        let web = cfg!(target_arch = "wasm32");
        let is_firefox = web && text(glow::VENDOR) == "Mozilla";
        // Browsers hide the driver's names behind `WEBGL_debug_renderer_info`, except Firefox, which deprecates it.
        let is_masked = !is_firefox && has("WEBGL_debug_renderer_info");
        let names = if is_masked { UNMASKED_NAMES } else { [glow::VENDOR, glow::RENDERER] };
        let ([vendor, renderer], version) = (names.map(text), text(glow::VERSION));
        let (api, release) = if web { (Api::Gles, (3, 0)) } else { usable_version(&version)? };
        let embedded = api == Api::Gles;
        let at_least = |es, desktop| release >= if embedded { es } else { desktop };
        let name = DriverName::new(&vendor, &renderer);
        let (family, workarounds) = (name.family(), Workarounds::for_driver(&name, &version));
        let workarounds = if is_firefox { workarounds.in_firefox() } else { workarounds };

        let compute = at_least((3, 1), (4, 3));
        let for_compute = |name| if compute { number(name) } else { 0 };
        // Kernels may put all of a workgroup's threads along one axis, whose limit can be lower than the total's.
        let group_side = |axis| match compute {
            true => unsafe { gl.get_parameter_indexed_i32(glow::MAX_COMPUTE_WORK_GROUP_SIZE, axis) }.max(0) as usize,
            false => 0,
        };
        let float32_targets = !embedded || at_least((3, 2), (0, 0)) || has("EXT_color_buffer_float");
        let limits = Limits {
            compute,
            float32_targets,
            float16_targets: float32_targets || has("EXT_color_buffer_half_float"),
            texture_size: number(glow::MAX_TEXTURE_SIZE),
            array_layers: number(glow::MAX_ARRAY_TEXTURE_LAYERS),
            draw_buffers: number(glow::MAX_DRAW_BUFFERS).min(number(glow::MAX_COLOR_ATTACHMENTS)),
            uniform_block_bytes: number(glow::MAX_UNIFORM_BLOCK_SIZE),
            uniform_alignment: number(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT),
            invocations: for_compute(glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS).min(group_side(0)).min(group_side(1)),
            shared_bytes: for_compute(glow::MAX_COMPUTE_SHARED_MEMORY_SIZE),
            storage_buffer_bytes: for_compute(glow::MAX_SHADER_STORAGE_BLOCK_SIZE),
            family,
            workarounds,
        };
        let mut viewport = [0; 2];
        unsafe { gl.get_parameter_i32_slice(glow::MAX_VIEWPORT_DIMS, &mut viewport) };
        let suffix = |is_core: bool, vendors: &[&'static str], extension: &str| {
            let from_extension = || vendors.iter().copied().find(|vendor| has(&format!("{vendor}_{extension}")));
            is_core.then_some("").or_else(from_extension)
        };
        let has_clip_distances = !web
            && (!embedded
                || suffix(false, &["EXT", "ANGLE"], "clip_cull_distance").is_some()
                || has("APPLE_clip_distance"));
        let has_binaries = !web && at_least((3, 0), (4, 1)) && number(glow::NUM_PROGRAM_BINARY_FORMATS) > 0;
        Ok(Self {
            info: DeviceInfo { vendor, renderer, version, api, software: family == Family::Software, family },
            limits,
            texture_storage: at_least((3, 0), (4, 2)),
            program_binaries: has_binaries && !workarounds.distrusts_binaries,
            external_textures: embedded && has("OES_EGL_image_external_essl3"),
            srgb_switch: !embedded || has("EXT_sRGB_write_control"),
            texture_level_queries: at_least((3, 1), (3, 0)),
            indexed_draw_buffers: suffix(at_least((3, 2), (3, 0)), &["OES", "EXT"], "draw_buffers_indexed"),
            viewport_arrays: suffix(
                !embedded && (release >= (4, 1) || has("ARB_viewport_array")),
                &["OES", "NV"],
                "viewport_array",
            ),
            polygon_mode: suffix(!embedded, &["NV", "ANGLE"], "polygon_mode"),
            clip_distances: if has_clip_distances { number(glow::MAX_CLIP_DISTANCES) as u32 } else { 0 },
            pausable_feedback: at_least((3, 0), (4, 0)),
            parallel_compile: has("KHR_parallel_shader_compile") || has("ARB_parallel_shader_compile"),
            compatibility_profile: !embedded
                && number(glow::CONTEXT_PROFILE_MASK) as u32 & glow::CONTEXT_COMPATIBILITY_PROFILE_BIT != 0,
            viewport,
            half_types: HALF_TYPES.into_iter().find(|name| has(name)),
            workarounds,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_version_counts() {
        assert_eq!(usable_version("OpenGL ES 3.0 (OpenGL ES 3.2 NVIDIA 535.183.01)"), Ok((Api::Gles, (3, 0))));
        assert_eq!(usable_version("OpenGL ES 3.1 (4.1 Metal - 88)"), Ok((Api::Gles, (3, 1))));
        assert_eq!(usable_version("OpenGL ES 3.2 V@0502.0 (GIT@5eaa426211)"), Ok((Api::Gles, (3, 2))));
        assert_eq!(usable_version("4.6.0 - Build 31.0.101.2111"), Ok((Api::Gl, (4, 6))));
        for old in ["OpenGL ES-CM 1.1", "OpenGL ES 2.0 (4.6.0 NVIDIA)", "3.2 Mesa 22.3", ""] {
            assert!(usable_version(old).is_err(), "{old}");
        }
    }
}
