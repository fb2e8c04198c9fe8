"""Holds a built program of this folder to NumPy, over the whole range of its reals.

    compare.py NAME EXECUTABLE BITS [COUNT]

It prints what is wrong, and then exits with 1. The references are computed in NumPy's long double, whose range holds
the squares and cubes of doubles.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

WIDE = np.longdouble
TYPES = {"float": "<f4", "double": "<f8", "int": "<i4"}


def write_nrrd(path: Path, array: np.ndarray, fields: str = "") -> None:
    name = "float" if array.dtype == np.float32 else "double"
    sizes = " ".join(map(str, reversed(array.shape)))
    header = f"NRRD0004\ntype: {name}\ndimension: {array.ndim}\nsizes: {sizes}\n{fields}endian: little\nencoding: raw\n\n"
    path.write_bytes(header.encode() + array.tobytes())


def read_nrrd(path: Path) -> np.ndarray:
    header, samples = path.read_bytes().split(b"\n\n", 1)
    fields = dict(line.split(": ", 1) for line in header.decode().splitlines() if ": " in line)
    return np.frombuffer(samples, TYPES[fields["type"]]).astype(WIDE)


def norm(x: np.ndarray) -> np.ndarray:
    """Of each element of a list of tensors."""
    return np.sqrt((x.reshape(len(x), -1).astype(WIDE) ** 2).sum(axis=1))


class Trial:
    def __init__(self, executable: Path, bits: int, count: int) -> None:
        self.executable, self.count = executable, count
        self.real = np.float32 if bits == 32 else np.float64
        self.limits = np.finfo(self.real)
        self.decades = float(np.log10(self.limits.max))
        self.random = np.random.default_rng(11)

    def run(self, *args: str, geometry: str = "", **arrays: np.ndarray) -> dict[str, np.ndarray]:
        with tempfile.TemporaryDirectory() as folder:
            command = [str(self.executable), *args]
            for name, array in arrays.items():
                write_nrrd(Path(folder, f"{name}-in.nrrd"), array, geometry)
                command += [f"-{name}", f"{name}-in.nrrd"]
            subprocess.run(command, cwd=folder, check=True, timeout=600)
            return {path.stem: read_nrrd(path) for path in Path(folder).glob("*.nrrd")}

    def scales(self, low: float, high: float, *shape: int) -> np.ndarray:
        """Powers of ten, with exponents between these."""
        return 10 ** self.random.uniform(low, high, (self.count, *shape)).astype(WIDE)

    def rotations(self, size: int) -> np.ndarray:
        return np.linalg.qr(self.random.normal(size=(self.count, size, size)))[0]

    def compare(
        self, what: str, found: np.ndarray, wanted: np.ndarray, epsilons: float, size: np.ndarray | None = None
    ) -> Iterator[str]:
        """Errors count relative to `size`, by default the wanted number's. What is out of range must be infinite."""
        wanted = wanted.reshape(len(wanted), -1)
        found = found.reshape(wanted.shape)
        scale = np.abs(wanted) if size is None else size.reshape(len(wanted), -1)
        error = np.abs(found - wanted) / (self.limits.eps * (scale + self.limits.tiny))
        is_right = (error <= epsilons) | (found == wanted.astype(self.real)) | (np.isnan(found) & np.isnan(wanted))
        wrong = np.flatnonzero(~is_right.all(axis=1))
        if len(wrong) > 0:
            yield f"{what}: {len(wrong)} of {len(wanted)} wrong; number {wrong[0]} is {found[wrong[0]]}, not {wanted[wrong[0]]}"


def symmetric_matrices(trial: Trial, size: int) -> np.ndarray:
    """At every scale, with every gap from none to wide, in rotated, nearly diagonal and diagonal frames."""
    random, count = trial.random, trial.count
    gaps = trial.scales(np.log10(trial.limits.eps) - 2, 0.5, size) * (random.random((count, size)) > 0.1)
    gaps = np.where(random.random((count, size)) < 0.4, random.random((count, size)), gaps)
    values = random.permuted(random.choice([0, 1, -1, -0.3], (count, 1)) + np.cumsum(gaps, axis=1), axis=1)
    tilt = (trial.scales(-12, 0, 1, 1) * random.choice([0, 1, 1e12, 1e12], (count, 1, 1))).astype(float)
    frames = np.linalg.qr(np.eye(size) + tilt * random.normal(size=(count, size, size)))[0].astype(WIDE)
    matrices = (frames * values[:, None, :]) @ frames.transpose(0, 2, 1)
    matrices *= trial.scales(-trial.decades - 7, trial.decades - 1.1, 1, 1)
    matrices[0], matrices[1] = 0, np.eye(size) * trial.limits.max
    return (np.triu(matrices) + np.triu(matrices, 1).transpose(0, 2, 1)).astype(trial.real)


def has_usual_signs(values: np.ndarray, vectors: np.ndarray) -> bool:
    """diderotc's recipe fixes the sign of one component of each vector, unless that component is about zero."""
    gaps = -np.diff(values)
    if values.shape[1] == 2:
        positive = -vectors[:, 1, [0]]
        is_clear = gaps[:, 0] > 0.02
    else:
        apart = np.where(gaps[:, 0] > gaps[:, 1], vectors[:, 0, 2], vectors[:, 2, 2])
        positive = np.stack([apart, -vectors[:, 1, 2]], axis=1)
        is_clear = (gaps.min(axis=1) > 0.02) & (np.abs(gaps[:, 0] - gaps[:, 1]) > 0.02)
    return bool(is_clear.any() and (positive[is_clear] > -1e-3).all())


def eigen(trial: Trial) -> Iterator[str]:
    given = {size: symmetric_matrices(trial, size) for size in (2, 3)}
    poisoned = {size: matrices.copy() for size, matrices in given.items()}
    for size, matrices in poisoned.items():
        matrices[(np.arange(trial.count), *np.sort(trial.random.integers(size, size=(2, trial.count)), axis=0))] = np.nan
    outputs, from_nan = (
        trial.run(large=both[3].reshape(-1, 9), small=both[2].reshape(-1, 4)) for both in (given, poisoned)
    )
    for size, matrices in given.items():
        values = outputs[f"values{size}"].reshape(-1, size)
        vectors = outputs[f"vectors{size}"].reshape(-1, size, size)
        norms, ones = norm(matrices), np.ones(trial.count)
        unit = np.where(norms > 0, norms, 1)[:, None]
        wanted = np.linalg.eigvalsh((matrices / unit[:, None]).astype(float))[:, ::-1] * unit
        residuals = norm(vectors @ matrices.astype(WIDE) - values[:, :, None] * vectors)
        skew = norm(vectors @ vectors.transpose(0, 2, 1) - np.eye(size))
        yield from trial.compare(f"eigenvalues of {size}x{size}", values, wanted, 30, norms)
        yield from trial.compare(f"residuals of {size}x{size}", residuals, 0 * ones, 30, norms)
        yield from trial.compare(f"orthogonality of {size}x{size}", skew, 0 * ones, 30, ones)
        yield from trial.compare(f"handedness of {size}x{size}", np.linalg.det(vectors.astype(float)), ones, 30)
        is_normal = norms > trial.limits.tiny
        if not has_usual_signs((wanted / unit)[is_normal], vectors[is_normal]):
            yield f"well separated eigenvectors of {size}x{size} have changed their signs"
        if (np.diff(values) > 0).any():
            yield f"the eigenvalues of {size}x{size} do not descend"
        if not (np.isnan(from_nan[f"values{size}"]).all() and np.isnan(from_nan[f"vectors{size}"]).all()):
            yield f"a {size}x{size} matrix with a NaN gives numbers"


def field_derivatives(s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What scales.diderot calls slopes and curvature, worked out by hand."""
    v, jacobian = np.array([1.125, 1.5], WIDE), np.array([[0.25, 0.5], [-1, 0]], WIDE)
    length = np.sqrt(v @ v)
    d_length = v @ jacobian / length
    d_ratio = jacobian[0] / v[1] - v[0] * jacobian[1] / v[1] ** 2
    s = s[:, None]
    slopes = [
        s * d_length,
        s**0 * (jacobian[0] / length - v[0] * d_length / length**2),
        s**0 * d_ratio,
        d_ratio / s,
        s * jacobian[0] / (1 + (s * v[0]) ** 2),
        -jacobian[0] / (s * v[0] ** 2),
    ]
    curvature = (jacobian.T @ jacobian + v[0] * (1 - np.eye(2)) - np.outer(d_length, d_length)) / length
    return np.stack(slopes, axis=1), s * curvature.ravel()


def scales(trial: Trial) -> Iterator[str]:
    """Each matrix is well conditioned, before it is scaled as a whole, by rows, by columns or by both."""
    count, decades, random = trial.count, trial.decades, trial.random
    cores = np.eye(3) + random.uniform(0.1, 0.25, (count, 3, 3)) * random.choice([-1, 1], (count, 3, 3))
    reach = np.array([[0, 0], [0.75, 0], [0, 0.75], [0.35, 0.35]])[np.arange(count) % 4] * decades
    rows, columns = (trial.scales(-1, 1, 3) ** reach[:, [side]] for side in (0, 1))
    rows[::4] *= trial.scales(-decades - 4, decades - 0.2, 1)[::4]
    factors = rows[:, :, None] * columns[:, None, :]
    m = (cores * factors).astype(trial.real)
    s = trial.scales(-decades + 1, decades - 1).astype(trial.real)
    s[0] = trial.limits.max * 0.75
    found = trial.run(matrices=m.reshape(-1, 9), scales=s)
    m, s = m.astype(WIDE), s.astype(WIDE)
    cores = (m / factors).astype(float)
    determinants = [np.linalg.det(cores[:, :n, :n]) * (rows * columns)[:, :n].prod(axis=1) for n in (3, 2)]
    wanted = {
        "norms": np.stack([norm(m[:, 0]), norm(m[:, 0, :2]), norm(m)], axis=1),
        "quotient": m[:, 0] / m[:, 1, [0]],
        "determinants": np.stack(determinants, axis=1),
        "between": np.stack([s / 2, 0.75 * s, 1.5 * s**0], axis=1),
        "powers": np.stack([s**-2, s ** (np.arange(count) % 9 - 4)], axis=1),
        "reductions": np.stack([s, 3 * s**0], axis=1),
    }
    for name, numbers in wanted.items():
        yield from trial.compare(name, found[name], numbers, 8)
    yield from trial.compare("direction", found["direction"], m[:, 0] / norm(m[:, 0])[:, None], 4, s**0)
    for n in (2, 3):
        undone = 1 / factors[:, :n, :n].transpose(0, 2, 1)
        yield from trial.compare(f"inverse{n}", found[f"inverse{n}"], np.linalg.inv(cores[:, :n, :n]) * undone, 8, undone)
    # The first scale is so large that the field's own value overflows.
    slopes, curvature = (numbers[1:] for numbers in field_derivatives(s))
    for row in range(6):
        got = found["slopes"].reshape(count, 6, 2)[1:, row]
        yield from trial.compare(f"slope {row}", got, slopes[:, row], 16, norm(slopes[:, row]))
    yield from trial.compare("curvature", found["curvature"][4:], curvature, 16, norm(curvature))


def sums(trial: Trial) -> Iterator[str]:
    grid = np.stack(np.divmod(np.arange(256), 16), axis=1)
    near = (((grid[:, None] - grid) ** 2).sum(axis=2) < 2.5**2).sum(axis=1) - 1
    huge, least = float(trial.limits.max) / 2, float(trial.limits.tiny)
    many = trial.random.random(2000) + 0.1
    cases = [
        ([0.1], 1500 * trial.count, 1),
        (many, 1_000_000, 10 ** (-0.6 * trial.decades)),
        ([huge], 1_000_000, 10 ** (0.6 * trial.decades)),
        ([least, 3 * least], 1000, 16 * least),
        ([1, np.inf, 1], 300, huge / 16),
        ([-np.inf, 1], 300, 1e-9),
        ([np.inf, 1, -np.inf], 300, 1e9),
        ([1, np.nan, 1], 300, 1e-3),
    ]
    for numbers, count, spacing in cases:
        terms = np.array(numbers, trial.real)
        found = trial.run("-count", str(count), "-spacing", repr(spacing), terms=terms)
        wanted = np.array([[terms.astype(WIDE).mean()] * 3 + [terms[0]] * 2] * 256)
        means = found["means"].reshape(wanted.shape)
        yield from trial.compare(f"means of {count} like {terms[0]}", means[:, :4], wanted[:, :4], 4)
        # The tree over strands adds 256 terms in a row.
        yield from trial.compare(f"mean of strands like {terms[0]}", means[:, 4], wanted[:, 4], 64)
        yield from trial.compare(f"neighbours {spacing} apart", found["near"], near, 0)


def anisotropy(trial: Trial) -> Iterator[str]:
    """One volume, with diffusivities from free water's to a fibre's, in several units of diffusivity and of length."""
    shape = (6, 7, 8)
    frames = np.linalg.qr(trial.random.normal(size=(*shape, 3, 3)))[0]
    values = 0.7e-3 * (1 + trial.random.uniform(-0.9, 1.5, (*shape, 3)) * 10 ** trial.random.uniform(-4, 0, (*shape, 1)))
    tensors = (frames * values[..., None, :]) @ frames.swapaxes(-1, -2)
    values = np.linalg.eigvalsh(tensors).reshape(-1, 3)
    wanted = np.sqrt(1.5) * norm(values - values.mean(axis=1, keepdims=True)) / norm(values)
    # Spacings are powers of two, so that the probes fall exactly on the samples.
    for unit, factor, spacing in [("mm^2/s", 1, 2.0), ("m^2/s", 1e-6, 2.0**-9), ("tiny units", 1e-25, 2.0**-80)]:
        geometry = (
            "kinds: 3D-matrix space space space\nspace dimension: 3\nspace origin: (0,0,0)\n"
            f"space directions: none ({spacing},0,0) (0,{spacing},0) (0,0,{spacing})\n"
        )
        volume = (tensors * factor).astype(trial.real).reshape(*shape, 9)
        found = trial.run("-spacing", repr(spacing), geometry=geometry, tensors=volume)["anisotropy"]
        yield from trial.compare(f"anisotropy in {unit}", found, np.stack([wanted] * 2, axis=1), 8, wanted**0)


CHECKS = {check.__name__: check for check in (eigen, scales, sums, anisotropy)}


def main(name: str, executable: str, bits: str, count: str = "20000") -> int:
    with np.errstate(all="ignore"):
        problems = list(CHECKS[name](Trial(Path(executable).resolve(), int(bits), int(count))))
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
