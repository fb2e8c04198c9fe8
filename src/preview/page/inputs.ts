// The panel of controls for the selected view's inputs, and the command line that they add up to.

import type { Control, View } from "../protocol.ts";
import { show } from "./api.ts";
import { byId, element } from "./dom.ts";

/** Longer values, such as matrices, get a box for each number but no sliders. */
const MAX_SLIDERS = 4;
const TRUE_WORD = /^(true|yes|on|t|y|1)$/i;

type Edit = (word: string) => void;

export class InputsPanel {
  #view?: View;
  /** While the panel stands, it is ahead of the server, whose settings are therefore read only to build it. */
  #settings: Record<string, readonly string[]> = {};
  #builtFor = "";

  constructor() {
    byId("reset").onclick = () => {
      this.#build({});
      this.#send();
    };
    const copy = byId("copy");
    copy.onclick = async () => {
      await navigator.clipboard.writeText(this.#view?.commandLine ?? "");
      copy.textContent = "Copied";
      setTimeout(() => copy.replaceChildren("Copy"), 1200);
    };
  }

  show(view: View | undefined): void {
    this.#view = view;
    byId("command").textContent = view?.commandLine ?? "";
    byId<HTMLButtonElement>("reset").disabled = Object.keys(view?.settings ?? {}).length === 0;
    byId<HTMLButtonElement>("copy").disabled = !view;
    const shape = JSON.stringify([view?.id, view?.controls]);
    if (shape !== this.#builtFor) this.#build({ ...view?.settings });
    this.#builtFor = shape;
  }

  #build(settings: Record<string, readonly string[]>): void {
    this.#settings = settings;
    byId("controls").replaceChildren(...(this.#view?.controls ?? []).map((control) => this.#fieldset(control)));
  }

  #send(): void {
    if (this.#view) void show({ view: this.#view.id, settings: this.#settings });
  }

  #fieldset(control: Control): HTMLFieldSetElement {
    const { flag, label, description, kind, count, initial } = control;
    const blank = { bool: "false", int: "0", real: "0", string: "", file: "" }[kind];
    let words = this.#settings[flag] ?? initial ?? Array<string>(count).fill(blank);
    const fieldset = element("fieldset", {}, element("legend", {}, label), element("p", {}, description));
    const mark = () => fieldset.classList.toggle("changed", flag in this.#settings && `${words}` !== `${initial}`);
    mark();

    for (const [index, word] of words.entries()) {
      const edit: Edit = (edited) => {
        words = words.with(index, edited);
        this.#settings = { ...this.#settings, [flag]: words };
        mark();
        this.#send();
      };
      const inputs = inputsFor(control, word, edit);
      for (const input of inputs) input.ariaLabel = count === 1 ? label : `${label} ${index}`;
      const sharesRow = count > MAX_SLIDERS && index % (count % 3 === 0 ? 3 : 4) > 0;
      if (sharesRow) fieldset.lastElementChild?.append(...inputs);
      else fieldset.append(element("div", {}, ...inputs));
    }
    return fieldset;
  }
}

function inputsFor(control: Control, word: string, edit: Edit): HTMLInputElement[] {
  if (control.kind === "bool") {
    const toggle = element("input", { type: "checkbox", className: "switch", checked: TRUE_WORD.test(word) });
    toggle.onchange = () => edit(String(toggle.checked));
    return [toggle];
  }
  if (control.kind === "string" || control.kind === "file") {
    const text = element("input", { type: "text", value: word, disabled: control.kind === "file" });
    text.oninput = () => edit(text.value);
    return [text];
  }

  const whole = control.kind === "int";
  const box = element("input", { type: "number", step: whole ? "1" : "any", value: word, placeholder: word });
  const slider = element("input", { type: "range", ...sliderRange(control) });
  const follow = (): void => {
    slider.min = String(Math.min(Number(slider.min), Number(box.value)));
    slider.max = String(Math.max(Number(slider.max), Number(box.value)));
    slider.value = box.value;
  };
  follow();
  box.oninput = () => {
    if (box.value === "" || !box.validity.valid) return;
    follow();
    edit(whole && /\D/.test(box.value) ? String(box.valueAsNumber) : box.value);
  };
  slider.oninput = () => {
    box.value = slider.value;
    edit(slider.value);
  };
  return control.count > MAX_SLIDERS ? [box] : [slider, box];
}

/** Programs declare no ranges, so a slider reaches to about twice the initial value. Typing a number widens it. */
function sliderRange({ kind, initial = [], flag }: Control): Pick<HTMLInputElement, "min" | "max" | "step"> {
  const numbers = initial.map(Number).filter(Number.isFinite);
  const largest = Math.max(0, ...numbers.map(Math.abs));
  const signed = numbers.some((number) => number < 0) || (kind === "real" && largest === 0);
  const builtIn = flag.startsWith("--");
  const reach = kind === "int" ? Math.max(2 * largest, builtIn ? 100 : 10) : Number((2 * largest || 1).toPrecision(1));
  const step = kind === "int" ? 1 : Number(`1e${Math.floor(Math.log10(reach)) - 2}`);
  return { min: String(signed ? -reach : 0), max: String(reach), step: String(step) };
}
