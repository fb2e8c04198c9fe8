"""What one expects of any Python library: help, errors, printing, threads, signals and processes."""

import contextlib
import gc
import inspect
import io
import multiprocessing
import os
import pickle
import pydoc
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import diderot

SEEDS = [[0, 0], [2, 5]]


def test_help_and_the_signature_show_the_inputs(copy, walk):
    assert str(inspect.signature(walk)) == (
        "(*, seeds, lambda_=3, φ=0.2, divisor=1, loud=False, greeting='step', "
        "corners=[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])"
    )
    page = pydoc.render_doc(copy, renderer=pydoc.plaintext)
    for text in ("img : image(3)[]", "the scan", "gain : real, default 1.0", "what to multiply by", "value : real"):
        assert text in page


def test_a_compile_error_has_its_line(tmp_path):
    text = "\n#version 2.0\nstrand S(int i) {\n  output real x = yy;\n  update { stabilize; }\n}\n"
    text += "create_array { S(i) | i in 0..1 }\n"
    (tmp_path / "a b.diderot").write_text(text.lstrip())
    for build, file, line in [
        (lambda: diderot.compile(text), "<program>", 4),
        (lambda: diderot.load(tmp_path / "a b.diderot"), str(tmp_path / "a b.diderot"), 3),
    ]:
        with pytest.raises(diderot.CompileError, match=r"output real x = yy;\n +\^~") as caught:
            build()
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.file, error.line, error.column, error.source_line) == (file, line, 19, "  output real x = yy;")
    assert os.listdir(tmp_path) == ["a b.diderot"]
    with pytest.raises(diderot.BuildError, match='unknown target "gpu"'):
        diderot.compile(text, target="gpu")
    with pytest.raises(TypeError, match="no option 'precise'"):
        diderot.compile(text, precise=True)


def test_options_and_default_files(tmp_path, monkeypatch):
    header = "NRRD0005\ntype: float\ndimension: 1\nsizes: 2\nencoding: ascii\n\n"
    (tmp_path / "line.nrrd").write_text(header + "1 3\n")
    (tmp_path / "third.diderot").write_text("""#version 2.0
        const int N = 1;
        input image(1)[] line = load_image("line.nrrd");
        input int big = 0;
        strand S(int i) { output real x = (line ⊛ tent)(0) / 3; output int n = big + 1; update { stabilize; } }
        create_array { S(i) | i in 1..N }""")
    monkeypatch.chdir(tmp_path.parent)
    third = diderot.load(
        Path(tmp_path.name, "third.diderot"), double=True, long_int=True, constants={"N": 2}, workers=1
    )
    monkeypatch.chdir("/")
    result = third(big=2**40)
    assert (result.x.tolist(), result.n.tolist()) == ([1 / 3] * 2, [2**40 + 1] * 2)
    (tmp_path / "line.nrrd").write_text(header + "6 30\n")
    assert third().x[0] == 2

    # Without its proxy it cannot be compiled for 8-bit samples, so they are widened.
    (tmp_path / "line.nrrd").unlink()
    assert third(line=np.full(100_000, 9, "u1")).x[0] == 3


def test_a_run_time_error_leaves_the_program_usable(walk):
    with pytest.raises(diderot.RunError, match="zero"):
        walk(seeds=SEEDS, divisor=0)
    assert walk(seeds=SEEDS, divisor=4).share.tolist() == [3, 3]


def test_print_reaches_sys_stdout(walk):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        walk(seeds=[[2, 0]] * 5000, loud=True, greeting="∇")
    assert printed.getvalue() == "∇ 0\n∇ 1\n" * 5000


def test_a_failure_to_print_stops_the_run(walk):
    closed = io.StringIO()
    closed.close()
    with contextlib.redirect_stdout(closed), pytest.raises(ValueError, match="closed file"):
        walk(seeds=SEEDS, loud=True, lambda_=-1)


def test_stepping_shows_each_state(walk):
    run = walk.steps(seeds=SEEDS, φ=1)
    assert_array_equal(run.state().pos, SEEDS)
    seen = [(run.steps, run.active, state) for state in run]
    assert [(step, active, state.taken.tolist()) for step, active, state in seen] == [
        (1, 2, [1, 1]),
        (2, 1, [2, 1]),
        (3, 1, [3, 1]),
        (4, 0, [3, 1]),
    ]
    assert_array_equal(run.finish().pos, walk(seeds=SEEDS, φ=1).pos)
    run.close()
    with pytest.raises(ValueError, match="closed"):
        run.step()


def test_runs_can_be_interleaved(walk):
    with walk.steps(seeds=SEEDS, lambda_=9) as one, walk.steps(seeds=SEEDS, lambda_=9) as other:
        assert (one.step(2), other.step(5), one.step(1)) == (2, 5, 1)
        assert walk(seeds=SEEDS).taken[0] == 3
        assert (one.state().taken[0], other.state().taken[0]) == (3, 5)


@pytest.mark.parametrize("loud", [False, True])
def test_ctrl_c_stops_an_endless_run_while_other_threads_go_on(walk, copy, loud):
    def work_then_interrupt():
        results.append(copy(img=np.ones((2, 2, 2))).value.sum())
        os.kill(os.getpid(), signal.SIGINT)

    results = []
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, work_then_interrupt).start()
    with contextlib.redirect_stdout(io.StringIO()), pytest.raises(KeyboardInterrupt):
        walk(seeds=SEEDS * 100, lambda_=-1, loud=loud)
    signal.signal(signal.SIGINT, previous)
    assert results == [8]
    assert walk(seeds=SEEDS).taken.tolist() == [3, 1]


def test_with_a_handler_of_the_user_it_takes_a_second_ctrl_c(walk):
    def interrupt_twice():
        os.kill(os.getpid(), signal.SIGINT)
        survived.append(not stopped.wait(0.2))
        os.kill(os.getpid(), signal.SIGINT)

    stopped, survived = threading.Event(), []
    run = walk.steps(seeds=SEEDS, lambda_=-1)
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    timer = threading.Timer(0.3, interrupt_twice)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    stopped.set()
    timer.join()
    signal.signal(signal.SIGINT, previous)
    assert survived == [True]
    with pytest.raises(diderot.RunError, match="has ended this run"):
        run.state()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("const int N = 1; // const int n = 2;", {"constants": {"n": 3}}, "no constant 'n'; it has N$"),
        ("", {"flags": "-g"}, "are a list"),
        ("", {"workers": 1.5}, "whole number"),
        ("blur.diderot", {}, "diderot.load takes the name"),
    ],
)
def test_a_wrong_option_is_refused(text, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        diderot.compile(text, **options)


def total(program, gain):
    return program(img=np.ones((20, 20, 20), "f4"), gain=gain).value.sum()


def test_threads_share_a_program(copy):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(total, [copy] * 200, range(200))) == [8000 * gain for gain in range(200)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_works_after_a_call(copy, method):
    assert total(copy, 1) == 8000
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap(total, [(copy, gain) for gain in range(4)]) == [0, 8000, 16000, 24000]
        assert pool.apply(copy, (), {"img": np.ones((2, 2, 2))}).value.sum() == 8


def test_ten_thousand_calls_leak_nothing(copy, walk):
    volume = np.ones((4, 4, 4))

    def usage_after(rounds):
        for number in range(rounds):
            copy(img=volume)
            walk(seeds=SEEDS, greeting=str(number))
            with contextlib.suppress(diderot.RunError):
                walk(seeds=SEEDS, divisor=0)
        gc.collect()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return resident, len(gc.get_objects()), len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))

    growth = np.negative(usage_after(300)) + usage_after(3334)
    assert (growth <= [200_000, 20, 0, 0]).all(), growth
