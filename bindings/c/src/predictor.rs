//! Predictors, which give classes, boxes, masks and landmarks.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use glownet::{Device, Frame, PredictOptions, Prediction, Predictor, Result};
use glownet_bindings::{PredictorSource, frame_time};

use crate::frame::GlownetFrame;
use crate::handles::GlownetDevice;
use crate::image::GlownetImage;
use crate::label::{GlownetLabel, LabelStorage};
use crate::on_thread;
use crate::paint::GlownetPaint;
use crate::pointers::{array, invalid, required, result, text};
use crate::predict_options::{GlownetPredictOptions, task_number};
use crate::prediction::{GlownetPrediction, HeldPrediction, start};
use crate::status::{GlownetStatus, guard};

/// A model on a device that gives answers: classes, boxes, masks or landmarks. Its file says which, and how to prepare
/// a picture.
pub struct GlownetPredictor {
    predictor: Predictor,
    device: Device,
    labels: Vec<GlownetLabel>,
    _label_storage: LabelStorage,
    /// The latest results and the latest drawn picture, which C has pointers into.
    prediction: Option<HeldPrediction>,
    picture: Option<Frame>,
}

/// A picture for a predictor. Set exactly one of the two.
#[repr(C)]
pub struct GlownetSource {
    /// One of the app's textures. Its crop, if it has one, is the region that is searched. Its fit, fill, filter and
    /// encoding are replaced by those that the model wants.
    pub image: *const GlownetImage,
    /// A picture in host memory.
    pub frame: *const GlownetFrame,
}

/// A file that goes with a model, such as `config.json`, `preprocessor_config.json` or a file of weights.
#[repr(C)]
pub struct GlownetFile {
    pub name: *const c_char,
    pub data: *const c_void,
    pub bytes: usize,
}

unsafe fn read_source(source: *const GlownetSource) -> Result<PredictorSource> {
    unsafe {
        let source = required(source, "source")?;
        match (source.image.as_ref(), source.frame.as_ref()) {
            (Some(image), None) => Ok(PredictorSource::Image(image.source()?.into())),
            (None, Some(frame)) => Ok(PredictorSource::Frame(frame.read()?)),
            _ => Err(invalid("a source needs exactly one of an image and a frame")),
        }
    }
}

unsafe fn get<'a>(predictor: *const GlownetPredictor) -> Result<&'a Predictor> {
    Ok(&unsafe { on_thread::get(predictor, "predictor") }?.predictor)
}

unsafe fn get_mut<'a>(predictor: *mut GlownetPredictor) -> Result<&'a mut Predictor> {
    Ok(&mut unsafe { on_thread::get_mut(predictor, "predictor") }?.predictor)
}

unsafe fn load(
    device: *const GlownetDevice,
    options: *const GlownetPredictOptions,
    predictor: *mut *mut GlownetPredictor,
    load: impl FnOnce(&Device, PredictOptions) -> Result<Predictor>,
) -> GlownetStatus {
    guard(|| unsafe {
        let (handle, device) = (result(predictor, null_mut())?, on_thread::get(device, "device")?.device.clone());
        let options = options.as_ref().map_or(Ok(PredictOptions::default()), |options| options.read())?;
        let (predictor, mut storage) = (load(&device, options)?, LabelStorage::default());
        let labels = predictor.labels().iter().map(|label| storage.add(label)).collect();
        *handle = on_thread::give(GlownetPredictor {
            predictor,
            device,
            labels,
            _label_storage: storage,
            prediction: None,
            picture: None,
        });
        Ok(())
    })
}

/// Points `*prediction` at the results of `work`, or sets it to null if there are none.
unsafe fn lend(
    predictor: *mut GlownetPredictor,
    prediction: *mut *const GlownetPrediction,
    work: impl FnOnce(&mut Predictor) -> Result<Option<Prediction>>,
) -> GlownetStatus {
    guard(|| unsafe {
        let (view, handle) = (result(prediction, null())?, on_thread::get_mut(predictor, "predictor")?);
        if let Some(found) = work(&mut handle.predictor)? {
            *view = &handle.prediction.insert(HeldPrediction::new(found)?).view;
        }
        Ok(())
    })
}

/// Opens an ONNX or .tflite file, a MediaPipe .task bundle, or a folder of Hugging Face's or timm's. `options` may be
/// null for the defaults.
#[unsafe(export_name = "glownet_predictor_open_v1")]
pub unsafe extern "C" fn glownet_predictor_open(
    device: *const GlownetDevice,
    path: *const c_char,
    options: *const GlownetPredictOptions,
    predictor: *mut *mut GlownetPredictor,
) -> GlownetStatus {
    unsafe { load(device, options, predictor, |device, options| Predictor::open(device, text(path, "path")?, options)) }
}

/// The same from the bytes of a file, and any files that go with it. None of them are needed afterwards.
#[unsafe(export_name = "glownet_predictor_from_bytes_v1")]
pub unsafe extern "C" fn glownet_predictor_from_bytes(
    device: *const GlownetDevice,
    data: *const c_void,
    bytes: usize,
    files: *const GlownetFile,
    file_count: usize,
    options: *const GlownetPredictOptions,
    predictor: *mut *mut GlownetPredictor,
) -> GlownetStatus {
    unsafe {
        load(device, options, predictor, |device, options| {
            let mut copies = Vec::new();
            for file in array(files, file_count, "files")? {
                let contents = array(file.data.cast(), file.bytes, "a file's data")?;
                copies.push((text(file.name, "a file's name")?.to_owned(), contents.to_vec()));
            }
            Predictor::from_bytes(device, array(data.cast(), bytes, "data")?, &copies, options)
        })
    }
}

/// What the model finds, as a `GlownetTask`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_predictor_task(predictor: *const GlownetPredictor, task: *mut u32) -> GlownetStatus {
    guard(|| unsafe { result(task, task_number(get(predictor)?.task())?) }.map(drop))
}

/// The labels of the model's classes. There are none if neither the file nor the options have any. The array is valid
/// until the predictor is freed.
#[unsafe(export_name = "glownet_predictor_labels_v1")]
pub unsafe extern "C" fn glownet_predictor_labels(
    predictor: *const GlownetPredictor,
    labels: *mut *const GlownetLabel,
    count: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe {
        let (labels, count) = (result(labels, null())?, result(count, 0)?);
        let own = &on_thread::get(predictor, "predictor")?.labels;
        (*labels, *count) = (start(own), own.len());
        Ok(())
    })
}

/// Whether the model gives a mask, or a map of depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_predictor_has_mask(
    predictor: *const GlownetPredictor,
    has_mask: *mut bool,
) -> GlownetStatus {
    guard(|| unsafe { result(has_mask, get(predictor)?.has_mask()) }.map(drop))
}

/// Looks at a photo, and waits for the results. They depend on no earlier picture.
#[unsafe(export_name = "glownet_predictor_predict_v1")]
pub unsafe extern "C" fn glownet_predictor_predict(
    predictor: *mut GlownetPredictor,
    source: *const GlownetSource,
    prediction: *mut *const GlownetPrediction,
) -> GlownetStatus {
    unsafe { lend(predictor, prediction, |predictor| predictor.predict(&read_source(source)?).map(Some)) }
}

/// Looks at the frame of a video that has this time, and waits for the results. Objects keep their `track`, points are
/// smoothed, and landmarks are followed without the detector. A time before the last one, or a frame of another size,
/// starts a new video.
#[unsafe(export_name = "glownet_predictor_track_v1")]
pub unsafe extern "C" fn glownet_predictor_track(
    predictor: *mut GlownetPredictor,
    source: *const GlownetSource,
    milliseconds: f64,
    prediction: *mut *const GlownetPrediction,
) -> GlownetStatus {
    unsafe {
        lend(predictor, prediction, |predictor| {
            predictor.track(&read_source(source)?, frame_time(milliseconds)?).map(Some)
        })
    }
}

/// Starts `glownet_predictor_track`, or `glownet_predictor_predict` if `milliseconds` is null, and does not wait. A
/// prediction that is under way is abandoned. A texture must stay alive until the results have come. An object that is
/// new may be measured on what the texture holds at a later poll.
#[unsafe(export_name = "glownet_predictor_begin_v1")]
pub unsafe extern "C" fn glownet_predictor_begin(
    predictor: *mut GlownetPredictor,
    source: *const GlownetSource,
    milliseconds: *const f64,
) -> GlownetStatus {
    guard(|| unsafe {
        let time = milliseconds.as_ref().copied().map(frame_time).transpose()?;
        get_mut(predictor)?.begin(&read_source(source)?, time)
    })
}

/// Goes on with the prediction as far as the GPU has come, and never waits for it. `*prediction` is null until the
/// results are there. They are given once, and it is an error to poll again before the next prediction has begun.
#[unsafe(export_name = "glownet_predictor_poll_v1")]
pub unsafe extern "C" fn glownet_predictor_poll(
    predictor: *mut GlownetPredictor,
    prediction: *mut *const GlownetPrediction,
) -> GlownetStatus {
    unsafe { lend(predictor, prediction, Predictor::poll) }
}

/// Waits for the results of the prediction that has begun.
#[unsafe(export_name = "glownet_predictor_wait_v1")]
pub unsafe extern "C" fn glownet_predictor_wait(
    predictor: *mut GlownetPredictor,
    prediction: *mut *const GlownetPrediction,
) -> GlownetStatus {
    unsafe { lend(predictor, prediction, |predictor| predictor.wait().map(Some)) }
}

/// Whether a prediction has begun, and its results have not been taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_predictor_is_busy(
    predictor: *const GlownetPredictor,
    is_busy: *mut bool,
) -> GlownetStatus {
    guard(|| unsafe { result(is_busy, get(predictor)?.is_busy()) }.map(drop))
}

/// Ends all tracks, as at a cut in a video, and abandons a prediction that is under way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_predictor_reset(predictor: *mut GlownetPredictor) -> GlownetStatus {
    guard(|| unsafe { get_mut(predictor) }.map(Predictor::reset))
}

/// Draws a source to a target with the latest results over it: boxes, labels, skeletons, a face's mesh and the mask.
/// Nothing is read back. A target with a `paint` of its own shows the mask alone in that way, so a cutout removes or
/// blurs the background. The source can be a later frame than the results are for, and a prediction can be under way.
#[unsafe(export_name = "glownet_predictor_draw_v1")]
pub unsafe extern "C" fn glownet_predictor_draw(
    predictor: *mut GlownetPredictor,
    source: *const GlownetSource,
    target: *const GlownetImage,
) -> GlownetStatus {
    guard(|| unsafe { get_mut(predictor)?.draw(&read_source(source)?, &required(target, "target")?.target()?) })
}

/// `glownet_predictor_draw`, unless that would wait for the shader compiler.
#[unsafe(export_name = "glownet_predictor_try_draw_v1")]
pub unsafe extern "C" fn glownet_predictor_try_draw(
    predictor: *mut GlownetPredictor,
    source: *const GlownetSource,
    target: *const GlownetImage,
    has_drawn: *mut bool,
) -> GlownetStatus {
    guard(|| unsafe {
        let (has_drawn, target) = (result(has_drawn, false)?, required(target, "target")?.target()?);
        *has_drawn = get_mut(predictor)?.try_draw(&read_source(source)?, &target)?;
        Ok(())
    })
}

/// `glownet_predictor_draw` into a picture of the frame's size and format. Its pixels belong to the predictor, and are
/// valid until that gives its next picture. `paint` may be null, to show the results. Its channel and range are not
/// used.
#[unsafe(export_name = "glownet_predictor_draw_frame_v1")]
pub unsafe extern "C" fn glownet_predictor_draw_frame(
    predictor: *mut GlownetPredictor,
    frame: *const GlownetFrame,
    paint: *const GlownetPaint,
    picture: *mut GlownetFrame,
) -> GlownetStatus {
    guard(|| unsafe {
        // `frame` and `picture` may be the same struct, so the frame is copied before the picture is cleared.
        let frame = required(frame, "frame")?.read()?;
        let (picture, handle) =
            (result(picture, GlownetFrame::default())?, on_thread::get_mut(predictor, "predictor")?);
        let paint = paint.as_ref().copied().unwrap_or_default().paint()?;
        *picture = GlownetFrame::view(handle.picture.insert(handle.predictor.draw_frame(&frame, paint)?))?;
        Ok(())
    })
}

/// Frees a predictor and its OpenGL objects, or nothing if it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_predictor_free(predictor: *mut GlownetPredictor) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(predictor, "predictor", |handle| &handle.device) })
}
