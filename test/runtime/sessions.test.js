// Modules, and the sessions that run them. The scenarios are in hosts/sessions.c.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { project } from "../support/dbuild.js";
import { DEVICE_ENV, testOnCuda, testWithNvcc } from "../support/devices.js";
import { lineOf } from "../support/nrrd.js";
import { example, sanitizerEnv, scratch } from "../support/programs.js";

const HOSTS = fileURLToPath(new URL("hosts", import.meta.url));
const CC = `cc -Wall -Wextra -Werror -pthread -I'${HOSTS}'`;
const SCENARIOS = ["turns", "files", "arrays", "spaces", "reloads"];
const FILES = {
  ...Object.fromEntries(["drift", "tally", "arrow"].map((name) => [`${name}.diderot`, example(name)])),
  "line.nrrd": lineOf([1, 2, 4, 8]),
};

const hostCommand = (source, target) =>
  `${CC} '${HOSTS}/${source}' -Idrift.module drift.module/libdiderot-${target}.so -Wl,-rpath,drift.module -o host`;

async function passScenarios(t, target, scenarios, { flags = [], hostFlags = "", env } = {}) {
  const { compile, shell } = scratch(t, FILES, env);
  for (const program of [["drift.diderot"], ["tally.diderot"], ["--double", "arrow.diderot"]]) {
    await compile(["--module", `--target=${target}`, ...flags, ...program]);
  }
  t.like(await shell(`${hostCommand("sessions.c", target)} ${hostFlags} && ./host ${scenarios.join(" ")}`), {
    status: 0,
    stdout: scenarios.map((name) => `${name}\n`).join(""),
    stderr: "",
  });
}

const TITLE = "programs take turns in one session, on one image that is read once, and run again after a cancellation";

test.serial(`${TITLE}: parallel`, (t) => passScenarios(t, "parallel", [...SCENARIOS, "forks"]));
test.serial(`${TITLE}: sequential, without lanes`, (t) =>
  passScenarios(t, "sequential", SCENARIOS, { flags: ["--scalar"] }),
);
test.serial(`${TITLE}: opencl`, (t) => passScenarios(t, "opencl", SCENARIOS, { env: { ...DEVICE_ENV, DEVICE: "" } }));
testOnCuda(`${TITLE}: cuda`, (t) => passScenarios(t, "cuda", SCENARIOS, { env: { DEVICE: "" } }));

for (const sanitizers of ["address,undefined", "thread"]) {
  test.serial(`${TITLE}: -fsanitize=${sanitizers}`, (t) =>
    passScenarios(t, "parallel", SCENARIOS, { hostFlags: `-fsanitize=${sanitizers}`, env: sanitizerEnv(sanitizers) }),
  );
}

testWithNvcc("a module for cuda loads without a GPU", async (t) => {
  const { compile, shell } = scratch(t, FILES);
  await compile(["--module", "--target=cuda", "drift.diderot"]);
  t.is((await shell(`${hostCommand("loader.c", "cuda")} && ./host drift.module/program.so`)).stdout, "loaded\n");
});

test.serial("what is no module, or one of another version or target, is refused with the reason", async (t) => {
  const { compile, shell, path } = scratch(t, FILES);
  // The second build replaces the products of the first.
  await compile(["--module", "--target=parallel", "-o", "drift", "tally.diderot"]);
  await compile(["--module", "--target=parallel", "drift.diderot"]);
  await compile(["--module", "--target=sequential", "--scalar", "tally.diderot"]);
  const bytes = readFileSync(path("drift.module/program.so"), "latin1");
  const [version] = /\d[\w.-]*\+[0-9a-f]{12}/.exec(bytes);
  writeFileSync(path("old.so"), bytes.replace(version, `${version.slice(0, -12)}${"0".repeat(12)}`), "latin1");
  writeFileSync(path("cut.so"), bytes.slice(0, -100), "latin1");
  const cases = {
    "old.so": /built by dbuild \S+\+0{12}, and this runtime by dbuild \S+; build both with the same dbuild$/,
    "tally.module/program.so": /built for the target sequential, and this runtime is for parallel$/,
    "cut.so": /cut short/,
    "drift.module/libdiderot-parallel.so": /not a module/,
    "line.nrrd": /not a module/,
    "drift.module": /not a file/,
    "absent.so": /^cannot load the module "absent.so": No such file/,
    "drift.module/program.so": /^loaded$/,
  };
  const { stdout } = await shell(`${hostCommand("loader.c", "parallel")} && ./host ${Object.keys(cases).join(" ")}`);
  const lines = stdout.split("\n");
  for (const [at, pattern] of Object.values(cases).entries()) t.regex(lines[at], pattern);
});

test.serial("a workspace builds a module, which holds no copy of the runtime and cannot be run", async (t) => {
  const manifest = '[program.drift]\nsource = "drift.diderot"\nkind = "module"\ntargets = ["parallel"]\n';
  const folder = project(t, { ...FILES, "dbuild.toml": manifest });
  t.is((await folder.dbuild(["build"])).status, 0);
  const symbols = await folder.exec(["nm", "-C", "--defined-only", "build/parallel/drift.module/program.so"]);
  t.regex(symbols.stdout, /dd_module_program/);
  t.notRegex(symbols.stdout, /dd::(Run|Pool|Session)\b/);
  t.true(["diderot.h", "libdiderot-parallel.so"].every((name) => folder.exists(`build/parallel/drift.module/${name}`)));
  folder.write({ "dbuild.toml": `${manifest}[run.once]\nprogram = "drift"\noutputs = ["total.nrrd"]\n` });
  t.regex((await folder.dbuild(["build"])).stderr, /"drift" is a module, so it cannot be run/);
});

for (const target of ["parallel", "opencl"]) {
  test.serial(`a library's world runs again without its image's file, on ${target}`, async (t) => {
    const { compile, shell } = scratch(t, FILES, DEVICE_ENV);
    await compile([`--target=${target}`, "drift.diderot"]);
    t.like(await shell(`${CC} -I. '${HOSTS}/reruns.c' ./drift.so -lteem && ./a.out`), { status: 0, stderr: "" });
  });
}
