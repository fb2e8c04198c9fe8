"""The tasks in Diderot."""

from pathlib import Path

import numpy as np

import diderot


def load(name, gpu):
    return diderot.load(Path(__file__).with_name(f"{name}.diderot"), target="cuda" if gpu else "parallel")


def put(array, gpu):
    if not gpu:
        return array
    import cupy

    return cupy.asarray(array)


def get(array):
    return array if isinstance(array, np.ndarray) else array.numpy()


def resample(data, gpu):
    program, volume = load("resample", gpu), put(data.volume, gpu)
    return lambda: program(volume=volume, matrix=data.matrix, offset=data.offset).value, get


def vesselness(data, gpu):
    program, volume = load("vesselness", gpu), put(data.volume, gpu)
    return lambda: program(volume=volume, sigma=data.sigma, gamma=data.gamma).value, get


def streamlines(data, gpu):
    program, flow = load("streamlines", gpu), put(data.flow, gpu)
    return (
        lambda: program(flow=flow, seeds=data.seeds, stride=data.stride, steps=data.steps).packed(),
        lambda lines: (get(lines[0]), lines[1]),
    )
