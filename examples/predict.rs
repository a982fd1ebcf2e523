//! Prints what a model finds in a photo: `cargo run --example predict -- hand_landmarker.task photo.jpg`.

use glownet::{Device, Frame, PixelFormat, Predictor};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, photo] = &arguments[..] else { return Err("usage: predict MODEL PHOTO".into()) };
    let photo = image::open(photo)?.into_rgba8();
    let frame = Frame::new(PixelFormat::Rgba, photo.width(), photo.height(), photo.into_raw())?;

    let mut predictor = Predictor::open(&Device::headless()?, model, Default::default())?;
    for object in predictor.predict(&frame)?.objects {
        let [left, top, right, bottom] = object.bounds;
        println!("{} {:.2} at {left:.0} {top:.0} {right:.0} {bottom:.0}", object.label, object.score);
    }
    Ok(())
}
