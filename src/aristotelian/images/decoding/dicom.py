"""A DICOM file as a viewer first shows it: rescaled, windowed, and inverted if it is MONOCHROME1."""

from typing import IO, TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from aristotelian.images.decoding.bit_depth import Scale, Unreadable, check_size, from_samples

if TYPE_CHECKING:
    from pydicom import Dataset


def read_dicom(file: IO[bytes], scale: Scale | None) -> Image.Image:
    import pydicom

    dataset = pydicom.dcmread(file)
    if not any(f"{kind}PixelData" in dataset for kind in ("", "Float", "DoubleFloat")):
        raise Unreadable("it is a DICOM file with no picture")
    check_size(dataset.Columns, dataset.Rows)
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise Unreadable(f"it is a stack of {frames} images, and each needs a file of its own")
    samples, colours = _stored_samples(dataset), dataset.PhotometricInterpretation
    if colours == "PALETTE COLOR":
        return from_samples(pydicom.pixels.apply_color_lut(samples, dataset))
    if not colours.startswith("MONOCHROME"):
        return from_samples(samples, scale)
    image = _grey(samples, dataset, scale)
    return ImageOps.invert(image) if colours == "MONOCHROME1" else image


def _stored_samples(dataset: "Dataset") -> np.ndarray:
    """Decode the pixels. pydicom needs plugins for the lossless JPEG family, so imagecodecs reads those."""
    import imagecodecs
    from pydicom import encaps, uid

    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1):
        samples = imagecodecs.jpeg8_decode(encaps.get_frame(dataset.PixelData, 0, number_of_frames=1))
    elif syntax in uid.JPEGLSTransferSyntaxes:
        samples = imagecodecs.jpegls_decode(encaps.get_frame(dataset.PixelData, 0, number_of_frames=1))
    else:
        return dataset.pixel_array
    if not dataset.PixelRepresentation:
        return samples
    sign = 1 << (dataset.BitsStored - 1)
    return ((samples.astype(np.int32) & (2 * sign - 1)) ^ sign) - sign


def _grey(samples: np.ndarray, dataset: "Dataset", scale: Scale | None) -> Image.Image:
    """Apply the file's first window or lookup table (DICOM PS3.3, C.11.2), or else the range of its stored bits."""
    from pydicom.pixels import apply_modality_lut, apply_voi

    values = apply_modality_lut(samples, dataset)
    if dataset.get("WindowWidth") and dataset.get("WindowCenter") is not None:
        centre, width = (float(np.ravel(dataset.get(name))[0]) for name in ("WindowCenter", "WindowWidth"))
        if dataset.get("VOILUTFunction") == "SIGMOID":
            shown = (1 + np.tanh(2 * (values - centre) / width)) / 2
        elif dataset.get("VOILUTFunction") == "LINEAR_EXACT":
            shown = (values - centre) / width + 0.5
        else:
            shown = (values - (centre - 0.5)) / max(width - 1, 1e-6) + 0.5
    elif dataset.get("VOILUTSequence"):
        shown = apply_voi(values.astype(np.int64), dataset) / (2 ** dataset.VOILUTSequence[0].LUTDescriptor[2] - 1)
    elif samples.dtype.kind == "u" and dataset.BitsStored < 16:
        shown = samples / (2**dataset.BitsStored - 1)
    else:
        # Sixteen stored bits say nothing about how many are in use, so these count as any other deep image.
        return from_samples(values, scale)
    return Image.fromarray((255 * shown.clip(0, 1)).round().astype(np.uint8))
