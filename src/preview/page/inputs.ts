// The panel of controls for the selected view's inputs, and the command line that they add up to.

import type { View } from "../protocol.ts";
import { ask } from "./api.ts";
import { ControlFields } from "./control.ts";
import { byId, changeDetector, element, setText } from "./dom.ts";
import { LiveSettings } from "./settings.ts";

const COPIED_MS = 1200;

export class InputsPanel {
  readonly settings = new LiveSettings(() => this.#showValues());
  /** By the view and all that describes the control. Fields that stay keep their focus, and a drag. */
  #fields = new Map<string, ControlFields>();
  readonly #viewChanged = changeDetector();

  constructor() {
    const { settings } = this;
    byId("reset").onclick = () => {
      for (const fields of this.#fields.values()) fields.forgetTyped();
      void settings.set(Object.fromEntries(Object.keys(settings.view?.settings ?? {}).map((flag) => [flag, null])));
    };
    byId("keep").onclick = async () => {
      const { error, text } = await ask({ kind: "keep", view: settings.view?.id ?? "" });
      this.#showKept(error ? `Not kept: ${error}` : (text ?? ""), error !== undefined);
    };
    const copy = byId("copy");
    copy.onclick = async () => {
      await navigator.clipboard.writeText(settings.view?.commandLine ?? "");
      copy.textContent = "Copied";
      setTimeout(() => copy.replaceChildren("Copy"), COPIED_MS);
    };
  }

  show(view: View | undefined): void {
    this.settings.view = view;
    if (this.#viewChanged(view?.name)) this.#showKept("", false);
    const words = (view?.commandLine ?? "").split(" ");
    const spaced = words.flatMap((word) => [" ", element("span", {}, word)]).slice(1);
    if (byId("command").textContent !== view?.commandLine) byId("command").replaceChildren(...spaced);
    const sources = view?.commandLine ? "" : view?.follows.join(" and ");
    setText(
      byId("follows"),
      sources ? `It loads what ${sources} gives by a fixed name. Keep the changed inputs first.` : "",
    );
    const isUnchanged = Object.keys(view?.settings ?? {}).length === 0;
    for (const id of ["reset", "keep"]) byId<HTMLButtonElement>(id).disabled = isUnchanged;
    byId<HTMLButtonElement>("copy").disabled = !view?.commandLine;

    const before = this.#fields;
    const keyed = (view?.controls ?? []).map((control) => [JSON.stringify([view?.id, control]), control] as const);
    if (keyed.map(([key]) => key).join() !== [...before.keys()].join()) {
      this.#fields = new Map(
        keyed.map(([key, control]) => [key, before.get(key) ?? new ControlFields(control, this.settings)]),
      );
      byId("controls").replaceChildren(...[...this.#fields.values()].map(({ fieldset }) => fieldset));
    }
    this.#showValues();
  }

  #showValues(): void {
    for (const fields of this.#fields.values()) fields.show();
  }

  #showKept(text: string, isProblem: boolean): void {
    Object.assign(byId("kept"), { textContent: text, className: isProblem ? "problem" : "" });
  }
}
