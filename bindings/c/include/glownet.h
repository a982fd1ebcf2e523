// glownet's C interface. Made by scripts/header from src/capi; do not edit.
//
// Each pointer must be null or valid. A null where none is allowed gives GLOWNET_STATUS_INVALID_INPUT.
// A device, its networks and their processors belong to the thread that made the device. Its context must be current
// whenever they are used or freed, unless it has been marked lost.

#ifndef GLOWNET_H
#define GLOWNET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A `GL_TEXTURE_2D` of a normalised or float format.
#define GLOWNET_TEXTURE 0

// A `GL_TEXTURE_EXTERNAL_OES`. It can only be a source.
#define GLOWNET_EXTERNAL_TEXTURE 1

// A framebuffer with one draw buffer, where 0 is the window. It can only be a target.
#define GLOWNET_FRAMEBUFFER 2

// A source of two planes: `name` is an R8 texture of Y, and the settings' `chroma[0]` an RG8 texture of U and V.
#define GLOWNET_NV12 3

// As `GLOWNET_NV12`, with V before U.
#define GLOWNET_NV21 4

// A source of three R8 textures: `name` has Y, and the settings' `chroma` have U and V.
#define GLOWNET_I420 5

// Compute shaders where the context has them.
#define GLOWNET_BACKEND_AUTO 0

#define GLOWNET_BACKEND_COMPUTE 1

#define GLOWNET_BACKEND_FRAGMENT 2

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
  // Make a new device and a new network from the same model.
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

// The values of `axes`.
typedef enum GlownetAxes {
  // NCHW if that gives at most 4 channels, and otherwise NHWC.
  GLOWNET_AXES_AUTO = 0,
  GLOWNET_AXES_NCHW,
  GLOWNET_AXES_NHWC,
} GlownetAxes;

// The values of `channels`.
typedef enum GlownetChannels {
  // A model with one channel is given red.
  GLOWNET_CHANNELS_RGB = 0,
  GLOWNET_CHANNELS_BGR,
  // Brightness, for a greyscale model.
  GLOWNET_CHANNELS_LUMA,
} GlownetChannels;

// The values of `yuv`. Luma is in 16..235 unless the range is full.
typedef enum GlownetYuv {
  GLOWNET_YUV_BT601 = 0,
  GLOWNET_YUV_BT709,
  GLOWNET_YUV_BT601_FULL,
  GLOWNET_YUV_BT709_FULL,
} GlownetYuv;

// The values of `fit`: how a picture is brought to the shape of a model's input.
typedef enum GlownetFit {
  // It is stretched, except that a processor cuts it into tiles for an upscaler of fixed size.
  GLOWNET_FIT_AUTO = 0,
  GLOWNET_FIT_STRETCH,
  // All of it is shown, with `fill` around it.
  GLOWNET_FIT_CONTAIN,
  // It fills the input, and what sticks out is cut off.
  GLOWNET_FIT_COVER,
} GlownetFit;

// The values of `filter`.
typedef enum GlownetFilter {
  // Area once a side shrinks to a third, and otherwise bilinear.
  GLOWNET_FILTER_AUTO = 0,
  GLOWNET_FILTER_BILINEAR,
  GLOWNET_FILTER_AREA,
} GlownetFilter;

// The values of a paint's `kind`.
typedef enum GlownetPaintKind {
  // The channels are colours, and one alone is grey.
  GLOWNET_PAINT_KIND_COLOURS = 0,
  // One channel runs through the palette, as for depth.
  GLOWNET_PAINT_KIND_COLOUR_MAP,
  // Each class has a colour of the palette.
  GLOWNET_PAINT_KIND_CLASSES,
  // The source is drawn, with the output as its alpha.
  GLOWNET_PAINT_KIND_CUTOUT,
  // That cutout, over the colour `backdrop`.
  GLOWNET_PAINT_KIND_CUTOUT_OVER_COLOUR,
  // That cutout, over the source blurred by `blur`.
  GLOWNET_PAINT_KIND_CUTOUT_OVER_BLUR,
} GlownetPaintKind;

// The values of `range`: which of an output's numbers are black and white.
typedef enum GlownetRange {
  // As `scale`, `mean` and `std` say.
  GLOWNET_RANGE_ENCODED = 0,
  // `low` and `high`.
  GLOWNET_RANGE_GIVEN,
  // The least and the greatest in each frame.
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

// The host's OpenGL context.
typedef struct GlownetDevice GlownetDevice;

// A neural network and its weights, in host memory. Any thread may use it.
typedef struct GlownetModel GlownetModel;

// A model on a device.
typedef struct GlownetNetwork GlownetNetwork;

// A network with a recipe, for pictures of any size in host memory.
typedef struct GlownetProcessor GlownetProcessor;

// Gives the address of an OpenGL function, or null, as `eglGetProcAddress` does.
typedef void *(*GlownetLoader)(const char *name, void *user);

// How a model's numbers stand for colours in 0..1: `number = (colour * scale - mean) / std`. For a quantised input or
// output, the numbers are its integers.
typedef struct GlownetEncoding {
  // A `GlownetAxes`.
  uint32_t axes;
  // A `GlownetChannels`.
  uint32_t channels;
  // 0 leaves the numbers to the model, as long as `mean` is 0 and `std` is 1: they are then what a .tflite file says,
  // with its quantisation, bytes for plain integers, and otherwise 0..1. Beside another mean or deviation, 0 counts as 1.
  float scale;
  float mean[3];
  float std[3];
} GlownetEncoding;

// How an output is drawn. All zeros draw its colours.
typedef struct GlownetPaint {
  // A `GlownetPaintKind`.
  uint32_t kind;
  // Three bytes, red, green and blue, for each of up to 32 colours. With no colours, the kind has its own.
  const uint8_t *palette;
  size_t palette_colours;
  // In 0..1.
  float backdrop[3];
  // A Gaussian's deviation, in pixels of the source.
  float blur;
  // The one channel to draw, if `has_channel`.
  uint32_t channel;
  bool has_channel;
  // A `GlownetRange`.
  uint32_t range;
  float low;
  float high;
  // For later versions. It must be all zeros.
  uint64_t reserved[4];
} GlownetPaint;

// A view of a picture, with its top row first and no gaps between rows.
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
  // For later versions. It must be all zeros.
  uint64_t reserved[4];
} GlownetFrame;

// How a processor turns a frame into a picture. Start from `glownet_recipe`.
typedef struct GlownetRecipe {
  struct GlownetEncoding input;
  struct GlownetEncoding output;
  // The output to draw, or null for the first that is a picture.
  const char *output_name;
  // A `GlownetFit`.
  uint32_t fit;
  // The colour around a contained picture, in 0..1.
  float fill[3];
  struct GlownetPaint paint;
  // The bytes of GPU memory that a frame may take. One that needs more is cut into tiles, or refused if it cannot
  // be. With 0, tiles begin at 768 MiB, or at 4 GiB on a software driver and where they would not be exact.
  uint64_t memory;
  // Unless it is 0, frames are always cut into tiles of about this many pixels a side, margins not counted.
  uint32_t tile;
  // A picture to put behind a cutout, or null. With it, the paint is a cutout. `glownet_processor_new` copies it.
  const struct GlownetFrame *backdrop;
  // For later versions. It must be all zeros.
  uint64_t reserved[7];
} GlownetRecipe;

// One of the host's textures or framebuffers, and how the model's numbers stand for its colours in 0..1:
// `number = (colour * scale - mean) / std`. Start from `glownet_image`.
typedef struct GlownetImage {
  // `GLOWNET_TEXTURE`, or one of the constants that follow it.
  uint32_t kind;
  // OpenGL's name for it.
  uint32_t name;
  // For a target, the corner of the rectangle to draw to.
  int32_t x;
  int32_t y;
  // For a target, the rectangle's size. For a source, its own, which is also the size to run at if the model takes
  // any.
  uint32_t width;
  uint32_t height;
  // Row 0 is the picture's bottom, as in whatever OpenGL rendered.
  bool flipped;
  // It holds linear light, as a float texture may. An sRGB format is found out, except in an external texture.
  bool linear_light;
  // For a source, a column-major matrix from (u, v, 0, 1) to texture coordinates.
  float transform[16];
  // A `GlownetAxes`.
  uint32_t axes;
  // A `GlownetChannels`.
  uint32_t channels;
  // 0 leaves the numbers to the model, as in a `GlownetEncoding`.
  float scale;
  float mean[3];
  float std[3];
  // For later versions. Start with all zeros, and change it only through `glownet_image_attach`.
  uint64_t reserved[4];
} GlownetImage;

// A rectangle of a source, in its pixels.
typedef struct GlownetCrop {
  float centre[2];
  float size[2];
  // In radians, clockwise.
  float angle;
} GlownetCrop;

// What `glownet_image_attach` adds to an image. All zeros are the defaults.
typedef struct GlownetImageSettings {
  // For a source, a `GlownetFit`.
  uint32_t fit;
  // For a source, the colour around a contained picture, in 0..1.
  float fill[3];
  // For a source, a `GlownetFilter`.
  uint32_t filter;
  // For a source, the part to use, if `is_cropped`.
  struct GlownetCrop crop;
  bool is_cropped;
  // For a source, the width and height to run at if the model takes any. Zeros take the source's, or the crop's.
  uint32_t resized[2];
  // For a source of planes, the textures after the first.
  uint32_t chroma[2];
  // For a source of planes, a `GlownetYuv`.
  uint32_t yuv;
  // Its colours are multiplied by its alpha.
  bool premultiplied;
  // A target stands for the model's output as it is, and not for the whole source picture.
  bool is_unmapped;
  // For a target.
  struct GlownetPaint paint;
  // For a target, a `GLOWNET_TEXTURE` to put behind a cutout, or null. With it, the paint is a cutout.
  const struct GlownetImage *backdrop;
  // For later versions. It must be all zeros.
  uint64_t reserved[7];
} GlownetImageSettings;

// A view of an array in row-major order.
typedef struct GlownetTensor {
  // A `GlownetType`.
  uint32_t dtype;
  size_t rank;
  const size_t *shape;
  const void *data;
  // The size of `data`.
  size_t bytes;
} GlownetTensor;

// Where one of a run's inputs comes from. Exactly one of the three pointers is not null.
typedef struct GlownetInput {
  const struct GlownetTensor *tensor;
  const struct GlownetImage *image;
  // Another network on the same device, whose run is issued and not yet read back. To prepare, it need only have
  // been prepared.
  const struct GlownetNetwork *network;
  // Which of that network's outputs to copy, on the GPU.
  size_t output;
  // For later versions. Start with all zeros, and change it only through `glownet_input_set_picture`.
  uint64_t reserved[2];
} GlownetInput;

// Where a model's input lies in its source, for boxes and landmarks. A matrix `m` takes the point (x, y), in pixels,
// to (m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]).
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
  // An extent of -1 is decided when the model runs. Null if the model leaves even the rank open.
  const int64_t *shape;
} GlownetPort;

// How a network is to run. All zeros are the defaults.
typedef struct GlownetOptions {
  // A `GLOWNET_BACKEND_*`.
  uint32_t backend;
  // Store feature maps in 16 bits.
  bool half_precision;
  // Where to keep compiled programs between processes, or null.
  const char *cache_folder;
  // For later versions. Start with all zeros, and change it only through the `glownet_options_` functions.
  uint64_t reserved[8];
} GlownetOptions;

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

// What a processor would do with a frame.
typedef struct GlownetFramePlan {
  // The result's width and height.
  uint32_t size[2];
  size_t tiles;
  // All GPU memory, weights included.
  uint64_t peak_bytes;
  // Whether the result equals that of the whole frame. If not, the tiles overlap and are blended.
  bool is_exact;
  // For later versions.
  uint64_t reserved[4];
} GlownetFramePlan;

// Is told how far a frame has come. It must call neither glownet nor OpenGL.
typedef void (*GlownetProgress)(size_t done, size_t total, void *user);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A device on the current context: OpenGL ES 3.0 or OpenGL 3.3, or newer. `loader` is used in this call only.
GlownetStatus glownet_device_new(GlownetLoader loader, void *user, struct GlownetDevice **device);

// Whether each call gives the host its OpenGL state back, which it does unless this turns that off.
GlownetStatus glownet_device_set_state_saving(struct GlownetDevice *device, bool saves);

// Checks every family of kernels on this driver against the CPU, in seconds. If any fails, the status is
// `GLOWNET_STATUS_GL`, and `glownet_last_error` has what a bug report needs.
GlownetStatus glownet_device_self_test(struct GlownetDevice *device);

// Says that the context is gone. Its networks then fail with `GLOWNET_STATUS_CONTEXT_LOST`, and freeing them calls no
// OpenGL function. Any thread may call this and then free them, once the device's own thread is done with them.
GlownetStatus glownet_device_mark_lost(struct GlownetDevice *device);

// Frees a device, or nothing if it is null. Its networks go on working, but can no longer be marked lost.
GlownetStatus glownet_device_free(struct GlownetDevice *device);

// A recipe whose RGB numbers are left to the model.
struct GlownetRecipe glownet_recipe(void);

// An image with no flip and no transform, whose RGB numbers are left to the model.
struct GlownetImage glownet_image(uint32_t kind, uint32_t name, uint32_t width, uint32_t height);

// Gives an image further settings, or none if they are null. They are not copied: they are read whenever the image,
// or a copy of it, is given to a call.
GlownetStatus glownet_image_attach(struct GlownetImage *image, const struct GlownetImageSettings *settings);

// Whether an input's tensor holds a picture. It is then padded, as an image is, if the model needs its sides in some
// multiple, and the outputs are cropped again.
GlownetStatus glownet_input_set_picture(struct GlownetInput *input, bool is_picture);

// The mapping of the first picture among the inputs of the run that was last begun or prepared.
GlownetStatus glownet_network_mapping(const struct GlownetNetwork *network, struct GlownetMapping *mapping);

// The size of an output that the run last begun or prepared draws, before it is resized to its target.
GlownetStatus glownet_network_drawn_size(const struct GlownetNetwork *network,
                                         const char *output,
                                         uint32_t *width,
                                         uint32_t *height);

// Loads an ONNX or .tflite file, and any files of weights that an ONNX file names in its own folder.
GlownetStatus glownet_model_open(const char *path, struct GlownetModel **model);

// Loads the bytes of an ONNX or .tflite file that holds its own weights. They are not needed afterwards.
GlownetStatus glownet_model_from_bytes(const void *data, size_t bytes, struct GlownetModel **model);

// Another name for `glownet_model_from_bytes`. It takes either format too.
GlownetStatus glownet_model_from_onnx(const void *data, size_t bytes, struct GlownetModel **model);

// Makes another model of a .tflite file, with new shapes for some inputs, as after LiteRT's `resizeInput`. Its outputs
// have the shapes that follow, or -1 where only a run can tell. A model whose layers cannot follow is refused. The two
// share their weights, and each must be freed.
GlownetStatus glownet_model_resize(const struct GlownetModel *model,
                                   const struct GlownetInputShape *inputs,
                                   size_t input_count,
                                   struct GlownetModel **resized);

// The model's inputs, which last as long as it does.
GlownetStatus glownet_model_inputs(const struct GlownetModel *model, const struct GlownetPort **ports, size_t *count);

// The model's outputs, which last as long as it does.
GlownetStatus glownet_model_outputs(const struct GlownetModel *model, const struct GlownetPort **ports, size_t *count);

// What the integers of an input or an output stand for: `number = (integer - zero_point) * scale`. Unless a .tflite file
// has quantised it, they are 1 and 0.
GlownetStatus glownet_model_quantisation(const struct GlownetModel *model,
                                         bool is_output,
                                         size_t index,
                                         float *scale,
                                         int32_t *zero_point);

// How an input is given a picture whose numbers are left to the model. For a quantised input it gives the integers.
GlownetStatus glownet_model_input_encoding(const struct GlownetModel *model,
                                           size_t index,
                                           struct GlownetEncoding *encoding);

// Frees a model, or nothing if it is null. Its networks go on working.
void glownet_model_free(struct GlownetModel *model);

// A network, which allocates nothing until its first run. `options` may be null.
GlownetStatus glownet_network_new(const struct GlownetDevice *device,
                                  const struct GlownetModel *model,
                                  const struct GlownetOptions *options,
                                  struct GlownetNetwork **network);

// Runs a model from a texture, and draws its first output. Nothing is read back or waited for. Any other inputs must
// be carried or fixed.
GlownetStatus glownet_network_render(struct GlownetNetwork *network,
                                     const struct GlownetImage *source,
                                     const struct GlownetImage *target);

// Starts a run, and abandons any other. The inputs are read now; those that are carried or fixed are left out of the
// list. Output `i` is drawn to `targets[i]` by the last step, unless that is null or past `target_count`. It is then
// kept for reading, except for a carried output that is not the model's first.
GlownetStatus glownet_network_begin(struct GlownetNetwork *network,
                                    const struct GlownetInput *inputs,
                                    size_t input_count,
                                    const struct GlownetImage *const *targets,
                                    size_t target_count);

// Gets ready for such a run without waiting for the compiler. Call it again until `*ready`.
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

// `glownet_network_prepare` for such a run.
GlownetStatus glownet_network_prepare_named(struct GlownetNetwork *network,
                                            const struct GlownetNamedInput *inputs,
                                            size_t input_count,
                                            const struct GlownetNamedOutput *outputs,
                                            size_t output_count,
                                            bool *ready);

// Spends about `milliseconds` on finding the fastest kernels for inputs of these sizes, the dearest layers first. Call
// it again, between frames for instance, until no variants are `left`, which may be null. No texture is read, and a
// run that is under way goes on. With a cache folder, later networks use the choices and go on from there.
GlownetStatus glownet_network_tune(struct GlownetNetwork *network,
                                   const struct GlownetInput *inputs,
                                   size_t input_count,
                                   uint32_t milliseconds,
                                   size_t *left);

// Hands the driver up to `passes` more passes of the run: `SIZE_MAX` for all. `left` may be null.
GlownetStatus glownet_network_step(struct GlownetNetwork *network, size_t passes, size_t *left);

// Issues the rest of the run, and says whether its outputs have arrived. It never waits for the GPU.
GlownetStatus glownet_network_poll(struct GlownetNetwork *network, bool *arrived);

// Issues the rest of the run, and waits for its outputs.
GlownetStatus glownet_network_wait(struct GlownetNetwork *network);

// One of the model's outputs, once it has arrived. The view lasts until the network's next run is begun or prepared.
GlownetStatus glownet_network_output(const struct GlownetNetwork *network, size_t index, struct GlownetTensor *tensor);

// Waits for one kept or carried output of the latest run, and reads no other back. The view lasts as long as those of
// `glownet_network_output`.
GlownetStatus glownet_network_read(struct GlownetNetwork *network, const char *output, struct GlownetTensor *tensor);

// Frees a network and its OpenGL objects, or nothing if it is null.
GlownetStatus glownet_network_free(struct GlownetNetwork *network);

// Whether convolutions have 16-bit weights and multiply in 16 bits. It implies `half_precision`.
GlownetStatus glownet_options_set_fast_precision(struct GlownetOptions *options, bool fast);

// Turns a network into a processor; carry and fix its inputs first. `recipe` may be null. The network is used up and
// `*network` set to null, which can also happen when the call fails, so it is always right to free `*network` later.
GlownetStatus glownet_processor_new(struct GlownetNetwork **network,
                                    const struct GlownetRecipe *recipe,
                                    struct GlownetProcessor **processor);

// Works out the size and the tiles for a frame, and runs nothing.
GlownetStatus glownet_processor_plan(struct GlownetProcessor *processor,
                                     const struct GlownetFrame *frame,
                                     struct GlownetFramePlan *plan);

// Runs the model on a frame, in tiles if need be, and waits for the picture. That has the frame's format, and its size
// times the model's scale unless it is a cutout. The view lasts until the processor gives its next picture. `progress`
// may be null.
GlownetStatus glownet_processor_apply(struct GlownetProcessor *processor,
                                      const struct GlownetFrame *frame,
                                      GlownetProgress progress,
                                      void *user,
                                      struct GlownetFrame *picture);

// Hands the GPU a frame of a video. To keep it busy, send the next frame before you receive this one's picture.
GlownetStatus glownet_processor_send(struct GlownetProcessor *processor, const struct GlownetFrame *frame);

// Waits for the picture of the oldest frame that was sent, as a view like that of `glownet_processor_apply`. If no
// frame is pending, its `data` is null.
GlownetStatus glownet_processor_receive(struct GlownetProcessor *processor, struct GlownetFrame *picture);

// `glownet_network_tune` for frames like this one.
GlownetStatus glownet_processor_tune(struct GlownetProcessor *processor,
                                     const struct GlownetFrame *frame,
                                     uint32_t milliseconds,
                                     size_t *left);

// Starts the carried inputs over, as at a cut in a video.
GlownetStatus glownet_processor_reset(struct GlownetProcessor *processor);

// Frees a processor and its OpenGL objects, or nothing if it is null.
GlownetStatus glownet_processor_free(struct GlownetProcessor *processor);

// Feeds an output of each run to an input of the next, on the GPU. The first run is given `start`, or zeros if that
// is null. The input is left out of the lists of runs from now on.
GlownetStatus glownet_network_carry(struct GlownetNetwork *network,
                                    const char *output,
                                    const char *input,
                                    const struct GlownetTensor *start);

// Gives an input one value for all runs. It is left out of their lists from now on.
GlownetStatus glownet_network_fix(struct GlownetNetwork *network, const char *input, const struct GlownetTensor *value);

// Starts the carried inputs over, as at a cut in a video.
GlownetStatus glownet_network_reset(struct GlownetNetwork *network);

// Why this thread's last failed call failed, in UTF-8. It is never null, and lasts until the thread's next failure.
const char *glownet_last_error(void);

// The version of the library that is linked, such as "0.1.0". It can be newer than the header's.
const char *glownet_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* GLOWNET_H */
