"""TIFF stacks by tifffile, and by libtiff's tiffcp for the compressions that tifffile alone cannot write."""

import subprocess

import numpy as np
from cases import affine, cut, edit, finish, from_zyx, noise, reads, refused
from tifffile import TiffWriter, imwrite

stack = noise((7, 40, 50), "uint16")
for name, options in {
    "shaped": {},
    "plain": {"metadata": None},
    "big": {"bigtiff": True},
    "motorola": {"byteorder": ">"},
    "motorola-zlib": {"byteorder": ">", "compression": "zlib"},
    "tiles": {"tile": (16, 32)},
    "tiles-zlib": {"tile": (32, 16), "compression": "zlib", "predictor": True},
    "strips": {"rowsperstrip": 7, "compression": "zlib"},
    "one-directory": {"truncate": True},
}.items():
    imwrite(f"{name}.tif", stack, **options)
    reads(f"{name}.tif", from_zyx(stack))
for compression in ["none", "lzw", "lzw:2", "packbits", "zstd", "lzma"]:
    subprocess.run(
        ["tiffcp", "-c", compression, "plain.tif", name := f"{compression.replace(':', '')}.tif"], check=True
    )
    reads(name, from_zyx(stack))
for dtype in ["int8", "int16", "int32", "uint32", "float16", "float32", "float64", "bool"]:
    array = noise((5, 9, 13), dtype) if dtype != "bool" else noise((5, 9, 13)) > 60
    imwrite(f"{dtype}.tif", array)
    reads(f"{dtype}.tif", from_zyx(array))
large = noise((40, 200, 300), "uint16")
imwrite("large.tif", large, tile=(64, 64), compression="zlib")
reads("large.tif", from_zyx(large))
with TiffWriter("appended.tif") as writer:
    for page in stack:
        writer.write(page)
    writer.write(stack[0, ::2, ::2], subfiletype=1)
reads("appended.tif", from_zyx(stack))
imwrite("three-slices.tif", stack[:3], photometric="rgb", planarconfig="separate")
reads("three-slices.tif", from_zyx(stack[:3]))
imwrite("picture.tif", stack[0], resolution=(72, 72))
reads("picture.tif", stack[0].T, dimension=2)

colours = noise((5, 20, 30, 3), "uint8")
imwrite("rgb.tif", colours, photometric="rgb")
reads("rgb.tif", from_zyx(colours))
imwrite(
    "planar.tif", np.moveaxis(colours, 3, 1), photometric="rgb", planarconfig="separate", tile=(16, 16), metadata=None
)
reads("planar.tif", from_zyx(colours))
for shape in [(5, 6, 7, 2), (5, 6, 7, 3, 3)]:
    imwrite(name := f"components-{len(shape)}.tif", array := noise(shape, "float32"), photometric="minisblack")
    reads(name, from_zyx(array))

channels = noise((5, 2, 20, 30), "uint16")
by_voxel = from_zyx(np.moveaxis(channels, 1, 3))
imwrite("lettered.tif", channels, metadata={"axes": "ZCYX"})
reads("lettered.tif", by_voxel)
imagej = {"spacing": 3, "unit": "um", "axes": "ZCYX"}
imwrite("imagej.tif", channels, imagej=True, resolution=(4, 2), metadata=imagej)
reads("imagej.tif", by_voxel, affine((0.25, 0.5, 3)))
imwrite("imagej-huge.tif", channels, imagej=True, resolution=(4, 2), metadata=imagej, truncate=True)
reads("imagej-huge.tif", by_voxel, affine((0.25, 0.5, 3)))
imwrite(
    "origin.tif", stack, imagej=True, metadata={**imagej, "axes": "ZYX", "xorigin": 2, "zorigin": -1, "zunit": "nm"}
)
reads("origin.tif", from_zyx(stack), affine((1, 1, 0.003), (-2, 0, 0.003)))
imwrite("times.tif", np.swapaxes(channels, 0, 1), imagej=True, metadata={"axes": "TZYX"})
reads("times.tif", by_voxel)

sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3000, "PhysicalSizeZUnit": "nm"}
imwrite("zc.ome.tif", channels, metadata={"axes": "ZCYX", **sizes})
imwrite("cz.ome.tif", np.swapaxes(channels, 0, 1), metadata={"axes": "CZYX", **sizes}, compression="zlib")
for name in ["zc.ome.tif", "cz.ome.tif"]:
    reads(name, by_voxel, affine((0.25, 0.5, 3)))
with TiffWriter("two.ome.tif") as writer:
    writer.write(stack, subifds=1, metadata={"axes": "ZYX", "Name": "overview"})
    writer.write(stack[:, ::2, ::2], subfiletype=1)
    writer.write(channels, metadata={"axes": "ZCYX", "Name": "detail", **sizes})
refused("two.ome.tif", r'series 1 \("overview"\), 2 \("detail"\).*#series=1')
reads("two.ome.tif#series=1", from_zyx(stack))
reads("two.ome.tif#series=2", by_voxel, affine((0.25, 0.5, 3)))

for name, options in {"cut": {}, "cut-zlib": {"compression": "zlib", "metadata": None}}.items():
    imwrite(f"{name}.tif", stack, **options)
    cut(f"{name}.tif", 0.6)
    refused(f"{name}.tif", "truncated")
with TiffWriter("mixed.tif") as writer:
    writer.write(stack[0])
    writer.write(stack[0, 1:])
refused("mixed.tif", r"page 2 \(50 x 39, 16 bits\) differs")
imwrite("short.tif", stack, imagej=True, metadata={"axes": "ZYX"})
edit("short.tif", b"images=7\nslices=7", b"images=9\nslices=9")
refused("short.tif", "9 planes, but it has 7 pages")
finish()
