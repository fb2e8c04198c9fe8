// What the preview's benchmarks look at: `shaded-vr` on a volume of 256 MB, under `dbuild watch --preview`.
// It needs nothing but Node, `dist/`, `runtime/` and this folder's parent.

import { spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../timing.js";

export const BENCH = join(import.meta.dirname, "..");
const DBUILD = join(BENCH, "../dist/dbuild.cjs");
const SIDE = 400;
const FUNCTIONS = ["sin", "cos", "atan", "sqrt", "exp"];

/** A porous ball, in floats. */
function writeVolume(path) {
  const step = 2 / (SIDE - 1);
  const directions = `(${step},0,0) (0,${step},0) (0,0,${step})`;
  const file = openSync(path, "w");
  writeSync(file, `NRRD0005\ntype: float\ndimension: 3\nsizes: ${SIDE} ${SIDE} ${SIDE}\nspace dimension: 3\n`);
  writeSync(file, `space directions: ${directions}\nspace origin: (-1,-1,-1)\nendian: little\nencoding: raw\n\n`);
  const axis = Array.from({ length: SIDE }, (_, index) => index * step - 1);
  const [sin, cos] = [Math.sin, Math.cos].map((wave) => axis.map((x) => wave(10 * x)));
  const slice = new Float32Array(SIDE * SIDE);
  for (let z = 0; z < SIDE; z++) {
    for (let y = 0; y < SIDE; y++) {
      for (let x = 0; x < SIDE; x++) {
        const pores = (sin[x] * cos[y] + sin[y] * cos[z] + sin[z] * cos[x]) / 13;
        const ball = Math.sqrt(axis[x] ** 2 + axis[y] ** 2 + axis[z] ** 2) - 0.8;
        slice[y * SIDE + x] = Math.max(0, Math.min(1, 0.5 - 20 * Math.max(pores, ball)));
      }
    }
    writeSync(file, slice);
  }
  closeSync(file);
}

export class Study {
  folder = mkdtempSync(join(tmpdir(), "dbuild-bench-"));
  #source = readFileSync(join(BENCH, "shaded-vr.diderot"), "utf8")
    .replace(/^vec3 eye = .*\n/m, "")
    .replace("input int size", "input vec3 eye = [3.1, -3.6, 2.9];\ninput int size");
  #cache = process.env.DBUILD_CACHE_DIR ?? join(this.folder, ".cache");
  #edits = 0;
  #builds = 0;
  #watch;

  constructor(target, args) {
    const { folder } = this;
    process.on("exit", () => {
      this.#watch?.kill();
      rmSync(folder, { recursive: true, maxRetries: 3 });
    });
    writeVolume(join(folder, "solid.nrrd"));
    writeFileSync(join(folder, "shaded-vr.diderot"), this.#source);
    const run = `program = "shaded-vr"\nargs = ${JSON.stringify(args)}\noutputs = ["rgba.nrrd"]`;
    writeFileSync(join(folder, "dbuild.toml"), `[program.shaded-vr]\ntargets = ["${target}"]\n[run.vr]\n${run}\n`);
  }

  /** Replaces the workspace's program. */
  showOnly(source) {
    writeFileSync(join(this.folder, "other.diderot"), source);
    writeFileSync(join(this.folder, "dbuild.toml"), '[program.other]\ntargets = ["parallel"]\n');
  }

  /** Gives the page's address. */
  async start(cache = this.#cache) {
    this.#watch = spawn(process.execPath, [DBUILD, "watch", "--preview", "--json"], {
      cwd: this.folder,
      env: { ...process.env, DBUILD_CACHE_DIR: cache },
    });
    createInterface({ input: this.#watch.stdout }).on("line", (line) => {
      this.#builds++;
      const { ok, diagnostics } = JSON.parse(line);
      if (!ok) throw new Error(`the build failed: ${diagnostics.map(({ message }) => message).join("\n")}`);
    });
    for await (const line of createInterface({ input: this.#watch.stderr })) return /http:\S+/.exec(line)[0];
  }

  /** Each of these saves the source, and gives the time of that by the wall clock. */
  saveNumber() {
    return this.#save(/0\.1\d* \+ 0\.8/, `0.1${newDigits()} + 0.8`);
  }

  /** As most edits do, it also changes how many numbers the program has. */
  saveCode() {
    const edit = ++this.#edits;
    const calls = [edit, Math.floor(edit / 5)].map((pick) => FUNCTIONS[pick % 5]);
    const factor = `${calls[0]}(${calls[1]}(0.${newDigits()} * amount)${edit % 2 ? " + 0.5" : ""})`;
    return this.#save(/real diffuse = .*/, `real diffuse = max(0.0, normal • lamp) * ${factor};`);
  }

  /** Waits for the end of the build that follows an action, and for the machine to be idle again. */
  async andRest(action) {
    const before = this.#builds;
    const value = await action();
    while (this.#builds === before) await sleep(20);
    await sleep(300);
    return value;
  }

  emptyCache() {
    return mkdtempSync(join(this.folder, ".cache-"));
  }

  build(cache) {
    return timeCommand([process.execPath, DBUILD, "build", "program.shaded-vr"], {
      cwd: this.folder,
      env: { ...process.env, DBUILD_CACHE_DIR: cache },
    });
  }

  /** Whether these are the samples that the built program writes, in a run of its own. */
  isBuiltResult(samples, commandLine) {
    timeCommand(["sh", "-c", `${commandLine} -o own.nrrd`], { cwd: this.folder });
    const files = ["own.nrrd", "rgba.nrrd"].map((name) => readFileSync(join(this.folder, name)));
    return samples.length > 0 && files.every((file) => file.subarray(-samples.length).equals(samples));
  }

  async stop() {
    const watch = this.#watch;
    this.#watch = undefined;
    if (watch?.exitCode === null) await new Promise((done) => watch.once("exit", done).kill());
  }

  #save(pattern, text) {
    this.#source = this.#source.replace(pattern, text);
    const saved = wallClock();
    writeFileSync(join(this.folder, "shaded-vr.diderot"), this.#source);
    return saved;
  }
}

/** A number with these has not been compiled before, so no cache answers for an edit. */
const newDigits = () => randomInt(1e5, 1e6);

export const wallClock = () => performance.timeOrigin + performance.now();

export function timeCommand(argv, options) {
  const began = performance.now();
  const done = spawnSync(argv[0], argv.slice(1), { ...options, encoding: "utf8" });
  if (done.status !== 0) throw new Error(`${argv.join(" ")} failed:\n${done.stderr}`);
  return performance.now() - began;
}

/** An edit and its baseline take turns, so that a change in the machine's load touches both alike. */
export async function ratioRow(what, goal, rounds, baseline, edit) {
  const [units, times] = [[], []];
  for (let round = 0; round < rounds; round++) {
    units.push(baseline());
    times.push(await edit());
  }
  const [ms, unit] = [median(times), median(units)];
  row(what, `${(ms / unit).toFixed(2)} (${ms.toFixed(0)} ms / ${unit.toFixed(0)} ms)`, goal);
}

export function row(...cells) {
  console.log(`| ${cells.join(" | ")} |`);
}
