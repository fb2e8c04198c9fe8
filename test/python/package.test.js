// Runs the Python package's own tests, which are in python/tests, and its linters.

import { join } from "node:path";
import test from "ava";
import { Project, project, ROOT } from "../support/dbuild.js";
import { NEW_PYTHON, SYSTEM_PYTHON, succeeds, testInFullSweep, testWithNewPython } from "../support/python.js";

const inCheckout = (t) => new Project(t, ROOT, { PYTHONPATH: join(ROOT, "python") });

async function passesItsTests(t, python, ...args) {
  t.regex(await succeeds(inCheckout(t), [python, "-m", "pytest", "-q", "--tb=short", ...args]), /\d+ passed/);
}

test.serial("the package passes its tests on the system's Python", (t) => passesItsTests(t, SYSTEM_PYTHON));

testWithNewPython("it passes them with NumPy 2, SimpleITK and Jupyter", (t) =>
  passesItsTests(t, NEW_PYTHON, "-k", "not ten_thousand"),
);

testInFullSweep("it passes them on Python 3.9", async (t) => {
  const p = project(t);
  const packages = ["python=3.9", "numpy=1.24", "pytest", "nibabel", "ipython"];
  await succeeds(p, ["micromamba", "create", "-yqp", p.path("old"), "-c", "conda-forge", ...packages]);
  await passesItsTests(t, p.path("old/bin/python"));
});

testWithNewPython("Ruff accepts all new Python", (t) => succeeds(inCheckout(t), [NEW_PYTHON, "-m", "ruff", "check"]));

testWithNewPython("mypy accepts the package", (t) => succeeds(inCheckout(t), [NEW_PYTHON, "-m", "mypy"]));
