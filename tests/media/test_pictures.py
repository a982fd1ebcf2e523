"""A picture comes out as it went in, or is refused with the cause."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import ASTRONAUT, DOUBLER, IDENTITY, PHOTOS, affine, apply, enlarger, glownet, model, redness, refuses
from PIL import Image, ImageOps, PngImagePlugin
from viewer import astronaut, deep_levels, difference, levels, p3_profile, shown, write_deep


@pytest.mark.parametrize("extension", ["png", "jpg", "webp", "tif", "bmp"])
def test_a_wide_gamut_keeps_its_colours(extension):
    apply(PHOTOS / "p3.jpg", f"out.{extension}")
    change = difference(f"out.{extension}", PHOTOS / "p3.jpg")
    # Compressing it again changes single pixels by more.
    assert change.mean() < 1.5 if extension == "jpg" else change.max() <= 4
    assert np.abs(shown(PHOTOS / "p3.jpg")[..., :3] - levels(PHOTOS / "p3.jpg")).max() > 20, "the profile must matter"


def test_a_model_that_gives_numbers_sees_srgb():
    glownet("run", IDENTITY, "-i", PHOTOS / "p3.jpg", "-o", "out", "--range", "bytes")
    assert np.abs(np.load("out/output_0.npy")[0].transpose(1, 2, 0) - shown(PHOTOS / "p3.jpg")[..., :3]).max() <= 4


def test_a_small_tiff_keeps_its_profile():
    astronaut(8, 8).save("in.tif", icc_profile=p3_profile())
    apply("in.tif", "out.png")
    assert Image.open("out.png").info["icc_profile"] == p3_profile()


def test_a_backdrop_is_srgb_behind_a_photo_that_is_not():
    Image.new("RGB", (8, 8), (0, 99, 99)).save("in.png", icc_profile=p3_profile())
    apply("in.png", "out.png", "--backdrop", "20c040", model=redness())
    assert np.abs(shown("out.png") - [0x20, 0xC0, 0x40, 255]).max() <= 1


def test_the_gamma_of_a_png_counts():
    linear = PngImagePlugin.PngInfo()
    linear.add(b"gAMA", struct.pack(">I", 100_000))
    Image.new("RGB", (4, 4), (55, 55, 55)).save("in.png", pnginfo=linear)
    for result in ["out.png", "out.bmp"]:
        apply("in.png", result)
        assert np.abs(shown(result)[..., :3] - 128).max() <= 1


def test_inks_with_a_profile_are_refused():
    profile = p3_profile()
    astronaut().convert("CMYK").save("in.jpg", icc_profile=profile[:16] + b"CMYK" + profile[20:])
    refuses("apply", IDENTITY, "in.jpg", "-o", "out.png", saying=["printer's profile"])


@pytest.mark.parametrize("result", ["out.png", "out.tif"])
def test_16_bits_of_grey_are_kept(result, backend):
    apply(PHOTOS / "grey16.png", result, backend)
    assert np.array_equal(levels(result), levels(PHOTOS / "grey16.png"))


@pytest.mark.parametrize("flags", [[], ["--tile", "16"], ["--limits", "minimum"]])
def test_16_bits_of_colour_and_alpha_are_kept(flags, backend):
    rgba = np.random.default_rng(1).integers(200, 65536, (40, 50, 4))
    write_deep("in.png", rgba)
    apply("in.png", "out.png", backend, *flags)
    assert np.array_equal(deep_levels("out.png"), rgba.ravel())


def test_run_gets_all_16_bits(backend):
    glownet("run", IDENTITY, "-i", PHOTOS / "grey16.png", "-o", "out", "--range", "unit", backend)
    assert np.abs(np.load("out/output_0.npy")[0, 0] * 65535 - levels(PHOTOS / "grey16.png")).max() < 0.1


def test_floats_are_kept_beyond_white(backend):
    floats = np.random.default_rng(1).uniform(0, 5, (12, 20)).astype(np.float32)
    Image.fromarray(floats).save("in.tif")
    apply("in.tif", "out.tif", backend)
    # Pillow reads no floats in colour, but the file holds them as they are.
    assert np.repeat(floats, 3).tobytes() in Path("out.tif").read_bytes()


@pytest.mark.parametrize("flags", [[], ["--max-side", "13"], ["--tile", "8"]])
def test_a_white_sprite_gets_no_dark_rim(flags, backend):
    apply(PHOTOS / "sprite.png", "out.png", backend, *flags, model=DOUBLER)
    result = levels("out.png")
    assert result[result[..., 3] > 0][:, :3].min() >= 254
    outline = Image.open(PHOTOS / "sprite.png").getchannel("A")
    if flags[:1] != ["--max-side"]:
        assert np.abs(result[..., 3] - np.asarray(outline.convert("F").resize((64, 64))).clip(0, 255)).max() <= 1


def test_what_a_cutout_removes_is_gone(backend):
    photo = np.array(astronaut())
    photo[:, :32, 0] = 0
    Image.fromarray(photo).save("in.png")
    apply("in.png", "out.png", "--paint", "cutout", backend, model=redness())
    result = levels("out.png")
    assert not result[:, :32].any()
    assert np.array_equal(result[photo[..., 0] > 0][:, :3], photo[photo[..., 0] > 0])


def test_cover_keeps_alpha(backend):
    photo = np.full((8, 16, 4), 200, np.uint8)
    photo[:4, :, 3] = 0
    Image.fromarray(photo).save("in.png")
    apply("in.png", "out.png", "--fit", "cover", backend, model=model("fixed", "y = Relu(x)", sides="8,8"))
    assert np.array_equal(levels("out.png")[:, 4:12, 3], photo[:, 4:12, 3])


@pytest.mark.parametrize("flags", [[], ["--tile", "16"]])
def test_a_backdrop_picture_covers_the_photo(flags, backend):
    astronaut(64, 48).save("in.png")
    Image.open(ASTRONAUT).rotate(90).resize((32, 60)).save("beach.png")
    apply("in.png", "out.png", "--backdrop", "beach.png", backend, *flags, model=redness())
    photo, behind = levels("in.png"), ImageOps.fit(Image.open("beach.png"), (64, 48), Image.Resampling.BILINEAR)
    mask = photo[..., :1] / 255
    assert np.abs(levels("out.png") - (mask * photo + (1 - mask) * np.asarray(behind))).max() <= 1.5


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.avif", "a.tif"])
def test_several_frames_are_refused(name):
    astronaut().save(name, save_all=True, append_images=[astronaut().rotate(180)], duration=100)
    refuses("apply", IDENTITY, name, "-o", "out.png", saying=["pages" if name == "a.tif" else "animation"])
    if name == "a.tif":
        refuses("apply", IDENTITY, name, "-o", "out.mp4", saying=["this is a picture"])


def test_an_animated_webp_is_refused_and_a_still_gif_is_read():
    refuses("apply", IDENTITY, PHOTOS / "animated.webp", "-o", "out.webp", saying=["animation"])
    astronaut().save("still.gif")
    apply("still.gif", "out.png")
    assert difference("out.png", "still.gif").max() == 0


@pytest.mark.parametrize(("name", "bound"), [("premultiplied.tif", 1), ("jpeg_inside.tif", 3)])
def test_other_kinds_of_tiff(name, bound):
    apply(PHOTOS / name, "out.png")
    assert difference("out.png", PHOTOS / name).max() <= bound


def has_ffmpeg(least):
    version = re.search(r"version n?(\d+)\.(\d+)", subprocess.check_output(["ffmpeg", "-version"], text=True))
    return version is None or (int(version[1]), int(version[2])) >= least


def check_heif(name, expected, least_ffmpeg):
    """A folder job must give the right picture, or with an older ffmpeg fail and say so."""
    os.mkdir("in")
    shutil.copy(name, "in")
    message = apply("in", "out", status=0 if has_ffmpeg(least_ffmpeg) else None)
    if message:
        assert "ffmpeg" in message and "1 of 1 pictures failed" in message
    else:
        assert difference(f"out/{os.path.basename(name)}.png", expected).mean() < 1.5


@pytest.mark.parametrize("name", ["phone.heic", "alpha.heic"])
def test_heic(name):
    check_heif(PHOTOS / name, PHOTOS / f"{name}.png", (8, 1))


@pytest.mark.parametrize(("kind", "least"), [("plain", (5, 1)), ("p3", (5, 1)), ("turned", (8, 1)), ("alpha", (8, 1))])
def test_avif(kind, least):
    photo, sideways = astronaut(136, 96), Image.Exif()
    sideways[274] = 6
    if kind == "alpha":
        photo.putalpha(Image.linear_gradient("L").resize(photo.size))
    photo.save("a.avif", **{"p3": {"icc_profile": p3_profile()}, "turned": {"exif": sideways}}.get(kind, {}))
    check_heif("a.avif", "a.avif", least)


@pytest.mark.parametrize("flags", [[], ["--tile", "16"]])
def test_a_luma_model_gives_its_brightness_and_the_photo_its_colour(flags, backend):
    astronaut().save("in.png")
    darker = 'large = Resize<mode = "linear">(x, , s) y = Mul(large, a)'
    darker = model("darker", darker, "float[4] s = {1,1,3,3}, float a = {0.9}", (1, 1))
    apply("in.png", "out.png", backend, *flags, model=darker)
    planes = [plane.convert("F").resize((192, 144), Image.Resampling.BILINEAR) for plane in astronaut().split()]
    large = np.dstack(planes)
    expected = large - 0.1 * (large @ [0.299, 0.587, 0.114])[..., None]
    assert np.abs(levels("out.png") - expected.clip(0, 255)).max() <= 1


def test_one_channel_of_a_luma_model_is_still_grey():
    astronaut().save("in.png")
    apply("in.png", "out.png", "--channel", "0", model=enlarger(1, channels=1))
    assert np.abs(levels("out.png") - np.asarray(astronaut().convert("L"))[..., None]).max() <= 1


@pytest.mark.parametrize("flags", [[], ["--tile", "16"]])
@pytest.mark.parametrize(("gain", "bias", "fits"), [(2, -1, "signed"), (255, 0, "bytes")])
def test_a_clipped_result_names_the_range_that_fits(gain, bias, fits, flags, backend):
    astronaut().save("in.png")
    words = ["apply", affine(gain, bias), "in.png", "-o", "out.png", backend, *flags]
    refuses(*words, saying=["largely clipped", f"fits is {fits}", "--output-range"])
    assert glownet(*words, "--output-range", fits) == ""
    assert difference("out.png", "in.png").max() == 0
    assert "warning" in glownet(*words, "--output-range", "unit")


@pytest.mark.parametrize(("gain", "bias", "fits"), [(2 / 255, -1, "signed"), (1 / 255, 0, "unit")])
def test_style_says_so_too(gain, bias, fits):
    astronaut().save("in.png")
    refuses("style", "in.png", "-o", "out.png", "--model", affine(gain, bias), saying=[f"fits is {fits}", "apply"])


def test_black_and_white_and_a_little_overshoot_are_no_fault():
    astronaut().convert("1").save("in.png")
    assert apply("in.png", "out.png", model=affine(1.1, -0.05)) == ""
    Image.new("RGB", (40, 40)).save("black.png")
    assert glownet("style", "black.png", "-o", "out.png", "--model", IDENTITY) == ""
    Image.new("RGB", (40, 40), (0, 200, 200)).save("nobody.png")
    assert apply("nobody.png", "out.png", model=redness()) == ""


def test_tiles_that_disagree_are_an_error(backend):
    astronaut(300, 300).save("in.png")
    # Each pixel depends on its whole row, so no tile can be exact.
    body = "m = ReduceMean<axes = [3]>(x) d = Mul(m, a) k = Mul(x, b) y = Add(d, k)"
    row_means = model("rows", body, "float a = {0.5}, float b = {0.5}")
    words = ["in.png", "-o", "out.png", "--tile", "100", backend]
    refuses("apply", row_means, *words, saying=["tiles differ", "--memory", "--max-side", "--tile"])
    faint = model("faint", body, "float a = {0.01}, float b = {0.99}")
    assert "blended" in glownet("apply", faint, *words)
