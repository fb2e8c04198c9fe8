// How long the preview takes from a change to its picture, with a volume of 256 MB loaded. The program's own run time
// is left out.
//
//     node bench/preview.js [control] [number] [code] [first] [turn]           (default: all)
//     node bench/preview.js --target cuda [drag] [number] [code]
//
// The first form measures `parallel` in Chromium. The second needs no browser, so it suits a machine that has only a GPU.
// `--rounds N` sets the number of saves. With DBUILD_CACHE_DIR, the runtime is not compiled anew for each call.

import { parseArgs } from "node:util";
import { row } from "./preview/study.js";

const { values, positionals } = parseArgs({
  options: { target: { type: "string" }, rounds: { type: "string", default: "7" } },
  allowPositionals: true,
});
const wants = (part) => positionals.length === 0 || positionals.includes(part);
const rounds = Number(values.rounds);

row("What", "Median", "Goal");
row("---", "---", "---");
if (values.target) await (await import("./preview/device.js")).measureDevice(values.target, wants, rounds);
else await (await import("./preview/page.js")).measurePage(wants, rounds);
