"""Writes the pictures in this folder with other programs' encoders. src/codec/tests/samples.rs has the same formulas.

Needs numpy, Pillow, pillow-heif, tifffile, imagecodecs and OpenEXR, and tiffcp, avifenc and ImageMagick on the path.
"""

import subprocess
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import tifffile
from PIL import Image

HERE = Path(__file__).parent
SCRATCH = Path(tempfile.mkdtemp())
y, x = np.mgrid[:21, :37]
RGB = np.dstack([60 + 4 * x, 30 + 9 * y, 220 - 3 * x - 2 * y]).astype(np.uint8)
RGBA = np.dstack([RGB, 255 - 4 * x]).astype(np.uint8)
GREY = RGB[..., 2].copy()
PAGE = (x * x // 7 + y) % 5 < 2
LEVELS = RGBA / 255
LIGHT = np.where(LEVELS <= 0.04045, LEVELS / 12.92, ((LEVELS + 0.055) / 1.055) ** 2.4)[..., :3]


def run(*words):
    subprocess.run([str(word) for word in words], check=True, cwd=HERE, stdout=subprocess.DEVNULL)


def scratch(name, picture):
    Image.fromarray(picture).save(SCRATCH / name)
    return SCRATCH / name


def tiff(name, picture, **options):
    tifffile.imwrite(HERE / f"{name}.tif", picture, metadata=None, software=False, **options)


def exr(name, channels, **header):
    planes = {key: np.ascontiguousarray(plane, np.float16) for key, plane in channels.items()}
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION, **header}, planes).write(str(HERE / f"{name}.exr"))


deep, packed = RGB.astype(np.uint16) * 257, {"compression": "zlib", "predictor": True}
tiff(
    "rgb-planes-tiles",
    deep.transpose(2, 0, 1),
    photometric="rgb",
    planarconfig=2,
    tile=(16, 16),
    byteorder=">",
    **packed,
)
tiff("rgb-spare-channel", RGBA, photometric="rgb", extrasamples=[0], compression="lzw", predictor=True, rowsperstrip=8)
tiff("rgb-bigtiff-zstd", RGB, bigtiff=True, compression="zstd", predictor=True)
tiff("rgb-float-predictor", LEVELS[..., :3].astype(np.float32), photometric="rgb", **packed)
tiff("rgb-webp", RGB, compression="webp", compressionargs={"lossless": True})
tiff("rgb-lossy-jpeg-tiles", RGB, compression="jpeg", compressionargs={"level": 98}, subsampling=(1, 1), tile=(32, 32))
tiff(
    "rgba-premultiplied",
    np.dstack([deep * LEVELS[..., 3:], LEVELS[..., 3] * 65535]).round().astype(np.uint16),
    extrasamples=[1],
    **packed,
)
tiff(
    "rgba-inks",
    np.dstack([255 - RGB, 0 * GREY, RGBA[..., 3]]),
    photometric="separated",
    planarconfig=1,
    extrasamples=[2],
    **packed,
)
tiff("grey-12-bits", (GREY / 255 * 4095).round().astype(np.uint16), bitspersample=12)
tiff("grey-white-is-zero", 65535 - deep[..., 2], photometric="miniswhite", compression="packbits")
tiff("grey-half-big-endian", LEVELS[..., 2].astype(np.float16), byteorder=">", **packed)
tiff("ramp-palette", GREY, colormap=np.uint16([[257], [0], [128]] * np.arange(256)), **packed)
run("tiffcp", "-c", "jpeg:r:98", scratch("rgb.tif", RGB), "rgb-lossy-jpeg-untransformed.tif")
run("convert", scratch("rgb.png", RGB), "-colorspace", "YCbCr", "-depth", 8, "-compress", "lzw", "rgb-lossy-ycbcr.tif")
for name, options in {"g3": "-c g3:1d", "g3-2d-low-bit-first": "-c g3:2d:fill -f lsb2msb -r 8", "g4": "-c g4"}.items():
    run("tiffcp", *options.split(), scratch("page.tif", PAGE), f"page-{name}.tif")
Image.fromarray(PAGE).save(HERE / "page-rle.tif", compression="tiff_ccitt")
Image.fromarray(RGB).convert("LAB").save(HERE / "rgb-lossy-lab.tif", compression="tiff_lzw")

exr("grey-luminance", {"Y": LIGHT[..., 2]})
exr(
    "rgba-layer",
    {
        f"beauty.{name}": plane
        for name, plane in zip("RGBA", [*(LIGHT * LEVELS[..., 3:]).T.swapaxes(1, 2), LEVELS[..., 3]], strict=True)
    },
)
overscan = np.pad(LIGHT, ((2, 2), (3, 3), (0, 0)))
windows = {
    "dataWindow": (np.int32([-3, -2]), np.int32([39, 22])),
    "displayWindow": (np.int32([0, 0]), np.int32([36, 20])),
}
exr("rgb-overscan", {name: overscan[..., at] for at, name in enumerate("RGB")}, **windows)
TO_BT_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
wide = LIGHT @ TO_BT_2020.T
exr(
    "rgb-bt2020",
    {name: wide[..., at] for at, name in enumerate("RGB")},
    chromaticities=(0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329),
)

turned = Image.Exif()
turned[0x0112], turned[0x8298] = 6, "Somebody"
pillow_heif.register_heif_opener()
Image.fromarray(np.rot90(RGBA)).save(HERE / "rgba-lossy-turned.heic", quality=95, exif=turned.tobytes())
pillow_heif.from_bytes("RGB;16", (37, 21), deep.tobytes()).save(HERE / "rgb-lossy-10-bits.heic", quality=95)
Image.fromarray(GREY).save(HERE / "grey-lossy.heic", quality=95)

run("avifenc", "--lossless", scratch("rgba.png", RGBA), "rgba-lossless.avif")
run(
    "avifenc",
    *"--min 0 --max 4 -y 420 -r limited -d 10 --cicp 1/13/1".split(),
    scratch("rgb.png", RGB),
    "rgb-lossy-video-range.avif",
)
run("avifenc", *"--min 0 --max 4 -y 400 -r limited".split(), scratch("grey.png", GREY), "grey-lossy-video-range.avif")
run(
    "avifenc",
    *"--min 0 --max 4 --minalpha 0 --maxalpha 0 -d 12 -p --irot 1 --imir 1".split(),
    scratch("turned.png", np.rot90(RGBA[:, ::-1], -1)),
    "rgba-lossy-premultiplied-turned.avif",
)
margins = np.pad(RGB, ((54, 53), (46, 45), (0, 0)), "edge")
run(
    "avifenc",
    *"--min 0 --max 4 --grid 2x2 --crop 46,54,37,21".split(),
    scratch("large.png", margins),
    "rgb-lossy-grid-cropped.avif",
)

(HERE / "rgba-lossless.jxl").write_bytes(imagecodecs.jpegxl_encode(RGBA, lossless=True))
(HERE / "rgb-lossy.jxl").write_bytes(imagecodecs.jpegxl_encode(RGB, distance=0.3, lossless=False))
(HERE / "rgb-linear-16-bits.jxl").write_bytes(imagecodecs.jpegxl_encode(np.uint16(LIGHT * 65535 + 0.5), lossless=True))
(HERE / "grey-lossless.jxl").write_bytes(imagecodecs.jpegxl_encode(GREY, lossless=True))
