"""Writes one volume in each layout that can be paged, and vector, tensor and 2-D images, into the current folder."""

import gzip
from pathlib import Path

import nibabel
import numpy as np
import tifffile
import zarr

random = np.random.default_rng(18)
volume = random.integers(0, 4000, (67, 101, 131), dtype="u2")
NRRD = "NRRD0005\ntype: ushort\ndimension: 3\nsizes: 131 101 67\nendian: {}\nencoding: {}\n{}\n"

Path("attached.nrrd").write_bytes(NRRD.format("little", "raw", "").encode() + volume.tobytes())
Path("gzip.nrrd").write_bytes(NRRD.format("little", "gzip", "").encode() + gzip.compress(volume.tobytes(), 1))
Path("detached.nhdr").write_text(NRRD.format("big", "raw", "byte skip: 3\ndata file: detached.raw"))
Path("detached.raw").write_bytes(b"abc" + volume.astype(">u2").tobytes())
np.save("fortran.npy", np.asfortranarray(volume))
scaled = nibabel.Nifti1Image((2 * volume + 6).T, np.eye(4))
scaled.header.set_slope_inter(0.5, -3)
scaled.to_filename("scaled.nii")
tifffile.imwrite("tiled.tif", volume, tile=(32, 48), compression="zlib", photometric="minisblack")
tifffile.imwrite("plain.tif", volume, photometric="minisblack")
zarr.open("boxes.zarr", "w", shape=volume.shape, chunks=(16, 24, 50), dtype="u2")[:] = volume
zarr.open("columns.zarr", "w", shape=volume.shape, chunks=(20, 20, 20), dtype=">u2", order="F")[:] = volume

# NIfTI keeps each component apart. The NRRD's tensors must be unpacked and turned.
vectors = nibabel.Nifti1Image(random.random((53, 47, 43, 1, 3), dtype="f4"), np.eye(4))
vectors.header.set_intent("vector")
vectors.to_filename("vectors.nii")
Path("tensors.nrrd").write_bytes(
    b"NRRD0005\ntype: float\ndimension: 4\nsizes: 7 53 47 43\nendian: little\nencoding: raw\nspace: LPS\n"
    b"kinds: 3D-masked-symmetric-matrix space space space\nspace directions: none (-1,0,0) (0,-1,0) (0,0,1)\n"
    b"space origin: (0,0,0)\nmeasurement frame: (0,1,0) (1,0,0) (0,0,1)\n\n"
    + random.random((43, 47, 53, 7), dtype="f4").tobytes()
)
np.save("flat.npy", random.random((701, 903), dtype="f4"))
