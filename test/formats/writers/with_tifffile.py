"""TIFF stacks by tifffile, and by libtiff's tiffcp for the compressions that tifffile alone cannot write."""

import os
import shutil
import struct
import subprocess
import zlib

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
imwrite("unlettered.tif", channels)
reads("unlettered.tif", by_voxel)
ordered = "ImageJ=1.53\nimages=10\nchannels=2\nslices=5\norder=zct\n"
imwrite("ordered.tif", np.swapaxes(channels, 0, 1), description=ordered, metadata=None)
reads("ordered.tif", by_voxel)
for maker, tag in {"MetaMorph": (33629, "2I", 5), "FluoView": (34361, "B", 10), "LSM": (34412, "B", 10)}.items():
    imwrite(f"{maker}.tif", stack[0], extratags=[(*tag, [1] * 10, True)], metadata=None)
    refused(f"{maker}.tif", maker)
imwrite("one-plane.tif", stack[0], extratags=[(33629, "2I", 1, [1, 1], True)], metadata=None)
reads("one-plane.tif", from_zyx(stack[:1]))
for images in [5, 15]:
    counted = f"ImageJ=\nimages={images}\nchannels=3\nslices=5\nframes=1"
    imwrite(name := f"bio-formats-{images}.tif", colours, description=counted, metadata=None)
    reads(name, from_zyx(colours))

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

# Without `axes`, tifffile calls the pages channels.
imwrite("no-axes.tif", stack, imagej=True, resolution=(4, 2), metadata={"spacing": 3})
imwrite("frames.tif", stack, imagej=True, resolution=(4, 2), metadata={"spacing": 3, "axes": "TYX"})
imwrite("no-axes.ome.tif", stack, metadata=sizes)
for name in ["no-axes.tif", "frames.tif", "no-axes.ome.tif"]:
    reads(name, stack.T, affine((0.25, 0.5, 3)))
imwrite("one-slice.tif", stack[:1])
reads("one-slice.tif", stack[:1].T)
imwrite("xzy.tif", stack, metadata={"axes": "XZY"})
reads("xzy.tif", stack.transpose(0, 2, 1))
imwrite("zcyx.tif", np.moveaxis(colours, 3, 1), photometric="rgb", planarconfig="separate")
reads("zcyx.tif", from_zyx(colours))
for name, function in [("signed.tif", 0), ("curved.tif", 1)]:
    imwrite(name, stack + 32700, imagej=True, metadata={"axes": "ZYX", "cf": function, "c0": -32768.0, "c1": 1.0})
reads("signed.tif", stack.T - 68.0)
refused("curved.tif", "calibrated its values with a curve")
with TiffWriter("stacks.tif") as writer:
    writer.write(stack)
    writer.write(stack + 1)
imwrite("block.tif", large[:5])
reads("block.tif", large[:5].T)
refused("stacks.tif", "2 stacks.*#series=1")
reads("stacks.tif#series=2", stack.T + 1)
reads("shaped.tif#spacing=0.5,2,3", stack.T, affine((0.5, 2, 3)))
refused("shaped.tif#spacing=0.5,2", "one for each of its 3 axes")
refused("shaped.tif#spacing=0", "above 0")


def write_png(name, page):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in page)
    start = struct.pack(">2I5B", *page.shape[::-1], 16, 0, 0, 0, 0)
    with open(name, "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in [b"IHDR" + start, b"IDAT" + zlib.compress(rows), b"IEND"]:
            file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))


def write_slices(pattern, volume=stack, write=imwrite, **options):
    """The numbers have no zeros before them, so they are not in the order of the alphabet."""
    os.makedirs(os.path.dirname(pattern), exist_ok=True)
    for z, page in enumerate(volume):
        write(pattern.format(z + 7), page, **options)
    return os.path.dirname(pattern)


write_slices("recon/bone2_rec{}.tif", resolution=(4, 4), resolutionunit="MILLIMETER")
imwrite("recon/bone2_rec9.tif", stack[2], resolution=(4, 4), compression="zlib", rowsperstrip=3, metadata=None)
for name in ["bone2_rec_spr.tif", "._bone2_rec6.tif", "bone2_rec.log"]:
    shutil.copy("picture.tif", f"recon/{name}")
reads("recon", stack.T, affine((0.25, 0.25, 0.25)))
reads("recon/#spacing=2", stack.T, affine((2, 2, 2)))
reads(write_slices("pngs/{}.png", write=write_png), stack.T)
reads(write_slices("coloured/{}.TIFF", colours), from_zyx(colours))
thick = {"imagej": True, "resolution": (4, 2), "metadata": {"spacing": 3}}
reads(write_slices("thick/{}.tif", **thick), stack.T, affine((0.25, 0.5, 3)))
unit = {**sizes, "PhysicalSizeZ": 1000}
reads(write_slices("unit/{}.ome.tif", metadata=unit), stack.T, affine((0.25, 0.5, 1)))
for channel in range(2):
    write_slices(f"stains/z{{}}_ch0{channel}.tif", stack + channel)
refused("stains", "several series of slices.*#series=PATTERN")
reads("stains#series=z*_ch01.tif", stack.T + 1)
write_slices("both/projection{}.tif")
refused(write_slices("both/slice{}.tif"), 'several series.*"projection\\d+.tif" and "slice\\d+.tif"')
os.remove(f"{write_slices('gap/{}.tif')}/9.tif")
refused("gap", 'missing between "8.tif" and "10.tif"')
shutil.copy(f"{write_slices('twice/{}.tif')}/9.tif", "twice/09.tif")
refused("twice", "have the same number")
imwrite(f"{write_slices('turned/{}.tif')}/9.tif", stack[0].T)
refused("turned", '9.tif": it differs from "7.tif" in its size')
cut(f"{write_slices('short/{}.tif')}/9.tif", 0)
refused("short", '9.tif": it is truncated')
refused(write_slices("times/{}.tif", [stack, stack]), "a stack itself")


def write_ome_set(folder, holder=None):
    """A file for each channel. Each has the whole description, unless `holder` has it."""
    os.mkdir(folder)
    data = "".join(
        f'<TiffData FirstC="{c}" FirstZ="{z}" IFD="{z}"><UUID FileName="c&amp;{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(2)
        for z in range(5)
    )
    attributes = {"DimensionOrder": "XYCZT", "SizeX": 30, "SizeY": 20, "SizeZ": 5, "SizeC": 2, "SizeT": 1, **sizes}
    pixels = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    image = f"<Image><Pixels {pixels}>{data}</Pixels></Image>"
    for c in range(2):
        own = image if holder in [None, f"c&amp;{c}.ome.tif"] else f'<BinaryOnly MetadataFile="{holder}"/>'
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}">{own}</OME>'
        imwrite(f"{folder}/c&{c}.ome.tif", channels[:, c], description=xml, metadata=None, bigtiff=c == 1)
    with open(f"{folder}/all.companion.ome", "w") as file:
        file.write(f"<OME>{image}</OME>")
    return folder


for folder, holder in [("set", None), ("master", "c&amp;0.ome.tif"), ("companion", "all.companion.ome")]:
    for name in [write_ome_set(folder, holder), f"{folder}/c&1.ome.tif"]:
        reads(name, by_voxel, affine((0.25, 0.5, 3)))
os.rename(f"{write_ome_set('renamed')}/c&0.ome.tif", "renamed/first.ome.tif")
reads("renamed/first.ome.tif", by_voxel, affine((0.25, 0.5, 3)))
refused("renamed/c&1.ome.tif", 'c&0.ome.tif": No such file', "image(3)[2]")
finish()
