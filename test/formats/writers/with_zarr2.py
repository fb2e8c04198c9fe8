"""Zarr 2 stores, by version 2 of the zarr package."""

import os
import shutil

import numcodecs
import numpy as np
import zarr
from cases import affine, cut, edit, finish, from_zyx, noise, reads, refused

volume = noise((11, 20, 30))
for name, options in {
    "blosc": {},
    "bitshuffle": {"compressor": numcodecs.Blosc("zstd", shuffle=2)},
    "raw": {"compressor": None},
    **{codec.codec_id: {"compressor": codec()} for codec in [numcodecs.Zlib, numcodecs.GZip, numcodecs.Zstd]},
    **{codec.codec_id: {"compressor": codec()} for codec in [numcodecs.LZ4, numcodecs.BZ2, numcodecs.LZMA]},
    "filters": {"filters": [numcodecs.Delta("<i2"), numcodecs.Shuffle(2)], "compressor": numcodecs.Zlib()},
    "fortran": {"order": "F"},
    "nested": {"dimension_separator": "/"},
    "big-endian": {"dtype": ">f8"},
    "half": {"dtype": "f2"},
}.items():
    zarr.open_array(f"{name}.zarr", "w", shape=volume.shape, chunks=(4, 7, 16), **{"dtype": "i2", **options})[:] = (
        volume
    )
    reads(f"{name}.zarr", from_zyx(volume))
edit(shutil.copytree("nested.zarr", "old-nested.zarr") + "/.zarray", b'"dimension_separator": "/",', b"")
reads("old-nested.zarr", volume.T)
zarr.save_array("rounded.zarr", volume / 7, filters=[numcodecs.Quantize(1, "f8")])
reads("rounded.zarr", zarr.load("rounded.zarr").T)
for name, array, codec in [
    ("scaled", (volume / 7).astype("f4"), numcodecs.FixedScaleOffset(-10, 4, "f4", "u1")),
    ("narrowed", volume, numcodecs.AsType("u1", "i2")),
    ("rounded-narrowed", volume / 7, numcodecs.Quantize(1, "f8", "f4")),
    ("real-steps", volume / 7, numcodecs.Delta("f8")),
    ("small-steps", volume, numcodecs.Delta("i2", "i1")),
    ("bits", volume > 60, numcodecs.PackBits()),
]:
    zarr.save_array(f"{name}.zarr", array, chunks=(5, 7, 9), filters=[codec])
    reads(f"{name}.zarr", zarr.load(f"{name}.zarr").T)
sparse = zarr.open_array("sparse", "w", shape=(8, 8, 8), chunks=4, dtype=">i4", fill_value=-7)
sparse[:4, 4:] = 5
reads("sparse/", from_zyx(sparse[:]))
for shape in [(5, 6, 7, 3), (5, 6, 7, 3, 3), (60, 100, 130)]:
    zarr.save_array(
        name := f"shape-{len(shape)}.zarr", array := noise(shape, "f4"), chunks=(32, 32, 32, 2, 2)[: len(shape)]
    )
    reads(name, from_zyx(array))

KINDS = {"t": "time", "c": "channel"}


def ome(name, letters, arrays, **more):
    group = zarr.open_group(name, "w")
    scale, shift = {"x": 0.25, "y": 0.5, "z": 3}, {"x": 10, "y": 20, "z": -30}
    datasets = []
    for level, array in enumerate(arrays):
        group.create_dataset(f"s{level}", data=array, chunks=4, dimension_separator="/")
        steps = [
            {"type": "scale", "scale": [scale.get(letter, 1) * (level + 1) for letter in letters]},
            {"type": "translation", "translation": [shift.get(letter, 0) + level for letter in letters]},
        ]
        datasets.append({"path": f"s{level}", "coordinateTransformations": steps})
    axes = [{"name": letter, "type": KINDS.get(letter, "space")} for letter in letters]
    group.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": datasets, **more}]
    return name


PLACE = affine((0.25, 0.5, 3), (10, 20, -30))
channels = noise((1, 2, 6, 8, 10))
ome("image.ome.zarr", "tczyx", [channels, channels[..., ::2, ::2, ::2]])
reads("image.ome.zarr", channels[0].T, PLACE)
reads("image.ome.zarr/s1", channels[0, :, ::2, ::2, ::2].T, affine((0.5, 1, 6), (11, 21, -29)))
reads(ome("xyz.zarr", "xyz", [volume]), volume, PLACE)
outer = [{"type": "scale", "scale": [2, 2, 2]}]
reads(ome("outer.zarr", "zyx", [volume], coordinateTransformations=outer), volume.T, affine((2, 2, 2)) @ PLACE)
reads(ome("plane.zarr", "yx", [volume[0]]), volume[0].T, PLACE, 2)
zarr.open_group("converted.zarr", "w")
ome("converted.zarr/0", "zyx", [volume])
reads("converted.zarr", volume.T, PLACE)

zarr.save_group("group.zarr", left=volume, right=volume)
refused("group.zarr", 'group of "left", "right". Name one')
reads("group.zarr/right", volume.T)
for name, compressor in [("cut.zarr", numcodecs.Blosc()), ("cut-raw.zarr", None)]:
    zarr.save_array(name, volume, chunks=8, compressor=compressor)
    cut(f"{name}/0.1.1")
    refused(name, 'chunk "0.1.1": .*truncated')
zarr.save_array("unfetched.zarr", volume)
os.remove("unfetched.zarr/0.0.0")
os.symlink("nowhere", "unfetched.zarr/0.0.0")
refused("unfetched.zarr", 'chunk "0.0.0": No such file')
zarr.open_array("absurd.zarr", "w", shape=(40000,) * 3, chunks=64, dtype="u1")
refused("absurd.zarr", "512000000000000 bytes are more than this process has addresses for")
zarr.save_array("unknown.zarr", np.zeros((2, 2, 2)))
edit("unknown.zarr/.zarray", b'"blosc"', b'"jpegxl"')
refused("unknown.zarr", 'codec "jpegxl" is not supported')
finish()
