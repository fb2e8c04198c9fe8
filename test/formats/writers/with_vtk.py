"""Images by VTK, in its XML format and its legacy one."""

import itertools
import os
import re
from pathlib import Path

from cases import affine, cut, edit, finish, from_zyx, noise, packed, reads, refused, rotation, symmetric
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkIdTypeArray, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOLegacy import vtkStructuredPointsWriter
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

SPACING, ORIGIN, TURN = (0.5, 2, 3), (10, -20, 30), rotation()


def image_of(arrays, turn=None, first=(0, 0, 0), cells=False):
    """`arrays` has a role, such as "Scalars", or any other name for each array."""
    image = vtkImageData()
    sizes = next(iter(arrays.values())).shape[2::-1]
    image.SetExtent([end for axis in range(3) for end in (first[axis], first[axis] + sizes[axis] - 1 + cells)])
    image.SetSpacing(SPACING)
    image.SetOrigin(ORIGIN)
    if turn is not None:
        image.SetDirectionMatrix(turn.ravel())
    data = image.GetCellData() if cells else image.GetPointData()
    for name, values in arrays.items():
        array = numpy_to_vtk(values.reshape(sizes[0] * sizes[1] * sizes[2], -1), deep=True)
        array.SetName(name)
        getattr(data, f"Set{name}", data.AddArray)(array)
    return image


def write(name, image, *settings):
    writer = vtkXMLImageDataWriter() if name.endswith(".vti") else vtkStructuredPointsWriter()
    writer.SetFileName(name)
    writer.SetInputData(image)
    for setting in settings:
        getattr(writer, setting)()
    writer.Write()
    return name


volume, vectors, tensors = noise((23, 31, 37)), noise((23, 31, 37, 3), "f4"), symmetric((4, 5, 6))
PLACE = affine(SPACING, ORIGIN)
both = image_of({"Vectors": vectors, "Scalars": volume}, TURN)
modes = ["SetDataModeToBinary", "EncodeAppendedDataOn", "EncodeAppendedDataOff"]
for number, (mode, compressor) in enumerate(itertools.product(modes, ["None", "ZLib", "LZ4", "LZMA"])):
    more = [
        f"SetHeaderTypeToUInt{[32, 64, 64][number % 3]}",
        f"SetByteOrderTo{['Little', 'Big'][number % 5 == 0]}Endian",
    ]
    name = write(f"{mode}-{compressor}.vti", both, mode, f"SetCompressorTypeTo{compressor}", *more)
    reads(name, from_zyx(volume), affine(SPACING, ORIGIN, TURN))
    reads(name, from_zyx(vectors), affine(SPACING, ORIGIN, TURN))
reads(write("text.vti", image_of({"Scalars": volume}), "SetDataModeToAscii"), volume.T, PLACE)
reads(write("extent.vti", image_of({"Scalars": volume}, first=(-3, 4, 5))), volume.T, PLACE @ affine(origin=(-3, 4, 5)))
reads(write("cells.vti", image_of({"Scalars": volume}, cells=True)), volume.T, PLACE @ affine(origin=(0.5,) * 3))
reads(write("plane.vti", image_of({"Scalars": volume[:1]})), volume[0].T, PLACE, 2)
for ending in ["vti", "vtk"]:
    reads(write(f"nine.{ending}", image_of({"Tensors": tensors})), from_zyx(tensors), PLACE)
    six = image_of({"Tensors": packed(tensors, "xx,yy,zz,xy,yz,xz")})
    reads(write(f"six.{ending}", six), from_zyx(tensors), PLACE)
reads(write("binary.vtk", image_of({"Scalars": volume}), "SetFileTypeToBinary"), volume.T, PLACE)

write("two.vti", image_of({"before": volume, "after": volume + 1}))
refused("two.vti", 'arrays "before", "after".*#array=NAME')
reads("two.vti#array=after", volume.T + 1, PLACE)
for mode in modes:
    cut(write(f"cut-{mode}.vti", image_of({"Scalars": volume}), mode))
    refused(f"cut-{mode}.vti", "truncated")
edit(write("wrong.vti", image_of({"Scalars": volume})), b'Piece Extent="0 36', b'Piece Extent="0 99999999')
refused("wrong.vti", "its array has 52762 bytes, but its Extent needs")

# A legacy file has its cells' arrays before its points', and notes on an array after it.
mixed = image_of({"Scalars": volume, "Vectors": vectors, "my mask": volume + 1, "other": volume + 2}, first=(1, 2, 3))
mixed.GetCellData().SetScalars(numpy_to_vtk(noise(22 * 30 * 36), deep=True))
mixed.GetFieldData().AddArray(numpy_to_vtk(noise(1, "f8"), deep=True))
for notes, entries in [(vtkStringArray(), ["two words", "", "long" * 50]), (vtkIdTypeArray(), [3, 4])]:
    notes.SetName(notes.GetClassName())
    for entry in entries:
        notes.InsertNextValue(entry)
    mixed.GetFieldData().AddArray(notes)
mixed.GetPointData().GetVectors().SetComponentName(1, "north")
mixed.GetPointData().GetVectors().GetRange(-1)
SHIFTED = PLACE @ affine(origin=(1, 2, 3))
for name, *settings in [["mixed.vti"], ["text.vtk", "WriteExtentOn"], ["mixed.vtk", "SetFileTypeToBinary"]]:
    reads(write(name, mixed, *settings), volume.T, SHIFTED)
    reads(name, from_zyx(vectors), SHIFTED)
    reads(f"{name}#array=my mask", volume.T + 1, SHIFTED)
resampled = image_of({"vtkValidPointMask": volume * 0, "density": volume, "vtkGhostType": (volume * 0).astype("u1")})
for ending in ["vti", "vtk"]:
    reads(write(f"resampled.{ending}", resampled), volume.T, PLACE)
refused(write("two.vtk", image_of({"before": volume, "after": volume + 1})), 'arrays "before", "after"')


def write_pieces(name, cells, corners=((0, 0), (0, 15), (10, 0), (10, 15))):
    """Four boxes, as a .pvti file and in one .vti file. Neighbours share the points between them."""
    whole = f'WholeExtent="1 {37 + cells} 2 {32 + cells} 3 {25 + cells}" Origin="10 -20 30" Spacing="0.5 2 3"'
    os.mkdir(name)
    sources = pieces = ""
    for z, y in corners:
        box = slice(z, None if z else 11 - cells), slice(y, None if y else 16 - cells)
        image = image_of({"Scalars": volume[box], "Vectors": vectors[box]}, first=(1, 2 + y, 3 + z), cells=cells)
        text = Path(write(f"{name}/{z}-{y}.vti", image, "SetDataModeToBinary")).read_text()
        sources += f'<Piece Source="{name}/{z}-{y}.vti"/>'
        pieces += re.search("<Piece.*</Piece>", text, re.DOTALL)[0]
    Path(f"{name}.pvti").write_text(f"<VTKFile><PImageData {whole}>{sources}</PImageData></VTKFile>")
    Path(f"{name}.vti").write_text(f"{text.split('<ImageData')[0]}<ImageData {whole}>{pieces}</ImageData></VTKFile>")
    return f"{name}.pvti", f"{name}.vti"


for cells in [0, 1]:
    for name in write_pieces(f"pieces-{cells}", cells):
        reads(name, volume.T, SHIFTED @ affine(origin=(cells / 2,) * 3))
        reads(name, from_zyx(vectors), SHIFTED @ affine(origin=(cells / 2,) * 3))
for name in write_pieces("hole", 0, [(0, 0), (0, 15), (10, 0), (10, 0), (10, 0)]):
    refused(name, "do not cover its WholeExtent")
writer = vtkXMLImageDataWriter()
writer.SetFileName("streamed.vti")
writer.SetInputData(image_of({"Scalars": volume}))
writer.SetNumberOfPieces(3)
writer.Write()
reads("streamed.vti", volume.T, PLACE)
finish()
