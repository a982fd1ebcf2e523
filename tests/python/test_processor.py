"""`Processor`, and the kinds of picture that the package takes."""

import io

import glownet
import numpy as np
import pytest
from PIL import Image, ImageCms
from support import MODELS, PHOTOS, ROOT, WAVE, photo, styled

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


@pytest.mark.parametrize(
    ("name", "value"),
    [("device", "cuda"), ("cache", True), ("fill", (0, 1)), ("palette", [(0.5, 0, 0)]), ("encoding", 255)],
)
def test_a_setting_of_the_wrong_kind_is_named(name, value):
    with pytest.raises(glownet.InvalidInputError, match=name):
        glownet.Processor(UNCHANGED, **{name: value})
