// What the user of an MPI job sees: messages, failures, and the sharing of work and memory.

import { readFileSync } from "node:fs";
import test from "ava";
import { project } from "../support/dbuild.js";
import { LIBRARIES, MPICH, OPEN_MPI } from "../support/mpi.js";
import { testWith, until } from "../support/servers.js";
import { SLURM_TOOLS, startSlurm } from "../support/slurm.js";
import { built, source } from "./support.js";

const count = (text, pattern) => text.match(new RegExp(pattern, "gm"))?.length ?? 0;

/** The processes of the program below a launcher. */
function ranksBelow(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  return children.flatMap((child) =>
    readFileSync(`/proc/${child}/comm`, "utf8") === "ranked\n" ? [Number(child)] : ranksBelow(child),
  );
}

function isRunning(pid) {
  try {
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

for (const mpi of LIBRARIES) {
  mpi.test("messages come once, and a failure leaves no file", async (t) => {
    const { p, run } = await built(t, mpi, "grid");
    const { stderr } = await run(3, ["-v"]);
    t.deepEqual([count(stderr, "^3 ranks"), count(stderr, "^done: ")], [1, 1]);
    t.is((await run(3, ["--help"])).stdout.replaceAll("ranked", "plain"), (await run(0, ["--help"])).stdout);
    for (const [args, message] of [
      [["-side", "x"], "^ERROR: "],
      [["-o-value", "nowhere/value.nrrd"], "^Error: .*nowhere"],
      [["-o-value", "/dev/full", "-side", "400"], "^Error: .*No space left"],
    ]) {
      const failed = await run(3, args);
      t.deepEqual([failed.status, count(failed.stderr, message), failed.files], [1, 1, {}], failed.stderr);
    }
    const unequal = await p.exec([...mpi.launcher, "-n", "1", "./ranked", ":", "-n", "2", "./ranked", "-side", "3"]);
    t.is(count(unequal.stderr, "^Error: rank 0 would create 2645 strands, but rank 1 would create 45"), 1);
    const oneFails = await p.exec([...mpi.launcher, "-n", "2", "./ranked", ":", "-n", "1", "./ranked", "-side"]);
    t.deepEqual([oneFails.status, count(oneFails.stderr, "^Error: .*-side")], [1, 1]);
    t.false(p.exists("value.nrrd"));
  });

  mpi.test("the death of a rank ends the others", async (t) => {
    const { start } = await built(t, mpi, "grid");
    const job = start(3, ["-v", "-endless", "0", "-print", "/dev/null"]);
    await job.until(({ stderr }) => stderr.includes("creating"));
    const ranks = ranksBelow(job.child.pid);
    t.is(ranks.length, 3);
    process.kill(ranks[1], "SIGKILL");
    t.not((await job.done).status, 0);
    await until("all ranks have ended", () => !ranks.some(isRunning));
    t.deepEqual(job.files(), {});
  });

  mpi.test("dbuild doctor names the library and its launcher", async (t) => {
    const { tools } = JSON.parse((await project(t, {}, mpi.env).dbuild(["doctor", "--json"])).stdout);
    t.regex(tools.find(({ name }) => name === "MPI").text, new RegExp(`${mpi.name} \\d+\\.\\d.*${mpi.launcher[0]}`));
  });
}

testWith(...SLURM_TOOLS, "mpicc.mpich")("under plain srun, the death of a rank ends the others", async (t) => {
  const slurm = await startSlurm();
  t.teardown(slurm.stop);
  const { p } = await built(t, MPICH, "grid");
  const srun = ["srun", "--mpi=pmi2", "-n", "3"];
  t.like(await p.exec([...srun, "./ranked", "-print", "/dev/null", "-o-value", "whole.nrrd"], { env: slurm.env }), {
    status: 0,
    stderr: "",
  });
  t.true(p.exists("whole.nrrd"));
  for (const victim of ["rank", "watchdog"]) {
    const task = 'echo "task $SLURM_PROCID is $$" >&2; exec ./ranked -v -endless 0 -print /dev/null';
    const job = p.spawn([...srun, "sh", "-c", task], { env: slurm.env });
    let pid;
    await job.until(({ stderr }) => {
      pid = /task 1 is (\d+)\n/.exec(stderr)?.[1];
      return pid && stderr.includes("creating");
    });
    process.kill(victim === "rank" ? ranksBelow(pid)[0] : Number(pid), "SIGKILL");
    const { status, stderr } = await job.done;
    t.not(status, 0);
    t.deepEqual(stderr.match(/^Error.*/gm), victim === "rank" ? ["Error: rank 1 has died: Killed"] : null, stderr);
    t.false(p.exists("value.nrrd"));
  }
});

/** The peak memory of each rank, in rising order. */
async function peaks({ p }, ranks, args) {
  const script = `import os, sys
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
os.write(2, f"status {status} peak {used.ru_maxrss}\\n".encode())`;
  const { stderr } = await p.exec([
    ...OPEN_MPI.launcher,
    "-n",
    `${ranks}`,
    "python3",
    "-c",
    script,
    "./ranked",
    ...args,
  ]);
  const found = [...stderr.matchAll(/status 0 peak (\d+)/g)].map(([, kilobytes]) => 1024 * kilobytes);
  if (found.length !== ranks) throw new Error(stderr);
  return found.sort((a, b) => a - b);
}

for (const flags of [[], ["--force-bsp"]]) {
  OPEN_MPI.test(`each rank holds its share of the strands ${flags}`, async (t) => {
    const text = `#version 2.0
strand S (int i) { output vec4 x = [real(i), 0.0, 0.0, 0.0]; update { stabilize; } }
create_array { S(i) | i in 0 .. 11999999 }`;
    // A rank that the machine favours is dealt more, so the middle one is judged.
    const [, middle] = await peaks(await built(t, OPEN_MPI, "", { text, flags }), 3, ["-o", "/dev/zero"]);
    t.true(middle < 0.65 * 12e6 * 17, `${middle} bytes`);
  });
}

testWith("mpicc.mpich", "mpiexec.openmpi")("the launcher of another MPI is refused", async (t) => {
  const { p } = await built(t, MPICH, "grid");
  const { status, stdout, stderr } = await p.exec([...OPEN_MPI.launcher, "-n", "3", "./ranked"], { env: OPEN_MPI.env });
  t.deepEqual([status, stdout, count(stderr, "^Error: the launcher started 3 processes, but MPI did not")], [1, "", 1]);
  t.false(p.exists("value.nrrd"));
});

OPEN_MPI.test("an input that only one rank could read is refused", async (t) => {
  const text =
    "#version 2.0\ninput real[] xs;\nstrand S (int i) { output real x = xs[i]; update { stabilize; } }\ncreate_array { S(i) | i in 0 .. length(xs) - 1 }";
  const { p } = await built(t, OPEN_MPI, "", { text });
  const { stderr } = await p.exec([...OPEN_MPI.launcher, "-n", "2", "./ranked", "-xs", "-"], { input: "1\n2\n" });
  t.is(count(stderr, "is a stream, which only one rank could read"), 1);
});

test("only --mpi needs MPI, and only executables can have it", async (t) => {
  const p = project(t, { "relax.diderot": source("relax") }, { MPICC: "no-such-mpicc" });
  t.is((await p.diderotc(["--exec", "--target=parallel", "relax.diderot"])).status, 0);
  t.notRegex((await p.exec(["ldd", "relax"])).stdout, /mpi/);
  t.regex(
    (await p.diderotc(["--exec", "--mpi", "relax.diderot"])).stderr,
    /no-such-mpicc, which MPICC names, was not found/,
  );
  t.regex((await p.diderotc(["--mpi", "relax.diderot"])).stderr, /--mpi is for executables/);
  p.write({ "dbuild.toml": '[program.relax]\n[run.r]\nprogram = "relax"\nranks = 2\n' });
  t.regex((await p.dbuild(["build"])).stderr, /dbuild.toml:4.*"relax" is not built for MPI; give it mpi = true/);
});
