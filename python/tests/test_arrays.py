"""Arrays of every layout and type, in and out."""

import gc
import multiprocessing
import pickle
import re
import weakref
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import diderot

VOLUME = np.random.default_rng(1).integers(0, 100, (4, 6, 10))


def unaligned(array):
    shifted = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    return shifted


LAYOUTS = {
    "dense": lambda a: a,
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, :, ::-1],
    "strided": lambda a: a[1:, ::2, 2:9:3],
    "transposed": lambda a: a.transpose(1, 2, 0),
    "broadcast": lambda a: np.broadcast_to(a[0, 0], a.shape),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "one plane": lambda a: a[2:3],
    "list": lambda a: a.tolist(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_type_is_right(copy, layout):
    for dtype in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", np.longdouble]:
        array = LAYOUTS[layout](VOLUME.astype(dtype))
        before = np.array(array)
        assert_array_equal(copy(img=array, gain=2).value, 2 * before.astype("f4"), err_msg=str(dtype))
        assert_array_equal(array, before)


def is_shared(program, array, given=None):
    """Whether a run that has its inputs sees a later change to the array."""
    with program.steps(img=array if given is None else given) as run:
        array += 1
        return np.array_equal(np.sort(run.finish().value, None), np.sort(array, None))


def test_a_fitting_array_is_not_copied(copy):
    assert is_shared(copy, VOLUME.astype("f4"))
    assert not is_shared(copy, VOLUME.astype("f8"))


def test_a_16_bit_scan_is_not_copied_and_gives_the_same_result(copy):
    scan = np.random.default_rng(2).integers(-1024, 3000, (32, 48, 48)).astype("i2")
    assert is_shared(copy, scan)
    between = {"origin": [0.3, 0.4, 0.5]}
    assert_array_equal(copy(img=scan, **between).value, copy(img=scan.astype("f4"), **between).value)
    assert_array_equal(copy(img=scan[::-1]).value, scan[::-1])


def test_a_nibabel_image_in_fortran_order_is_not_copied(copy):
    nibabel = pytest.importorskip("nibabel")
    array = np.asfortranarray(VOLUME.astype("f4"))
    assert is_shared(copy, array, nibabel.Nifti1Image(array, np.eye(4)))


def test_a_read_only_mapping_works(copy, tmp_path):
    np.save(tmp_path / "volume.npy", VOLUME.astype("f4"))
    assert_array_equal(copy(img=np.load(tmp_path / "volume.npy", mmap_mode="r")).value, VOLUME)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_changed_array_gives_the_new_result_and_the_old_stays(copy, dtype):
    array = VOLUME.astype(dtype)
    first = copy(img=array).value
    array *= 3
    second = copy(img=array).value
    gc.collect()
    assert_array_equal(first, VOLUME)
    assert_array_equal(second, 3 * VOLUME)
    assert first.flags.owndata and first.flags.writeable


def test_a_large_output_is_whole(copy):
    array = np.random.default_rng(3).random((70, 130, 131), np.float32)
    assert_array_equal(copy(img=array).value, array)


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def growth_over_output(copy):
    array = np.ones((256, 256, 256), "f4")
    before = peak_bytes()
    assert copy(img=array).value.min() == 1
    return (peak_bytes() - before) / array.nbytes


def test_a_large_output_is_in_memory_only_once(copy):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert 0.9 < pool.apply(growth_over_output, [copy]) < 1.6


def test_an_output_can_be_changed_but_not_replaced(copy, tmp_path):
    result = copy(img=VOLUME)
    result.value *= 2
    with pytest.raises(AttributeError, match="change it in place"):
        result.value = result.value + 1
    result.save(tmp_path / "twice.npy")
    assert_array_equal(np.load(tmp_path / "twice.npy"), 2 * VOLUME)
    assert_array_equal(result.to_image(), 2 * VOLUME)
    with pytest.raises(ValueError, match="zero byte"):
        result.save(f"{tmp_path}/twice.npy\0.nii")


def test_a_call_lets_go_of_its_input(copy):
    array = VOLUME.astype("f4")
    watcher = weakref.ref(array)
    result = copy(img=array)
    del array
    assert watcher() is None
    assert_array_equal(result.value, VOLUME)


def test_components_come_last(fields):
    vectors, tensors = np.random.default_rng(4).random((2, 3, 4, 3)), np.random.default_rng(5).random((2, 3, 4, 3, 3))
    for given in (tensors, np.asfortranarray(tensors), tensors.reshape(2, 3, 4, 9), tensors[None]):
        result = fields(first=VOLUME[..., None], vectors=vectors, tensors=given, at=(3, 2, 1))
        assert_allclose(result.vector, [vectors[1, 2, 3]], 1e-6)
        assert_allclose(result.tensor_prime, [tensors[1, 2, 3]], 1e-6)


def test_outputs_have_their_types_and_shapes(walk):
    result = walk(seeds=[[0, 0], [2, 5], [9, 9]], φ=0.5, lambda_=3, corners=np.arange(6).reshape(3, 2))
    assert_array_equal(result.pos, [[1.5, 3], [2.5, 6], [9, 9]])
    assert isinstance(result.path, list)
    assert [line.tolist() for line in result.path] == [[[0, 0], [0.5, 1], [1, 2]], [[2, 5]], []]
    assert result.path[2].shape == (0, 2)
    assert_array_equal(result.frame, [np.arange(6).reshape(3, 2)] * 3)
    assert (result.share.dtype, result.share.tolist()) == ("i4", [12, 12, 0])
    assert (result.far.dtype, result.far.tolist()) == (bool, [True, False, False])
    points, lengths = result.packed("path")
    assert (points.shape, lengths.tolist()) == ((4, 2), [3, 1, 0])
    assert_array_equal(pickle.loads(pickle.dumps(result)).path[0], result.path[0])


def test_many_long_sequences_are_whole(walk):
    seeds = np.column_stack([np.arange(3000) % 700, np.arange(3000)]).astype("f4")
    lines = walk(seeds=seeds, φ=0, lambda_=600).path
    for (x, y), line in zip(seeds, lines):
        assert_array_equal(line[:, 1], y + np.arange(max(600 - x, 0)))
    assert len(lines) == 3000


def test_no_seeds_give_empty_outputs(walk):
    result = walk(seeds=[])
    assert (result.pos.shape, result.path) == ((0, 2), [])


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ({"gian": 1}, TypeError, r"no input 'gian' \(did you mean 'gain'\?\); it has img, gain, origin, axes"),
        ({"img": np.zeros((4, 4))}, ValueError, r"is image\(3\)\[\].* the shape \(z, y, x\), but .* \(4, 4\)"),
        ({"img": np.zeros((4, 4, 4, 3))}, ValueError, r"\(4, 4, 4, 3\)"),
        ({"img": np.zeros((0, 4, 4))}, ValueError, "no samples"),
        ({"img": np.zeros((2, 2, 2), complex)}, TypeError, "complex128"),
        ({"img": np.full((2, 2, 2), 1e300)}, ValueError, "does not fit"),
        ({"img": np.ma.masked_less(VOLUME, 50)}, TypeError, "mask"),
        ({"img": None}, TypeError, "NoneType"),
        ({"img": "absent.nrrd"}, FileNotFoundError, "absent.nrrd"),
        ({"gain": "2"}, TypeError, "'gain' is real, but '2' has the type str"),
        ({"gain": 1e300}, ValueError, "does not fit float32"),
        ({"origin": [1, 2]}, ValueError, r"vec3.*\(3,\), but it has the shape \(2,\)"),
    ],
)
def test_a_wrong_image_or_value_says_what_was_expected(copy, inputs, error, message):
    with pytest.raises(error, match=message):
        copy(**{"img": VOLUME, **inputs})


def test_other_wrong_inputs_say_what_was_expected(walk):
    with pytest.raises(TypeError, match=r"needs the input 'seeds', which is vec2\[\]"):
        walk()
    with pytest.raises(TypeError, match="by name"):
        walk([[0, 0]])
    with pytest.raises(diderot.InputError, match=r"\(n, 2\), but it has the shape \(2, 3\)"):
        walk(seeds=np.zeros((2, 3)))
    for inputs in ({"divisor": 2.5}, {"loud": 1}, {"greeting": 3}):
        with pytest.raises(TypeError, match=next(iter(inputs))):
            walk(seeds=[], **inputs)
    with pytest.raises(ValueError, match="does not fit int32"):
        walk(seeds=[], divisor=2**31)
    with pytest.raises(AttributeError, match=r"no output 'paths'; the program has .*path"):
        _ = walk(seeds=[], divisor=np.int16(2), loud=np.True_).paths
