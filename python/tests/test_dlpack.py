"""The DLPack protocol, with NumPy's memory standing in for a GPU's. test/gpu/dlpack.py tries real devices."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import diderot
from diderot import adapters, dlpack


class Foreign:
    """An array that offers DLPack and nothing else."""

    def __init__(self, array, device=dlpack.CPU):
        self.array, self.device, self.streams = array, device, []

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None, **options):
        capsule = self.array.__dlpack__(**options)
        self.streams.append(stream)
        return capsule

    def astype(self, dtype):
        return Foreign(self.array.astype(dtype, order="C"), self.device)


class Relabelled:
    """Shows NumPy a DeviceArray as if it were on the host, where its memory really is."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return dlpack.CPU, 0

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        tensor = dlpack.tensor_in(capsule)
        assert (tensor.device_type, tensor.device_id) == self.array.__dlpack_device__() == (2, 3)
        tensor.device_type, tensor.device_id = dlpack.CPU, 0
        return capsule


def on_pretend_device(array):
    return diderot.DeviceArray(array.ctypes.data, array.shape, array.dtype, 3, array)


def test_an_array_on_the_host_comes_through_dlpack(copy):
    array = np.arange(24.0).reshape(2, 3, 4)[:, ::-1]
    assert_array_equal(copy(img=Foreign(array)).value, array)


def test_a_gpu_array_is_borrowed_in_the_legacy_default_stream():
    array = np.arange(48, dtype="i2").reshape(4, 3, 4)[1:]
    producer = Foreign(array, dlpack.CUDA)
    borrowed = adapters.as_samples(producer, np.dtype("f4"))
    assert (borrowed.address, borrowed.shape, borrowed.dtype) == (array.ctypes.data, (3, 3, 4), "i2")
    assert producer.streams == [1]

    watcher = weakref.ref(array)
    del array, producer
    assert watcher() is not None
    del borrowed
    assert watcher() is None


def test_a_strided_gpu_array_is_made_dense_by_its_library():
    array = np.arange(24.0).reshape(2, 3, 4).T
    dense = adapters.as_samples(Foreign(array, dlpack.CUDA), np.dtype("f4"))
    dense.device = 3
    assert_array_equal(np.from_dlpack(Relabelled(dense)), array)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "i8"])
def test_an_output_lives_as_long_as_its_consumer(dtype):
    memory = np.arange(24, dtype=dtype).reshape(4, 6)
    watcher = weakref.ref(memory)
    consumer = np.from_dlpack(Relabelled(on_pretend_device(memory)[1:3]))
    assert np.shares_memory(consumer, memory)
    del memory
    gc.collect()
    assert (consumer.dtype, consumer.tolist()) == (dtype, np.arange(6, 18).reshape(2, 6).tolist())
    del consumer
    assert watcher() is None


def test_a_capsule_that_nobody_takes_frees_its_output():
    memory = np.ones(4, bool)
    watcher = weakref.ref(memory)
    capsule = on_pretend_device(memory).__dlpack__(stream=7, max_version=(1, 1))
    assert (dlpack.tensor_in(capsule).code, dlpack.tensor_in(capsule).bits) == (6, 8)
    del memory, capsule
    assert watcher() is None


def test_a_gpu_array_needs_the_cuda_target(copy):
    with pytest.raises(diderot.InputError, match='target="cuda"'):
        copy(img=Foreign(np.ones((2, 2, 2), "f4"), dlpack.CUDA))
    with pytest.raises(TypeError, match="only CUDA's"):
        copy(img=Foreign(np.ones((2, 2, 2), "f4"), 10))
