// The preview page: keeps the server's latest word, and hands it to the parts of the page.

import type { BuildReport, Update, View } from "../protocol.ts";
import { listen, show } from "./api.ts";
import { byId } from "./dom.ts";
import { InputsPanel } from "./inputs.ts";
import { showBuild, showErrors, showStatus } from "./report.ts";
import { listViews, markSelected, updateEntry } from "./sidebar.ts";
import { Viewer } from "./viewer.ts";

const views = new Map<string, View>();
const viewer = new Viewer();
const inputs = new InputsPanel();
let listed: readonly string[] = [];
let selected: string | undefined;
let report: BuildReport | undefined;

/** The address's fragment names the view, so that it survives a reload. */
function select(): void {
  const named = listed.find((id) => `#${encodeURIComponent(id)}` === location.hash);
  const wanted = named ?? listed.find((id) => id === selected) ?? listed[0];
  if (wanted !== undefined && wanted !== selected) void show({ view: wanted });
  selected = wanted;
  markSelected(selected);
  showSelected();
}

function showSelected(): void {
  const view = views.get(selected ?? "");
  viewer.show(view);
  inputs.show(view);
  showErrors([...(report?.errors ?? []), ...(view?.error ? [view.error] : [])]);
  byId("printed").textContent = view?.printed ?? "";
  byId("notice").textContent = noticeFor(view);
}

function noticeFor(view: View | undefined): string {
  if (!view) return report?.ok ? "This workspace has no executable program to show." : "";
  return view.running && !view.result ? "Running… A program that never ends needs a step limit." : "";
}

function receive(update: Update): void {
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
      showBuild(update.building, report);
      showSelected();
      break;
    case "view":
      views.set(update.view.id, update.view);
      updateEntry(update.view);
      if (update.view.id === selected) showSelected();
      break;
  }
}

addEventListener("hashchange", select);
listen(receive, () => showStatus("failed", "dbuild watch has stopped. Start it again, and open its new address."));
