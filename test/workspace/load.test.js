// The loader: manifests and bare folders to lists of steps, and the exact text of its complaints.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import test from "ava";
import { formatProblem, loadWorkspace, select } from "../../src/workspace/index.ts";
import { manifestSchema } from "../../src/workspace/json-schema.ts";

function folderWith(t, files) {
  const root = mkdtempSync(join(tmpdir(), "dbuild-load-"));
  t.teardown(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(typeof files === "string" ? { "dbuild.toml": files } : files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

function load(t, files, options, cwd = ".") {
  const loaded = loadWorkspace(join(folderWith(t, files), cwd), options);
  t.deepEqual(loaded.problems, undefined);
  return loaded.value;
}

function complaints(t, files, options) {
  const root = folderWith(t, files);
  return loadWorkspace(root, options).problems.map((problem) => formatProblem(problem, root));
}

const names = (steps) => steps.map((step) => step.name);

const VOLUME = `
[defaults]
targets = ["cuda", "parallel"]

[program.phantom]
source = "phantom.diderot"

[run.volume]
program = "phantom"
args = ["-size", 128, "-o", "gen/volume.nrrd"]
outputs = ["./gen/volume.nrrd"]

[program.mip]
source = "mip.diderot"
kind = "executable"
double = true
constants = { SAMPLES = 4, STEP = 1.0 }
`;

test("a manifest gives programs with their options, and runs", (t) => {
  const { programs, runs, buildDir } = load(t, VOLUME);
  t.is(buildDir, "build");
  t.like(programs[1], { name: "mip", source: "mip.diderot", workdir: ".", targets: ["cuda", "parallel"] });
  t.like(programs[1].options.cuda, { double: true, longInt: false, constants: { SAMPLES: "4", STEP: "1.0" } });
  t.like(runs[0], { args: ["-size", "128", "-o", "gen/volume.nrrd"], outputs: ["gen/volume.nrrd"] });
});

test("a run stays on the CPU unless it names a target", (t) => {
  const targetOf = (targets, text = VOLUME) => load(t, text, { targets }).runs[0].target;
  t.deepEqual([targetOf([]), targetOf(["cuda"]), targetOf(["sequential"])], ["parallel", "parallel", "sequential"]);
  t.is(targetOf([], VOLUME.replace("[run.volume]", '[run.volume]\ntarget = "opencl"')), "opencl");
});

test("a constant that can only be a string is quoted for the compiler", (t) => {
  const { programs } = load(t, `[program.a]\nconstants = { F = "a.nrrd", Q = '"7"', V = "[1, 2]", R = "-.5e1" }`);
  t.deepEqual(programs[0].options.cuda.constants, { F: '"a.nrrd"', Q: '"7"', V: "[1, 2]", R: "-.5e1" });
});

test("a byte order mark and CRLF change nothing", (t) => {
  t.deepEqual(load(t, `\uFEFF${VOLUME.replaceAll("\n", "\r\n")}`).programs, load(t, VOLUME).programs);
});

test("without a manifest each visible source is a program that works in its own folder", (t) => {
  const files = { "a.diderot": "", "é x/b.ddro": "", ".#a.diderot": "", ".old/c.diderot": "", "build/d.diderot": "" };
  const root = folderWith(t, files);
  const { value, reads } = loadWorkspace(root);
  t.deepEqual(
    value.programs.map(({ name, workdir, targets }) => [name, workdir, targets]),
    [
      ["a", ".", ["parallel"]],
      ["b", "é x", ["parallel"]],
    ],
  );
  t.deepEqual(reads, { files: [join(root, "dbuild.toml")], folders: [root, join(root, "é x")], plainFiles: [] });
});

test("a folder that is tagged as a cache is left out for as long as its tag is there", (t) => {
  const root = folderWith(t, { "a.diderot": "", "kept/CACHEDIR.TAG": "", "kept/b.diderot": "" });
  const { value, reads } = loadWorkspace(root);
  t.is(value.programs.length, 1);
  t.true(reads.files.includes(join(root, "kept/CACHEDIR.TAG")));
});

test("two sources of one name are refused", (t) => {
  t.regex(complaints(t, { "a/x.diderot": "", "b/x.ddro": "" })[0], /a\/x.diderot and b\/x.ddro would both be/);
});

test("a profile overrides a program, which overrides the defaults, and a target's options the general ones", (t) => {
  const text = `
    [defaults]
    cpu = "a"
    macros = { X = 1 }
    target.cuda = { cpu = "b", block-size = 64 }
    [profile.fast]
    target.opencl.cpu = "d"
    [program.plain]
    [program.own]
    cpu = "c"
    macros = { Y = 2 }
    profile.fast.scalar = true`;
  const { programs, buildDir } = load(t, text, { profile: "fast" });
  const cpus = programs.map(({ options }) => [options.parallel.cpu, options.cuda.cpu, options.opencl.cpu].join(""));
  t.deepEqual(cpus, ["abd", "ccd"]);
  t.like(programs[1].options.cuda, { blockSize: 64, scalar: true, macros: { X: "1", Y: "2" } });
  t.is(buildDir, "build/fast");
  t.true(load(t, text, { profile: "debug" }).programs[0].options.parallel.debug);
  t.deepEqual(complaints(t, text, { profile: "fsat", targets: ["cdua"] }), [
    'dbuild: error: unknown target "cdua"; did you mean "cuda"?',
    'dbuild: error: unknown profile "fsat"; did you mean "fast"?',
  ]);
});

const SWEEP = `
[program.iso]
matrix = { N = [1, 2] }

[run.sweep]
program = "iso-{n}"
matrix = { n = [1, 2], level = [0.5, 1.0] }
args = ["-level", "{level}", "-o", "{outputs}"]
outputs = ["gen/{n}-{level}.nrrd"]
slurm = { gpus = 1, time = "10:00" }

[command.sheet]
args = ["awk", "{print}", "{inputs}"]
inputs = ["gen/1-*.nrrd", "data/**"]
outputs = ["gen/1-all.nrrd"]
workdir = "gen"
`;

test("a matrix gives one step for each combination, and patterns match outputs that do not exist yet", (t) => {
  const workspace = load(t, { "dbuild.toml": SWEEP, "data/x/[a].txt": "", "data/.hidden": "", "gen/1-all.nrrd": "" });
  t.deepEqual(
    workspace.programs.map(({ options }) => options.parallel.constants),
    [{ N: "1" }, { N: "2" }],
  );
  t.deepEqual(names(workspace.runs), ["sweep-1-0.5", "sweep-1-1.0", "sweep-2-0.5", "sweep-2-1.0"]);
  t.like(workspace.runs[3], {
    program: "iso-2",
    args: ["-level", "1.0", "-o", "gen/2-1.0.nrrd"],
    resources: { gpus: "1", time: "10:00" },
  });
  t.deepEqual(workspace.commands[0].args, ["awk", "{print}", "1-0.5.nrrd", "1-1.0.nrrd", "../data/x/[a].txt"]);

  const { value } = select(workspace, ["iso", "run.sweep-2-0.5"]);
  t.deepEqual([names(value.programs), names(value.runs), value.commands], [["iso-1", "iso-2"], ["sweep-2-0.5"], []]);
  t.deepEqual(select(workspace, ["shet"]).problems, [{ message: 'nothing is named "shet"; did you mean "sheet"?' }]);
});

test("a folder among the inputs stands for its files, whether they exist or are yet to be written", (t) => {
  const text = `${SWEEP}\n[command.pack]\nargs = ["tar"]\ninputs = ["data/", "gen"]`;
  const { inputs } = load(t, { "dbuild.toml": text, "data/x/a": "" }).commands[1];
  t.deepEqual([inputs[0], inputs.length], ["data/x/a", 6]);
});

test("a pattern for programs matches a source that a step has yet to write", (t) => {
  const manifest = `workspace.programs = ["**/*.diderot"]
    command.c = { args = ["./generate"], outputs = ["gen/made.diderot"] }`;
  t.deepEqual(names(load(t, { "dbuild.toml": manifest, "own.diderot": "" }).programs), ["made", "own"]);
});

test("a pattern passes over built programs, which a clean checkout lacks", (t) => {
  const manifest = 'program.a = {}\ncommand.pack = { args = ["tar"], inputs = ["{build}/parallel/*"] }';
  const [complaint] = complaints(t, { "dbuild.toml": manifest, "build/parallel/a": "" });
  t.regex(complaint, /matches "build\/parallel\/\*"; patterns pass over built programs, so name each of those\n/);
});

test("members inherit the defaults, keep their own folder, and belong to the root from inside too", (t) => {
  const files = {
    "dbuild.toml": '[workspace]\nmembers = ["parts/*"]\n[defaults]\ndouble = true',
    "parts/a/dbuild.toml": '[workspace]\nprograms = ["src/*.diderot"]\n[program.y]\nlong-int = true',
    "parts/a/src/x.diderot": "",
    "parts/a/src/y.diderot": "",
    "parts/b/dbuild.toml": '[run.r]\nprogram = "x"\noutputs = ["out.nrrd"]\nargs = ["{outputs}"]',
  };
  for (const cwd of [".", "parts/a/src"]) {
    const { programs, runs } = load(t, files, {}, cwd);
    t.deepEqual(names(programs), ["x", "y"]);
    t.like(programs[1], { source: "parts/a/src/y.diderot", options: { cuda: { double: true, longInt: true } } });
    t.like(runs[0], { workdir: "parts/a", outputs: ["parts/b/out.nrrd"], args: ["../b/out.nrrd"] });
  }
});

test("a manifest further up is used, unless it knows none of the folder's programs", (t) => {
  const files = {
    "dbuild.toml": '[program.a]\nsource = "src/a.diderot"',
    "src/a.diderot": "",
    "try/b.diderot": "",
    "doc/x": "",
  };
  t.deepEqual(
    ["src", "doc", "try"].flatMap((cwd) => names(load(t, files, {}, cwd).programs)),
    ["a", "a", "b"],
  );
  const root = folderWith(t, files);
  t.deepEqual(loadWorkspace(join(root, "src")).reads.files, [join(root, "src/dbuild.toml"), join(root, "dbuild.toml")]);
});

test("an unknown key gets its line, a caret and a suggestion", (t) => {
  t.deepEqual(complaints(t, '[program.a]\nsource = "a.diderot"\n\n[program.b]\n\tsorce = "b.diderot"\n'), [
    'dbuild.toml:5:2: error: unknown key "sorce" in [program.b]; did you mean "source"?\n\tsorce = "b.diderot"\n\t^',
  ]);
});

const refusal = test.macro({
  title: (_, __, expected) => `a manifest is refused with: ${expected}`,
  exec: (t, text, expected) =>
    t.deepEqual(
      complaints(t, text).map((message) => message.split("\n")[0]),
      [`dbuild.toml:${expected}`],
    ),
});
const writing = (output) => `[command.c]\nargs = ["true"]\noutputs = [${output}]`;

test(refusal, "[programs.a]", '1:2: error: unknown key "programs"; did you mean "program"?');
test(
  refusal,
  '[defaults]\ntargets = [\n "cuda",\n "paralel",\n]',
  '4:3: error: unknown target "paralel"; did you mean "parallel"?',
);
test(
  refusal,
  '[program.mip]\n[run.r]\nprogram = "mpi"',
  '3:12: error: there is no program named "mpi"; did you mean "mip"?',
);
test(refusal, '[program.a]\ndouble = "yes"', '2:1: error: "program.a.double" must be true or false');
test(
  refusal,
  '[command.c]\nargs = "ls -l"',
  '2:1: error: "command.c.args" must be a list in [brackets] with at least one item',
);
test(refusal, "\n[run.r]", '2:2: error: [run.r] needs the key "program"');
test(
  refusal,
  '[program."../a"]',
  '1:11: error: "program.../a" must be a name that has no "/" and does not begin with "." or "-"',
);
test(refusal, '[program.a]\n[host.a]\nsources = ["a.c"]', '2:7: error: there is already a program named "a"');
test(
  refusal,
  '[program.a]\nkind = "shared-library"\n[test.t]\nprogram = "a"',
  '4:12: error: "a" is a library, so it cannot be run',
);
test(refusal, '[workspace]\nmembers = ["nope"]', '2:13: error: the member "nope" has no dbuild.toml');
test(refusal, writing('"a/../../x"'), '3:13: error: the output "../x" lies outside the workspace');
test(refusal, writing('"/etc/x"'), '3:13: error: the output "/etc/x" lies outside the workspace');
test(refusal, writing('".git/config"'), '3:13: error: the output ".git/config" belongs to git');
test(refusal, writing('"build/cuda/x"'), '3:13: error: the output "build/cuda/x" lies among the built programs');
test(refusal, writing('"x", "x/y"'), '3:18: error: the output "x/y" lies below "x", which command.c writes');
test(refusal, `${writing('"x"')}\nmatrix.n = [1, 2]`, '3:13: error: the output "x" is also written by command.c-1');
test(refusal, `${writing('"x"')}\ninputs = ["*.csv"]`, `4:12: error: no file and no step's output matches "*.csv"`);

test(
  refusal,
  '[program.a]\n[run.r]\nprogram = "a"\nmatrix.level = [1]\nargs = ["{levl}"]',
  '5:10: error: the matrix has no variable "levl"; did you mean "level"?',
);

test("broken TOML is reported with its place", (t) => {
  t.regex(complaints(t, '[program.a]\nsource = "a')[0], /^dbuild.toml:2:\d+: error: this is not valid TOML: /);
});

test("a matrix past the limit is refused before it is expanded", (t) => {
  const values = `[${Array.from({ length: 1000 }, (_, index) => index)}]`;
  t.regex(complaints(t, `[program.a]\nmatrix = { A = ${values}, B = ${values}, C = ${values} }`)[0], /the limit is/);
});

test("the JSON Schema has the keys as manifests spell them", (t) => {
  const program = manifestSchema().properties.program.additionalProperties;
  t.like(program, { additionalProperties: false, properties: { "long-int": { type: "boolean" } } });
  t.deepEqual(program.properties.targets.items.enum, ["sequential", "parallel", "cuda", "opencl"]);
});
