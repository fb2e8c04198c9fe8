// Times MPI ranks against threads, and measures the messages that docs/large-runs.md estimates scaling from.
//
//   node bench/ranks.js DATA [COUNT] [ROUNDS]
//
// DATA is the folder of make-data.py. COUNT ranks of one thread meet COUNT threads; the default is one a core.
// MPIEXEC may hold the launcher and its flags, and DBUILD the dbuild command.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { median, race } from "./timing.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [data, count = String(availableParallelism()), rounds = "3"] = process.argv.slice(2);
const launcher = (process.env.MPIEXEC ?? "mpiexec").split(" ");
const dbuild = process.env.DBUILD?.split(" ") ?? [process.execPath, here("../dist/dbuild.cjs")];

// The work grows with the cores. The long runs take about ten seconds, of which starting MPI is a small part.
const WORKLOADS = [
  { name: "shaded-vr", args: `-size 2000 -samples ${1000 * count}`, goal: 1.15 },
  { name: "shaded-vr", args: `-size 2000 -samples ${100 * count}` },
  { name: "particles", args: `-size ${Math.round(200 * Math.sqrt(count))} -steps 1000`, goal: 1.5 },
  { name: "particles", args: `-size ${Math.round(200 * Math.sqrt(count))} -steps 200` },
  { name: "uneven", args: "-steps 40" },
  { name: "uneven", args: "-steps 40", flags: ["--force-bsp"] },
];

const cwd = mkdtempSync(join(tmpdir(), "dbuild-ranks-"));
for (const image of ["solid.nrrd", "pebble.nrrd"]) copyFileSync(join(data, image), join(cwd, image));

for (const { name, args, goal, flags = [] } of WORKLOADS) {
  copyFileSync(here(`${name}.diderot`), join(cwd, `${name}.diderot`));
  const compile = [...dbuild.slice(1), "compile", "--exec", "--target=parallel", ...flags, `${name}.diderot`];
  for (const more of [[], ["--mpi", "-o", `${name}-mpi`]]) execFileSync(dbuild[0], [...compile, ...more], { cwd });
  const seconds = { threads: [], ranks: [] };
  let traffic;
  const contender =
    (kind, [command, ...words]) =>
    () => {
      const { status, stderr } = spawnSync(command, [...words, ...args.split(" "), "-v", "-o", `${kind}.nrrd`], {
        cwd,
        encoding: "utf8",
      });
      if (status !== 0) throw new Error(stderr);
      seconds[kind].push(Number(/in (\S+) seconds/.exec(stderr)[1]));
      traffic = /the busiest rank.*/.exec(stderr)?.[0] ?? traffic;
    };
  const whole = await race(Number(rounds), {
    threads: contender("threads", [`./${name}`, "-n", count]),
    ranks: contender("ranks", [...launcher, "-n", count, `./${name}-mpi`, "-n", "1"]),
  });
  const [threads, ranks] = [seconds.threads, seconds.ranks].map(median);
  const isSame = readFileSync(join(cwd, "threads.nrrd")).equals(readFileSync(join(cwd, "ranks.nrrd")));
  if (!isSame) process.exitCode = 1;
  console.log(`${[name, ...flags, args].join(" ")}: ${isSame ? "the same bytes" : "THE OUTPUTS DIFFER"}`);
  console.log(
    `  steps: ${count} ranks ${ranks} s, threads ${threads} s, ratio ${(ranks / threads).toFixed(2)}${goal ? ` (goal ${goal})` : ""}`,
  );
  console.log(
    `  whole process: ranks ${whole.ranks.toFixed(0)} ms, threads ${whole.threads.toFixed(0)} ms, ratio ${(whole.ranks / whole.threads).toFixed(2)}`,
  );
  console.log(`  ${traffic}`);
}
rmSync(cwd, { recursive: true });
