"""Opens what shapes.diderot writes with VTK, NiBabel and MRtrix. It runs in an empty folder, and fails with the difference.

shapes.py EXECUTABLE
"""

import csv
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOPLY import vtkPLYReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

KEPT = np.array([0, 1, 3, 4])
LINES = KEPT[1:]
SIGNS = {"RAS": [1, 1, 1], "LPS": [-1, -1, 1], "LAS": [-1, 1, 1]}
SAGITTAL = np.array([[0.1, 0, -2, 40], [-1.5, 0.2, 0, 10], [0, 1.2, 0.3, -7], [0, 0, 0, 1]])
DIAGONAL = np.array([[1, -1, 0, 40], [1, 1, 0, 10], [0, 0, 3, -7], [0, 0, 0, 1.0]])


def run(*options, status=0):
    done = subprocess.run([sys.argv[1], "-scan", "scan.nii", *map(str, options)], capture_output=True, text=True)
    assert done.returncode == status and (status != 0 or done.stderr == ""), done
    return done.stderr


def polydata(name):
    reader = vtkPLYReader() if name.endswith(".ply") else vtkXMLPolyDataReader()
    reader.SetFileName(name)
    reader.Update()
    # This is where VTK refuses a cell of too few points.
    reader.GetOutput().BuildCells()
    return reader.GetOutput()


def arrays(data):
    return {data.GetArrayName(at): vtk_to_numpy(data.GetArray(at)) for at in range(data.GetNumberOfArrays())}


def points(data):
    return vtk_to_numpy(data.GetPoints().GetData())


def check_tracts(affine, lines):
    for name in ["lines.tck", "lines.TRK"]:
        run("--space", space, "-o-path", name)
        loaded = nibabel.streamlines.load(name)
        assert [len(line) for line in loaded.streamlines] == list(LINES)
        assert_allclose(loaded.streamlines.get_data(), lines, atol=1e-4)
    tracts = loaded.tractogram
    assert_allclose(tracts.data_per_point["along"][2][:, 0], [0, 0.25, 0.5, 0.75])
    assert_allclose(tracts.data_per_point["heading"][1][0], affine[:3, 1], atol=1e-5)
    assert_array_equal(tracts.data_per_streamline["x"][:, 0], 1000000 + LINES)
    assert "plan" not in tracts.data_per_point
    if affine is SAGITTAL:
        assert_allclose(loaded.affine, affine, atol=1e-6)
        assert list(loaded.header["dimensions"]) == [6, 5, 4]
    subprocess.run(["tckconvert", "-quiet", "-force", "lines.tck", "line-[].txt"], check=True)
    assert_allclose(np.loadtxt("line-0000002.txt"), lines[-4:], atol=1e-3)


for affine, space in [(SAGITTAL, "RAS"), (SAGITTAL, "LPS"), (DIAGONAL, "LAS")]:
    nibabel.save(nibabel.Nifti1Image(np.zeros((6, 5, 4), "f4"), affine), "scan.nii")
    spots = nibabel.affines.apply_affine(affine, [[i, 1, 2] for i in KEPT]) * SIGNS[space]
    lines = nibabel.affines.apply_affine(affine, [[i, k / 2, 1] for i in LINES for k in range(i)])
    check_tracts(affine, lines)

    run("--space", space, "-o-spot", "points.vtp", "-o-path", "lines.vtp", "-o-flat", "flat.ply", "-o-plan", "plan.vtp")
    data = polydata("points.vtp")
    assert_allclose(points(data), spots, atol=1e-5)
    assert data.GetNumberOfVerts() == 4 and data.GetFieldData().GetAbstractArray("SPACE").GetValue(0) == space
    found = arrays(data.GetPointData())
    assert list(found) == ["flat", "x", "odd", "μ"]
    assert_array_equal([found["x"], found["odd"], found["μ"][:, 0]], [1000000 + KEPT, KEPT % 2, KEPT])

    data = polydata("lines.vtp")
    assert_allclose(points(data), lines * SIGNS[space], atol=1e-5)
    assert_array_equal(vtk_to_numpy(data.GetLines().GetData()), [2, 0, 0, 3, 1, 2, 3, 4, 4, 5, 6, 7])
    assert_array_equal(arrays(data.GetPointData())["along"], [k / 4 for i in LINES for k in range(i)])
    assert_allclose(arrays(data.GetCellData())["spot"], spots[1:], atol=1e-5)
    assert_array_equal(points(polydata("plan.vtp")), [[i, k, 0] for i in KEPT for k in range(2)])
    assert_array_equal(points(polydata("flat.ply")), [[i, -i, 0] for i in KEPT])

run("-o-spot", "points.ply")
assert_allclose(points(polydata("points.ply")), spots * SIGNS[space], atol=1e-5)
header, body = Path("points.ply").read_bytes().split(b"end_header\n")
declared = [line.split()[1:] for line in header.decode().splitlines() if line.startswith("property")][:-1]
types = {"float": "f4", "double": "f8", "int": "i4", "uchar": "u1"}
rows = np.frombuffer(body, [(name, types[kind]) for kind, name in declared])
assert_array_equal(
    [rows["x_value"], rows["odd"], rows["flat_y"], rows["μ_3"]], [1000000 + KEPT, KEPT % 2, -KEPT, [3] * 4]
)

run("-o-spot", "points.csv", "-o-x", "table.csv")
COLUMNS = ["x", "y", "z", "flat_x", "flat_y", "x_value", "odd", "μ_0", "μ_1", "μ_2", "μ_3"]
table = list(csv.reader(Path("points.csv").read_text("utf-8").splitlines()))
assert table[0] == COLUMNS and table[2][3:] == ["1", "-1", "1000001", "1", "1", "0.1", "2", "3"], table
assert_allclose(np.array(table[1:], float)[:, :3], spots * SIGNS[space], atol=1e-5)
assert Path("table.csv").read_text("utf-8").startswith("x,spot_x,spot_y,spot_z,flat_x")

# A run that finds nothing.
run("-count", 0, "-o-path", "lines.tck", "-o-plan", "plan.trk", "-o-spot", "points.vtp", "-o-flat", "flat.ply")
run("-count", 0, "-o-path", "lines.vtp", "-o-spot", "points.csv")
assert [len(nibabel.streamlines.load(name).streamlines) for name in ["lines.tck", "plan.trk"]] == [0, 0]
assert [polydata(name).GetNumberOfPoints() for name in ["points.vtp", "lines.vtp", "flat.ply"]] == [0, 0, 0]
assert Path("points.csv").read_text("utf-8") == ",".join(COLUMNS) + "\n"
assert "actual count in file: 0" in subprocess.check_output(["tckinfo", "-quiet", "-count", "lines.tck"], text=True)
assert "no stable strands" in run("-count", 0, "-o-path", "lines.tck", "-o-x", "named.nrrd", status=1)

for options, message in [
    (["-o-spot", "a.tck"], "a .tck file holds lines"),
    (["-o-x", "a.ply"], "a .ply file holds points"),
    (["-o-along", "a.vtp"], "a .vtp file holds points or lines"),
    (["-o-spot", "a.vtp", "-o-path", "a.vtp"], "would both be written"),
    (["-o-path", "a.tck", "-scale", "nan"], "point 0 of strand 1 is not finite"),
]:
    assert message in run(*options, status=1)
assert not list(Path().glob("a.*"))
run("-o-path", "prefix.csv")
assert Path("prefix.csv-len.nrrd").exists()
