// The preview page: keeps the server's latest word, and hands it to the parts of the page.

import type { BuildReport, Update, View } from "../protocol.ts";
import { ask, connect } from "./api.ts";
import { byId, setText } from "./dom.ts";
import { InputsPanel } from "./inputs.ts";
import { showActivity, showBuild, showMessages, showStatus } from "./report.ts";
import { listViews, markSelected, updateEntry } from "./sidebar.ts";
import { Viewer } from "./viewer.ts";

const views = new Map<string, View>();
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
      views.set(update.view.id, update.view);
      updateEntry(update.view);
      if (update.view.id === selected) showSelected();
      break;
  }
}

/** The last picture can still be looked at and saved. */
function disconnected(): void {
  showStatus("failed", "dbuild watch has stopped. Start it again, and open its new address.");
  for (const view of views.values()) receive({ kind: "view", view: { ...view, activity: "idle" } });
  for (const live of document.querySelectorAll(".live")) live.toggleAttribute("disabled", true);
}

byId("stop").onclick = () => {
  const view = views.get(selected ?? "");
  if (view) void ask({ kind: view.activity === "stopped" ? "run" : "stop", view: view.id });
};
addEventListener("hashchange", select);
connect(receive, disconnected);
