"""A DICOM file as a viewer first shows it: rescaled, windowed, and inverted if it is MONOCHROME1."""

from typing import IO

import imagecodecs
import numpy as np
from PIL import Image, ImageOps
from pydicom import Dataset, dcmread, encaps, pixels, uid

from aristotelian.images.decoding.bit_depth import Scale, Unreadable, check_single, check_size, from_samples

# The Hounsfield units that a CT scanner's 12 bits span, from air to metal.
_AIR, _METAL = -1024, 3071


def read_dicom(file: IO[bytes], scale: Scale | None) -> Image.Image:
    """Decode a DICOM file of one frame, with or without its preamble."""
    dataset = dcmread(file, force=True)
    if not any(f"{kind}PixelData" in dataset for kind in ("", "Float", "DoubleFloat")):
        raise Unreadable("it is a DICOM file with no picture")
    check_size(dataset.get("Columns", 0), dataset.get("Rows", 0))
    check_single(int(dataset.get("NumberOfFrames") or 1))
    bare = uid.ImplicitVRLittleEndian if dataset.original_encoding[0] else uid.ExplicitVRLittleEndian
    dataset.file_meta.setdefault("TransferSyntaxUID", bare)
    if needs_imagecodecs(dataset):
        _decompress(dataset)
    try:
        samples, colours = dataset.pixel_array, dataset.PhotometricInterpretation
    except RuntimeError as error:  # pydicom gives the cause on a second line.
        raise Unreadable(" ".join(str(error).split())) from error
    if colours.startswith("MONOCHROME"):
        image = _grey(samples, dataset, scale)
        return ImageOps.invert(image) if colours == "MONOCHROME1" else image
    palette = colours == "PALETTE COLOR"
    image = from_samples(pixels.apply_color_lut(samples, dataset)) if palette else from_samples(samples, scale)
    image.info["icc_profile"] = dataset.get("ICCProfile")
    return image


def needs_imagecodecs(dataset: Dataset) -> bool:
    """Say whether the pixels are compressed in a way that Pillow, which is pydicom's plugin here, may not decode."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in (uid.JPEG2000, uid.JPEG2000Lossless):
        return dataset.SamplesPerPixel > 1
    if syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
        return dataset.BitsStored > 8
    return syntax in (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)


def _decompress(dataset: Dataset) -> None:
    """Replace the compressed frame with its stored samples. pydicom then gives them their sign and colours."""
    syntax, frame = dataset.file_meta.TransferSyntaxUID, encaps.get_frame(dataset.PixelData, 0, number_of_frames=1)
    if syntax in uid.JPEGTransferSyntaxes:
        space = "RGB" if dataset.SamplesPerPixel > 1 else None  # The same on both sides, so that nothing is converted.
        samples = imagecodecs.jpeg8_decode(frame, colorspace=space, outcolorspace=space)
    else:
        decode = imagecodecs.jpegls_decode if syntax in uid.JPEGLSTransferSyntaxes else imagecodecs.jpeg2k_decode
        samples = decode(frame)
    dataset.PixelData = samples.astype(f"<u{dataset.BitsAllocated // 8}").tobytes()
    dataset.PlanarConfiguration = int(samples.shape[:2] != (dataset.Rows, dataset.Columns))
    dataset.PhotometricInterpretation = dataset.PhotometricInterpretation.removesuffix("_422")
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian


def frame_settings(dataset: Dataset) -> list[Dataset]:
    """List the rescale and the first window that an enhanced file keeps in its functional groups."""
    groups = (group for kind in ("Shared", "PerFrame") for group in dataset.get(f"{kind}FunctionalGroupsSequence", []))
    names = ("PixelValueTransformationSequence", "FrameVOILUTSequence")
    return [group[name][0] for group in groups for name in names if group.get(name)]


def _grey(samples: np.ndarray, dataset: Dataset, scale: Scale | None) -> Image.Image:
    """Apply the file's first window or lookup table (DICOM PS3.3, C.11.2), or else the range of its kind of samples."""
    for settings in frame_settings(dataset):
        dataset.update(settings)
    values = pixels.apply_modality_lut(samples, dataset)
    if dataset.get("WindowWidth") and dataset.get("WindowCenter") is not None:
        # pydicom's window gives the range of the dataset's own samples, so it is told that they have 8 bits.
        window = Dataset({dataset[name].tag: dataset[name] for name in ("WindowCenter", "WindowWidth")})
        window.PhotometricInterpretation, window.BitsStored, window.PixelRepresentation = "MONOCHROME2", 8, 0
        usual = "LINEAR" if np.ravel(dataset.WindowWidth)[0] >= 1 else "LINEAR_EXACT"
        window.VOILUTFunction = dataset.get("VOILUTFunction") or usual
        shown = pixels.apply_windowing(values, window) / 255
    elif tables := dataset.get("VOILUTSequence"):
        shown = pixels.apply_voi(values.astype(np.int64), dataset) / (2 ** tables[0].LUTDescriptor[2] - 1)
    elif _in_hounsfield_units(values, dataset):
        shown = (values.astype(float) - _AIR) / (_METAL - _AIR)
    elif samples.dtype.kind == "u" and dataset.BitsStored < 16:
        shown = samples / (2**dataset.BitsStored - 1)
    else:
        # Sixteen stored bits say nothing about how many are in use, so these count as any other deep image.
        return from_samples(values, scale)
    return Image.fromarray((255 * shown.clip(0, 1)).round().astype(np.uint8))


def _in_hounsfield_units(values: np.ndarray, dataset: Dataset) -> bool:
    """Say whether this is a CT scan and not a screenshot of one. With no modality, negative values count as one."""
    rescaled_ct = dataset.get("Modality") == "CT" and "RescaleIntercept" in dataset and dataset.BitsAllocated > 8
    return rescaled_ct or (dataset.get("Modality", "CT") == "CT" and values.min() < 0)
