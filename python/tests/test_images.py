"""Geometry on the way in and out: NiBabel, SimpleITK, files and pictures."""

import pickle
import struct
import zlib

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import diderot

MAP = """#version 2.0
input image(3)[] img;
strand Voxel(vec3 p) {
  output real value = (img ⊛ nearest)(p);
  output vec3 place = p;
  output vec3[] ray = {p, p + [0, 0, 1]};
  update { stabilize; }
}
create_array { Voxel(p) | p in voxels(img) }
"""
AFFINE = np.array([[0, -2, 0.5, 10], [1.5, 0, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1]])
TO_LPS = np.diag([-1, -1, 1, 1])
SCAN = np.random.default_rng(1).integers(0, 200, (4, 5, 6)).astype("i2")  # indexed [x, y, z]
PLACES = nibabel.affines.apply_affine(AFFINE, np.moveaxis(np.indices(SCAN.shape), 0, -1))


@pytest.fixture(scope="module")
def voxels():
    return diderot.compile(MAP)


def scaled_file(folder):
    image = nibabel.Nifti1Image(SCAN.astype("f8") / 2, AFFINE, nibabel.Nifti1Header(endianness=">"))
    image.set_data_dtype("i2")
    nibabel.save(image, folder / "scaled.nii.gz")
    return folder / "scaled.nii.gz"


def test_every_way_to_give_a_scan_places_it_alike(voxels, tmp_path):
    ways = {
        "in C's order": (nibabel.Nifti1Image(SCAN, AFFINE), 1),
        "with a fourth axis": (nibabel.Nifti2Image(SCAN[..., None], AFFINE), 1),
        "FreeSurfer's": (nibabel.MGHImage(SCAN, AFFINE), 1),
        "loaded": (nibabel.load(scaled_file(tmp_path)), 0.5),
        "named": (scaled_file(tmp_path), 0.5),
        "our own": (diderot.Image(SCAN.T, AFFINE, space="RAS"), 1),
    }
    for way, (image, scale) in ways.items():
        result = voxels(img=image)
        assert_allclose(result.value, scale * SCAN.T, atol=0.01, err_msg=way)
        assert_allclose(result.place, PLACES.transpose(2, 1, 0, 3), atol=1e-4, err_msg=way)
        back = pickle.loads(pickle.dumps(result)).to_nibabel("value")
        assert_allclose(back.affine, AFFINE, atol=1e-5, err_msg=way)
        assert_array_equal(back.get_fdata(), result.value.T, err_msg=way)


def test_a_bare_array_has_x_last_and_unit_spacing(voxels):
    assert voxels(img=np.asfortranarray(SCAN)).place[1, 2, 3].tolist() == [3, 2, 1]
    result = voxels(img=diderot.Image(SCAN, spacing=(1, 2, 4), origin=(5, 6, 7)))
    assert result.place[1, 2, 3].tolist() == [8, 10, 11]
    assert voxels(img=result.to_image("value")).place[1, 2, 3].tolist() == [8, 10, 11]


def test_a_simpleitk_image_is_in_lps(voxels, fields, tmp_path):
    sitk = pytest.importorskip("SimpleITK")
    square = AFFINE * [[1, 1, 0, 1], [1] * 4, [1] * 4, [1] * 4]
    nibabel.save(nibabel.Nifti1Image(SCAN, square), tmp_path / "scan.nii")
    image = sitk.ReadImage(tmp_path / "scan.nii")
    result = voxels(img=image)
    assert_array_equal(result.value, SCAN.T)
    assert_allclose(result.place[3, 2, 1], image.TransformIndexToPhysicalPoint((1, 2, 3)), atol=1e-4)
    assert_allclose(result.to_nibabel("value").affine, square, atol=1e-5)

    vectors = sitk.GetImageFromArray(np.tile([1.0, 2, 3], (2, 2, 2, 1)), isVector=True)
    seen = fields(first=nibabel.Nifti1Image(SCAN, AFFINE), vectors=vectors, tensors=np.zeros((2, 2, 2, 9)))
    assert seen.vector.tolist() == [[-1, -2, 3]]


def test_tensors_of_six_components_need_their_order(fields, tmp_path):
    tensor = np.array([[1.0, 2, 3], [2, 4, 5], [3, 5, 6]])

    def seen(tensors, first=SCAN):
        return fields(first=first, vectors=np.zeros((2, 2, 2, 3)), tensors=tensors).tensor_prime[0]

    standard = nibabel.Nifti1Image(np.tile(tensor[np.tril_indices(3)], (2, 2, 2, 1, 1)), np.eye(4))
    standard.header.set_intent("symmetric matrix", (3,))
    assert_array_equal(seen(standard), tensor)
    assert_array_equal(seen(standard, diderot.Image(SCAN, space="LPS")), TO_LPS[:3, :3] @ tensor @ TO_LPS[:3, :3])
    assert_array_equal(seen(nibabel.Nifti1Image(np.tile(tensor, (2, 2, 2, 1, 1)), np.eye(4))), tensor)

    upper = np.tile(tensor[np.triu_indices(3)], (2, 2, 2, 1))
    assert_array_equal(seen(diderot.Image(upper, tensor="xx,xy,xz,yy,yz,zz")), tensor)
    unmarked = nibabel.Nifti1Image(upper, np.eye(4))
    with pytest.raises(diderot.InputError, match=r'diderot.Image\(value, tensor="xx'):
        seen(unmarked)
    nibabel.save(unmarked, tmp_path / "fsl.nii")
    assert_array_equal(seen(diderot.Image(unmarked, tensor="fsl")), seen(f"{tmp_path}/fsl.nii#tensor=fsl"))


def test_micrometres_stay_micrometres(voxels):
    scan = nibabel.Nifti1Image(SCAN, AFFINE)
    scan.header.set_xyzt_units("micron", "sec")
    assert voxels(img=scan).to_nibabel("value").header.get_xyzt_units()[0] == "micron"


def test_vectors_keep_their_meaning_through_nibabel(voxels, fields):
    in_lps = diderot.Image(SCAN.T, TO_LPS @ AFFINE, space="LPS")
    places = voxels(img=in_lps).to_nibabel("place")
    first = nibabel.Nifti1Image(SCAN, AFFINE)
    seen = fields(first=first, vectors=places, tensors=np.zeros((2, 2, 2, 9)), at=PLACES[1, 2, 3])
    assert_allclose(seen.vector[0], PLACES[1, 2, 3], atol=1e-4)


@pytest.mark.parametrize("ending", ["nrrd", "nhdr", "NII", "nii.gz", "vti", "npy", "tif", "zarr"])
def test_a_saved_grid_reads_back(voxels, tmp_path, ending):
    is_placed = ending not in ("npy", "tif", "zarr")
    result = voxels(img=nibabel.Nifti1Image(SCAN, AFFINE) if is_placed else SCAN)
    result.save(tmp_path / f"value.{ending}", "value")
    again = voxels(img=tmp_path / f"value.{ending}")
    assert_array_equal(again.value, result.value)
    assert_allclose(again.place, result.place, atol=1e-4)


@pytest.mark.parametrize("ending", ["tck", "trk"])
def test_saved_lines_lie_in_the_patient(voxels, tmp_path, ending):
    voxels(img=diderot.Image(SCAN.T, TO_LPS @ AFFINE, space="LPS")).save(tmp_path / f"rays.{ending}", "ray")
    lines = nibabel.streamlines.load(tmp_path / f"rays.{ending}").streamlines
    assert_allclose([line[0] for line in lines], PLACES.transpose(2, 1, 0, 3).reshape(-1, 3), atol=1e-3)


def test_points_carry_the_other_outputs(walk, tmp_path):
    result = walk(seeds=[[0, 0], [9, 5]], φ=1)
    result.save(tmp_path / "ends.csv", "pos")
    table = np.genfromtxt(tmp_path / "ends.csv", delimiter=",", names=True)
    assert (table["share"].tolist(), table[table.dtype.names[1]].tolist()) == ([12, 0], [3, 5])
    result.save(tmp_path / "paths", "path")
    assert sorted(path.name for path in tmp_path.glob("paths*")) == ["paths-data.nrrd", "paths-len.nrrd"]
    with pytest.raises(TypeError, match="name one of the outputs"):
        result.save(tmp_path / "all.nrrd")
    with pytest.raises(diderot.Error, match=r"does not write \.jpg"):
        result.save(tmp_path / "pos.jpg", "pos")


def test_a_notebook_is_offered_the_middle_slice(copy, walk):
    png = copy(img=np.float32([[[0, 0, 0]], [[-10, 0, 40]], [[0, 0, 0]]]))._repr_png_()
    assert struct.unpack(">II", png[16:24]) == (3, 1)
    filter_type, *greys = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
    assert (np.cumsum(greys) if filter_type in (1, 4) else np.array(greys)).tolist() == [0, 51, 255]
    assert walk(seeds=[[0, 0]])._repr_png_() is None
