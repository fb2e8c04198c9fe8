#!/usr/bin/python3
"""Times the loading of one volume in each format, by a Diderot program and by the format's usual Python reader.

Both end with the whole array in memory, in the file's type: float32, or int16 with --narrow-images. DICOM is always
int16. The program's time is that of its whole process; Python's leaves out its start and its imports. The files are in
the page cache, and each time is the best of several. Memory is the process's peak, over the size of the array.

With --baseline, it also times the start of a program that reads a small NRRD, against one that another dbuild built.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = """#version 2.0
input image(3)[] img = load_image("small.nrrd");
strand S(int i) {
  output real out = (tent ⊛ img)([real(i) + 1.0, 1.0, 1.0]);
  update { stabilize; }
}
create_array { S(i) | i in 0..0 }
"""
SMALL = "NRRD0004\ntype: short\ndimension: 3\nsizes: 3 3 3\nencoding: ascii\n\n" + "1 " * 27


def volume(size, dtype):
    """Smooth, with noise, so that it compresses about as a scan does."""
    import numpy as np

    wave = 400 * np.sin(np.arange(size) / 40)
    noise = np.random.default_rng(0).integers(0, 32, (size,) * 3, dtype="int16")
    noise += (wave[:, None] + wave).astype("int16")
    return noise.astype(dtype)


# Each format's function writes `array` if there is one, and else gives a function that reads the file.


def nifti(path, array):
    import nibabel
    import numpy as np

    if array is None:
        return lambda: np.asanyarray(nibabel.load(path, mmap=False).dataobj)
    return nibabel.save(nibabel.Nifti1Image(array.T, np.eye(4)), path)


def npy(path, array):
    import numpy as np

    return (lambda: np.load(path)) if array is None else np.save(path, array)


def tiff(path, array):
    import tifffile

    if array is None:
        return lambda: tifffile.imread(path)
    return tifffile.imwrite(path, array, **({"compression": "zlib", "tile": (256, 256)} if "zlib" in path else {}))


def tiff_slices(path, array):
    import tifffile

    if array is None:
        return lambda: tifffile.imread(f"{path}/*.tif")
    os.mkdir(path)
    for z, pixels in enumerate(array):
        tifffile.imwrite(f"{path}/{z:04}.tif", pixels)
    return None


def zarr_store(path, array):
    import zarr

    return (lambda: zarr.open(path, mode="r")[:]) if array is None else zarr.save_array(path, array, chunks=(64,) * 3)


def vtk(path, array):
    from vtkmodules import vtkCommonDataModel, vtkIOImage, vtkIOXML
    from vtkmodules.util.numpy_support import numpy_to_vtk

    is_xml = path.endswith(".vti")
    if array is None:
        reader = vtkIOXML.vtkXMLImageDataReader() if is_xml else vtkIOImage.vtkMetaImageReader()
        reader.SetFileName(path)
        return reader.Update
    image = vtkCommonDataModel.vtkImageData()
    image.SetDimensions(array.shape)
    image.GetPointData().SetScalars(numpy_to_vtk(array.ravel()))
    writer = vtkIOXML.vtkXMLImageDataWriter() if is_xml else vtkIOImage.vtkMetaImageWriter()
    if is_xml:
        writer.SetCompressionLevel(1)
    else:
        writer.SetCompression(False)
    writer.SetFileName(path)
    writer.SetInputData(image)
    return writer.Write()


def dicom(path, array):
    import numpy as np
    import pydicom

    def read():
        slices = sorted(map(pydicom.dcmread, Path(path).iterdir()), key=lambda one: one.ImagePositionPatient[2])
        return np.stack([one.pixel_array for one in slices])

    if array is None:
        return read
    os.mkdir(path)
    one = pydicom.Dataset()
    one.file_meta = pydicom.dataset.FileMetaDataset()
    one.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    one.is_little_endian, one.is_implicit_VR = True, False
    one.SOPClassUID, one.SeriesInstanceUID = pydicom.uid.CTImageStorage, "1.2.3"
    one.Rows, one.Columns = array.shape[1:]
    one.BitsAllocated, one.BitsStored, one.HighBit, one.PixelRepresentation, one.SamplesPerPixel = 16, 16, 15, 1, 1
    one.PhotometricInterpretation, one.ImageOrientationPatient = "MONOCHROME2", [1, 0, 0, 0, 1, 0]
    for z, pixels in enumerate(array):
        one.SOPInstanceUID, one.ImagePositionPatient, one.PixelData = f"1.2.3.{z}", [0, 0, z], pixels.tobytes()
        one.save_as(f"{path}/{z}.dcm", write_like_original=False)
    return None


FORMATS = {
    "a.nii": ("NiBabel", nifti),
    "a.nii.gz": ("NiBabel", nifti),
    "dicom": ("pydicom", dicom),
    "a.tif": ("tifffile", tiff),
    "zlib.tif": ("tifffile", tiff),
    "slices": ("tifffile", tiff_slices),
    "a.zarr": ("zarr", zarr_store),
    "a.npy": ("NumPy", npy),
    "a.mha": ("VTK", vtk),
    "a.vti": ("VTK", vtk),
}


def in_child(work):
    """Gives what `work` does. A program's peak memory counts its parent's, so this process stays small."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.write(writing, json.dumps(work()).encode())
        except Exception:
            traceback.print_exc()
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with os.fdopen(reading) as answer:
        return json.load(answer)


def time_reader(name):
    read = FORMATS[name][1](name, None)
    start, cpu = time.perf_counter(), time.process_time()
    _kept = read()
    return time.perf_counter() - start, time.process_time() - cpu


def run(program, *args):
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(program, [program, *args, "-o", "/dev/null"], os.environ), 0)
    if status != 0:
        sys.exit(f"{program} {' '.join(args)} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def build(name, *flags, dbuild=ROOT / "dist/dbuild.cjs"):
    Path(f"{name}.diderot").write_text(SOURCE)
    subprocess.run(["node", dbuild, "compile", "--exec", *flags, f"{name}.diderot"], check=True)
    return f"./{name}"


def compare_loading(name, dtype, options, program):
    reader, handle = FORMATS[name]
    in_child(lambda: handle(name, volume(options.size, dtype)))
    trials = [(*run(program, "-img", name), *in_child(lambda: time_reader(name))) for _ in range(options.repeat)]
    own, own_cpu, peak, theirs, their_cpu = map(min, zip(*trials, strict=True))
    memory = peak / options.size**3 / (2 if dtype == "int16" else 4)
    ratios = f"{own / theirs:.2f} | {own_cpu / their_cpu:.2f} | {memory:.2f}"
    print(f"| {name} | {dtype} | {own:.3f} s | {reader} {theirs:.3f} s | {ratios} |", flush=True)
    (shutil.rmtree if os.path.isdir(name) else os.remove)(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(FORMATS), help=f"some of: {' '.join(FORMATS)}")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--type", choices=["float32", "int16"], default="float32")
    parser.add_argument("--repeat", type=int, default=7)
    parser.add_argument("--baseline", type=lambda path: Path(path).resolve(), help="another dbuild.cjs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("small.nrrd").write_text(SMALL)
        programs = {"float32": build("wide"), "int16": build("narrow", "--narrow-images")}
        print(
            "| File | Type | dbuild | Python | Time ratio | CPU ratio | Memory |\n| --- | --- | --- | --- | --- | --- | --- |"
        )
        for name in options.names:
            dtype = "int16" if name == "dicom" else options.type
            compare_loading(name, dtype, options, programs[dtype])
        if options.baseline:
            pair = [programs["float32"], build("baseline", dbuild=options.baseline)]
            starts = [[run(program)[0] for program in pair] for _ in range(500)]
            own, theirs = (1000 * statistics.median(column) for column in zip(*starts, strict=True))
            print(f"\nA start with a small NRRD takes {own:.2f} ms, and the baseline's {theirs:.2f} ms.")


main()
