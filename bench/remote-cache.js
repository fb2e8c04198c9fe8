// What a remote cache gives a second checkout of the example workspace, and what a large output costs in memory.
// Needs nginx and GNU time. Usage: node bench/remote-cache.js [GIGABYTES]

import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DBUILD, digest, ENV, ROOT } from "../test/support/dbuild.js";
import { startNginx } from "../test/support/nginx.js";
import { findTool } from "../test/support/tools.js";

const REPEATS = 3;
const gigabytes = Number(process.argv[2] ?? 2);
const scratch = mkdtempSync(join(tmpdir(), "dbuild-bench-"));
const nginx = await startNginx();

/** Builds in a new folder, with an empty local cache, and takes checksums of the files that it names. */
function checkout(fill, mode, outputs, targets = []) {
  const folder = mkdtempSync(join(scratch, "checkout-"));
  const cwd = join(folder, "workspace");
  mkdirSync(cwd);
  fill(cwd);
  const remote = mode && { DBUILD_REMOTE_CACHE: nginx.url, DBUILD_REMOTE_CACHE_MODE: mode };
  const env = { ...ENV, DBUILD_CACHE_DIR: join(folder, "cache"), ...remote };
  const timed = [
    "-f",
    "%e %M %U %S",
    "-o",
    join(folder, "time"),
    process.execPath,
    DBUILD,
    "build",
    "--json",
    "--cpu=portable",
    ...targets.map((target) => `--target=${target}`),
  ];
  const { status, stdout, stderr } = spawnSync("time", timed, { cwd, env, encoding: "utf8" });
  if (status !== 0) throw new Error(`the build failed:\n${stderr}`);
  const [seconds, kilobytes, user, system] = readFileSync(join(folder, "time"), "utf8").split(" ").map(Number);
  const sums = spawnSync("sha256sum", outputs, { cwd, encoding: "utf8" });
  if (sums.status !== 0) throw new Error(sums.stderr);
  rmSync(folder, { recursive: true });
  return {
    seconds,
    cpu: user + system,
    megabytes: Math.round(kilobytes / 1024),
    ran: digest(stdout).ran,
    stderr,
    sums: sums.stdout,
  };
}

function expectFetched(second, first) {
  if (second.ran.length > 0) throw new Error(`the second checkout ran something:\n${second.stderr}`);
  if (second.sums !== first.sums) throw new Error("the second checkout has other outputs");
  return second;
}

function secondCheckout(targets) {
  const filter = (path) => !/example-workspace\/(build|gen|out)$/.test(path);
  const fill = (cwd) => cpSync(join(ROOT, "example-workspace"), cwd, { recursive: true, filter });
  const build = (mode) => checkout(fill, mode, ["out/render.png", "out/peel.html", "build/parallel/weigh"], targets);
  const cold = build(undefined);
  const uploading = build("read-write");
  const repeats = Array.from({ length: REPEATS }, () => expectFetched(build("read-only"), cold));
  const second = repeats.sort((a, b) => a.seconds - b.seconds)[REPEATS >> 1];
  const times = ({ seconds, cpu }) => `${seconds} s (CPU ${cpu.toFixed(2)} s)`;
  console.log(`the example workspace for ${targets.join(" and ")}:`);
  console.log(`cold build                ${times(cold)}, ${cold.ran.length} actions`);
  console.log(`cold build that uploads   ${times(uploading)}`);
  console.log(`second checkout           ${times(second)}, ${(cold.seconds / second.seconds).toFixed(1)} times faster`);
}

function largeOutput() {
  const args = ["dd", "if=/dev/urandom", "of=large", "bs=1M", `count=${Math.ceil(gigabytes * 1024)}`, "status=none"];
  const manifest = `[command.large]\nargs = ${JSON.stringify(args)}\noutputs = ["large"]`;
  const build = (mode) => checkout((cwd) => writeFileSync(join(cwd, "dbuild.toml"), manifest), mode, ["large"]);
  const up = build("read-write");
  const down = expectFetched(build("read-only"), up);
  console.log(`${gigabytes} GiB made and uploaded   ${up.seconds} s, peak memory ${up.megabytes} MiB`);
  console.log(`${gigabytes} GiB downloaded          ${down.seconds} s, peak memory ${down.megabytes} MiB`);
}

try {
  secondCheckout(["parallel"]);
  if (findTool("nvcc")) secondCheckout(["parallel", "cuda"]);
  if (gigabytes > 0) largeOutput();
} finally {
  await nginx.stop();
  rmSync(scratch, { recursive: true, force: true });
}
