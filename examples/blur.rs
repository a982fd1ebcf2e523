//! Blurs all but the people, from one texture into another: `cargo run --example blur -- SEGMENTER.onnx IN OUT.png`.
//! The model takes RGB in 0..1 and gives a mask, as MediaPipe's selfie segmentation does.
#![allow(unsafe_code)]

#[cfg(not(target_os = "macos"))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use glownet::glow::{self, HasContext, PixelPackData, PixelUnpackData};
    use glownet::{Backdrop, Device, Fit, ImageSource, ImageTarget, Model, Network, Options, Paint};
    use glutin::api::egl;
    use glutin::config::{ConfigSurfaceTypes, ConfigTemplateBuilder};
    use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
    use glutin::prelude::*;

    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [segmenter, input, output] = &arguments[..] else { return Err("usage: blur SEGMENTER.onnx IN OUT.png".into()) };
    let mut photo = image::open(input)?.into_rgba8();
    let (width, height) = photo.dimensions();
    let (w, h, rgba, bytes) = (width as i32, height as i32, glow::RGBA, glow::UNSIGNED_BYTE);
    unsafe {
        // What your app already has: a current context, and a frame in a texture.
        let gpu = egl::device::Device::query_devices()?.next().ok_or("EGL has no device")?;
        let display = egl::display::Display::with_device(&gpu, None)?;
        let wanted = ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).build();
        let config = display.find_configs(wanted)?.next().ok_or("EGL has no config")?;
        let es3 = ContextAttributesBuilder::new().with_context_api(ContextApi::Gles(Some(Version::new(3, 0))));
        let _context = display.create_context(&config, &es3.build(None))?.make_current_surfaceless()?;
        let gl = std::rc::Rc::new(glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)));
        let (frame, result) = (gl.create_texture()?, gl.create_texture()?);
        for (texture, pixels) in [(frame, Some(&photo.as_raw()[..])), (result, None)] {
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.tex_image_2d(glow::TEXTURE_2D, 0, rgba as i32, w, h, 0, rgba, bytes, PixelUnpackData::Slice(pixels));
        }

        // Once.
        let mut network = Network::new(&Device::from_glow(gl.clone())?, &Model::open(segmenter)?, Options::default())?;

        // For each frame.
        network.render(
            &ImageSource::texture(frame, width, height).fit(Fit::Contain),
            &ImageTarget::texture(result, width, height).paint(Paint::Cutout(Backdrop::Blur(12.0))),
        )?;

        // Your app would draw the texture. This one saves it.
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
        gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(result), 0);
        gl.read_pixels(0, 0, w, h, rgba, bytes, PixelPackData::Slice(Some(&mut photo)));
    }
    Ok(photo.save(output)?)
}

#[cfg(target_os = "macos")]
fn main() -> Result<(), &'static str> {
    Err("this example makes its context with EGL, which macOS lacks")
}
