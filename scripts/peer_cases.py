"""Each peer's way to do the benchmark's cases. A peer raises ImportError or OSError when it is not installed."""

import ctypes
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

# As in src/engine/bench.rs. It is not separable.
MATRIX = np.array([[1, 2, 3, 2, 1], [2, 5, 6, 4, 2], [3, 6, 9, 7, 3], [2, 4, 8, 5, 2], [1, 2, 3, 2, 1]], np.int32)


class Pictures(NamedTuple):
    rgb: Any
    half: Any
    grey: Any


class Work(NamedTuple):
    """Only `run` is timed. `fetch` turns what it returns into a NumPy array."""

    run: Callable[[], Any]
    fetch: Callable[[Any], Any] = np.asarray


def taps(sigma: float) -> int:
    return 2 * math.ceil(3 * sigma) + 1


def opencv(pictures: Pictures) -> dict[str, Work]:
    rgb, half, grey = pictures
    colour, one, other = np.empty_like(rgb), np.empty_like(grey), np.empty_like(grey)
    gradients = [np.empty_like(grey, np.int16) for _ in "xy"]

    def gaussian(source: Any, sigma: float, into: Any) -> Any:
        return cv2.GaussianBlur(source, (taps(sigma),) * 2, sigma, dst=into)

    def sobel() -> Any:
        gx, gy = cv2.spatialGradient(cv2.GaussianBlur(grey, (3, 3), 0, dst=one), gradients[0], gradients[1])
        return cv2.add(cv2.convertScaleAbs(gx, one, alpha=0.5), cv2.convertScaleAbs(gy, other, alpha=0.5), dst=one)

    return {
        "resize-up": Work(lambda: cv2.resize(half, None, dst=colour, fx=2, fy=2)),
        "blur-2": Work(lambda: gaussian(rgb, 2, colour)),
        "blur-16": Work(lambda: gaussian(rgb, 16, colour)),
        "sobel": Work(sobel),
        "dog": Work(lambda: cv2.absdiff(gaussian(grey, 2, one), gaussian(grey, 3.2, other), dst=one)),
        "median-1": Work(lambda: cv2.medianBlur(rgb, 3, dst=colour)),
        "median-2": Work(lambda: cv2.medianBlur(rgb, 5, dst=colour)),
        "canny": Work(lambda: cv2.Canny(grey, 40, 100, edges=one)),
        "box-15": Work(lambda: cv2.blur(rgb, (15, 15), dst=colour)),
        "matrix-5": Work(lambda: cv2.filter2D(rgb, -1, MATRIX / MATRIX.sum(), dst=colour)),
    }


def fast_image_resize(pictures: Pictures) -> dict[str, Work]:
    import cykooz_resizer as fir

    def resizing(picture: Any, scale: float, kernel: Any) -> Work:
        height, width = picture.shape[:2]
        source = fir.ImageData(width, height, fir.PixelType.U8x3, picture.tobytes())
        result = fir.ImageData(round(width * scale), round(height * scale), fir.PixelType.U8x3)
        resizer, settings = fir.Resizer(), fir.ResizeOptions(fir.ResizeAlg.convolution(kernel))
        settings.thread_pool = fir.ResizerThreadPool(cv2.getNumberOfCPUs())
        return Work(lambda: resizer.resize(source, result, settings), lambda _: bytearray(result.get_buffer()))

    return {
        "resize-down": resizing(pictures.rgb, 0.25, fir.FilterType.lanczos3),
        "resize-up": resizing(pictures.half, 2, fir.FilterType.bilinear),
    }


def libvips(pictures: Pictures) -> dict[str, Work]:
    import pyvips

    pyvips.cache_set_max(0)
    source, at_three_sigma = pyvips.Image.new_from_array(pictures.rgb), math.exp(-4.5)
    return {
        "resize-down": Work(lambda: source.resize(0.25, kernel="lanczos3", gap=0).numpy()),
        "blur-2": Work(lambda: source.gaussblur(2, min_ampl=at_three_sigma).numpy()),
        "blur-16": Work(lambda: source.gaussblur(16, min_ampl=at_three_sigma).numpy()),
    }


def cupy_filters(pictures: Pictures) -> dict[str, Work]:
    import cupy
    from cupyx.scipy.ndimage import correlate, gaussian_filter, median_filter, uniform_filter

    rgb, _, grey = map(cupy.asarray, pictures)
    matrix = cupy.asarray(MATRIX[..., None] / MATRIX.sum(), cupy.float32)

    def gaussian(source: Any, *sigmas: float) -> Any:
        return gaussian_filter(source, sigmas, output="float32", mode="nearest", truncate=3)

    return {
        "blur-2": Work(lambda: gaussian(rgb, 2, 2, 0), cupy.asnumpy),
        "blur-16": Work(lambda: gaussian(rgb, 16, 16, 0), cupy.asnumpy),
        "dog": Work(lambda: cupy.abs(gaussian(grey, 2, 2) - gaussian(grey, 3.2, 3.2)), cupy.asnumpy),
        "median-1": Work(lambda: median_filter(rgb, (3, 3, 1), mode="nearest"), cupy.asnumpy),
        "median-2": Work(lambda: median_filter(rgb, (5, 5, 1), mode="nearest"), cupy.asnumpy),
        "box-15": Work(lambda: uniform_filter(rgb, (15, 15, 1), output="float32", mode="nearest"), cupy.asnumpy),
        "matrix-5": Work(lambda: correlate(rgb, matrix, mode="nearest"), cupy.asnumpy),
    }


def pytorch(pictures: Pictures) -> dict[str, Work]:
    import torch

    def resizing(picture: Any, scale: float, mode: str) -> Work:
        batch = torch.from_numpy(picture).cuda().half().movedim(2, 0).unsqueeze(0)
        return Work(
            lambda: torch.nn.functional.interpolate(batch, scale_factor=scale, mode=mode, antialias=scale < 1),
            lambda result: result[0].movedim(0, 2).round().cpu().numpy(),
        )

    # It has no Lanczos, so it is allowed the cheaper bicubic.
    return {"resize-down": resizing(pictures.rgb, 0.25, "bicubic"), "resize-up": resizing(pictures.half, 2, "bilinear")}


def by_value(*numbers: int) -> ctypes.Structure:
    """A C struct of ints."""
    fields = [(f"field{index}", ctypes.c_int) for index in range(len(numbers))]
    struct: ctypes.Structure = type("Ints", (ctypes.Structure,), {"_fields_": fields})(*numbers)
    return struct


def npp(pictures: Pictures) -> dict[str, Work]:
    """Only the cases that it is quickest at. Its Lanczos does not antialias."""
    import cupy

    _, filters, geometry = (ctypes.CDLL(f"libnpp{part}.so.13", ctypes.RTLD_GLOBAL) for part in ("c", "if", "ig"))
    card = cupy.cuda.Device().attributes
    limits = [card[name] for name in ("MultiProcessorCount", "MaxThreadsPerMultiProcessor", "MaxThreadsPerBlock")]
    capability = divmod(int(cupy.cuda.Device().compute_capability), 10)
    # NppStreamContext, with its pointer and its size_t each as two ints.
    context = by_value(0, 0, 0, *limits, card["MaxSharedMemoryPerBlock"], 0, *capability, 0, 0)
    rgb, half, grey = map(cupy.asarray, pictures)
    colour, smooth, length = cupy.empty_like(rgb), cupy.empty_like(grey), cupy.empty_like(grey, cupy.int16)
    bell = cupy.asarray(cv2.getGaussianKernel(taps(2), 2), cupy.float32)
    flipped, scratch = cupy.asarray(MATRIX[::-1, ::-1].copy()), cupy.empty(32 * grey.size, cupy.uint8)
    bilinear, replicate, three_by_three, l1_norm, sobel_filter = 2, 2, 200, 1, 0

    def memory(array: Any) -> list[Any]:
        return [ctypes.c_void_p(array.data.ptr), array.strides[0]]

    def sized(array: Any) -> list[Any]:
        return [*memory(array), by_value(*array.shape[1::-1])]

    def whole(array: Any) -> list[Any]:
        return [*sized(array), by_value(0, 0, *array.shape[1::-1])]

    def bordered(function: Any, source: Any, *rest: Any) -> None:
        function(*sized(source), by_value(0, 0), *rest, replicate, context)

    def sobel() -> None:
        bordered(filters.nppiFilterGaussBorder_8u_C1R_Ctx, grey, *sized(smooth), three_by_three)
        outputs = [None, 0, None, 0, *memory(length), None, 0, sized(smooth)[2]]
        bordered(filters.nppiGradientVectorSobelBorder_8u16s_C1R_Ctx, smooth, *outputs, three_by_three, l1_norm)

    def square(side: int) -> list[Any]:
        """A mask's size and its anchor."""
        return [by_value(side, side), by_value(side // 2, side // 2)]

    def median(side: int) -> None:
        """It has no border, so it leaves out the picture's rim."""
        rim, inner = side // 2, by_value(rgb.shape[1] - side, rgb.shape[0] - side)
        images = [*memory(rgb[rim:, rim:]), *memory(colour[rim:, rim:])]
        filters.nppiFilterMedian_8u_C3R_Ctx(*images, inner, *square(side), memory(scratch)[0], context)

    def canny() -> None:
        settings = [sobel_filter, three_by_three, 40, 100, l1_norm, replicate, memory(scratch)[0]]
        filters.nppiFilterCannyBorder_8u_C1R_Ctx(*sized(grey), by_value(0, 0), *sized(smooth), *settings, context)

    def box() -> None:
        bordered(filters.nppiFilterBoxBorder_8u_C3R_Ctx, rgb, *sized(colour), *square(15))

    def convolve() -> None:
        weights = [memory(flipped)[0], *square(5), int(MATRIX.sum())]
        bordered(filters.nppiFilterBorder_8u_C3R_Ctx, rgb, *sized(colour), *weights)

    gaussian, resize = filters.nppiFilterGaussAdvancedBorder_8u_C3R_Ctx, geometry.nppiResize_8u_C3R_Ctx
    enlarging, blurring = (
        [*whole(half), *whole(colour), bilinear, context],
        [*sized(colour), bell.size, memory(bell)[0]],
    )
    return {
        "resize-up": Work(lambda: resize(*enlarging), lambda _: colour.get()),
        "blur-2": Work(lambda: bordered(gaussian, rgb, *blurring), lambda _: colour.get()),
        "sobel": Work(sobel, lambda _: length.get() // 2),
        "median-1": Work(lambda: median(3), lambda _: colour.get()),
        "median-2": Work(lambda: median(5), lambda _: colour.get()),
        "canny": Work(canny, lambda _: smooth.get()),
        "box-15": Work(box, lambda _: colour.get()),
        "matrix-5": Work(convolve, lambda _: colour.get()),
    }


CPU_PEERS = {"OpenCV": opencv, "fast_image_resize": fast_image_resize, "libvips": libvips}
GPU_PEERS = {"NPP": npp, "CuPy": cupy_filters, "PyTorch": pytorch}
