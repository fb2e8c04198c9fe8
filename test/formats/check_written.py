"""Has `./convert` write NRRD images in each format, and opens the results with the formats' own libraries."""

import gzip
import subprocess
import sys

import nibabel as nib
import numpy as np
import tifffile
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader
from writers.cases import affine, noise, rotation

TYPES = {"float": "float32", "double": "float64", "int32": "int32", "int16": "int16", "uint8": "uint8"}
NAMES = ["a.nii", "a.NII.GZ", "a.tif", "a.zarr", "a.vti", "a.npy", "a.gz.nrrd", "a.nrrd.gz"]
# These keep the anatomical space, so they read back as the same image.
WHOLE = ["a.tif", "a.zarr", "a.gz.nrrd", "a.nrrd.gz"]


def write_nrrd(values, place, space, kind, sample):
    dimension = values.ndim - 1

    def vector(column):
        return f"({','.join(map(repr, map(float, place[:dimension, column])))})"

    header = f"""NRRD0005
type: {sample}
dimension: {values.ndim}
sizes: {" ".join(map(str, values.shape[::-1]))}
kinds: {kind}{" space" * dimension}
{f"space: {space}" if space else f"space dimension: {dimension}"}
space directions: none {" ".join(map(vector, range(dimension)))}
space origin: {vector(3)}
endian: little
encoding: raw

"""
    with open("source.nrrd", "wb") as file:
        file.write(header.encode() + values.tobytes())


def check_nifti(name, volume, place, space):
    image = nib.load(name)
    assert_array_equal(np.asanyarray(image.dataobj).reshape(*volume.shape[2::-1], -1), volume.transpose(2, 1, 0, 3))
    assert image.get_data_dtype() == volume.dtype
    to_ras = np.diag([-1, -1, 1, 1]) if space == "LPS" else np.eye(4)
    assert_allclose(image.affine, to_ras @ place, atol=1e-5)
    qform, code = image.get_qform(coded=True)
    steps = place[:3, :3] / np.linalg.norm(place[:3, :3], axis=0)
    assert bool(code) == np.allclose(steps.T @ steps, np.eye(3))
    if code:
        assert_allclose(qform, to_ras @ place, atol=1e-4)


def check_tiff(volume, place):
    with tifffile.TiffFile("a.tif") as file:
        assert_array_equal(file.asarray(), np.moveaxis(volume, 3, 1).squeeze())
        assert file.series[0].dtype == volume.dtype
        ratios = [file.pages[0].tags[tag].value for tag in ["XResolution", "YResolution"]]
        notes = file.imagej_metadata
    spacing = [below / above for above, below in ratios] + [notes.get("spacing", 1)]
    assert_allclose(spacing, np.linalg.norm(place[:3, :3], axis=0), rtol=1e-7)
    if np.allclose(place[:3, :3], np.diag(spacing)):
        assert_allclose([-notes.get(f"{name}origin", 0) for name in "xyz"], place[:3, 3] / spacing)


def check_zarr(volume, place, dimension):
    group = zarr.open("a.zarr", mode="r")
    [level] = group.attrs["multiscales"][0]["datasets"]
    assert_array_equal(group[level["path"]][:].squeeze(), np.moveaxis(volume, 3, 0).squeeze())
    scale, translation = (step[step["type"]][::-1][:dimension] for step in level["coordinateTransformations"])
    assert_allclose(translation, place[:dimension, 3])
    is_aligned = np.count_nonzero(place[:3, :3]) == 3
    assert_allclose(scale, (np.diag(place) if is_aligned else np.linalg.norm(place[:3], axis=0))[:dimension])


def check_vti(volume, place):
    reader = vtkXMLImageDataReader()
    reader.SetFileName("a.vti")
    reader.Update()
    image = reader.GetOutput()
    assert_array_equal(vtk_to_numpy(image.GetPointData().GetArray(0)).reshape(volume.shape), volume)
    assert image.GetDimensions() == volume.shape[2::-1]
    matrix = image.GetIndexToPhysicalMatrix()
    assert_allclose([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)], place, atol=1e-12)


def check(shape, place, space, kind, sample):
    values = noise(shape, TYPES[sample])
    dimension = len(shape) - 1
    write_nrrd(values, place, space, kind, sample)

    def convert(source, *targets):
        command = ["./convert", source, str(dimension), str(shape[-1]), sample, *targets]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stderr

    warnings = convert("source.nrrd", "plain.nrrd", *NAMES)
    assert ('"a.zarr" cannot tell' in warnings) == (np.count_nonzero(place[:3, :3]) > 3)
    volume = values if dimension == 3 else values[None]
    for name in NAMES[:2]:
        check_nifti(name, volume, place, space)
    check_tiff(volume, place)
    check_zarr(volume, place, dimension)
    check_vti(volume, place)
    last = {1: (), 9: (3, 3)}.get(shape[-1], shape[-1:])
    assert_array_equal(np.load("a.npy"), values.reshape(shape[:-1] + last), strict=True)
    with open("plain.nrrd", "rb") as file, gzip.open("a.nrrd.gz") as whole, open("a.gz.nrrd", "rb") as inner:
        plain = file.read()
        assert whole.read() == plain
        assert gzip.decompress(inner.read().split(b"encoding: gzip\n\n", 1)[1]) == values.tobytes()
    for name in WHOLE if space else []:
        convert(name, "back.nrrd")
        with open("back.nrrd", "rb") as file:
            assert file.read() == plain, name
    if space and kind == "list" and shape[-1] == 1:
        convert("source.nrrd", "a.vtk")
        for name in ["a.vti", "a.vtk"]:
            convert(name, "back.nii")
            check_nifti("back.nii", volume, place, space)
    if kind == "3-vector":
        convert("a.nii", "back.npy")
        assert_array_equal(np.load("back.npy"), values * [-1, -1, 1])


ALIGNED = affine((0.3, 2, 1.1), (10, -20, 30))
OBLIQUE = affine((0.3, 2, 1.1), (10, -20, 30), rotation())
TILTED = ALIGNED + np.outer([0, 0.4, 0, 0], [0, 0, 1, 0])
check((35, 130, 131, 1), ALIGNED, "LPS", "list", "float")
check((5, 7, 9, 1), OBLIQUE * [1, -1, 1, 1], "RAS", "list", "uint8")
check((5, 6, 7, 3), OBLIQUE, "LPS", "3-vector", "double")
check((5, 6, 7, 9), ALIGNED * [-1, 1, 1, 1], "RAS", "3D-matrix", "float")
check((5, 6, 7, 2), TILTED, "LPS", "list", "int32")
check((600, 7, 2), affine((0.3, 2, 1), (10, -20, 0)), None, "list", "float")
check((2, 2, 40000, 1), ALIGNED, None, "list", "int16")
sys.stdout.write("all agree\n")
