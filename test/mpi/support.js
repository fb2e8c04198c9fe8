// Builds the programs of this folder with and without MPI, and runs them.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { project } from "../support/dbuild.js";

export const source = (name) => readFileSync(new URL(`programs/${name}.diderot`, import.meta.url), "utf8");

/** `run(ranks, args, env)` gives all that a run leaves. With 0 ranks it starts the program that was built without MPI. */
export async function built(t, mpi, name, { target = "parallel", flags = [], text = source(name) } = {}) {
  const p = project(t, { "program.diderot": text }, mpi.env);
  for (const more of [
    ["-o", "plain"],
    ["-o", "ranked", "--mpi"],
  ]) {
    const { status, stderr } = await p.diderotc(["--exec", `--target=${target}`, ...flags, ...more, "program.diderot"]);
    if (status !== 0) throw new Error(stderr);
  }
  let runs = 0;
  const start = (ranks, args = [], env = {}) => {
    const cwd = `run-${runs++}`;
    mkdirSync(p.path(cwd));
    const command = ranks === 0 ? ["../plain"] : [...mpi.launcher, "-n", String(ranks), "../ranked"];
    return Object.assign(p.spawn([...command, ...args], { cwd, env }), { files: () => digests(p, cwd) });
  };
  const run = async (ranks, args, env) => {
    const started = start(ranks, args, env);
    const { status, stdout, stderr } = await started.done;
    return { status, stdout, stderr, files: started.files() };
  };
  return { p, start, run };
}

const FULL = process.env.DBUILD_TEST_SWEEP === "full";

/** Each case is the numbers of ranks and the arguments. Gives what the runs left. */
export async function agree(t, { run }, cases, reference = 0) {
  const results = [];
  for (const [counts, line] of cases) {
    const args = line.split(" ").filter(Boolean);
    const expected = await run(reference, args);
    for (const ranks of FULL ? [1, 2, 3, 4, 7] : counts)
      t.deepEqual(await run(ranks, args), expected, `${ranks}: ${line}`);
    results.push(expected);
  }
  return results;
}

function digests(p, folder) {
  const digest = (name) =>
    createHash("sha256")
      .update(p.read(`${folder}/${name}`, null))
      .digest("hex");
  return Object.fromEntries(p.list(folder).map((name) => [name, digest(name)]));
}
