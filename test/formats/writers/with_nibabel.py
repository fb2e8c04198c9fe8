"""NIfTI and Analyze files by NiBabel, and .npy files by NumPy."""

import nibabel as nib
import numpy as np
from cases import affine, cut, edit, finish, from_zyx, noise, packed, reads, refused, rotation, symmetric

OBLIQUE = affine((0.5, 2, 3), (10, -20, 30), rotation())
SHAPE = (5, 6, 7)


def save(name, data, to_world=OBLIQUE, kind=nib.Nifti1Image, order="<", intent=None):
    image = kind(data, to_world, kind.header_class(endianness=order), dtype=data.dtype)
    if intent:
        image.header.set_intent(*intent)
    nib.save(image, name)
    return name


for dtype in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]:
    data = noise(SHAPE, dtype)
    reads(save(f"{dtype}.nii", data), data, OBLIQUE)
data = noise(SHAPE) - 60
for kind in [nib.Nifti1Image, nib.Nifti2Image, nib.Nifti1Pair, nib.Nifti2Pair]:
    for label, order in [("little", "<"), ("big", ">")]:
        for ending in [".nii", ".nii.gz"] if "Image" in kind.__name__ else [".hdr", ".img", ".img.gz"]:
            reads(save(f"{kind.__name__}-{label}{ending}", data, kind=kind, order=order), data, OBLIQUE)
nib.save(nib.AnalyzeImage(data, affine((2, 3, 4))), "analyze.hdr")
reads("analyze.hdr", data, affine((2, 3, 4)))

scaled = nib.Nifti1Image(data * 0.37 + 1000, OBLIQUE, dtype="uint8")
scaled.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"moves the samples"))
nib.save(scaled, "scaled.nii")
reads("scaled.nii", nib.load("scaled.nii").get_fdata(), OBLIQUE)

for label, to_world in [("turned", OBLIQUE), ("mirrored", OBLIQUE * [1, 1, -1, 1]), ("half", affine((-2, -3, 4)))]:
    image = nib.Nifti1Image(data, None)
    image.set_qform(to_world, 1)
    image.set_sform(affine((9, 9, 9)), 0)
    nib.save(image, f"qform-{label}.nii")
    reads(f"qform-{label}.nii", data, to_world)
image.set_sform(OBLIQUE, 4)
nib.save(image, "both.nii")
reads("both.nii", data, OBLIQUE)

plane = noise((5, 6))
reads(save("plane.nii", plane), plane, affine((0.5, 2, 1)), 2)
reads(save("one-time.nii", data[..., None]), data, OBLIQUE)
large = noise((130, 90, 70, 3), "float32")
for name in ["series.nii", "series.nii.gz"]:
    reads(save(name, large), large, OBLIQUE)
colours = noise((*SHAPE, 3), "uint8")
reads(save("rgb.nii", colours.view([(name, "u1") for name in "RGB"])[..., 0]), colours, OBLIQUE)

to_lps = np.diag([-1.0, -1, 1, 1])
vectors = noise((*SHAPE, 3), "float32")
save("vectors.nii", vectors[:, :, :, None], intent=("vector",))
reads("vectors.nii", vectors * [-1, -1, 1], to_lps @ OBLIQUE, args=["--space", "LPS"])
reads(save("list.nii", vectors), vectors, to_lps @ OBLIQUE, args=["--space", "LPS"])
reads("list.nii#frame=LPS", vectors * [-1, -1, 1], OBLIQUE)

tensors = symmetric(SHAPE)
save("symmetric.nii", packed(tensors, "xx,yx,yy,zx,zy,zz")[:, :, :, None], intent=("symmetric matrix", (3,)))
reads("symmetric.nii", tensors, OBLIQUE)
reads("symmetric.nii", to_lps[:3, :3] @ tensors @ to_lps[:3, :3], to_lps @ OBLIQUE, args=["--space", "LPS"])
save("mrtrix.nii", packed(tensors, "xx,yy,zz,xy,xz,yz"))
refused("mrtrix.nii", "does not say in which order its 6 components.*#tensor=fsl", "image(3)[3,3]")
refused("mrtrix.nii#tensor=xx,xx,zz,xy,xz,yz", "must be fsl, mrtrix, or", "image(3)[3,3]")
reads("mrtrix.nii#tensor=mrtrix", tensors, OBLIQUE)
reads("mrtrix.nii#tensor=xx,yy,zz,yx,zx,zy", tensors, OBLIQUE)
# FSL's frame is that of the voxels, with the first axis reversed if they are right-handed.
for label, signs in [("right", [1, 1, 1, 1]), ("left", [-1, 1, 1, 1])]:
    frame = OBLIQUE[:3, :3] / [-0.5, 2, 3]
    save(f"fsl-{label}.nii", packed(tensors, "xx,xy,xz,yy,yz,zz"), OBLIQUE * signs)
    reads(f"fsl-{label}.nii#tensor=fsl", frame @ tensors @ frame.T, OBLIQUE * signs)
confidence = noise(SHAPE, "float32") / 120
save("masked.nii", np.insert(packed(tensors, "xx,xy,xz,yy,yz,zz"), 0, confidence, -1))
reads("masked.nii#tensor=mask,xx,xy,xz,yy,yz,zz", tensors * (confidence >= 0.5)[..., None, None], OBLIQUE)
reads("int16.nii#spacing=1,4,6", np.asarray(nib.load("int16.nii").dataobj), OBLIQUE * [2, 2, 2, 1])
nib.save(nib.AnalyzeImage(packed(tensors, "xx,xy,xz,yy,yz,zz"), np.eye(4)), "unplaced.hdr")
refused("unplaced.hdr#tensor=fsl", "does not say how it lies in the patient", "image(3)[3,3]")
refused("int16.nii#series=2", '"#series=2" in its name does not apply')

for name in ["cut.nii", "cut.nii.gz", "cut.img"]:
    cut(save(name, data, kind=nib.Nifti1Pair if name.endswith("img") else nib.Nifti1Image))
    refused(name, "truncated")
for name in ["absurd.nii", "absurd.nii.gz"]:
    header = nib.Nifti1Image(data, OBLIQUE).header
    header.set_data_shape((30000, 30000, 30000))
    with nib.openers.Opener(name, "wb") as file:
        header.write_to(file)
    refused(name, "30000 x 30000 x 30000, need 54000000000000 bytes")
with open(save("checksum.nii.gz", data), "r+b") as file:
    file.seek(-6, 2)
    file.write(b"??")
refused("checksum.nii.gz", "compressed data are damaged")
refused(save("complex.nii", data.astype("complex64")), "datatype is 32")

for order in "CF":
    for dtype in ["<f4", ">f8", ">i2", "<f2", "u1", "?"]:
        array = noise((7, 6, 5), dtype) if dtype != "?" else noise((7, 6, 5)) > 60
        np.save(name := f"{order}-{dtype.strip('<>').replace('?', 'bool')}.npy", np.asarray(array, order=order))
        reads(name, from_zyx(array))
    for shape, dimension in [((3, 4, 3), 2), ((3, 5, 4, 3), 3), ((6, 5, 4, 3, 3), 3), ((70, 90, 130), 3)]:
        array = noise(shape, "float32")
        np.save(name := f"{order}-{'x'.join(map(str, shape))}.npy", np.asarray(array, order=order))
        reads(name, from_zyx(array, dimension), dimension=dimension)
np.save("channels-first.npy", vectors.T)
reads("channels-first.npy", vectors)
np.save("six.npy", from_zyx(packed(tensors, "xx,xy,yy,xz,yz,zz")))
refused("six.npy", "#tensor=xx,xy", "image(3)[3,3]")
reads("six.npy#tensor=xx,xy,yy,xz,yz,zz", tensors)
np.save("records.npy", np.zeros(SHAPE, [("a", "f4")]))
refused("records.npy", "records")
np.save("absurd.npy", data)
edit("absurd.npy", b"(5, 6, 7), }" + b" " * 12, b"(10000, 20000, 30000), }")
refused("absurd.npy", "truncated, or its header is wrong")
finish()
