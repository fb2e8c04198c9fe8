// The preview page: keeps the server's latest word, and hands it to the parts of the page.

import type { BuildReport, Update, View } from "../protocol.ts";
import { ask, connect } from "./api.ts";
import { byId, setText } from "./dom.ts";
import { InputsPanel } from "./inputs.ts";
import { showActivity, showBuild, showMessages, showStatus } from "./report.ts";
import { listViews, markSelected, updateEntry } from "./sidebar.ts";
import { Viewer } from "./viewer.ts";

const BUSY_DELAY_MS = 300;

const views = new Map<string, View>();
const heldBack = new Map<string, { readonly view: View; readonly timer: number }>();
const inputs = new InputsPanel();
const viewer = new Viewer(inputs.settings);
let listed: readonly string[] = [];
let selected: string | undefined;
let report: BuildReport | undefined;

/** The address's fragment names the view, so that it survives a reload. */
function select(): void {
  const named = listed.find((id) => `#${encodeURIComponent(id)}` === location.hash);
  // Keeping the settings of a program that had no run gives it one.
  const former = [selected, selected?.replace(/^program/, "run")].find((id) => id && listed.includes(id));
  const wanted = named ?? former ?? listed[0];
  if (wanted !== undefined && wanted !== selected) void ask({ kind: "select", view: wanted });
  selected = wanted;
  markSelected(selected);
  showSelected();
}

function showSelected(): void {
  const view = views.get(selected ?? "");
  viewer.show(view);
  inputs.show(view);
  showActivity(view);
  byId("current").classList.toggle("outdated", view?.isOutdated ?? false);
  showMessages(report, view);
  setText(byId("printed"), view?.printed ?? "");
  setText(byId("notice"), noticeFor(view));
}

function noticeFor(view: View | undefined): string {
  if (!view) return report?.state === "ok" ? "This workspace has no executable program to show." : "";
  return view.activity === "running" && !view.result
    ? "No result yet. A program that never ends needs a step limit."
    : "";
}

function receive(update: Exclude<Update, { kind: "reply" }>): void {
  switch (update.kind) {
    case "workspace":
      listed = update.views;
      for (const id of views.keys()) if (!listed.includes(id)) views.delete(id);
      byId("workspace").textContent = update.name;
      document.title = `${update.name} – dbuild`;
      listViews(listed.flatMap((id) => views.get(id) ?? []));
      select();
      break;
    case "build":
      report = update.report;
      showBuild(report);
      showSelected();
      break;
    case "view":
      receiveView(update.view);
      break;
  }
}

/** That a view is at work shows only after a while, so that quick runs do not make the page flicker. */
function receiveView(view: View): void {
  const isAtWork = (each?: View): boolean => each?.activity === "running" || each?.activity === "waiting";
  const held = heldBack.get(view.id);
  if (isAtWork(view) && views.get(view.id)?.activity === "idle") {
    const release = (): void => {
      const latest = heldBack.get(view.id)?.view ?? view;
      heldBack.delete(view.id);
      showView(latest);
    };
    heldBack.set(view.id, { view, timer: held?.timer ?? setTimeout(release, BUSY_DELAY_MS) });
    showView({ ...view, activity: "idle", isOutdated: false });
  } else {
    clearTimeout(held?.timer);
    heldBack.delete(view.id);
    showView(view);
  }
}

function showView(view: View): void {
  views.set(view.id, view);
  updateEntry(view);
  if (view.id === selected) showSelected();
}

/** The last picture can still be looked at and saved. */
function disconnected(): void {
  showStatus("failed", "dbuild watch has stopped. Start it again, and open its new address.");
  for (const view of views.values()) receiveView({ ...view, activity: "idle" });
  for (const live of document.querySelectorAll(".live")) live.toggleAttribute("disabled", true);
}

byId("stop").onclick = () => {
  const view = views.get(selected ?? "");
  if (view) void ask({ kind: view.activity === "stopped" ? "run" : "stop", view: view.id });
};
addEventListener("hashchange", select);
connect(receive, disconnected);
