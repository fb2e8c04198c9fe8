// From an input event or a save to the picture on the page's canvas, in Chromium, at 256 × 256.

import { launchChromium } from "../../test/support/browser.js";
import { findTool } from "../../test/support/tools.js";
import { median } from "../timing.js";
import { ratioRow, row, Study, timeCommand } from "./study.js";

const HEADERS = "#include <iostream>\n#include <vector>\n#include <string>\n";
const headerCompile = () => timeCommand(["g++", "-O3", "-c", "-x", "c++", "-", "-o", "/dev/null"], HEADERS);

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

export async function measurePage() {
  const study = new Study();
  const browser = await launchChromium(findTool("chromium"));
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(600_000);
    // With few samples on a ray the run is quick, so the first picture is the full one.
    await study.andRest(async () => page.goto(await study.start("parallel", ["-size", "256", "-samples", "4"])));
    const settled = () =>
      page.waitForSelector('body:has(#status[data-state="ok"]) #current[data-draft="false"][data-stride="1"]');
    await settled();

    const moves = [];
    for (let move = 0; move < 41; move++) {
      await page.evaluate(awaitPicture);
      moves.push(await page.evaluate(moveSlider, (move / 10 - 1).toFixed(1)));
      await page.waitForTimeout(100);
      await settled();
    }
    row("a moved control", `${median(moves).toFixed(1)} ms`, "15 ms");

    const timeSave = async (save) => {
      await page.evaluate(awaitPicture);
      const ms = await study.andRest(async () => -save() + (await page.evaluate(() => window.drawn)));
      await settled();
      return ms;
    };
    await ratioRow("a saved number, in header compiles", 0.3, 11, headerCompile, () =>
      timeSave(() => study.saveNumber()),
    );
    await ratioRow("saved code, `parallel`, in header compiles", 0.8, 11, headerCompile, () =>
      timeSave(() => study.saveCode()),
    );
  } finally {
    await browser.close();
    await study.stop();
  }
}
