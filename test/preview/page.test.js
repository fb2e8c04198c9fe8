// The preview's page in Chromium. With DBUILD_TEST_SCREENSHOTS set to a folder, each test leaves a picture there.

import { join } from "node:path";
import ava from "ava";
import { launchChromium } from "../support/browser.js";
import { findTool, PATIENCE_MS, testWith } from "../support/servers.js";
import { FLAG, RAMP, startPreview, VOLUME, WALKERS } from "./rig.js";

const test = testWith("chromium");
let launched;
ava.after.always(async () => (await launched)?.close());

async function openPage(t, files) {
  launched ??= launchChromium(findTool("chromium"));
  const preview = await startPreview(t, files);
  const page = await (await launched).newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => t.fail(error.stack));
  page.on("request", (request) => request.url().startsWith(`${preview.address.origin}/`) || t.fail(request.url()));
  t.teardown(async () => {
    const folder = process.env.DBUILD_TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${t.title.slice(0, 40)}.png`) });
    await page.close();
  });
  await page.goto(preview.address.href);
  await page.waitForSelector('#current[data-serial]:not([data-serial=""])');

  const sees = (selector, text) => page.locator(selector).filter({ hasText: text }).waitFor();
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
  return { ...preview, page, sees, point, colorAt, redrawn };
}

const CAPTION = "#current figcaption";
const RAMP_RUN = `[program.ramp]
source = "ramp.diderot"
[run.picture]
program = "ramp"
args = ["-gain", "1", "-o", "ramp.nrrd"]
outputs = ["ramp.nrrd"]
`;

test("a grey picture has a range, a colour map, zoom, and the value under the pointer", async (t) => {
  const { page, sees, point, colorAt, redrawn } = await openPage(t, { "ramp.diderot": RAMP, "dbuild.toml": RAMP_RUN });
  await point(0.02, 0.02);
  await sees(CAPTION, "(4, 2) = 24");
  const grey = Math.round((255 * 24) / 37);
  t.deepEqual(await colorAt(0.02, 0.02), [grey, grey, grey, 255]);

  await redrawn(() => page.fill("#high", "24"));
  t.deepEqual(await colorAt(0.02, 0.02), [255, 255, 255, 255]);
  await redrawn(() => page.selectOption("#colormap", "viridis"));
  t.deepEqual(await colorAt(0.02, 0.02), [0xfd, 0xe7, 0x25, 255]);

  await point(0.02, 0.02);
  await redrawn(() => page.mouse.wheel(0, -2000));
  await point(0.4, 0.4);
  await sees(CAPTION, "(4, 2) = 24");
});

test("controls rerun the program without a build, and add up to a command line", async (t) => {
  const files = { "ramp.diderot": RAMP, "dbuild.toml": RAMP_RUN };
  const { page, sees, point, watch, workspace } = await openPage(t, files);
  await watch.until(({ stdout }) => stdout.includes("built in"));
  const [log, output] = [watch.stdout, workspace.read("ramp.nrrd", "hex")];
  await sees("#controls", "how <b>steep</b> it is");

  await page.getByRole("slider", { name: "gain" }).fill("2");
  await page.getByRole("spinbutton", { name: "slope 1" }).fill("100");
  await page.getByRole("checkbox", { name: "flip" }).check();
  await page.getByRole("textbox", { name: "note" }).fill("<img src=x>");
  await sees("#printed", "note: <img src=x>");
  await point(0.02, 0.02);
  await sees(CAPTION, "(4, 2) = -408");
  t.is(await page.locator("#printed img, #controls b").count(), 0);
  t.deepEqual([watch.stdout, workspace.read("ramp.nrrd", "hex")], [log, output]);

  // The button says so only for a moment, which polling could miss.
  const said = await page.evaluateHandle(() => {
    const button = document.getElementById("copy");
    const watch = (resolve) => new MutationObserver(() => resolve(button.textContent));
    return { text: new Promise((resolve) => watch(resolve).observe(button, { childList: true })) };
  });
  await page.click("#copy");
  t.is(await said.evaluate(({ text }) => text), "Copied");
  const command = "build/parallel/ramp -o ramp.nrrd -gain 2 -slope 1 100 -flip true -note '<img src=x>'";
  t.is(await page.evaluate(() => navigator.clipboard.readText()), command);

  await page.click("#reset");
  await point(0.02, 0.02);
  await sees(CAPTION, "(4, 2) = 24");
});

test("a save shows its stages and its result beside the previous one, and an error lies over the picture", async (t) => {
  const files = { "ramp.diderot": RAMP, "dbuild.toml": RAMP_RUN };
  const { page, sees, point, colorAt, workspace } = await openPage(t, files);
  await page.check("#compare");
  await sees("#previous figcaption", "no previous result");
  await point(0.02, 0.02);
  // A text that no earlier test has built, so that the stages run and have times.
  workspace.write({ "ramp.diderot": RAMP.replace('"plain"', `"${Date.now()}"`).replace("row];", "row] + 1000;") });
  await sees(CAPTION, "(4, 2) = 1024");
  await sees("#previous figcaption", "(4, 2) = 24");
  await sees("#stages", /parse\s*ramp.*run\s*picture\s*parallel\s*ran\s*\d+/);

  const color = await colorAt(0.02, 0.02);
  workspace.edit("ramp.diderot", "+ 1000;", "+ gian; // <script>");
  await sees("#errors", /ramp\.diderot:8:\d+: error: .*gian.*\n.*<script>\n *\^/);
  await sees("#status", "failed");
  t.deepEqual(await colorAt(0.02, 0.02), color);

  workspace.write({ "ramp.diderot": RAMP, "dbuild.toml": `${RAMP_RUN}outptus = []` });
  await sees("#errors", /dbuild\.toml:7:1: error/);
  workspace.write({ "dbuild.toml": RAMP_RUN });
  await page.locator("#errors").waitFor({ state: "hidden" });
  await sees(CAPTION, "(4, 2) = 24");
});

test("an RGBA picture from a PNG file keeps its colours, also where it is transparent", async (t) => {
  const manifest = `program.flag.source = "flag.diderot"
    run.flag = { program = "flag", args = ["-o", "flag.png"], outputs = ["flag.png"] }`;
  const { page, sees, point, colorAt, redrawn } = await openPage(t, { "flag.diderot": FLAG, "dbuild.toml": manifest });
  t.deepEqual(await colorAt(-0.2, 0.2), [255, 0, 0, 255]);
  t.true((await colorAt(0.2, 0.2))[1] < 64);
  await point(0.2, 0.2);
  await sees(CAPTION, "(1, 1) = [0, 1, 0, 0]");
  await redrawn(() => page.selectOption("#channel", "component 1"));
  t.deepEqual(await colorAt(0.2, 0.2), [255, 255, 255, 255]);
});

test("a volume is shown in slices, and programs come and go with their files", async (t) => {
  const { page, sees, point, workspace } = await openPage(t, { "volume.diderot": VOLUME });
  await point(0, 0.02);
  await sees(CAPTION, "(2, 2, 1) = 122");
  await page.locator("#slices input").fill("2");
  await sees(CAPTION, "(2, 2, 2) = 222");
  await page.selectOption("#plane", "y – z");
  await page.locator("#slices input").fill("4");
  await point(-0.02, 0);
  await sees(CAPTION, "(4, 1, 1) = 114");

  workspace.write({ "flag.diderot": FLAG }).remove("volume.diderot");
  await sees(CAPTION, "[1, 0, 0, 1]");
  t.deepEqual(await page.locator("nav a").allTextContents(), ["flag"]);
});

test("collections are points, dynamic sequences are lines, and snapshots are a film", async (t) => {
  const manifest = `program.walkers = { source = "walkers.diderot", snapshot = true }
    run.walk = { program = "walkers", args = ["-s", "2"], outputs = ["pos.nrrd"] }`;
  const { page, sees, point, colorAt } = await openPage(t, { "walkers.diderot": WALKERS, "dbuild.toml": manifest });
  await sees(CAPTION, "3 points");
  t.deepEqual(await colorAt(0, 0), [0xf7, 0x6d, 0x9b, 255]);
  await point(0, 0);
  await sees(CAPTION, "strand 1 = [1, 4]");

  await page.selectOption("#output", "trail");
  await point(0, 0);
  await sees(CAPTION, "strand 1, point 2 = [1, 2]");
  t.not((await colorAt(0, 0.1))[3], 0);
  await page.mouse.move(0, 0);
  await page.fill("#frame", "1");
  await sees("#step", "step 2");
  await sees(CAPTION, "3 lines, 9 points");
  await page.click("#play");
  await page.waitForFunction(() => document.getElementById("step").textContent === "step 0");
});
