// glownet's C interface. Made by scripts/ci/header from bindings/c/src; do not edit.
//
// Each pointer must be null or valid. A null where none is allowed gives GLOWNET_STATUS_INVALID_INPUT.
// A device, its networks, processors and predictors belong to the thread that made the device. Its context must be
// current whenever they are used or freed, unless the device is headless or has been marked lost.

#ifndef GLOWNET_H
#define GLOWNET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// These functions are linked under names with a version, which changes whenever a struct that they use does. So a
// program that was compiled with another layout fails to link, and cannot misread a struct.
#define glownet_frame_source glownet_frame_source_v2
#define glownet_image glownet_image_v2
#define glownet_network_new glownet_network_new_v2
#define glownet_network_render glownet_network_render_v2
#define glownet_network_begin glownet_network_begin_v2
#define glownet_network_prepare glownet_network_prepare_v2
#define glownet_network_begin_named glownet_network_begin_named_v2
#define glownet_network_prepare_named glownet_network_prepare_named_v2
#define glownet_network_tune glownet_network_tune_v2
#define glownet_predict_options glownet_predict_options_v1
#define glownet_predictor_open glownet_predictor_open_v1
#define glownet_predictor_from_bytes glownet_predictor_from_bytes_v1
#define glownet_predictor_labels glownet_predictor_labels_v1
#define glownet_predictor_predict glownet_predictor_predict_v1
#define glownet_predictor_track glownet_predictor_track_v1
#define glownet_predictor_begin glownet_predictor_begin_v1
#define glownet_predictor_poll glownet_predictor_poll_v1
#define glownet_predictor_wait glownet_predictor_wait_v1
#define glownet_predictor_draw glownet_predictor_draw_v1
#define glownet_predictor_try_draw glownet_predictor_try_draw_v1
#define glownet_predictor_draw_frame glownet_predictor_draw_frame_v1
#define glownet_processor_new glownet_processor_new_v2
#define glownet_processor_plan glownet_processor_plan_v2
#define glownet_processor_apply glownet_processor_apply_v2
#define glownet_processor_send glownet_processor_send_v2
#define glownet_processor_receive glownet_processor_receive_v2
#define glownet_processor_tune glownet_processor_tune_v2
#define glownet_recipe glownet_recipe_v2

// A `GL_TEXTURE_2D` of a normalised or float format.
#define GLOWNET_TEXTURE 0

// A `GL_TEXTURE_EXTERNAL_OES`. It can only be a source.
#define GLOWNET_EXTERNAL_TEXTURE 1

// A framebuffer with one draw buffer, where 0 is the window. It can only be a target.
#define GLOWNET_FRAMEBUFFER 2

// A source of two planes: `name` is an R8 texture of Y, and `chroma[0]` an RG8 texture of U and V.
#define GLOWNET_NV12 3

// As `GLOWNET_NV12`, with V before U.
#define GLOWNET_NV21 4

// A source of three R8 textures: `name` has Y, and `chroma` have U and V.
#define GLOWNET_I420 5

// The most colours that a palette can have.
#define GLOWNET_PALETTE_CAPACITY 32

// The version that this header belongs to.
#define GLOWNET_VERSION_MAJOR 0

#define GLOWNET_VERSION_MINOR 1

#define GLOWNET_VERSION_PATCH 0

// How a call ended. `glownet_last_error` has the details. Later versions may add kinds.
enum GlownetStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  GLOWNET_STATUS_OK = 0,
  // A file could not be read.
  GLOWNET_STATUS_IO,
  // The model is damaged or contradicts itself.
  GLOWNET_STATUS_INVALID_MODEL,
  // The model or the device needs something that glownet does not have.
  GLOWNET_STATUS_UNSUPPORTED,
  // An argument does not fit the model or the call.
  GLOWNET_STATUS_INVALID_INPUT,
  // The work is past one of glownet's limits, or the device's.
  GLOWNET_STATUS_TOO_LARGE,
  // The driver refused a shader.
  GLOWNET_STATUS_SHADER,
  // No context is current, it is too old, or it is another thread's.
  GLOWNET_STATUS_CONTEXT,
  // The driver ran out of memory. The device still works.
  GLOWNET_STATUS_OUT_OF_MEMORY,
  // The context is gone. Make a new device and a new network from the same model.
  GLOWNET_STATUS_CONTEXT_LOST,
  // The driver reported an error.
  GLOWNET_STATUS_GL,
  // A fault in glownet.
  GLOWNET_STATUS_INTERNAL,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum GlownetStatus GlownetStatus;
#else
typedef int32_t GlownetStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The values of `dtype`.
typedef enum GlownetType {
  GLOWNET_TYPE_F32 = 0,
  GLOWNET_TYPE_F16,
  GLOWNET_TYPE_F64,
  GLOWNET_TYPE_BOOL,
  GLOWNET_TYPE_I8,
  GLOWNET_TYPE_I16,
  GLOWNET_TYPE_I32,
  GLOWNET_TYPE_I64,
  GLOWNET_TYPE_U8,
  GLOWNET_TYPE_U16,
  GLOWNET_TYPE_U32,
  GLOWNET_TYPE_U64,
  // A model need not declare the type of an output.
  GLOWNET_TYPE_UNDECLARED = 255,
} GlownetType;

// The values of `axes`: the order of a picture's axes in a tensor.
typedef enum GlownetAxes {
  // NCHW if that gives at most 4 channels, and otherwise NHWC.
  GLOWNET_AXES_AUTO = 0,
  GLOWNET_AXES_NCHW,
  GLOWNET_AXES_NHWC,
} GlownetAxes;

// The values of `channels`: what the model's channels hold.
typedef enum GlownetChannels {
  // A model with one channel is given red.
  GLOWNET_CHANNELS_RGB = 0,
  GLOWNET_CHANNELS_BGR,
  // Brightness, for a greyscale model.
  GLOWNET_CHANNELS_LUMA,
} GlownetChannels;

// The values of `yuv`: a video's colour standard. Y is in 16..235, or in 0..255 for those that end in `FULL`.
typedef enum GlownetYuv {
  GLOWNET_YUV_BT601 = 0,
  GLOWNET_YUV_BT709,
  GLOWNET_YUV_BT601_FULL,
  GLOWNET_YUV_BT709_FULL,
} GlownetYuv;

// The values of `fit`: how a picture is brought to the shape of a model's input.
typedef enum GlownetFit {
  // The picture is stretched. The exception is a processor whose model is an upscaler of fixed size: it uses tiles.
  GLOWNET_FIT_AUTO = 0,
  GLOWNET_FIT_STRETCH,
  // The whole picture keeps its proportions, and `fill` colours the rest of the input: a letterbox.
  GLOWNET_FIT_CONTAIN,
  // The picture keeps its proportions and fills the input. What sticks out is cut off.
  GLOWNET_FIT_COVER,
} GlownetFit;

// The values of `filter`: how a picture is shrunk.
typedef enum GlownetFilter {
  // `AREA` if a side shrinks to a third or less, and otherwise `BILINEAR`.
  GLOWNET_FILTER_AUTO = 0,
  GLOWNET_FILTER_BILINEAR,
  GLOWNET_FILTER_AREA,
} GlownetFilter;

// The values of a paint's `kind`.
typedef enum GlownetPaintKind {
  // The output's channels are drawn as colours. A single channel is drawn as grey.
  GLOWNET_PAINT_KIND_COLOURS = 0,
  // The values of one channel are spread over the palette, as for a depth map.
  GLOWNET_PAINT_KIND_COLOUR_MAP,
  // Each pixel gets the palette's colour for its class, as for a segmentation.
  GLOWNET_PAINT_KIND_CLASSES,
  // The source is drawn, with the output as its alpha.
  GLOWNET_PAINT_KIND_CUTOUT,
  // The source where the output is high, and the colour `backdrop` elsewhere.
  GLOWNET_PAINT_KIND_CUTOUT_OVER_COLOUR,
  // The source where the output is high, and the source blurred by `blur` elsewhere.
  GLOWNET_PAINT_KIND_CUTOUT_OVER_BLUR,
} GlownetPaintKind;

// The values of `range`: which of an output's numbers are drawn as black and as white.
typedef enum GlownetRange {
  // Those that `scale`, `mean` and `std` give for black and white.
  GLOWNET_RANGE_ENCODED = 0,
  // `low` and `high`.
  GLOWNET_RANGE_GIVEN,
  // The least and the greatest number of each frame.
  GLOWNET_RANGE_AUTO,
} GlownetRange;

// The values of `format`.
typedef enum GlownetPixelFormat {
  // Four bytes for each pixel: red, green, blue and alpha, not premultiplied.
  GLOWNET_PIXEL_FORMAT_RGBA = 0,
  // A plane of Y, then planes of U and of V with half its width and height, rounded up.
  GLOWNET_PIXEL_FORMAT_I420,
  // Four little-endian 16-bit integers for each pixel.
  GLOWNET_PIXEL_FORMAT_RGBA16,
  // Four floats for each pixel, with 1 for white.
  GLOWNET_PIXEL_FORMAT_RGBA_F32,
} GlownetPixelFormat;

// The values of `backend`: the kind of shader that a network runs in.
typedef enum GlownetBackend {
  // Compute shaders if the context has them, and otherwise fragment shaders.
  GLOWNET_BACKEND_AUTO = 0,
  GLOWNET_BACKEND_COMPUTE,
  GLOWNET_BACKEND_FRAGMENT,
} GlownetBackend;

// The values of `precision`: which numbers have 16 bits.
typedef enum GlownetPrecision {
  // All numbers have 32 bits.
  GLOWNET_PRECISION_F32 = 0,
  // The tensors between layers are stored in 16 bits, which halves their memory.
  GLOWNET_PRECISION_F16,
  // As `F16`, and convolutions also have 16-bit weights and multiply in 16 bits.
  GLOWNET_PRECISION_FAST,
} GlownetPrecision;

// How serious a message of the log is.
typedef enum GlownetLogLevel {
  GLOWNET_LOG_LEVEL_ERROR = 0,
  // glownet carries on, but less well: with slower shaders because the driver refused the first choice, for example.
  GLOWNET_LOG_LEVEL_WARNING,
  GLOWNET_LOG_LEVEL_INFO,
  GLOWNET_LOG_LEVEL_DEBUG,
  // It includes the source of every shader.
  GLOWNET_LOG_LEVEL_TRACE,
} GlownetLogLevel;

// The values of `task`: what a model finds in a picture.
typedef enum GlownetTask {
  // The model's file decides. No predictor has this task.
  GLOWNET_TASK_AUTO = 0,
  // The classes of the whole picture.
  GLOWNET_TASK_CLASSIFY,
  // Objects with boxes. Some models add keypoints, a rotation or a mask.
  GLOWNET_TASK_DETECT,
  // A mask of the foreground, or of classes.
  GLOWNET_TASK_SEGMENT,
  // A map of depth.
  GLOWNET_TASK_DEPTH,
  // The landmarks of faces.
  GLOWNET_TASK_FACE,
  // The landmarks of hands.
  GLOWNET_TASK_HAND,
  // The landmarks of bodies.
  GLOWNET_TASK_POSE,
} GlownetTask;

// The values of a mask's `kind`: what its numbers mean.
typedef enum GlownetMaskKind {
  // There is no mask.
  GLOWNET_MASK_KIND_NONE = 0,
  // How surely a pixel belongs to the foreground, in 0..1.
  GLOWNET_MASK_KIND_FOREGROUND,
  // The index of a pixel's class, for `glownet_predictor_labels`.
  GLOWNET_MASK_KIND_CLASSES,
  // 0 for the background, and otherwise 1 more than an index into `objects`.
  GLOWNET_MASK_KIND_OBJECTS,
  // Depth in the model's own unit. Most models give larger numbers for nearer things.
  GLOWNET_MASK_KIND_DEPTH,
} GlownetMaskKind;

// An OpenGL context that networks run on.
typedef struct GlownetDevice GlownetDevice;

// A neural network and its weights, in host memory. Any thread may use it.
typedef struct GlownetModel GlownetModel;

// A model on a device, ready to run.
typedef struct GlownetNetwork GlownetNetwork;

// A model on a device that gives answers: classes, boxes, masks or landmarks. Its file says which, and how to prepare
// a picture.
typedef struct GlownetPredictor GlownetPredictor;

// A network with a recipe, for pictures of any size in host memory.
typedef struct GlownetProcessor GlownetProcessor;

// Gives the address of an OpenGL function, or null, as `eglGetProcAddress` does.
typedef void *(*GlownetLoader)(const char *name, void *user);

// A picture in host memory, with its top row first and no gaps between rows. The struct does not own the pixels.
typedef struct GlownetFrame {
  // A `GlownetPixelFormat`.
  uint32_t format;
  // For I420, a `GlownetYuv`.
  uint32_t yuv;
  uint32_t width;
  uint32_t height;
  const void *data;
  // The size of `data`.
  size_t bytes;
} GlownetFrame;

// How a colour in 0..1 becomes one of the model's numbers: `number = (colour * scale - mean) / std`. An output is
// drawn by the inverse. For a quantised input or output, the numbers are its integers.
typedef struct GlownetEncoding {
  // A `GlownetAxes`.
  uint32_t axes;
  // A `GlownetChannels`.
  uint32_t channels;
  // With a scale of 0, a mean of 0 and a std of 1, glownet chooses the encoding: what a .tflite file's metadata and
  // quantisation say, 0..255 for plain integers, and otherwise 0..1. With another mean or std, a scale of 0 means 1.
  float scale;
  float mean[3];
  float std[3];
} GlownetEncoding;

// A rectangle of a source, in pixels from the picture's top left corner.
typedef struct GlownetCrop {
  float centre[2];
  float size[2];
  // In radians, clockwise.
  float angle;
} GlownetCrop;

// A frame as the input of a run. It is uploaded, and then cropped, resized and encoded on the GPU, as a texture would
// be. Start from `glownet_frame_source`.
typedef struct GlownetFrameSource {
  struct GlownetFrame frame;
  struct GlownetEncoding encoding;
  // A `GlownetFit`.
  uint32_t fit;
  // The colour around the picture with `GLOWNET_FIT_CONTAIN`: red, green and blue in 0..1.
  float fill[3];
  // The part of the frame to use, if `is_cropped` is set.
  struct GlownetCrop crop;
  bool is_cropped;
} GlownetFrameSource;

// How an output is drawn. A paint of all zeros draws the channels as colours.
typedef struct GlownetPaint {
  // A `GlownetPaintKind`.
  uint32_t kind;
  // The red, green and blue of each colour.
  uint8_t palette[GLOWNET_PALETTE_CAPACITY][3];
  // How many colours `palette` has. With 0, a colour map and classes each get a built-in palette.
  uint32_t palette_colours;
  // The colour behind a cutout: red, green and blue in 0..1.
  float backdrop[3];
  // The standard deviation of the Gaussian blur behind a cutout, in pixels of the source.
  float blur;
  // The one channel of the output to draw, if `has_channel` is set.
  uint32_t channel;
  bool has_channel;
  // A `GlownetRange`.
  uint32_t range;
  float low;
  float high;
} GlownetPaint;

// A `GL_TEXTURE_2D` to put behind a cutout. It is scaled to cover the source. The fields mean what they do in a
// `GlownetImage`.
typedef struct GlownetBackdrop {
  // OpenGL's name for the texture, or 0 for no backdrop.
  uint32_t name;
  uint32_t width;
  uint32_t height;
  bool flipped;
  bool linear_light;
  bool premultiplied;
  struct GlownetCrop crop;
  bool is_cropped;
} GlownetBackdrop;

// One of the app's textures or framebuffers, either as the source of an input or as the target that an output is drawn
// to. It holds no pointer, so it can be copied and kept freely. Start from `glownet_image`.
typedef struct GlownetImage {
  // `GLOWNET_TEXTURE`, or one of the constants that follow it.
  uint32_t kind;
  // OpenGL's name for the texture or framebuffer.
  uint32_t name;
  // For a target, the corner of the rectangle to draw to, as in `glViewport`.
  int32_t x;
  int32_t y;
  // For a target, the size of that rectangle. For a source, the size of the texture. A model that takes pictures of
  // any size runs at the source's size, unless `resized` or `crop` is set.
  uint32_t width;
  uint32_t height;
  // Row 0 is the bottom of the picture, as it is in anything that OpenGL has rendered.
  bool flipped;
  // The colours are linear, as in many float textures, and not gamma-encoded. glownet detects an sRGB format by
  // itself, except in an external texture.
  bool linear_light;
  // The colours are multiplied by alpha.
  bool premultiplied;
  // For a source, a column-major matrix from (u, v, 0, 1) to texture coordinates.
  float transform[16];
  // A `GlownetAxes`. This field and the next four are those of a `GlownetEncoding`.
  uint32_t axes;
  // A `GlownetChannels`.
  uint32_t channels;
  // `number = (colour * scale - mean) / std`. A scale of 0 lets glownet choose.
  float scale;
  float mean[3];
  float std[3];
  // For a source, a `GlownetFit`.
  uint32_t fit;
  // For a source, the colour around the picture with `GLOWNET_FIT_CONTAIN`: red, green and blue in 0..1.
  float fill[3];
  // For a source, a `GlownetFilter`.
  uint32_t filter;
  // For a source, the part to use, if `is_cropped` is set.
  struct GlownetCrop crop;
  bool is_cropped;
  // For a source, the width and height to run at, if the model takes pictures of any size. With zeros, it runs at
  // the size of the crop, or else of the source.
  uint32_t resized[2];
  // For a source in NV12, NV21 or I420, the textures of U and V.
  uint32_t chroma[2];
  // For a source in NV12, NV21 or I420, a `GlownetYuv`.
  uint32_t yuv;
  // For a target. By default the source's fit and crop are undone, so that the output lines up with the whole
  // source. With this set, the output is drawn as the model gave it.
  bool is_unmapped;
  // For a target, how the output is drawn.
  struct GlownetPaint paint;
  // For a target, a texture to put behind a cutout. Setting it makes the paint a cutout.
  struct GlownetBackdrop backdrop;
} GlownetImage;

// Receives a message in UTF-8, which lasts until this returns. `level` is a `GlownetLogLevel`. It is called during a
// call to glownet, on that call's thread, and must call neither glownet nor OpenGL.
typedef void (*GlownetLog)(uint32_t level, const char *message, void *user);

// Converts points, such as the corners of boxes and landmarks, between a model's input and its source picture. A
// matrix `m` takes the point (x, y), in pixels, to (m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]).
typedef struct GlownetMapping {
  // The width and height of the model's input, with any padding.
  uint32_t input_size[2];
  float to_source[6];
  float to_input[6];
} GlownetMapping;

// A new shape for one of a model's inputs.
typedef struct GlownetInputShape {
  const char *name;
  size_t rank;
  const size_t *shape;
} GlownetInputShape;

// One of a model's inputs or outputs.
typedef struct GlownetPort {
  const char *name;
  // A `GlownetType`.
  uint32_t dtype;
  size_t rank;
  // An axis of -1 gets its size when the model runs. Null if the model leaves even the rank open.
  const int64_t *shape;
} GlownetPort;

// How a network is to run. A struct of all zeros has the defaults.
typedef struct GlownetOptions {
  // A `GlownetBackend`.
  uint32_t backend;
  // A `GlownetPrecision`.
  uint32_t precision;
  // A folder that keeps compiled shaders and the results of tuning for later processes, or null.
  const char *cache_folder;
} GlownetOptions;

// An array in row-major order. The struct does not own the shape or the data.
typedef struct GlownetTensor {
  // A `GlownetType`.
  uint32_t dtype;
  size_t rank;
  const size_t *shape;
  const void *data;
  // The size of `data`.
  size_t bytes;
} GlownetTensor;

// Where one of a run's inputs comes from. Set exactly one of the four pointers, and leave the others null.
typedef struct GlownetInput {
  // An array in host memory.
  const struct GlownetTensor *tensor;
  // A texture.
  const struct GlownetImage *image;
  // Another network on the same device, one of whose outputs is copied on the GPU. All passes of its run must have
  // been issued, and its outputs not yet read back. To prepare a run, it is enough that it has been prepared.
  const struct GlownetNetwork *network;
  // The index of that output.
  size_t output;
  // A picture in host memory.
  const struct GlownetFrameSource *frame;
  // `tensor` holds a picture. If the model needs sides that are a multiple of some number, the tensor is then padded
  // as a texture would be, and the outputs are cropped to match.
  bool is_picture;
} GlownetInput;

// An input, with its name in the model.
typedef struct GlownetNamedInput {
  const char *name;
  struct GlownetInput input;
} GlownetNamedInput;

// An output that is wanted, with its name in the model.
typedef struct GlownetNamedOutput {
  const char *name;
  // Where to draw it. If this is null, the output is kept for reading.
  const struct GlownetImage *target;
} GlownetNamedOutput;

// The settings of a predictor. The model's file decides whatever they leave unset. Start from
// `glownet_predict_options`.
typedef struct GlownetPredictOptions {
  // How its networks run.
  struct GlownetOptions network;
  // The least score of a result, in 0..1, if `has_min_score` is set.
  float min_score;
  bool has_min_score;
  // The most objects, or 0 for the default.
  size_t max_objects;
  // How many classes a classifier gives, or 0 for the default.
  size_t top;
  // A label in UTF-8 for each class, in place of the file's own, or null.
  const char *const *labels;
  size_t label_count;
  // How the model wants its colours, if its file does not say. For a quantised model these are the real numbers,
  // and not the integers that stand for them.
  struct GlownetEncoding encoding;
  // A `GlownetFit`. With `GLOWNET_FIT_AUTO`, a picture is fitted as the model's makers do it.
  uint32_t fit;
  // A `GlownetTask`, for a model whose file does not say what it does.
  uint32_t task;
  // Whether a bundle also gives blendshapes, the face's matrix, gestures and the person's mask.
  bool details;
  // Whether a mask is read back into the prediction. Drawing a mask does not need that.
  bool reads_mask;
} GlownetPredictOptions;

// A file that goes with a model, such as `config.json`, `preprocessor_config.json` or a file of weights.
typedef struct GlownetFile {
  const char *name;
  const void *data;
  size_t bytes;
} GlownetFile;

// The name of a class, in UTF-8. It comes from the model's file, so treat it as untrusted text.
typedef struct GlownetLabel {
  // A zero byte follows it, so it can be used as a C string. Such a string ends early if the label has a zero byte
  // of its own.
  const char *text;
  // The length of the whole label, without the zero byte that follows it.
  size_t bytes;
} GlownetLabel;

// A picture for a predictor. Set exactly one of the two.
typedef struct GlownetSource {
  // One of the app's textures. Its crop, if it has one, is the region that is searched. Its fit, fill, filter and
  // encoding are replaced by those that the model wants.
  const struct GlownetImage *image;
  // A picture in host memory.
  const struct GlownetFrame *frame;
} GlownetSource;

// One of a model's classes, with its score.
typedef struct GlownetClass {
  // Its place among the model's classes.
  size_t index;
  // Its name, or its index as text if it has none.
  struct GlownetLabel label;
  // How sure the model is, in 0..1.
  float score;
} GlownetClass;

// Something that a model has found in a picture. A list that the model does not give is null, with a count of 0.
typedef struct GlownetObject {
  // The index of its class.
  size_t index;
  // The name of its class. A hand's is `Left` or `Right`.
  struct GlownetLabel label;
  // How sure the model is that it is there, in 0..1.
  float score;
  // Its box as left, top, right and bottom, within the picture.
  float bounds[4];
  // Its own rectangle, from a model of oriented boxes, if `is_rotated` is set. `bounds` then encloses that.
  struct GlownetCrop rotated;
  bool is_rotated;
  // Its keypoints or landmarks as x, y and z. A smaller z is nearer to the camera, in the units of x. It is 0 if the
  // model does not tell. A point may lie outside the picture.
  const float (*points)[3];
  size_t point_count;
  // For each point of a body, how likely it is to be seen, in 0..1.
  const float *visibility;
  size_t visibility_count;
  // The points of a hand or a body in metres, around its middle or its hips.
  const float (*world_points)[3];
  size_t world_point_count;
  // Which hand it is, if `has_handedness` is set.
  struct GlownetClass handedness;
  bool has_handedness;
  // A hand's gesture, from a gesture bundle, if `has_gesture` is set.
  struct GlownetClass gesture;
  bool has_gesture;
  // How strongly a face shows each expression.
  const struct GlownetClass *blendshapes;
  size_t blendshape_count;
  // The column-major matrix that places MediaPipe's canonical face before a camera, if `has_matrix` is set.
  float matrix[16];
  bool has_matrix;
  // In a video, a number from 1 up that stays with the object from frame to frame. In a photo it is 0.
  uint32_t track;
} GlownetObject;

// A number for each pixel of the source.
typedef struct GlownetMask {
  // A `GlownetMaskKind`.
  uint32_t kind;
  // The prediction's `width` times `height` numbers, row by row from the top, or null if there is no mask.
  const float *values;
} GlownetMask;

// The results for one picture. Positions are in the source's pixels, with (0, 0) at its top left corner. The struct,
// and all that it points to, is valid until its predictor gives the next one or is freed.
typedef struct GlownetPrediction {
  // The source's size.
  uint32_t width;
  uint32_t height;
  // The classes of the whole picture, best first.
  const struct GlownetClass *classes;
  size_t class_count;
  // The objects, best first.
  const struct GlownetObject *objects;
  size_t object_count;
  // A model that has a mask for each object gives none if it finds no object.
  struct GlownetMask mask;
} GlownetPrediction;

// How a processor turns a frame into a picture. Start from `glownet_recipe`.
typedef struct GlownetRecipe {
  // The encoding of the model's input.
  struct GlownetEncoding input;
  // The encoding of the model's output.
  struct GlownetEncoding output;
  // The output to draw, or null for the first that is a picture.
  const char *output_name;
  // A `GlownetFit`.
  uint32_t fit;
  // The colour around the picture with `GLOWNET_FIT_CONTAIN`: red, green and blue in 0..1.
  float fill[3];
  struct GlownetPaint paint;
  // The bytes of GPU memory that a frame may take. A frame that needs more is cut into tiles, or refused if the
  // model does not allow that. With 0, glownet uses its default budget.
  uint64_t memory;
  // If it is not 0, every frame is cut into tiles of about this many pixels a side, not counting their overlap.
  uint32_t tile;
  // A picture to put behind a cutout, or none if its `data` is null. Setting it makes the paint a cutout.
  // `glownet_processor_new` copies its pixels.
  struct GlownetFrame backdrop;
} GlownetRecipe;

// What a processor would do with a frame.
typedef struct GlownetFramePlan {
  // The result's width and height.
  uint32_t size[2];
  size_t tiles;
  // All GPU memory, weights included.
  uint64_t peak_bytes;
  // Whether the tiles give the same result as one run on the whole frame would. If not, they overlap and are
  // blended.
  bool is_exact;
} GlownetFramePlan;

// Receives the progress on a frame: `done` of `total` steps. It must call neither glownet nor OpenGL.
typedef void (*GlownetProgress)(size_t done, size_t total, void *user);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A device on the current context: OpenGL ES 3.0 or OpenGL 3.3, or newer. `loader` is used in this call only.
GlownetStatus glownet_device_new(GlownetLoader loader, void *user, struct GlownetDevice **device);

// A device with a context of its own and no window, for a program that has no context. It uses a GPU if there is one,
// and otherwise a software driver. Each call on it makes its context the thread's current one, and leaves it so.
// A library that was built without the cargo feature `headless` returns `GLOWNET_STATUS_UNSUPPORTED`.
GlownetStatus glownet_device_headless(struct GlownetDevice **device);

// By default, each call restores the OpenGL state that it changed. Pass false to skip that work.
GlownetStatus glownet_device_set_state_saving(struct GlownetDevice *device, bool saves);

// Runs each kind of shader on this driver and compares its results with the CPU's, which takes some seconds. If any
// differs, the status is `GLOWNET_STATUS_GL`, and `glownet_last_error` has what a bug report needs.
GlownetStatus glownet_device_self_test(struct GlownetDevice *device);

// Tells glownet that the context is gone. The device's networks then fail with `GLOWNET_STATUS_CONTEXT_LOST`, and
// freeing them calls no OpenGL function. Once the device's own thread has stopped using them, any thread may call
// this and then free them.
GlownetStatus glownet_device_mark_lost(struct GlownetDevice *device);

// Frees a device, or nothing if it is null. Its networks go on working, but can no longer be marked lost.
GlownetStatus glownet_device_free(struct GlownetDevice *device);

// A source for this frame with the default settings. The pixels are read when a run is begun, and not here.
struct GlownetFrameSource glownet_frame_source(struct GlownetFrame frame);

// An image with the default settings: not flipped, not transformed, and with an encoding that glownet chooses.
struct GlownetImage glownet_image(uint32_t kind, uint32_t name, uint32_t width, uint32_t height);

// Sends the log of the whole process to `receiver`: the messages of `level`, which is a `GlownetLogLevel`, and all
// more serious ones. A null receiver turns the log off, as it is at the start. `user` is kept and passed to the
// receiver. It must stay valid until the receiver has been replaced and the calls then under way on other threads have
// returned.
GlownetStatus glownet_set_log(uint32_t level, GlownetLog receiver, void *user);

// The mapping for the run that was last begun or prepared. If several inputs are pictures, it is for the first.
GlownetStatus glownet_network_mapping(const struct GlownetNetwork *network, struct GlownetMapping *mapping);

// The size that a drawn output has before it is resized to its target, in the run that was last begun or prepared.
GlownetStatus glownet_network_drawn_size(const struct GlownetNetwork *network,
                                         const char *output,
                                         uint32_t *width,
                                         uint32_t *height);

// Loads an ONNX or .tflite file, and any files of weights that an ONNX file names in its own folder.
GlownetStatus glownet_model_open(const char *path, struct GlownetModel **model);

// Loads the bytes of an ONNX or .tflite file that holds its own weights. They are not needed afterwards.
GlownetStatus glownet_model_from_bytes(const void *data, size_t bytes, struct GlownetModel **model);

// Makes another model of a .tflite file, with new shapes for some inputs, as after LiteRT's `resizeInput`. The
// outputs' shapes are worked out anew, with -1 where only a run can tell. It fails if a layer cannot take the new
// shape. The two models share their weights, and each must be freed.
GlownetStatus glownet_model_resize(const struct GlownetModel *model,
                                   const struct GlownetInputShape *inputs,
                                   size_t input_count,
                                   struct GlownetModel **resized);

// Makes another model that has more outputs after its own: the tensors with these names in its file. The two models
// share their weights, and each must be freed.
GlownetStatus glownet_model_keep(const struct GlownetModel *model,
                                 const char *const *names,
                                 size_t name_count,
                                 struct GlownetModel **keeping);

// The model's inputs. The array is valid until the model is freed.
GlownetStatus glownet_model_inputs(const struct GlownetModel *model, const struct GlownetPort **ports, size_t *count);

// The model's outputs. The array is valid until the model is freed.
GlownetStatus glownet_model_outputs(const struct GlownetModel *model, const struct GlownetPort **ports, size_t *count);

// The quantisation of an input or an output: `number = (integer - zero_point) * scale`. If it is not quantised, the
// scale is 1 and the zero point 0.
GlownetStatus glownet_model_quantisation(const struct GlownetModel *model,
                                         bool is_output,
                                         size_t index,
                                         float *scale,
                                         int32_t *zero_point);

// The encoding that glownet chooses for an input when the image's `scale` is 0. It includes any quantisation.
GlownetStatus glownet_model_input_encoding(const struct GlownetModel *model,
                                           size_t index,
                                           struct GlownetEncoding *encoding);

// Frees a model, or nothing if it is null. Its networks go on working.
void glownet_model_free(struct GlownetModel *model);

// Makes a network, which allocates no GPU memory until its first run. `options` may be null.
GlownetStatus glownet_network_new(const struct GlownetDevice *device,
                                     const struct GlownetModel *model,
                                     const struct GlownetOptions *options,
                                     struct GlownetNetwork **network);

// Runs a model from a texture, and draws its first output. Nothing is read back or waited for. Any other inputs must
// be carried or fixed.
GlownetStatus glownet_network_render(struct GlownetNetwork *network,
                                        const struct GlownetImage *source,
                                        const struct GlownetImage *target);

// Starts a run, and abandons any that is under way. `inputs` are in the model's order, without those that are carried
// or fixed, and are read during this call. The run's last step draws output `i` to `targets[i]`. An output whose
// target is null or missing is kept for reading instead, unless it is carried and is not the model's first output.
GlownetStatus glownet_network_begin(struct GlownetNetwork *network,
                                       const struct GlownetInput *inputs,
                                       size_t input_count,
                                       const struct GlownetImage *const *targets,
                                       size_t target_count);

// Starts compiling the shaders for a run with these lists, without waiting for the driver's compiler. Call it again
// until `*ready` is true.
GlownetStatus glownet_network_prepare(struct GlownetNetwork *network,
                                         const struct GlownetInput *inputs,
                                         size_t input_count,
                                         const struct GlownetImage *const *targets,
                                         size_t target_count,
                                         bool *ready);

// `glownet_network_begin` with names, in any order. An output that is not listed is not read back, and not even
// computed unless it is carried.
GlownetStatus glownet_network_begin_named(struct GlownetNetwork *network,
                                             const struct GlownetNamedInput *inputs,
                                             size_t input_count,
                                             const struct GlownetNamedOutput *outputs,
                                             size_t output_count);

// `glownet_network_prepare` with the lists of `glownet_network_begin_named`.
GlownetStatus glownet_network_prepare_named(struct GlownetNetwork *network,
                                               const struct GlownetNamedInput *inputs,
                                               size_t input_count,
                                               const struct GlownetNamedOutput *outputs,
                                               size_t output_count,
                                               bool *ready);

// Spends about `milliseconds` on timing variants of the shaders for inputs of these sizes, the slowest layers first,
// and keeps the fastest. `left`, which may be null, receives the number of variants still to try: call it again,
// between frames for instance, until that is 0. No texture is read, and a run that is under way is not disturbed. With
// a cache folder, later networks start from the results so far.
GlownetStatus glownet_network_tune(struct GlownetNetwork *network,
                                      const struct GlownetInput *inputs,
                                      size_t input_count,
                                      uint32_t milliseconds,
                                      size_t *left);

// Issues up to `passes` more of the run's passes, each of which is a draw or a dispatch. `SIZE_MAX` issues all.
// `left`, which may be null, receives the number that remain.
GlownetStatus glownet_network_step(struct GlownetNetwork *network, size_t passes, size_t *left);

// Issues the rest of the run, and says whether its outputs have arrived. It never waits for the GPU.
GlownetStatus glownet_network_poll(struct GlownetNetwork *network, bool *arrived);

// Issues the rest of the run, and waits for its outputs.
GlownetStatus glownet_network_wait(struct GlownetNetwork *network);

// One of the model's outputs, after `glownet_network_wait` or `_poll` has fetched it. The tensor points into the
// network's memory, and is valid until the next run is begun or prepared.
GlownetStatus glownet_network_output(const struct GlownetNetwork *network, size_t index, struct GlownetTensor *tensor);

// Waits for one kept or carried output of the latest run, and reads no other back. The tensor is valid until the
// next run is begun or prepared.
GlownetStatus glownet_network_read(struct GlownetNetwork *network, const char *output, struct GlownetTensor *tensor);

// Frees a network and its OpenGL objects, or nothing if it is null.
GlownetStatus glownet_network_free(struct GlownetNetwork *network);

// The default settings of a predictor.
struct GlownetPredictOptions glownet_predict_options(void);

// Opens an ONNX or .tflite file, a MediaPipe .task bundle, or a folder of Hugging Face's or timm's. `options` may be
// null for the defaults.
GlownetStatus glownet_predictor_open(const struct GlownetDevice *device,
                                        const char *path,
                                        const struct GlownetPredictOptions *options,
                                        struct GlownetPredictor **predictor);

// The same from the bytes of a file, and any files that go with it. None of them are needed afterwards.
GlownetStatus glownet_predictor_from_bytes(const struct GlownetDevice *device,
                                              const void *data,
                                              size_t bytes,
                                              const struct GlownetFile *files,
                                              size_t file_count,
                                              const struct GlownetPredictOptions *options,
                                              struct GlownetPredictor **predictor);

// What the model finds, as a `GlownetTask`.
GlownetStatus glownet_predictor_task(const struct GlownetPredictor *predictor, uint32_t *task);

// The labels of the model's classes. There are none if neither the file nor the options have any. The array is valid
// until the predictor is freed.
GlownetStatus glownet_predictor_labels(const struct GlownetPredictor *predictor,
                                          const struct GlownetLabel **labels,
                                          size_t *count);

// Whether the model gives a mask, or a map of depth.
GlownetStatus glownet_predictor_has_mask(const struct GlownetPredictor *predictor, bool *has_mask);

// Looks at a photo, and waits for the results. They depend on no earlier picture.
GlownetStatus glownet_predictor_predict(struct GlownetPredictor *predictor,
                                           const struct GlownetSource *source,
                                           const struct GlownetPrediction **prediction);

// Looks at the frame of a video that has this time, and waits for the results. Objects keep their `track`, points are
// smoothed, and landmarks are followed without the detector. A time before the last one, or a frame of another size,
// starts a new video.
GlownetStatus glownet_predictor_track(struct GlownetPredictor *predictor,
                                         const struct GlownetSource *source,
                                         double milliseconds,
                                         const struct GlownetPrediction **prediction);

// Starts `glownet_predictor_track`, or `glownet_predictor_predict` if `milliseconds` is null, and does not wait. A
// prediction that is under way is abandoned. A texture must stay alive until the results have come. An object that is
// new may be measured on what the texture holds at a later poll.
GlownetStatus glownet_predictor_begin(struct GlownetPredictor *predictor,
                                         const struct GlownetSource *source,
                                         const double *milliseconds);

// Goes on with the prediction as far as the GPU has come, and never waits for it. `*prediction` is null until the
// results are there. They are given once, and it is an error to poll again before the next prediction has begun.
GlownetStatus glownet_predictor_poll(struct GlownetPredictor *predictor,
                                        const struct GlownetPrediction **prediction);

// Waits for the results of the prediction that has begun.
GlownetStatus glownet_predictor_wait(struct GlownetPredictor *predictor,
                                        const struct GlownetPrediction **prediction);

// Whether a prediction has begun, and its results have not been taken.
GlownetStatus glownet_predictor_is_busy(const struct GlownetPredictor *predictor, bool *is_busy);

// Ends all tracks, as at a cut in a video, and abandons a prediction that is under way.
GlownetStatus glownet_predictor_reset(struct GlownetPredictor *predictor);

// Draws a source to a target with the latest results over it: boxes, labels, skeletons, a face's mesh and the mask.
// Nothing is read back. A target with a `paint` of its own shows the mask alone in that way, so a cutout removes or
// blurs the background. The source can be a later frame than the results are for, and a prediction can be under way.
GlownetStatus glownet_predictor_draw(struct GlownetPredictor *predictor,
                                        const struct GlownetSource *source,
                                        const struct GlownetImage *target);

// `glownet_predictor_draw`, unless that would wait for the shader compiler.
GlownetStatus glownet_predictor_try_draw(struct GlownetPredictor *predictor,
                                            const struct GlownetSource *source,
                                            const struct GlownetImage *target,
                                            bool *has_drawn);

// `glownet_predictor_draw` into a picture of the frame's size and format. Its pixels belong to the predictor, and are
// valid until that gives its next picture. `paint` may be null, to show the results. Its channel and range are not
// used.
GlownetStatus glownet_predictor_draw_frame(struct GlownetPredictor *predictor,
                                              const struct GlownetFrame *frame,
                                              const struct GlownetPaint *paint,
                                              struct GlownetFrame *picture);

// Frees a predictor and its OpenGL objects, or nothing if it is null.
GlownetStatus glownet_predictor_free(struct GlownetPredictor *predictor);

// Turns a network into a processor. Carry and fix the network's inputs first. `recipe` may be null for the defaults.
// The processor takes the network over and sets `*network` to null. A call that fails may have done so too. Freeing a
// null network does nothing, so it is always safe to free `*network` afterwards.
GlownetStatus glownet_processor_new(struct GlownetNetwork **network,
                                       const struct GlownetRecipe *recipe,
                                       struct GlownetProcessor **processor);

// Works out the size and the tiles for a frame, and runs nothing.
GlownetStatus glownet_processor_plan(struct GlownetProcessor *processor,
                                        const struct GlownetFrame *frame,
                                        struct GlownetFramePlan *plan);

// Runs the model on a frame, in tiles if need be, and waits for the picture. The picture has the frame's format. Its
// size is the frame's times the model's scale factor, or the frame's own for a cutout. Its pixels belong to the
// processor, and are valid until that gives its next picture. `progress` may be null.
GlownetStatus glownet_processor_apply(struct GlownetProcessor *processor,
                                         const struct GlownetFrame *frame,
                                         GlownetProgress progress,
                                         void *user,
                                         struct GlownetFrame *picture);

// Starts work on a frame of a video. To keep the GPU busy, send the next frame before you receive this one's picture.
GlownetStatus glownet_processor_send(struct GlownetProcessor *processor, const struct GlownetFrame *frame);

// Waits for the picture of the oldest frame that was sent. Its pixels are valid until the processor gives its next
// picture. If no frame is pending, the picture's `data` is null.
GlownetStatus glownet_processor_receive(struct GlownetProcessor *processor, struct GlownetFrame *picture);

// Says whether the latest picture looks as if the recipe's encodings were wrong: largely clipped, or all black.
// `*warning` is null if it does not. Otherwise it is a message, which is valid until the next call of this function on
// the processor. If the recipe sets no encoding, such a picture is an error of `glownet_processor_apply` instead.
GlownetStatus glownet_processor_range_warning(struct GlownetProcessor *processor, const char **warning);

// `glownet_network_tune` for frames of this size and format.
GlownetStatus glownet_processor_tune(struct GlownetProcessor *processor,
                                        const struct GlownetFrame *frame,
                                        uint32_t milliseconds,
                                        size_t *left);

// Sets the carried inputs back to their starting values, as you would at a cut in a video.
GlownetStatus glownet_processor_reset(struct GlownetProcessor *processor);

// Frees a processor and its OpenGL objects, or nothing if it is null.
GlownetStatus glownet_processor_free(struct GlownetProcessor *processor);

// A recipe with the default settings.
struct GlownetRecipe glownet_recipe(void);

// Feeds an output of each run to an input of the next, on the GPU. The first run is given `start`, or zeros if that
// is null. From now on, leave this input out of each run's list of inputs.
GlownetStatus glownet_network_carry(struct GlownetNetwork *network,
                                    const char *output,
                                    const char *input,
                                    const struct GlownetTensor *start);

// Gives an input one value for all runs. From now on, leave it out of each run's list of inputs.
GlownetStatus glownet_network_fix(struct GlownetNetwork *network, const char *input, const struct GlownetTensor *value);

// Sets the carried inputs back to their starting values, as you would at a cut in a video.
GlownetStatus glownet_network_reset(struct GlownetNetwork *network);

// Why this thread's last failed call failed, in UTF-8. It is never null, and lasts until the thread's next failure.
const char *glownet_last_error(void);

// The version of the library that is linked, such as "0.1.0". It can be newer than the header's.
const char *glownet_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* GLOWNET_H */
