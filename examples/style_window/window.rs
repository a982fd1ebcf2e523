//! A window with a current context. Nothing here is particular to glownet.

use std::num::NonZeroU32;
use std::rc::Rc;

use glownet::glow;
use glutin::config::ConfigTemplateBuilder;
use glutin::context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Version};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin_winit::{ApiPreference, DisplayBuilder, GlWindow as _};
use raw_window_handle::HasWindowHandle;
use winit::dpi::LogicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::{Result, Size};

pub struct GlWindow {
    pub gl: Rc<glow::Context>,
    surface: Surface<WindowSurface>,
    context: PossiblyCurrentContext,
    pub window: Window,
}

impl GlWindow {
    pub fn open(events: &ActiveEventLoop, [width, height]: Size) -> Result<Self> {
        let attributes = Window::default_attributes().with_title("glownet");
        let (window, config) = DisplayBuilder::new()
            .with_preference(ApiPreference::PreferEgl)
            .with_window_attributes(Some(attributes.with_inner_size(LogicalSize::new(width, height))))
            .build(events, ConfigTemplateBuilder::new().with_depth_size(0), |configs| {
                configs.min_by_key(|config| (config.num_samples(), config.alpha_size())).expect("no OpenGL config")
            })?;
        let (window, display) = (window.ok_or("no window could be made")?, config.display());
        let handle = Some(window.window_handle()?.as_raw());
        let create = |api| unsafe {
            display.create_context(&config, &ContextAttributesBuilder::new().with_context_api(api).build(handle))
        };
        let context = create(ContextApi::Gles(Some(Version::new(3, 0))))
            .or_else(|_| create(ContextApi::OpenGl(Some(Version::new(3, 3)))))?;
        let surface = window.build_surface_attributes(Default::default())?;
        let surface = unsafe { display.create_window_surface(&config, &surface) }?;
        let context = context.make_current(&surface)?;
        // Where the driver cannot wait for the screen, the demo only runs faster.
        let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
        let gl = unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) };
        Ok(Self { gl: Rc::new(gl), surface, context, window })
    }

    pub fn size(&self) -> Size {
        let size = self.window.inner_size();
        [size.width.max(1), size.height.max(1)]
    }

    pub fn resized(&self) {
        self.window.resize_surface(&self.surface, &self.context);
    }

    pub fn swap(&self) -> Result<()> {
        Ok(self.surface.swap_buffers(&self.context)?)
    }
}
