// How long after a control moves the preview shows the new picture, beside the program's own run time.
//
//   node bench/preview.js [CHROMIUM]
//
// It uses the example workspace's volume renderer at 256 × 256. A move is timed inside the page, from the slider's
// event to the frame after the picture was drawn. Each is followed by a run of the same command without the preview.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../test/support/browser.js";

const ROOT = join(import.meta.dirname, "..");
const MOVES = 21;
const ALLOWANCE_MS = 100;

const folder = mkdtempSync(join(tmpdir(), "dbuild-bench-"));
cpSync(join(ROOT, "example-workspace"), folder, { recursive: true });
const source = join(folder, "render.diderot");
writeFileSync(source, readFileSync(source, "utf8").replace('picture") = 512', 'picture") = 256'));

/** Runs in the page. Sets inputs one after another, and gives the time from the last to a new picture. */
async function move(changes) {
  const figure = document.getElementById("current");
  const drawn = new Promise((done) => new MutationObserver(done).observe(figure, { attributeFilter: ["data-serial"] }));
  let began;
  for (const [index, [label, value]] of changes.entries()) {
    if (index > 0) await new Promise((done) => setTimeout(done, 200));
    const input = document.querySelector(`input[type=number][aria-label="${label}"]`);
    input.value = value;
    began = performance.now();
    input.dispatchEvent(new Event("input"));
  }
  await drawn;
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}

function runAlone(eye) {
  const began = performance.now();
  const args = ["-eye", eye, "-3", "1.9", "-o", "alone.nrrd"];
  if (spawnSync("build/parallel/render", args, { cwd: folder }).status !== 0) throw new Error("the renderer failed");
  return performance.now() - began;
}

async function measure(page, title, changesFor) {
  const rows = [];
  for (let count = 0; count < MOVES; count++) {
    const eye = (2 + count / 50).toFixed(2);
    const shown = await page.evaluate(move, changesFor(eye));
    // The thumbnail is drawn a little later, and would slow the run that is compared.
    await page.waitForTimeout(400);
    rows.push({ shown, alone: runAlone(eye) });
  }
  const median = (of) => Math.round(rows.map(of).sort((a, b) => a - b)[(MOVES - 1) / 2]);
  const added = median(({ shown, alone }) => shown - alone);
  console.log(`| ${title} | ${median(({ alone }) => alone)} | ${median(({ shown }) => shown)} | ${added} |`);
  return added;
}

const watch = spawn(process.execPath, [join(ROOT, "dist/dbuild.cjs"), "watch", "--preview", "run.render"], {
  cwd: folder,
  stdio: ["ignore", "pipe", "inherit"],
});
const [line] = await once(watch.stdout, "data");
const browser = await launchChromium(process.argv[2] ?? "/usr/bin/chromium");
try {
  const page = await browser.newPage();
  await page.goto(/http:\S+/.exec(line)[0]);
  await page.waitForSelector('#current[data-serial]:not([data-serial=""])', { timeout: 300_000 });
  console.log(`| Median of ${MOVES}, in ms | Program alone | To the picture | Added |\n| --- | --- | --- | --- |`);
  const plain = await measure(page, "a control moves", (eye) => [["eye 0", eye]]);
  // Left to finish, a render of 4096 × 4096 would take 256 times as long.
  const cancelling = await measure(page, "it moves during a stale run", (eye) => [
    ["pixels", "4096"],
    ["eye 0", eye],
    ["pixels", "256"],
  ]);
  process.exitCode = Math.max(plain, cancelling) <= ALLOWANCE_MS ? 0 : 1;
} finally {
  await browser.close();
  watch.kill();
  await once(watch, "exit");
  rmSync(folder, { recursive: true });
}
