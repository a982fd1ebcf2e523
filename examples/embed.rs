//! Styles one texture into another on a context that the app owns: `cargo run --example embed -- [OUT.png]`.
#![allow(unsafe_code)]

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[cfg(not(target_os = "macos"))]
fn main() -> Result<()> {
    use glownet::glow::{self, HasContext, PixelPackData, PixelUnpackData};
    use glownet::{Device, Encoding, ImageSource, ImageTarget, Model, Network, Options};
    use glutin::api::egl;
    use glutin::config::{ConfigSurfaceTypes, ConfigTemplateBuilder};
    use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
    use glutin::prelude::*;

    let mut photo = image::load_from_memory(include_bytes!("photos/astronaut.jpg"))?.thumbnail(256, 256).into_rgba8();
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
        let (frame, styled) = (gl.create_texture()?, gl.create_texture()?);
        for (texture, pixels) in [(frame, Some(&photo.as_raw()[..])), (styled, None)] {
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.tex_image_2d(glow::TEXTURE_2D, 0, rgba as i32, w, h, 0, rgba, bytes, PixelUnpackData::Slice(pixels));
        }

        // Once.
        let device = Device::from_glow(gl.clone())?;
        let model = Model::from_bytes(include_bytes!("styles/wave.onnx"))?;
        let mut network = Network::new(&device, &model, Options::default())?;

        // For each frame.
        network.render(
            &ImageSource::texture(frame, width, height).encoding(Encoding::BYTES),
            &ImageTarget::texture(styled, width, height).encoding(Encoding::BYTES),
        )?;

        // Your app would draw the texture. This one saves it.
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
        gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(styled), 0);
        gl.read_pixels(0, 0, w, h, rgba, bytes, PixelPackData::Slice(Some(&mut photo)));
    }
    let path = std::env::args().nth(1).unwrap_or("embed.png".into());
    photo.save(&path)?;
    println!("Wrote {path}");
    Ok(())
}

#[cfg(target_os = "macos")]
fn main() -> Result<()> {
    Err("this example makes its context with EGL, which macOS lacks; see style_window".into())
}
