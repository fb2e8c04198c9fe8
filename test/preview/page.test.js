// The preview's page in Chromium. With DBUILD_TEST_SCREENSHOTS set to a folder, each test leaves a picture there.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import ava from "ava";
import { decode } from "fast-png";
import { launchChromium } from "../support/browser.js";
import { findTool, PATIENCE_MS, testWith, until } from "../support/servers.js";
import { CLOUD, DOUBLER, descendants, FLAG, imageOf, RAMP, RAMP_RUN, startPreview, VOLUME, WALKERS } from "./rig.js";

const test = testWith("chromium");
const PICTURE = '#current[data-stride="1"]';
let launched;
ava.after.always(async () => (await launched)?.close());

async function openPage(t, files, awaited = PICTURE, args = []) {
  launched ??= launchChromium(findTool("chromium"));
  const preview = await startPreview(t, files, { args });
  const context = await (await launched).newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.on("pageerror", (error) => t.fail(error.stack));
  page.on("request", (request) => request.url().startsWith(`${preview.address.origin}/`) || t.fail(request.url()));
  t.teardown(async () => {
    const folder = process.env.DBUILD_TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${t.title.slice(0, 40)}.png`) });
    await context.close();
  });
  await page.goto(preview.address.href);
  await page.waitForSelector(awaited);

  const sees = (selector, text, tab = page) => tab.locator(selector).filter({ hasText: text }).first().waitFor();
  const box = (name, tab = page) => tab.getByRole("textbox", { name, exact: true });
  const holds = (name, value, tab) =>
    until(`${name} holds ${value}`, async () => (await box(name, tab).inputValue()) === value);
  /** Places are in units of the canvas's height, from its centre. */
  const place = async (right, down) => {
    const { width, height } = await page.locator("#current").boundingBox();
    return { x: width / 2 + right * height, y: height / 2 + down * height };
  };
  const point = async (right, down) => page.locator("#current canvas").hover({ position: await place(right, down) });
  const colorAt = async (right, down) =>
    page
      .locator("#current canvas")
      .evaluate(
        (canvas, { x, y }) => [...canvas.getContext("2d").getImageData(x, y, 1, 1).data],
        await place(right, down),
      );
  /** Waits until the picture that follows from an action is drawn. */
  const redrawn = async (action) => {
    const before = await page.locator("#current canvas").evaluate((canvas) => canvas.toDataURL());
    await action();
    await page.waitForFunction((old) => document.querySelector("#current canvas").toDataURL() !== old, before);
  };
  const drag = async (locator, right, down) => {
    const { x, y, width, height } = await locator.boundingBox();
    await page.mouse.move(x + width / 2, y + height / 2);
    await page.mouse.down();
    for (const share of [0.3, 0.6, 1]) {
      const serial = await page.locator("#current").getAttribute("data-serial");
      await page.mouse.move(x + width / 2 + share * right, y + height / 2 + share * down);
      await page.waitForSelector(`#current:not([data-serial="${serial}"])`);
    }
    await page.mouse.up();
  };
  const saved = async () => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
    return decode(readFileSync(await download.path()));
  };
  return { ...preview, context, page, sees, box, holds, point, colorAt, redrawn, drag, saved };
}

const CAPTION = "#current figcaption";
const RAMP_FILES = { "ramp.diderot": RAMP, "dbuild.toml": RAMP_RUN };

test("a grey picture has a range, a colour map, zoom and full values, and can be saved, also 70,000 wide", async (t) => {
  const { page, sees, box, point, colorAt, redrawn, saved } = await openPage(t, RAMP_FILES);
  await point(0.02, 0.02);
  await sees(CAPTION, "(4, 2) = 24");
  const grey = Math.round((255 * 24) / 37);
  t.deepEqual(await colorAt(0.02, 0.02), [grey, grey, grey, 255]);

  await redrawn(() => page.fill("#high", "24"));
  t.deepEqual(await colorAt(0.02, 0.02), [255, 255, 255, 255]);
  await redrawn(() => page.selectOption("#colormap", "viridis"));
  t.deepEqual(await colorAt(0.02, 0.02), [0xfd, 0xe7, 0x25, 255]);
  const picture = await saved();
  t.deepEqual([picture.width, picture.height, ...picture.data.slice(0, 4)], [8, 4, 0x44, 0x01, 0x54, 255]);

  await point(0.02, 0.02);
  await redrawn(() => page.mouse.wheel(0, -2000));
  await box("gain").fill("1.0000001");
  await point(0.4, 0.4);
  await sees(CAPTION, /\(4, 2\) = 24\.00000[24]$/);

  await page.click("#fit");
  await box("columns").fill("70000");
  await page.mouse.move(0, 0);
  await sees(CAPTION, /^ran in .* 70000 × 4/);
  t.deepEqual(await colorAt(0.2, 0.01), [0xfd, 0xe7, 0x25, 255]);
  t.is((await saved()).width, 70000);
});

test("controls rerun the program without a build, and the copied command's picture stays", async (t) => {
  const { page, sees, box, point, watch, workspace } = await openPage(t, RAMP_FILES);
  await until("the build has run", () => workspace.exists("ramp.nrrd"));
  const output = workspace.read("ramp.nrrd", "hex");
  await sees("#controls", "how <b>steep</b> it is");

  await page.getByRole("slider", { name: "gain" }).fill("2");
  await box("slope 1").fill("100");
  await page.getByRole("checkbox", { name: "flip" }).check();
  await box("note").fill("<img src=x>");
  await sees("#printed", "note: <img src=x>");
  await point(0.02, 0.02);
  await sees(CAPTION, "(4, 2) = -408");
  t.is(await page.locator("#printed img, #controls b").count(), 0);

  await page.click("#copy");
  const command = "build/parallel/ramp -gain 2 -o preview-ramp.nrrd -slope 1 100 -flip true -note '<img src=x>'";
  await until("it is copied", async () => (await page.evaluate(() => navigator.clipboard.readText())) === command);
  await workspace.exec(["sh", "-c", command]);
  const logged = watch.stdout.length;
  workspace.edit("ramp.diderot", "#version 2.0", "#version 2.0\n// Makes the watcher build.");
  await watch.until(({ stdout }) => stdout.slice(logged).includes("built in"));
  t.is(workspace.read("preview-ramp.nrrd", null).subarray(-48).readFloatLE(), -408);
  t.is(workspace.read("ramp.nrrd", "hex"), output);

  await page.click("#reset");
  await point(0.02, 0.02);
  await sees(CAPTION, "(4, 2) = 24");
});

test("a control shows the value in force or an error, and Keep puts it into the manifest", async (t) => {
  const { page, sees, box, holds, workspace } = await openPage(t, RAMP_FILES);
  for (const [typed, problem] of [
    ["", "it needs a number"],
    ["2.5", "not a whole number"],
    ["1e21", "too large for an int"],
  ]) {
    await box("columns").fill(typed);
    await sees(".problem", new RegExp(`${problem}.*; 8 is still in force`));
    t.notRegex(await page.textContent("#command"), /columns/);
  }
  await box("columns").fill("1e1");
  await sees(CAPTION, "10 × 4");
  await page.getByRole("button", { name: "Reset columns" }).click();
  await holds("columns", "8");

  await box("slope 0").fill("3");
  workspace.write({ "ramp.diderot": RAMP.replace("columns = 8", "columns = 6").replace("[1, 10]", "[2, 20]") });
  await holds("columns", "6");
  await sees(CAPTION, "6 × 4");
  t.deepEqual([await box("slope 0").inputValue(), await box("slope 1").inputValue()], ["3", "10"]);

  await page.getByRole("button", { name: "Range of gain" }).click();
  await page.getByLabel("gain slider to").fill("500");
  await page.keyboard.press("Enter");
  await page.waitForSelector('[type=range][aria-label=gain][max="500"]');
  await page.getByRole("slider", { name: "gain" }).fill("400");
  await sees("#command", "-gain 400");
  await page.click("#keep");
  await sees("#kept", "Kept in dbuild.toml");
  t.is(
    workspace.read("dbuild.toml"),
    RAMP_RUN.replace('"1", "-o", "ramp.nrrd"', '"400", "-o", "ramp.nrrd", "-slope", "3", "10"'),
  );
  await page.waitForSelector("#keep:disabled");
  await holds("gain", "400");
});

test("Previous is the result from before a drag or a save, and an error lies over the picture", async (t) => {
  const { page, sees, point, colorAt, drag, workspace } = await openPage(t, RAMP_FILES);
  await page.check("#compare");
  await sees("#previous figcaption", "no previous result");
  await drag(page.getByRole("slider", { name: "gain" }), 200 / 2, 0);
  await point(0.02, 0.02);
  await sees(CAPTION, "(4, 2) = 48");
  t.regex(await page.textContent("#previous figcaption"), /\(4, 2\) = 24$/);

  // A text that no earlier test has built, so that the stages run and have times.
  workspace.write({ "ramp.diderot": RAMP.replace('"plain"', `"${Date.now()}"`).replace("row];", "row] + 1000;") });
  await sees(CAPTION, /^ran in .*\(4, 2\) = 1048/);
  await sees("#stages", /parse\s*ramp.*run\s*picture\s*parallel\s*ran\s*\d+/);
  t.regex(await page.textContent("#previous figcaption"), /\(4, 2\) = 48$/);

  const color = await colorAt(0.02, 0.02);
  workspace.edit("ramp.diderot", "+ 1000;", "+ gian; // <script>");
  await sees("#errors", /ramp\.diderot:\d+:\d+: error: .*gian.*\n.*<script>\n *\^/);
  await sees("#status", "failed");
  t.deepEqual(await colorAt(0.02, 0.02), color);

  workspace.write({ "ramp.diderot": RAMP, "dbuild.toml": `${RAMP_RUN}outptus = []` });
  await sees("#errors", /dbuild\.toml:7:1: error/);
  workspace.write({ "dbuild.toml": RAMP_RUN });
  await page.locator("#errors").waitFor({ state: "hidden" });
  await sees(CAPTION, "(4, 2) = 48");
});

test("runs that hang or fail are marked and leave the others alone, and those that hang can be stopped", async (t) => {
  const run = (name, ...args) =>
    `run.${name} = { program = "ramp", args = ${JSON.stringify([...args, "-o", `${name}.nrrd`])}, outputs = ["${name}.nrrd"] }\n`;
  const manifest = `program.ramp = {}\n${run("hangs", "-spin", "on", "-n", "1")}${run("fails", "-index", "2")}${run("fine")}${run("stuck", "-spin", "yes", "-n", "1")}`;
  const opened = await openPage(
    t,
    { "ramp.diderot": RAMP, "dbuild.toml": manifest },
    '#activity[data-activity="running"]',
    ["-j", "4"],
  );
  const { page, sees, watch } = opened;
  await sees("nav a[data-state=running]", /hangs.*running/);
  await sees("nav a[data-state=failed]", /fails.*index/);
  await page.click('nav a[href="#run.fine"]');
  await sees(CAPTION, "8 × 4");
  t.true(await page.isHidden("#errors"));
  await page.click('nav a[href="#run.fails"]');
  await sees("#errors", "index");

  await page.click('nav a[href="#run.hangs"]');
  await page.getByRole("button", { name: "Stop" }).click();
  await sees("#activity", "Stopped");
  await watch.until(({ stderr }) => stderr.includes("run.hangs was stopped in the preview"));
  await until("only the other one runs on", () => descendants(watch.child.pid, /^program$/).length === 1);
  await page.getByRole("checkbox", { name: "spin" }).uncheck();
  await sees(CAPTION, "8 × 4");
});

test("seven tabs all load and agree, and their controls are disabled once the watcher stops", async (t) => {
  const { context, page, address, box, holds, sees, watch } = await openPage(t, RAMP_FILES);
  let last;
  for (let count = 1; count < 7; count++) {
    last = await context.newPage();
    await last.goto(address.href);
  }
  await last.waitForSelector(PICTURE);
  await box("columns", last).fill("5");
  await page.bringToFront();
  await holds("columns", "5");
  await sees(CAPTION, "5 × 4");
  await box("gain").fill("3");
  await holds("gain", "3", last);
  t.is(await box("columns", last).inputValue(), "5");

  await watch.stop("SIGINT");
  await sees("#status", "has stopped");
  t.is(await page.locator("#inputs :is(input, select, button):enabled").count(), 0);
});

test("an input without a default, a colour picker, a camera, and warnings", async (t) => {
  const { page, sees, box, point, colorAt, redrawn, drag } = await openPage(t, { "flag.diderot": FLAG }, "#errors pre");
  await sees("#errors", "Give a value to opacity");
  t.is(await box("opacity").inputValue(), "");
  await sees("#warnings", /warning: .*unused/);
  await sees("#warned", "warning");

  await box("opacity").fill("1");
  await page.waitForSelector(PICTURE);
  t.deepEqual(await colorAt(-0.2, 0.2), [255, 0, 0, 255]);
  t.true((await colorAt(0.2, 0.2))[1] < 64);
  await point(0.2, 0.2);
  await sees(CAPTION, "(1, 1) = [0, 1, 0, 0]");
  await redrawn(() => page.getByLabel("paint colour").fill("#2080ff"));
  t.deepEqual(await colorAt(-0.2, 0.2), [0x20, 0x80, 0xff, 255]);

  const camera = (holds) =>
    until(`the camera has ${holds}`, async () => {
      const numbers = (await page.textContent("#printed")).match(/[-\d.e]+/g).map(Number);
      return holds(numbers.slice(0, 3), numbers.slice(3));
    });
  const near = (vector, ...wanted) => vector.every((part, axis) => Math.abs(part - wanted[axis]) < 0.05);
  const canvas = page.locator("#current canvas");
  const { height } = await canvas.boundingBox();
  // Dragging to the right by half the height turns the scene a quarter that way, so the eye goes to its left.
  await drag(canvas, height / 2, 0);
  await camera((eye) => near(eye, -4, 0, 0));
  await page.mouse.wheel(0, -1000 * Math.LN2);
  await camera((eye) => near(eye, -2, 0, 0));
  await page.keyboard.down("Shift");
  await drag(canvas, 0, height / 4);
  await camera((eye, at) => near(eye, -2, 0, 0.27) && near(at, 0, 0, 0.27));
});

test("a file can be chosen, and an output that the manifest does not list shows", async (t) => {
  const files = { "twice.diderot": DOUBLER, "ramp.nrrd": imageOf("1 2"), "scans/other.nrrd": imageOf("5 6") };
  const manifest = 'program.twice = {}\nrun.twice = { program = "twice", args = ["-print", "log"], outputs = ["log"] }';
  const { page, sees, point } = await openPage(t, { ...files, "dbuild.toml": manifest });
  await point(0.1, 0);
  await sees(CAPTION, "(1, 0) = 4");
  await page.getByRole("combobox", { name: "scan" }).selectOption("scans/other.nrrd");
  await sees(CAPTION, "(1, 0) = 12");
  t.regex(await page.textContent("#command"), /-scan scans\/other\.nrrd/);
});

test("a volume's slices share their colours, bools have colours, and programs come and go", async (t) => {
  const { page, sees, point, colorAt, redrawn, workspace } = await openPage(t, { "volume.diderot": VOLUME });
  await point(0, 0.02);
  await sees(CAPTION, "(2, 2, 1) = 122");
  t.is((await colorAt(0, 0.02))[0], Math.round((255 * 122) / 234));
  await page.locator("#slices input").fill("2");
  await sees(CAPTION, "(2, 2, 2) = 222");
  t.is((await colorAt(0, 0.02))[0], Math.round((255 * 222) / 234));

  await redrawn(() => page.selectOption("#output", "lamps"));
  t.deepEqual(
    [await colorAt(-0.4, 0), await colorAt(0.4, 0)],
    [
      [255, 0, 255, 255],
      [0, 0, 255, 255],
    ],
  );
  await sees(CAPTION, "[false, false, true]");

  await page.selectOption("#output", "code");
  await page.selectOption("#plane", "y – z");
  await page.locator("#slices input").fill("4");
  await point(-0.02, 0);
  await sees(CAPTION, "(4, 1, 1) = 114");

  workspace.write({ "ramp.diderot": RAMP }).remove("volume.diderot");
  await sees("#printed", "note: plain");
  t.deepEqual(await page.locator("nav b").allTextContents(), ["ramp"]);
});

test("collections are points, dynamic sequences are lines, and snapshots are a film that holds still", async (t) => {
  const manifest = `program.walkers = { source = "walkers.diderot", snapshot = true }
    run.walk = { program = "walkers", args = ["-s", "2"], outputs = ["pos.nrrd"] }`;
  const { page, sees, box, point, colorAt } = await openPage(t, {
    "walkers.diderot": WALKERS,
    "dbuild.toml": manifest,
  });
  await sees(CAPTION, "3 points");
  // The film's frames reach from y = 0 to 4, which is 0.88 of the height.
  t.deepEqual(await colorAt(0, -0.44), [0xf7, 0x6d, 0x9b, 255]);
  await point(0, -0.44);
  await sees(CAPTION, "strand 1 = [1, 4]");

  await page.selectOption("#output", "trail");
  await page.selectOption("#channel", "strand number");
  await point(0, 0);
  await sees(CAPTION, "strand 1, point 2 = [1, 2]");
  await page.mouse.move(0, 0);
  await page.fill("#frame", "0");
  await sees(CAPTION, "3 lines, 3 points");
  t.deepEqual(await colorAt(0, 0.44), [0xf7, 0x6d, 0x9b, 255]);
  await page.fill("#frame", "1");
  await sees(CAPTION, "3 lines, 9 points");
  await point(0, 0);
  await sees(CAPTION, "strand 1, point 2 = [1, 2]");

  // Previous has the same step, also when the snapshots are now closer together.
  await page.mouse.move(0, 0);
  await page.check("#compare");
  await box("snapshots").fill("1");
  await page.waitForSelector('#frame[max="5"]');
  await sees("#previous figcaption", "3 lines, 9 points");
  t.is(await page.textContent("#step"), "step 2");
  await page.click("#play");
  await page.waitForFunction(() => document.getElementById("step").textContent === "step 0");
});

test("a point whose colour comes from NaN is magenta, and a stopped run's picture says that it is outdated", async (t) => {
  const source = WALKERS.replace("output vec2[] trail = {pos};", "output real age = sqrt(i - 1.5);")
    .replace("trail = trail @ pos;", "")
    .replace(">= 4", ">= 4 && walkers < 4");
  const { page, sees, box, colorAt } = await openPage(t, { "walkers.diderot": source });
  await sees(CAPTION, "3 points");
  t.deepEqual(await colorAt(0, 0), [255, 0, 255, 255]);
  await box("walkers").fill("4");
  await page.getByRole("button", { name: "Stop" }).click();
  await sees("#activity", "Stopped");
  t.is(await page.locator("#current.outdated, nav a.outdated").count(), 2);
});

test("a million points are sent to the graphics card once, and are thinned only while they turn", async (t) => {
  const { page, sees, box, point, redrawn } = await openPage(t, { "cloud.diderot": CLOUD });
  await point(0, 0);
  await sees(CAPTION, "strand 0 = [0.1, 0, 0]");
  await page.mouse.move(0, 0);
  await box("count").fill("1000000");
  await sees(CAPTION, "1000000 points");

  // The thumbnail draws them too, a little later.
  await page.waitForTimeout(1000);
  await page.evaluate(() => {
    window.calls = [];
    for (const name of ["bufferData", "drawElements"]) {
      const original = WebGL2RenderingContext.prototype[name];
      WebGL2RenderingContext.prototype[name] = function (...args) {
        window.calls.push(name === "drawElements" ? args[1] : name);
        return original.apply(this, args);
      };
    }
  });
  await point(0, 0);
  await page.mouse.down();
  await redrawn(() => point(0.1, 0));
  // The tests' browser draws on the CPU, which takes several frames for them all.
  const whileTurning = (await page.evaluate(() => window.calls.splice(0))).filter(Boolean);
  t.true(whileTurning.length > 0 && whileTurning.every((count) => count >= 1e4 && count < 1e6), String(whileTurning));
  await redrawn(() => page.mouse.up());
  t.deepEqual((await page.evaluate(() => window.calls)).filter(Boolean), [1e6]);
});
