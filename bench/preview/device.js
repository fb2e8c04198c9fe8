// The preview on a device, at 512 × 512. In place of a browser, a client speaks the page's protocol.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { median } from "../timing.js";
import { BENCH, ratioRow, row, Study, timeCommand, wallClock } from "./study.js";

const VIEW = "run.vr";
const DRAG_MS = 2000;
/** As a fast mouse reports its moves. */
const MOVE_MS = 4;

export async function measureDevice(target, wants, rounds) {
  const study = new Study(target, ["-size", "512"]);
  let socket;
  let [view, build] = [];
  const pictures = [];
  const ask = (request) => socket.send(JSON.stringify({ view: VIEW, ...request }));
  const until = async (condition) => {
    while (!condition()) {
      if (view?.errors.length > 0) throw new Error(view.errors.join("\n"));
      await sleep(5);
    }
  };
  const settled = () =>
    until(() => build?.state === "ok" && view.activity === "idle" && view.result?.isDraft === false);

  const drag = async () => {
    pictures.length = 0;
    for (const began = wallClock(); wallClock() - began < DRAG_MS; await sleep(MOVE_MS)) {
      const turn = (wallClock() - began) / 1000;
      ask({
        kind: "set",
        gesture: "drag",
        changes: { "-eye": [4.7 * Math.cos(turn), 4.7 * Math.sin(turn), 2.9].map(String) },
      });
    }
    const full = pictures.filter(({ stride }) => stride === 1);
    const perSecond = ({ length }) => ((1000 * length) / DRAG_MS).toFixed(0);
    const each = full.length > 0 ? `, each run taking ${median(full.map(({ ms }) => ms)).toFixed(1)} ms` : "";
    row(
      `full pictures a second while dragging, \`${target}\``,
      `${perSecond(full)}${each}; ${perSecond(pictures)} with coarse ones`,
      60,
    );
    ask({ kind: "set", gesture: "back", changes: { "-eye": null } });
    await sleep(200);
    await settled();
  };
  const timeSave = async (save) => {
    pictures.length = 0;
    const saved = await study.andRest(save);
    await settled();
    return pictures[0].at - pictures[0].ms - saved;
  };

  try {
    const address = new URL(await study.start());
    socket = new WebSocket(`ws://${address.host}/socket${address.search}`);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      // A picture's samples come just after the update that tells of it.
      if (typeof data !== "string" && pictures.length > 0) pictures.at(-1).at = wallClock();
      const update = typeof data === "string" ? JSON.parse(data) : {};
      if (update.kind === "build") build = update.report;
      if (update.kind !== "view") return;
      if (update.view.result?.serial !== view?.result?.serial)
        pictures.push({ ...update.view.result, at: wallClock() });
      view = update.view;
    };
    await until(() => view);
    await study.andRest(() => ask({ kind: "select" }));
    await settled();

    if (wants("drag")) await drag();
    if (wants("number")) {
      const numbers = [];
      for (let round = 0; round < rounds; round++) numbers.push(await timeSave(() => study.saveNumber()));
      row(`a saved number, \`${target}\``, `${median(numbers).toFixed(0)} ms`, "");
    }
    if (wants("code")) {
      const what = `saved code, \`${target}\`, over \`nvcc -c\` of the direct version`;
      await ratioRow(what, 0.4, rounds, compileDirect, () => timeSave(() => study.saveCode()));
    }

    const shown = await fetch(
      `${address.origin}/array${address.search}&id=${view.result.frames[0].outputs[0].array.id}`,
    );
    if (!study.isBuiltResult(Buffer.from(await shown.arrayBuffer()), view.commandLine)) {
      throw new Error("the last picture differs from the built program's");
    }
    row("the last picture is the built program's", "yes", "");
  } finally {
    socket?.close();
    await study.stop();
  }
}

function compileDirect() {
  const source = join(BENCH, "direct/shaded-vr.cpp");
  return timeCommand(["nvcc", "-std=c++17", "-O3", "-arch=native", "-x", "cu", "-c", source, "-o", "/dev/null"]);
}
