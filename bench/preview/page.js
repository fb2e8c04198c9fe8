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
    if (!["control", "number", "code"].some(wants)) return;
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
  } finally {
    await browser.close();
    await study.stop();
  }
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
