"""`Processor`, and the kinds of picture that the package takes."""

import io
import struct

import glownet
import numpy as np
import pytest
from PIL import Image, ImageCms
from support import MODELS, PHOTOS, ROOT, WAVE, model, photo, styled

UNCHANGED = MODELS / "unchanged.onnx"


def assert_levels(actual, expected, levels=1):
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(float) - expected).max() <= levels


def test_every_kind_of_picture_gives_onnxruntimes_result(backend, tmp_path):
    processor, pixels = glownet.Processor(WAVE, encoding="bytes", backend=backend), photo()
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    expected = styled(pixels)
    for picture in [pixels, np.asfortranarray(pixels), Image.fromarray(pixels), tmp_path / "photo.png"]:
        result = processor.apply(picture)
        assert result.dtype == np.uint8 and result.flags.c_contiguous and result.flags.writeable
        assert_levels(result, expected)
    assert_levels(processor.apply(pixels[..., ::-1], bgr=True), expected[..., ::-1])
    assert_levels(processor.apply(str(tmp_path / "photo.png"), bgr=True), expected[..., ::-1])


@pytest.mark.parametrize("bgr", [False, True])
@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (">u2", 65535), (np.float64, 1)])
def test_depth_and_alpha_are_kept(dtype, white, bgr):
    processor = glownet.Processor(MODELS / "tinted.onnx")
    rgba = np.dstack([photo() / 512 + 0.2, np.full((16, 24), 0.6)])
    for channels in [[0, 1, 2], [0, 1, 2, 3]]:
        order = [2, 1, 0, *channels[3:]] if bgr else channels
        result = processor.apply((rgba[..., order] * white).astype(dtype), bgr=bgr)
        assert_levels(result / white, (rgba + [0.2, 0, -0.1, 0])[..., order], 2 / white if white > 1 else 1e-6)


@pytest.mark.parametrize("path", sorted(PHOTOS.iterdir()), ids=lambda path: path.name)
def test_an_image_of_pillows_is_read_as_its_file_is(path):
    processor = glownet.Processor(UNCHANGED, encoding="unit")
    try:
        from_file = processor.apply(path)
    except glownet.InvalidInputError as error:
        assert path.name in str(error)
        return
    from_image = processor.apply(Image.open(path))
    white = {np.uint8: 255, np.uint16: 65535, np.float32: 1}
    assert_levels(from_image / white[from_image.dtype.type], from_file / white[from_file.dtype.type], 6 / 255)


def test_a_colour_profile_is_applied(tmp_path):
    """The profile is sRGB's with red and blue exchanged."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exchanged = srgb.replace(b"rXYZ", b"none").replace(b"bXYZ", b"rXYZ").replace(b"none", b"bXYZ")
    Image.fromarray(photo()).save(tmp_path / "photo.png", icc_profile=exchanged)
    for picture in [tmp_path / "photo.png", Image.open(tmp_path / "photo.png")]:
        assert_levels(glownet.Processor(UNCHANGED).apply(picture), photo()[..., ::-1], 2)


def linear_grey_profile():
    """An ICC profile whose one tag is a curve of gamma 1."""
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3I48x", 156, 0x02100000, b"mntr", b"GRAY", b"XYZ ", b"acsp", 63190, 65536, 54061
    )
    return header + struct.pack(">I4sII4s4xI", 1, b"kTRC", 144, 12, b"curv", 0)


@pytest.mark.parametrize(
    ("mode", "colour", "options", "alpha"),
    [("L", 100, {}, []), ("LA", (100, 51), {}, [0.2]), ("I;16", 25700, {}, []), ("L", 100, {"transparency": 5}, [])],
)
def test_a_grey_profile_is_applied_at_any_depth_and_keeps_alpha(mode, colour, options, alpha, tmp_path):
    Image.new(mode, (8, 8), colour).save(tmp_path / "grey.png", icc_profile=linear_grey_profile(), **options)
    srgb = 1.055 * (100 / 255) ** (1 / 2.4) - 0.055
    for picture in [tmp_path / "grey.png", Image.open(tmp_path / "grey.png")]:
        result = glownet.Processor(UNCHANGED).apply(picture)
        pixel = [*result[0, 0] / np.iinfo(result.dtype).max, 1]
        assert pixel[:4] == pytest.approx([srgb] * 3 + (alpha or [1]), abs=1 / 255)


@pytest.mark.parametrize("tile", [None, 16])
def test_colours_under_invisible_pixels_do_not_reach_visible_ones(tile):
    blur = model(
        "g (float[1,3,h,w] x) => (float[1,3,h,w] y) { y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x) }"
    )
    rgba = np.full((32, 32, 4), (200, 100, 50, 255), np.uint8)
    rgba[:, 20:] = 0
    result = glownet.Processor(blur, tile=tile).apply(rgba)
    assert_levels(result[:, :20], rgba[:, :20])
    assert not result[:, 20:, 3].any()


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (np.zeros((3, 8, 8), np.uint8), r"not the shape \(3, 8, 8\)"),
        (np.zeros((0, 8, 3), np.uint8), "not the shape"),
        (np.zeros((8, 8, 3), int), "not int64"),
        (photo().astype(np.float32), "divide it by 255"),
        (None, "not NoneType"),
        (ROOT / "README.md", "README.md: this is not a JPEG"),
        ("missing.jpg", "missing.jpg"),
    ],
)
def test_a_bad_picture_names_its_cause(picture, cause):
    with pytest.raises(glownet.Error, match=cause):
        glownet.Processor(UNCHANGED).apply(picture)


def test_tiles_report_progress_and_an_exception_stops_them():
    processor, reports = glownet.Processor(MODELS / "scaled_by.onnx", values={"scales": [1, 1, 2, 2]}, tile=16), []
    pixels = photo(64, 48)

    def give_up(done, total):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        processor.apply(pixels[::-1], progress=give_up)
    result = processor.apply(pixels, progress=lambda *report: reports.append(report))
    assert_levels(result, pixels.repeat(2, axis=0).repeat(2, axis=1), 0)
    plan = processor.plan(pixels)
    assert plan.size == (128, 96) and plan.tiles > 1 and reports[-1] == (plan.tiles, plan.tiles)


def test_a_mask_is_drawn_in_each_way():
    pixels = photo(8, 8)
    red = pixels[..., :1] / 255

    def drawn(**settings):
        return glownet.Processor(MODELS / "redness_8x8.onnx", **settings).apply(pixels)

    assert_levels(drawn(), pixels[..., [0, 0, 0]])
    assert_levels(drawn(output_range=(1, 0)), 255 - pixels[..., [0, 0, 0]])
    assert_levels(drawn(paint="cutout")[..., 3], pixels[..., 0])
    assert_levels(drawn(backdrop=(0, 1, 0)), pixels * red + (1 - red) * [0, 255, 0])
    assert_levels(drawn(backdrop=pixels[::-1]), pixels * red + (1 - red) * pixels[::-1])
    assert_levels(drawn(paint="heat", palette=[(0, 0, 0), (0, 0, 255)], output_range=(0, 1)), red * [0, 0, 255])


def test_a_result_has_alpha_if_the_model_makes_even_its_last_pixel_transparent():
    with_red_as_alpha = model(
        "g (float[1,3,h,w] x) => (float[1,4,h,w] y) { red = Gather<axis=1>(x, first) y = Concat<axis=1>(x, red) }",
        first=np.array([0]),
    )
    processor, pixels = glownet.Processor(with_red_as_alpha, encoding="unit"), photo(101, 53)
    pixels[..., 0] = 255
    assert_levels(processor.apply(pixels), pixels, 0)
    pixels[-1, -1, 0] = 200
    assert_levels(processor.apply(pixels), pixels[..., [0, 1, 2, 0]], 0)


def test_a_stream_keeps_its_order_and_its_state(backend):
    processor = glownet.Processor(MODELS / "running_total.onnx", carry={"total": "before"}, backend=backend)
    frames = [np.full((8, 8, 3), 40, np.uint8)] * 4
    abandoned = processor.stream(frames)
    next(abandoned)
    with pytest.raises(glownet.InvalidInputError, match="another stream"):
        next(processor.stream(frames))
    abandoned.close()
    processor.reset()
    assert [result.max() for result in processor.stream(frames)] == [40, 80, 120, 160]


def test_a_wrong_range_is_an_error_or_if_stated_a_warning():
    with pytest.raises(glownet.InvalidInputError, match="bytes"):
        glownet.Processor(WAVE).apply(photo())
    with pytest.warns(RuntimeWarning, match="bytes"):
        glownet.Processor(WAVE, encoding="unit").apply(photo())


def test_a_result_shows_in_a_notebook_and_is_otherwise_a_plain_array():
    result = glownet.Processor(UNCHANGED).apply(photo()[..., ::-1], bgr=True)
    assert_levels(np.array(Image.open(io.BytesIO(result._repr_png_())).convert("RGB")), photo(), 0)
    assert result[..., ::-1]._repr_png_() is None
    assert type(result / 2) is np.ndarray and type(result.max()) is np.uint8


def test_a_stream_gives_every_frame_before_a_bad_one():
    processor, results = glownet.Processor(UNCHANGED), []
    with pytest.raises(glownet.InvalidInputError, match="NoneType"):
        for result in processor.stream([photo(), photo(), None]):
            results.append(result)
    assert len(results) == 2
    with pytest.raises(glownet.InvalidInputError, match="apply takes one"):
        next(processor.stream(photo()))


def test_a_stream_gives_every_frame_before_its_source_fails():
    def truncated_video():
        yield from (np.full((8, 8, 3), level, np.uint8) for level in (10, 20, 30))
        raise OSError("cut short")

    levels = []
    with pytest.raises(OSError, match="cut short"):
        for result in glownet.Processor(UNCHANGED).stream(truncated_video()):
            levels.append(result.max())
    assert levels == [10, 20, 30]


def test_an_interrupted_stream_leaves_nothing_to_the_next_one():
    def interrupted_video():
        yield np.full((8, 8, 3), 10, np.uint8)
        raise KeyboardInterrupt

    processor, frame = glownet.Processor(UNCHANGED), np.full((8, 8, 3), 20, np.uint8)
    with pytest.raises(KeyboardInterrupt):
        list(processor.stream(interrupted_video()))
    assert processor.apply(frame).max() == 20
    assert [result.max() for result in processor.stream([frame, frame + 10])] == [20, 30]


def test_a_cache_can_be_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    glownet.Processor(WAVE, encoding="bytes", cache="~/cache").tune(photo(), seconds=0.5)
    assert not (tmp_path / "~").exists() and (tmp_path / "home/cache").is_dir()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("device", "cuda"),
        ("cache", True),
        ("fill", (0, 1)),
        ("palette", [(0.5, 0, 0)]),
        ("encoding", 255),
        ("tile", -1),
        ("channel", 0.5),
        ("memory", "1 GB"),
    ],
)
def test_a_setting_of_the_wrong_kind_is_named(name, value):
    with pytest.raises(glownet.InvalidInputError, match=name):
        glownet.Processor(UNCHANGED, **{name: value})
