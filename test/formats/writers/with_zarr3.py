"""Zarr 3 stores by version 3 of the zarr package, and MetaImage files by SimpleITK."""

import numpy as np
import SimpleITK as sitk
import zarr
from cases import affine, cut, edit, finish, from_zyx, noise, reads, refused, rotation
from zarr import codecs
from zarr.codecs.numcodecs import Delta

volume = noise((11, 20, 30))
sharding = codecs.ShardingCodec(chunk_shape=(2, 7, 8), index_location="start")
for name, options in {
    "zstd": {},
    "raw": {"compressors": None},
    "gzip": {"compressors": codecs.GzipCodec()},
    "blosc": {"compressors": codecs.BloscCodec()},
    "checksum": {"compressors": [codecs.ZstdCodec(), codecs.Crc32cCodec()]},
    "transposed": {"filters": [codecs.TransposeCodec(order=(1, 2, 0))]},
    "big-endian": {"serializer": codecs.BytesCodec(endian="big"), "dtype": "f4"},
    "delta": {"filters": [Delta(dtype="int16")]},
    "dots": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "old-keys": {"chunk_key_encoding": {"name": "v2"}},
    "shards": {"shards": (8, 14, 16)},
    "index-first": {"serializer": sharding, "compressors": None},
    "version-2": {"zarr_format": 2},
    "cut-shard": {"shards": (8, 14, 16)},
}.items():
    zarr.create_array(f"{name}.zarr", shape=volume.shape, chunks=(4, 7, 16), **{"dtype": "i2", **options})[:] = volume
    if name != "cut-shard":
        reads(f"{name}.zarr", from_zyx(volume))
cut("cut-shard.zarr/c/0/1/0")
refused("cut-shard.zarr", 'chunk "c/0/1/0": it is truncated or damaged')
sparse = zarr.create_array(
    "sparse.zarr", shape=(8, 8, 8), chunks=(2, 2, 2), shards=(4, 4, 4), dtype="f4", fill_value=2.5
)
sparse[:2, 3:] = 5
reads("sparse.zarr", from_zyx(sparse[:]))

group = zarr.create_group("image.ome.zarr")
group.create_array("0", data=volume)
axes = [{"name": name, "type": "space", "unit": "millimeter" if name == "z" else "micrometer"} for name in "zyx"]
steps = [{"type": "scale", "scale": [0.003, 0.5, 0.25]}, {"type": "translation", "translation": [0.001, 2, 3]}]
datasets = [{"path": "0", "coordinateTransformations": steps}]
group.attrs["ome"] = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}
for name in ["image.ome.zarr", "image.ome.zarr/0"]:
    reads(name, volume.T, affine((0.25, 0.5, 3), (3, 2, 1)))

TURN = rotation()
PLACE = affine((0.5, 2, 3), (10, -20, 30), TURN)


def meta(name, array, compress=False):
    image = sitk.GetImageFromArray(array, isVector=array.ndim == 4)
    image.SetSpacing((0.5, 2, 3))
    image.SetOrigin((10, -20, 30))
    image.SetDirection(TURN.ravel())
    sitk.WriteImage(image, name, compress)
    return name


for ending in ["mha", "mhd"]:
    for compress in [False, True]:
        reads(meta(f"{compress}.{ending}", volume, compress), volume.T, PLACE)
reads("False.mha", volume.T, np.diag([-1, -1, 1, 1]) @ PLACE, args=["--space", "RAS"])
for dtype in ["u1", "i1", "u2", "u4", "i8", "f4", "f8"]:
    reads(meta(f"{dtype}.mha", volume.astype(dtype)), volume.T, PLACE)
vectors = noise((5, 6, 7, 3), "f4")
reads(meta("vectors.mha", vectors), from_zyx(vectors), PLACE)
plane = sitk.GetImageFromArray(volume[0])
plane.SetOrigin((4, 5))
plane.SetDirection((0, -1, 1, 0))
sitk.WriteImage(plane, "plane.mha")
reads("plane.mha", volume[0].T, affine(origin=(4, 5, 0), turn=np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])), 2)
sitk.WriteImage(sitk.JoinSeries([sitk.GetImageFromArray(volume + step) for step in range(2)]), "times.mha")
reads("times.mha", np.stack([volume.T, volume.T + 1], -1))

for number, page in enumerate(volume):
    with open(f"slice {number:02}.raw", "wb") as file:
        file.write(b"junk" + page.astype(">i2").tobytes())
listed = "LIST\r\n" + "".join(f"slice {number:02}.raw\r\n" for number in range(11))
START = "NDims = 3\r\nDimSize = 30 20 11\r\nElementType = MET_SHORT\r\nElementByteOrderMSB = True\r\n"
for name, rest in {
    "list": f"HeaderSize = -1\r\nElementDataFile = {listed}",
    "pattern": "HeaderSize = 4\r\nElementDataFile = slice %02d.raw 0 10 1",
    "text": f"BinaryData = False\nElementDataFile = LOCAL\n{' '.join(map(str, volume.ravel()))}",
}.items():
    with open(f"{name}.mhd", "w") as file:
        file.write(START + rest)
    reads(f"{name}.mhd", volume.T)
for compress in [False, True]:
    cut(meta(f"cut-{compress}.mha", volume, compress))
    refused(f"cut-{compress}.mha", "truncated")
edit(meta("lost.mhd", volume), b"lost.raw", b"gone.raw")
refused("lost.mhd", 'data file "gone.raw": No such file')
finish()
