// `kind = "python-module"`, used where there is neither dbuild nor a compiler.

import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { project, ROOT } from "../support/dbuild.js";
import { NEW_PYTHON, SYSTEM_PYTHON, succeeds, testWithNewPython } from "../support/python.js";

const SOURCE = `#version 2.0
input image(1)[] line;
input real lambda ("what to \\"multiply\\" by") = 1;
strand Scale(int i) {
  output real x = lambda * (line ⊛ tent)(i);
  output int[] list = {i};
  update { stabilize; }
}
create_array { Scale(i) | i in 0..2 }
`;

const MANIFEST = `
[program.scale-ct]
source = "scale.diderot"
kind = "python-module"
samples = { line = "int16" }

[program.scale]
source = "scale.diderot"
kind = "python-module"
`;

async function built(t) {
  const p = project(t, { "scale.diderot": SOURCE, "dbuild.toml": MANIFEST });
  t.true((await p.build()).ok);
  return p;
}

test.serial("two modules run in one process, with no tools and no workspace", async (t) => {
  const p = await built(t);
  t.deepEqual((await p.build()).ran, []);
  const isPython = (name) => name.endsWith(".py");
  t.deepEqual(p.list("build/parallel/scale/_diderot"), readdirSync(join(ROOT, "python/diderot")).filter(isPython));

  const elsewhere = project(t, {}, { PATH: "/nonexistent", PYTHONPATH: undefined });
  cpSync(p.path("build/parallel"), elsewhere.root, { recursive: true });
  p.remove("build");
  const script = `
import pickle, numpy, scale, scale_ct
line = numpy.int16([1, 2, 3])
print(scale.run(line=line, lambda_=2).x, pickle.loads(pickle.dumps(scale.run))(line=line).list[2])
print(scale_ct.run(line=scale.Image(line, spacing=[2])).x)
run = scale_ct.steps(line=line)
line += 1
print(run.finish().x)`;
  t.is(await succeeds(elsewhere, [SYSTEM_PYTHON, "-c", script]), "[2. 4. 6.] [2]\n[1.  1.5 2. ]\n[2. 3. 4.]\n");
});

testWithNewPython("the stubs let mypy check a caller", async (t) => {
  const p = await built(t);
  p.write({
    "build/parallel/use.py": `import scale
reveal_type(scale.run(line=[1, 2], lambda_=2).x)
reveal_type(next(iter(scale.steps(line="a.nrrd"))).list)
scale.run(line=[1], lambda_="2")
scale.run()
`,
  });
  const cache = join(ROOT, "node_modules/.cache/mypy-stubs");
  const { stdout } = await p.exec([NEW_PYTHON, "-m", "mypy", "--cache-dir", cache, "use.py"], {
    cwd: "build/parallel",
  });
  t.regex(stdout, /use.py:2: note: .*ndarray.*32/);
  t.regex(stdout, /use.py:3: note: .*list\[.*ndarray/);
  t.regex(stdout, /use.py:4: error: .*"lambda_".*"float"/);
  t.regex(stdout, /use.py:5: error: Missing named argument "line"/);
  t.regex(stdout, /Found 2 errors/);
});

test.serial("samples can be chosen only for an image input", async (t) => {
  const p = project(t, { "scale.diderot": SOURCE });
  const { status, stderr } = await p.diderotc(["--module", "--samples=lambda=int16", "scale.diderot"]);
  t.is(status, 1);
  t.regex(stderr, /the samples of "lambda" cannot be chosen: it is no image input/);
});
