#!/usr/bin/env python3
"""Write the HEIC files of tests/media/photos again, each beside a PNG of what libheif reads from it.

It needs pillow-heif (1.9.0 made the files).
"""

from pathlib import Path
from typing import Any

import pillow_heif
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
PHOTOS = ROOT / "tests/media/photos"
ORIENTATION = 274


def write(name: str, picture: Image.Image, **options: Any) -> None:
    picture.save(PHOTOS / f"{name}.heic", quality=80, **options)
    read = Image.open(PHOTOS / f"{name}.heic")
    read.save(PHOTOS / f"{name}.heic.png", icc_profile=read.info.get("icc_profile"))


def main() -> None:
    pillow_heif.register_heif_opener()
    photo = Image.open(ROOT / "examples/photos/astronaut.jpg").resize((136, 96))
    sideways = Image.Exif()
    sideways[ORIENTATION] = 6
    profile = Image.open(PHOTOS / "p3.jpg").info["icc_profile"]
    # As an iPhone saves a portrait: in tiles, on its side, in Display P3, and with a thumbnail.
    write("phone", photo, tile_size=64, exif=sideways.tobytes(), icc_profile=profile, thumbnails=[64])
    photo.putalpha(Image.linear_gradient("L").resize(photo.size))
    write("alpha", photo)


if __name__ == "__main__":
    main()
