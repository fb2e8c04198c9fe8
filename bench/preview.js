// How long the preview takes from a change to its picture, with a volume of 256 MB loaded. The program's own run time
// is left out.
//
//     node bench/preview.js [page] [cuda] [opencl] [parallel]        (default: page)
//
// `page` measures in Chromium. A target's name measures without a browser, so it suits a machine that has only a GPU.

import { row } from "./preview/study.js";

row("What", "Median", "Goal");
row("---", "---", "---");
for (const part of process.argv.length > 2 ? process.argv.slice(2) : ["page"]) {
  if (part === "page") await (await import("./preview/page.js")).measurePage();
  else await (await import("./preview/device.js")).measureDevice(part);
}
