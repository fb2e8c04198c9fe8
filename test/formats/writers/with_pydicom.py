"""DICOM files by pydicom, and by GDCM's gdcmconv for the encodings that pydicom cannot write."""

import os
import shutil
import struct
import subprocess

import numpy as np
from cases import affine, cut, finish, from_zyx, noise, random, reads, refused, rotation
from pydicom import Dataset, dcmread, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate, generate_pixel_data_frame
from pydicom.pixel_data_handlers.numpy_handler import pack_bits
from pydicom.pixel_data_handlers.util import apply_color_lut, apply_modality_lut, convert_color_space

PLACE = affine((0.5, 0.75, 2.5), (10, -20, 30), rotation())


def decimals(numbers):
    return [f"{number:.8f}" for number in numbers]


def item(**attributes):
    dataset = Dataset()
    for name, value in attributes.items():
        if value is not None:
            setattr(dataset, name, value)
    return [dataset]


def position(place, z):
    return decimals((place @ [0, 0, z, 1])[:3])


def plane(place):
    spacing = np.linalg.norm(place[:3, :2], axis=0)
    orientation = decimals((place[:3, :2] / spacing).T.ravel())
    return {"ImageOrientationPatient": orientation, "PixelSpacing": decimals(spacing[::-1])}


def write(name, pixels, syntax=uid.ExplicitVRLittleEndian, series=1, raw=(), **attributes):
    """`pixels` is indexed by frame, row, column and sample."""
    bits = 8 * pixels.itemsize
    basics = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(entropy_srcs=[name]),
        "SeriesInstanceUID": f"1.2.3.{series}",
        "SeriesNumber": series,
        "Rows": pixels.shape[1],
        "Columns": pixels.shape[2],
        "SamplesPerPixel": 3 if pixels.ndim == 4 else 1,
        "PhotometricInterpretation": "RGB" if pixels.ndim == 4 else "MONOCHROME2",
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelData": (pixels.byteswap() if syntax == uid.ExplicitVRBigEndian else pixels).tobytes(),
        **({"NumberOfFrames": len(pixels)} if len(pixels) > 1 else {}),
    }
    [dataset] = item(**{**basics, **attributes})
    for tag, kind, value in raw:
        dataset.add_new(tag, kind, value)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.is_little_endian, dataset.is_implicit_VR = syntax.is_little_endian, syntax.is_implicit_VR
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    dataset.save_as(name, write_like_original=False)
    return name


def write_series(folder, volume, place=PLACE, prefix="IM", depths=None, each=lambda z: {}, **attributes):
    """Neither the names nor the numbers are in the order of the slices."""
    for z, number in enumerate(random.permutation(len(volume))):
        at = position(place, z if depths is None else depths[z])
        own = {"InstanceNumber": int(number), "ImagePositionPatient": at, **plane(place), **attributes, **each(z)}
        write(f"{folder}/{prefix}{number if depths is None else z}", volume[z : z + 1], **own)
    return folder


def convert(flag, source, target):
    subprocess.run(["gdcmconv", flag, source, target], check=True)
    return target


volume = noise((5, 40, 50)) * 9 - 500
for syntax in [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
]:
    folder = write_series(syntax.keyword, volume, syntax=syntax, RescaleSlope=2, RescaleIntercept=-1024)
    reads(folder, volume.T * 2 - 1024, PLACE)
    shutil.copytree(folder, f"cut-{folder}")
    cut(f"cut-{folder}/IM2")
    refused(f"cut-{folder}", f'file "cut-{folder}/IM2": it is truncated')
for flag in ["--rle", "--jpeg", "--jpegls", "--j2k"]:
    os.mkdir(folder := flag[2:])
    for name in os.listdir("ExplicitVRLittleEndian"):
        convert(flag, f"ExplicitVRLittleEndian/{name}", f"{folder}/{name}")
    assert dcmread(f"{folder}/IM0").file_meta.TransferSyntaxUID.is_compressed
    reads(folder, volume.T * 2 - 1024, PLACE)
    cut(shutil.copy(f"{folder}/IM0", f"cut-{folder}.dcm"))
    refused(f"cut-{folder}.dcm", "truncated", "image(2)[]")

tilted = PLACE.copy()
tilted[:3, 2] += 0.9 * PLACE[:3, 1]
reads(write_series("tilted", volume, tilted), volume.T, tilted)
reads("tilted/", volume.T, np.diag([-1, -1, 1, 1]) @ tilted, args=["--space", "RAS"])
write_series("slopes", volume, each=lambda z: {"RescaleSlope": z + 0.5, "RescaleIntercept": z})
reads("slopes", volume.T * (np.arange(5) + 0.5) + np.arange(5), PLACE)
write_series("twelve-bits", volume & 0xFFF | 0x5000, BitsStored=12, HighBit=11)
reads("twelve-bits", volume.T, PLACE)
reads(
    write("slice.dcm", volume[:1], ImagePositionPatient=[1, 2, 3], **plane(PLACE)),
    volume[0].T,
    affine((0.5, 0.75, 1)),
    2,
)
bare = dcmread("ImplicitVRLittleEndian/IM0")
bare.preamble, bare.file_meta = None, FileMetaDataset()
values = np.frombuffer(bare.PixelData, "i2").reshape(40, 50).T * 2 - 1024
bare.save_as("no-preamble")
reads("no-preamble", values, affine((0.5, 0.75, 1)), 2)
colours = noise((1, 40, 50, 3), "uint8")
write("rgb.dcm", colours, PlanarConfiguration=0)
write("planar.dcm", colours, PlanarConfiguration=1, PixelData=np.moveaxis(colours, 3, 1).tobytes())
for name in [
    "rgb.dcm",
    "planar.dcm",
    convert("--rle", "rgb.dcm", "rgb-rle.dcm"),
    convert("--j2k", "rgb.dcm", "rgb-j2k.dcm"),
]:
    reads(name, from_zyx(colours[0], 2), dimension=2)

order = [3, 1, 0, 4, 2]
groups = [
    item(
        PlanePositionSequence=item(ImagePositionPatient=position(PLACE, z)),
        PixelValueTransformationSequence=item(RescaleSlope=z + 1, RescaleIntercept=0),
    )[0]
    for z in order
]
shared = item(
    PlaneOrientationSequence=item(ImageOrientationPatient=plane(PLACE)["ImageOrientationPatient"]),
    PixelMeasuresSequence=item(PixelSpacing=plane(PLACE)["PixelSpacing"], SliceThickness=9),
)
enhanced = {"PerFrameFunctionalGroupsSequence": groups, "SharedFunctionalGroupsSequence": shared}
write("enhanced.dcm", volume[order], uid.ImplicitVRLittleEndian, **enhanced)
for flag in ["--raw", "--rle", "--jpeg", "--j2k", "--jpegls"]:
    reads(convert(flag, "enhanced.dcm", f"enhanced{flag}.dcm"), volume.T * np.arange(1, 6), PLACE)
split = dcmread("enhanced--jpegls.dcm")
split.PixelData = encapsulate(list(generate_pixel_data_frame(split.PixelData, 5)), fragments_per_frame=3, has_bot=False)
split.save_as("fragments.dcm")
for name in ["enhanced.dcm", "fragments.dcm"]:
    reads(name, volume.T * np.arange(1, 6), PLACE)
shared[0].PlanePositionSequence = item(ImagePositionPatient=position(PLACE, 0))
reads(write("one-plane.dcm", volume[:2], SharedFunctionalGroupsSequence=shared), volume[:2].T[:, :, None], PLACE)
first = {"ImagePositionPatient": position(PLACE, 0), **plane(PLACE)}
reads(write("frames.dcm", volume, SpacingBetweenSlices=2.5, SliceThickness=9, **first), volume.T, PLACE)
dose = noise((5, 6, 7), "uint32")
reads(
    write("dose.dcm", dose, GridFrameOffsetVector=[0, 2.5, 5, 7.5, 10], DoseGridScaling=0.25, **first),
    dose.T / 4,
    PLACE,
)
for time in range(2):
    write_series("dynamic", volume + time, prefix=f"T{1 - time}-", each=lambda z, t=time: {"InstanceNumber": 5 * t + z})
reads("dynamic", np.stack([volume.T, volume.T + 1], -1), PLACE)

write_series("study/a", volume, series=3, SeriesDescription="Thorax")
write_series("study/b", volume[:2] + 1, series=7, SeriesDescription="Scout")
with open("study/README.txt", "w") as file:
    file.write("Exported from the archive\n")
refused("study", r'2 series.*#series=NUMBER.*3 \("Thorax", 5 slices\), 7 \("Scout", 2 slices\)')
reads("study#series=7", volume[:2].T + 1, PLACE)
os.truncate(f"{shutil.copytree('study', 'damaged')}/a/IM0", 1000)
record = dcmread("damaged/b/IM0", stop_before_pixels=True)
record.SOPClassUID = uid.RawDataStorage
del record.Rows
record.save_as("damaged/b/XX_0001")
reads("damaged#series=7", volume[:2].T + 1, PLACE)
refused("damaged#series=3", 'a/IM0": it is truncated')
write_series("gap", volume, depths=[0, 1, 2, 4, 5])
refused("gap", r'uneven gaps: 2.5 mm between .* but 5 mm between "IM2" and "IM3"')
shutil.copy(f"{write_series('copies', volume)}/IM1", "copies/IM1 copy")
refused("copies", "are copies of one slice")
write_series("turned", volume, each=lambda z: plane(affine((0.5, 0.75, 1))) if z == 2 else {})
refused("turned", "differ in orientation")
for size in [0, 200, 420]:
    os.truncate(f"{write_series(f'cut-{size}', volume, depths=range(5))}/IM4", size)
    refused(f"cut-{size}", 'IM4":? .*truncated')
refused(write("absurd.dcm", volume[:1], Rows=65535, Columns=65535, NumberOfFrames=1000), "does not fit its rows")
refused(write("mosaic.dcm", volume[:1], ImageType=["ORIGINAL", "MOSAIC"]), "mosaic.*CSA header", "image(2)[]")
write("deep.dcm", colours.astype("uint16"), PlanarConfiguration=0)
refused(convert("--rle", "deep.dcm", "deep-rle.dcm"), "more than 8 bits in RLE", "image(2)[3]")
refused(write("halves.dcm", dose[:1], uid.ExplicitVRBigEndian), "big-endian samples of 1, 32 or 64 bits", "image(2)[]")
os.mkdir("empty")
refused("empty", "neither a Zarr store nor one of DICOM")

film = noise((4, 40, 50, 3), "uint8") * 2
write("film-0.dcm", film, PlanarConfiguration=0)
write("film-1.dcm", film, PlanarConfiguration=1, PixelData=np.moveaxis(film, 3, 1).tobytes())
for flag in ["--rle", "--jpeg", "--j2k", "--jpegls"]:
    for planar in range(2):
        reads(convert(flag, f"film-{planar}.dcm", f"film-{planar}{flag}.dcm"), from_zyx(film))
write("ybr.dcm", film, PlanarConfiguration=0, PhotometricInterpretation="YBR_FULL")
halved = {"PhotometricInterpretation": "YBR_FULL_422", "PixelData": film.tobytes()[: film.size // 3 * 2]}
write("ybr-422.dcm", film, PlanarConfiguration=0, **halved)
for name in ["ybr.dcm", "ybr-422.dcm", convert("--rle", "ybr.dcm", "ybr-rle.dcm")]:
    reads(name, from_zyx(convert_color_space(dcmread(name).pixel_array, "YBR_FULL", "RGB")))

indices = noise((4, 12, 16), "uint8")
for dtype in ["u1", "u2"]:
    tables = noise((3, 100), dtype) * (500 if dtype == "u2" else 2)
    raw = [(0x00281101 + colour, "US", [100, 10, 8 * tables.itemsize]) for colour in range(3)]
    raw += [(0x00281201 + colour, "OW", tables[colour].tobytes()) for colour in range(3)]
    name = write(f"palette-{dtype}.dcm", indices, raw=raw, PhotometricInterpretation="PALETTE COLOR")
    expected = from_zyx(apply_color_lut(indices, dcmread(name)))
    reads(name, expected)
compressed = dcmread(name)
compressed.compress(uid.RLELossless, indices, encoding_plugin="pydicom")
compressed.save_as("palette-rle.dcm")
reads("palette-rle.dcm", expected)
table = Dataset()
table.add_new(0x00283002, "SS", [700, -400, 16])
table.add_new(0x00283006, "OW", noise(700, "u2").tobytes())
name = write("table.dcm", volume, ModalityLUTSequence=[table])
reads(name, apply_modality_lut(volume, dcmread(name)).T)


def csa_header(**entries):
    header = b"SV10\4\3\2\1" + struct.pack("<2i", len(entries), 77)
    for name, values in entries.items():
        header += struct.pack("<64si4s3i", name.encode(), len(values), b"FD", 4, len(values), 77)
        for text in values:
            header += struct.pack("<4i", len(text) + 1, len(text) + 1, 77, len(text) + 1)
            header += text.encode() + b"\0" * (4 - len(text) % 4)
    return [(0x00290010, "LO", "SIEMENS CSA HEADER"), (0x00291010, "OB", header)]


# Five slices fill a picture of 3 x 3, whose position is that of a corner one slice further out.
for label, place in [("ascending", PLACE), ("descending", PLACE * [1, 1, -1, 1])]:
    raw = csa_header(NumberOfImagesInMosaic=["5"], SliceNormalVector=decimals(place[:3, 2] / 2.5))
    corner = {"ImagePositionPatient": decimals((place @ [-50, -40, 0, 1])[:3]), "SpacingBetweenSlices": 2.5}
    for time in range(2):
        tiles = np.pad(volume + time, ((0, 4), (0, 0), (0, 0))).reshape(3, 3, 40, 50)
        picture = tiles.swapaxes(1, 2).reshape(1, 120, 150)
        own = {"ImageType": ["ORIGINAL", "MOSAIC"], "InstanceNumber": time, **corner, **plane(place)}
        write(f"{label}/{1 - time}.IMA", picture, raw=raw, **own)
    reads(label, np.stack([volume.T, volume.T + 1], -1), place)
reads(convert("--j2k", "descending/1.IMA", "mosaic-j2k.dcm"), volume.T, place)

# Philips numbers the images at one position in any order. Siemens gives two echoes or volumes the same numbers.
pair = np.stack([volume.T, volume.T + 1], -1)


def philips(tag, value):
    creator = tag & 0xFFFF0000 | tag >> 8 & 0xFF
    return [(creator, "LO", "Philips MR Imaging"), (tag, "CS" if isinstance(value, str) else "IS", value)]


for tag, values in [(0x20051413, [9, 10]), (0x20051412, [1, 2]), (0x20011008, [1, 2]), (0x20051011, "MI")]:
    for time in range(2):
        own = {"raw": philips(tag, values[time]), "each": lambda z, t=time: {"InstanceNumber": 2 * z + (z + t) % 2}}
        write_series(f"philips-{tag:x}", volume + time, prefix=f"T{time}-", **own)
    reads(f"philips-{tag:x}", pair, PLACE)
for name in ["EchoTime", "AcquisitionNumber"]:
    for time in range(2):
        write_series(name, volume + time, prefix=f"T{1 - time}-", each=lambda z: {"InstanceNumber": z}, **{name: time})
    reads(name, pair, PLACE)


def groups_of(frames, each):
    """Each frame is a slice's number and a volume's."""
    measures = item(PixelSpacing=plane(PLACE)["PixelSpacing"], SpacingBetweenSlices=2.5)
    return {
        "SharedFunctionalGroupsSequence": item(
            PlaneOrientationSequence=shared[0].PlaneOrientationSequence, PixelMeasuresSequence=measures
        ),
        "PerFrameFunctionalGroupsSequence": [
            item(PlanePositionSequence=item(ImagePositionPatient=position(PLACE, z)), **each(z, number))[0]
            for z, number in frames
        ],
    }


jumbled = [(z, (z + time) % 2) for time in range(2) for z in range(5)]
pixels = np.stack([volume[z] + time for z, time in jumbled])
indexed = groups_of(jumbled, lambda z, time: {"FrameContentSequence": item(DimensionIndexValues=[1, z + 1, time + 1])})
reads(write("indexed.dcm", pixels, **indexed), pair, PLACE)
private = groups_of(jumbled, lambda z, time: {})
for group, (_, time) in zip(private["PerFrameFunctionalGroupsSequence"], jumbled, strict=True):
    inner = Dataset()
    for element in philips(0x20051413, time + 1):
        inner.add_new(*element)
    group.add_new(0x20050014, "LO", "Philips MR Imaging DD 005")
    group.add_new(0x2005140F, "SQ", [inner])
reads(write("private.dcm", pixels, uid.ImplicitVRLittleEndian, **private), pair, PLACE)
refused(write("slide.dcm", volume, TotalPixelMatrixColumns=250), "tiles of a microscope's slide")

# A segmentation leaves out its empty frames, and those of 7 x 9 bits begin within a byte.
masks = (noise((2, 6, 7, 9)) > 60).astype("u1")
kept = [(5, 1), (0, 0), (2, 0), (2, 1)]
masks *= np.array([[(z, segment) in kept for z in range(6)] for segment in range(2)])[..., None, None]
pixels = np.stack([masks[segment, z] for z, segment in kept])
segmented = {
    "SegmentSequence": [*item(SegmentNumber=1), *item(SegmentNumber=2)],
    **groups_of(kept, lambda z, segment: {"SegmentIdentificationSequence": item(ReferencedSegmentNumber=segment + 1)}),
}
bits = {"SegmentationType": "BINARY", "BitsAllocated": 1, "BitsStored": 1, "HighBit": 0, "PixelData": pack_bits(pixels)}
reads(write("fractions.dcm", pixels * 200, SegmentationType="FRACTIONAL", **segmented), masks.T * 200, PLACE)
labels = {**segmented, **groups_of(kept[:3], lambda z, segment: {}), "SegmentationType": "LABELMAP"}
reads(write("labels.dcm", (masks[0] + 2 * masks[1])[[5, 0, 2]], **labels), (masks[0] + 2 * masks[1]).T, PLACE)
for syntax in [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]:
    names = [write(f"bits-{syntax.keyword}.dcm", pixels, syntax, **bits, **segmented)]
    reads(names[0], masks.T, PLACE)
    for dtype, keyword in [("f4", "FloatPixelData"), ("f8", "DoubleFloatPixelData")]:
        reals = (volume / 7).astype(dtype)
        own = {keyword: reals.tobytes(), **dict.fromkeys(["PixelData", "BitsStored", "HighBit", "PixelRepresentation"])}
        names.append(write(f"{dtype}-{syntax.keyword}.dcm", reals, syntax, SpacingBetweenSlices=2.5, **first, **own))
        reads(names[-1], reals.T, PLACE)
    for name in names:
        cut(shutil.copy(name, f"cut-{name}"), 0.98)
        refused(f"cut-{name}", "truncated")
finish()
