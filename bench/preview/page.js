// From an input event or a save to the picture on the page's canvas, in Chromium, at 256 × 256.

import { launchChromium } from "../../test/support/browser.js";
import { findTool } from "../../test/support/tools.js";
import { median } from "../timing.js";
import { ratioRow, row, Study, timeCommand } from "./study.js";

const HEADERS = "#include <iostream>\n#include <vector>\n#include <string>\n";
const headerCompile = () => timeCommand(["g++", "-O3", "-c", "-x", "c++", "-", "-o", "/dev/null"], { input: HEADERS });

/** Runs in the page. `window.drawn` becomes the time of the next picture, less that of the program's run. */
function awaitPicture() {
  const figure = document.getElementById("current");
  window.drawn = new Promise((done) => {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      done(performance.timeOrigin + performance.now() - Number(figure.dataset.ms));
    });
    observer.observe(figure, { attributeFilter: ["data-serial"] });
  });
}

/** Runs in the page. */
async function moveSlider(value) {
  const slider = document.querySelector('[type=range][aria-label="eye 0"]');
  slider.value = value;
  const began = performance.timeOrigin + performance.now();
  slider.dispatchEvent(new Event("input"));
  return (await window.drawn) - began;
}

const SETTLED = 'body:has(#status[data-state="ok"]) #current[data-draft="false"][data-stride="1"]';

export async function measurePage(wants, rounds) {
  // With few samples on a ray the run is quick, so the first picture is the full one.
  const study = new Study("parallel", ["-size", "256", "-samples", "4"]);
  const browser = await launchChromium(findTool("chromium"));
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(600_000);
    if (wants("first")) await measureFirst(study, page, Math.min(rounds, 3));
    if (["control", "number", "code"].some(wants)) await measureEdits(study, page, wants, rounds);
    if (wants("turn")) await measureTurning(study, page);
  } finally {
    await browser.close();
    await study.stop();
  }
}

async function measureEdits(study, page, wants, rounds) {
  await study.andRest(async () => page.goto(await study.start()));
  await page.waitForSelector(SETTLED);
  if (wants("control")) await measureMoves(page);

  const timeSave = (save) => async () => {
    await page.evaluate(awaitPicture);
    const ms = await study.andRest(async () => -save() + (await page.evaluate(() => window.drawn)));
    await page.waitForSelector(SETTLED);
    return ms;
  };
  const [number, code] = [() => study.saveNumber(), () => study.saveCode()].map(timeSave);
  if (wants("number")) await ratioRow("a saved number, in header compiles", 0.3, rounds, headerCompile, number);
  if (wants("code")) await ratioRow("saved code, `parallel`, in header compiles", 0.8, rounds, headerCompile, code);
  await study.stop();
}

async function measureMoves(page) {
  const moves = [];
  for (let move = 0; move < 41; move++) {
    await page.evaluate(awaitPicture);
    moves.push(await page.evaluate(moveSlider, (move / 10 - 1).toFixed(1)));
    await page.waitForTimeout(100);
    await page.waitForSelector(SETTLED);
  }
  row("a moved control", `${median(moves).toFixed(1)} ms`, "15 ms");
}

const CLOUD = `#version 2.0
strand Point(int i) {
  real height = real(i) / 1e6;
  output vec3 place = [sin(real(i)) * sqrt(height), cos(real(i)) * sqrt(height), sin(40 * height) / 4];
  update { stabilize; }
}
create_collection { Point(i) | i in 0..999999 }`;

/** Runs in the page, while the mouse's button is down. Gives the time from each frame to the next. */
async function dragEachFrame({ x, y }) {
  const canvas = document.querySelector("#current canvas");
  const times = [];
  for (let frame = 0; frame < 120; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: x + 2 * frame, clientY: y, buttons: 1 }));
  }
  return times.slice(1).map((time, at) => time - times[at]);
}

async function measureTurning(study, page) {
  study.showOnly(CLOUD);
  await study.andRest(async () => page.goto(await study.start()));
  await page.waitForSelector(SETTLED);
  await page.waitForTimeout(2000);
  const { x, y, width, height } = await page.locator("#current canvas").boundingBox();
  const middle = { x: x + width / 2, y: y + height / 2 };
  await page.mouse.move(middle.x, middle.y);
  await page.mouse.down();
  const gaps = await page.evaluate(dragEachFrame, middle);
  const rate = (1000 * gaps.length) / gaps.reduce((sum, gap) => sum + gap);
  row(
    "frames a second, turning a million points",
    `${rate.toFixed(0)} (longest: ${Math.max(...gaps).toFixed(0)} ms)`,
    "",
  );
}

async function measureFirst(study, page, rounds) {
  const what = "the first build on an empty cache, in header compiles";
  await ratioRow(what, 5, rounds, headerCompile, () => study.build(study.emptyCache()));
  await ratioRow("the same, up to the preview's first picture", "", rounds, headerCompile, async () => {
    const began = performance.now();
    await page.goto(await study.start(study.emptyCache()));
    await page.waitForSelector("#current[data-stride]:not([data-stride=''])");
    const ms = performance.now() - began;
    await study.stop();
    return ms;
  });
}
