// `dbuild doctor`: shows the toolchains and devices, which targets can build and run, and how to get the rest.

import { Command } from "commander";
import { cacheDirectory } from "../../../cache/location.ts";
import { describeError } from "../../engine/errors.ts";
import { readEnvironment } from "../../toolchain/environment.ts";
import type { Finding } from "../../toolchain/examine.ts";
import { version } from "../../version.ts";
import { withStore } from "../engine-setup.ts";
import { exiting, withExample } from "../flags.ts";
import { paletteOf } from "../terminal/style.ts";

export function doctorCommand(): Command {
  const command = new Command("doctor")
    .description("show the toolchains and devices, which targets can build and run, and how to get the rest")
    .option("--json", "print one line of JSON");
  return withExample(command, "dbuild doctor", "CXX=clang++ dbuild doctor").action(exiting(doctor));
}

/** The exit status is 1 only if no target at all can be built. */
async function doctor({ json }: { json?: boolean }): Promise<number> {
  const { examine } = await import("../../toolchain/examine.ts");
  const { tools, formats, devices, targets } = await examine(readEnvironment());
  const own = { name: "dbuild", ok: true, text: `${version()}, on Node.js ${process.versions.node}` };
  const cache = await examineCache();
  const ok = cache.ok && targets.some(({ builds }) => builds);
  if (json) {
    console.log(JSON.stringify({ ok, tools: [own, cache, ...tools], formats, devices, targets }));
    return ok ? 0 : 1;
  }

  const verdicts = targets.map(({ name, builds, runs, needs }) => {
    const text = runs
      ? "can build and run"
      : `${builds ? "can build, but not run" : "cannot build"}: it needs ${needs}`;
    return { name, ok: runs, text };
  });
  const { bold, green, yellow } = paletteOf(process.stdout);
  const row = ({ name, ok, text }: Finding): string =>
    `  ${ok ? green("ok") : yellow("no")}  ${name.padEnd(14)}${text}\n`;
  const sections = Object.entries({
    Tools: [own, cache, ...tools],
    "File formats": formats,
    Devices: devices,
    Targets: verdicts,
  });
  process.stdout.write(sections.map(([title, rows]) => `${bold(title)}\n${rows.map(row).join("")}`).join("\n"));
  return ok ? 0 : 1;
}

async function examineCache(): Promise<Finding> {
  const folder = cacheDirectory(process.env);
  try {
    await withStore(() => undefined);
    return { name: "cache", ok: true, text: folder };
  } catch (error) {
    return { name: "cache", ok: false, text: describeError(error, folder) };
  }
}
