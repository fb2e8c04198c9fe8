// What the page says about the build: its state, its stages, and errors over the last good picture.

import type { BuildReport, View } from "../protocol.ts";
import { byId, changeDetector, element, formatDuration, setText } from "./dom.ts";

const errorsChanged = changeDetector();

export function showStatus(state: "busy" | "ok" | "failed", text: string): void {
  Object.assign(byId("status"), { textContent: text }).dataset.state = state;
}

export function showBuild({ state, ms, stages }: BuildReport): void {
  const running = stages.filter(({ outcome }) => outcome === "running");
  const doing = running.map(({ stage, name }) => `${stage} ${name}`).join(", ");
  if (state === "building") showStatus("busy", doing ? `Building: ${doing}` : "Building…");
  else showStatus(state, state === "ok" ? `Built in ${formatDuration(ms)}` : "The build failed");

  const longest = Math.max(1, ...stages.map(({ ms }) => ms));
  const rows = stages.map(({ stage, name, target = "", outcome, ms }) => {
    const bar = element("div");
    bar.style.width = `${(100 * ms) / longest}%`;
    const cells = [stage, name, target, outcome, ms > 0 ? formatDuration(ms) : "", bar];
    const row = element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
    row.dataset.outcome = outcome;
    return row;
  });
  const remark = stages.length === 0 && state !== "building" ? "Nothing had to run." : "";
  byId("stages").replaceChildren(...rows, element("tr", {}, element("td", { colSpan: 6 }, remark)));
}

/** The selected view's errors lie over its picture. Those of other steps, and warnings, stand below it. */
export function showMessages(report: BuildReport | undefined, view: View | undefined): void {
  const { problems = [], errors = [], warnings = [] } = report ?? {};
  const own = [...problems, ...(view?.errors ?? [])];
  const others = errors.filter((error) => !own.includes(error));
  if (!errorsChanged(own, others, warnings)) return;
  const blocks = own.map((error) => {
    const [headline, ...rest] = error.trimEnd().split("\n");
    return element("pre", {}, element("b", {}, headline), rest.map((line) => `\n${line}`).join(""));
  });
  byId("errors").replaceChildren(...blocks);
  setText(byId("other-errors"), others.join("\n"));
  setText(byId("warnings"), warnings.join("\n"));
  byId("messages").hidden = others.length + warnings.length === 0;
  const count = warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`;
  Object.assign(byId("warned"), { textContent: count, hidden: warnings.length === 0 });
}

/** The bar that says that the view is at work, with the button that stops it or runs it again. */
export function showActivity(view: View | undefined): void {
  const activity = view?.activity ?? "idle";
  const bar = byId("activity");
  bar.hidden = activity === "idle";
  bar.dataset.activity = activity;
  const texts = { waiting: "Waiting for the build…", running: "Running…", stopped: "Stopped", idle: "" };
  setText(bar.firstElementChild as HTMLElement, texts[activity]);
  setText(byId("stop"), activity === "stopped" ? "Run" : "Stop");
  byId("stop").hidden = activity === "waiting";
}
