// What the page says about the build: its state, its stages, and errors over the last good picture.

import type { BuildReport } from "../protocol.ts";
import { byId, element, formatDuration } from "./dom.ts";

const MAX_STAGES = 200;

export function showStatus(state: "busy" | "ok" | "failed", text: string): void {
  Object.assign(byId("status"), { textContent: text }).dataset.state = state;
}

export function showBuild(building: boolean, report: BuildReport | undefined): void {
  if (building || !report) {
    showStatus("busy", "Building…");
    return;
  }
  showStatus(report.ok ? "ok" : "failed", report.ok ? `Built in ${formatDuration(report.ms)}` : "The build failed");

  const stages = report.stages.slice(0, MAX_STAGES);
  const longest = Math.max(1, ...stages.map(({ ms }) => ms));
  const rows = stages.map(({ stage, name, target = "", outcome, ms }) => {
    const bar = element("div");
    bar.style.width = `${(100 * ms) / longest}%`;
    const cells = [stage, name, target, outcome, ms > 0 ? formatDuration(ms) : "", bar].map((cell) =>
      element("td", {}, cell),
    );
    const row = element("tr", {}, ...cells);
    row.dataset.outcome = outcome;
    return row;
  });
  const more = report.stages.length - stages.length;
  const remark = stages.length === 0 ? "Nothing had to run." : more > 0 ? `… and ${more} more` : "";
  byId("stages").replaceChildren(...rows, element("tr", {}, element("td", { colSpan: 6 }, remark)));
  byId("warnings").textContent = report.warnings.join("\n");
}

export function showErrors(errors: readonly string[]): void {
  const blocks = errors.map((error) => {
    const [headline, ...rest] = error.trimEnd().split("\n");
    return element("pre", {}, element("b", {}, headline), rest.map((line) => `\n${line}`).join(""));
  });
  byId("errors").replaceChildren(...blocks);
}
