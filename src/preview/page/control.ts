// The fields for one input of the program. They show the value in force, or else say what is wrong with what was typed.

import type { Control, SliderRange } from "../protocol.ts";
import { isTrue, problemWith } from "../words.ts";
import { ask } from "./api.ts";
import { changeDetector, element, setText } from "./dom.ts";
import type { LiveSettings } from "./settings.ts";
import { defaultRange, stepOf } from "./slider-range.ts";

/** Longer values, such as matrices, get a box for each number but no sliders. */
const MAX_SLIDERS = 4;
const COLOR_NAME = /colou?r|rgb|tint|albedo|paint/i;

export class ControlFields {
  readonly fieldset: HTMLFieldSetElement;
  readonly #problem = element("p", { className: "problem", role: "alert" });
  /** Each brings some fields in line with the words that are to be shown. */
  readonly #showers: ((words: readonly string[]) => void)[] = [];
  /** By component, what was typed and is not in force: it is wrong, or others of its components are still empty. */
  readonly #typed = new Map<number, string>();
  readonly #valueChanged = changeDetector();
  #refusal = "";

  constructor(
    private readonly control: Control,
    private readonly settings: LiveSettings,
  ) {
    const { label, description, kind, width } = control;
    const reset = element(
      "button",
      { className: "reset", title: `Put ${label} back`, ariaLabel: `Reset ${label}` },
      "↺",
    );
    reset.onclick = () => this.#send(null);
    const legend = element("legend", {}, element("span", {}, label), reset);
    this.fieldset = element("fieldset", {}, legend, element("p", {}, description));
    const hasSliders = ["int", "count", "real"].includes(kind) && width <= MAX_SLIDERS;
    if (hasSliders) this.#addRangeEditor(legend);
    if (kind === "real" && (width === 3 || width === 4) && COLOR_NAME.test(`${label} ${description}`)) {
      legend.append(this.#colorPicker());
    }
    for (let index = 0; index < width; index++) {
      const fields = [...(hasSliders ? [this.#slider(index)] : []), this.#field(index)];
      for (const field of fields) field.ariaLabel = width === 1 ? label : `${label} ${index}`;
      const sharesRow = width > MAX_SLIDERS && index % (width % 3 === 0 ? 3 : 4) > 0;
      if (sharesRow) this.fieldset.lastElementChild?.append(...fields);
      else this.fieldset.append(element("div", {}, ...fields));
    }
    this.fieldset.append(this.#problem);
  }

  show(): void {
    const { control } = this;
    const inForce = this.settings.wordsOf(control);
    // A new value, from another tab or from the source, replaces what was half typed.
    if (this.#valueChanged(inForce)) this.forgetTyped();
    const words = this.#words();
    for (const show of this.#showers) show(words);
    const wrong = [...this.#typed.values()].map((word) => problemWith(control, word)).find(Boolean);
    const stillInForce = wrong && inForce ? `; ${inForce.join(" ")} is still in force` : "";
    setText(this.#problem, wrong ? wrong + stillInForce : this.#refusal || (inForce ? "" : "it needs a value"));
    this.fieldset.classList.toggle("changed", `${inForce}` !== `${control.initial}`);
  }

  forgetTyped(): void {
    this.#typed.clear();
  }

  #words(): string[] {
    const inForce = this.settings.wordsOf(this.control);
    return Array.from({ length: this.control.width }, (_, index) => this.#typed.get(index) ?? inForce?.[index] ?? "");
  }

  #edit(index: number, word: string): void {
    this.#typed.set(index, word);
    // A switch that was never touched is off.
    const words = this.#words().map((each) => (this.control.kind === "bool" ? String(isTrue(each)) : each));
    if (words.some((each) => problemWith(this.control, each))) this.show();
    else void this.#send(words);
  }

  async #send(words: readonly string[] | null): Promise<void> {
    this.forgetTyped();
    this.#refusal = (await this.settings.set({ [this.control.flag]: words })) ?? "";
    this.show();
  }

  #field(index: number): HTMLElement {
    const { kind } = this.control;
    if (kind === "file") return this.#fileChoice();
    if (kind === "bool") {
      const toggle = element("input", { type: "checkbox", className: "switch" });
      toggle.onchange = () => this.#edit(index, String(toggle.checked));
      this.#showers.push((words) =>
        Object.assign(toggle, { checked: isTrue(words[index]), indeterminate: !words[index] }),
      );
      return toggle;
    }
    // A box of the type "number" would hide what was typed whenever the browser does not take it for one.
    const box = element("input", { type: "text", className: kind === "string" ? "" : "number", spellcheck: false });
    const wordInBox = (): string => (kind === "string" ? box.value : box.value.trim());
    box.oninput = () => this.#edit(index, wordInBox());
    this.#showers.push((words) => {
      if (wordInBox() !== words[index]) box.value = words[index];
      box.ariaInvalid = String(this.#typed.has(index) && problemWith(this.control, words[index]) !== undefined);
    });
    return box;
  }

  #range(): SliderRange {
    return (
      this.settings.view?.sliderRanges[this.control.flag] ??
      defaultRange(this.control, COLOR_NAME.test(this.control.label))
    );
  }

  #slider(index: number): HTMLInputElement {
    const slider = element("input", { type: "range" });
    slider.oninput = () => this.#edit(index, slider.value);
    // A value beyond the range widens it for good, so that the range does not shrink under the hand that drags.
    let reached: number[] = [];
    const [rangeChanged, scaleChanged] = [changeDetector(), changeDetector()];
    this.#showers.push((words) => {
      const value = problemWith(this.control, words[index]) ? Number.NaN : Number(words[index]);
      if (rangeChanged(this.#range())) reached = [...this.#range()];
      if (Number.isFinite(value)) reached = [Math.min(reached[0], value), Math.max(reached[1], value)];
      const step = stepOf(this.control, reached[1] - reached[0]);
      const min = Number((Math.floor(reached[0] / step + 1e-9) * step).toPrecision(15));
      // Even an equal value makes the browser lay out and paint the slider again.
      const scale = { min: String(min), max: String(reached[1]), step: String(step) };
      if (scaleChanged(scale)) Object.assign(slider, scale);
      if (Number.isFinite(value) && slider.valueAsNumber !== value) slider.value = String(value);
    });
    return slider;
  }

  #addRangeEditor(legend: HTMLElement): void {
    const { flag, label } = this.control;
    const ends = ["from", "to"].map((end) =>
      element("input", { type: "number", step: "any", className: "number", ariaLabel: `${label} slider ${end}` }),
    );
    const row = element("div", { className: "range", hidden: true }, "Slider from", ends[0], "to", ends[1]);
    const toggle = element("button", { title: "Set the slider's range", ariaLabel: `Range of ${label}` }, "↔");
    toggle.onclick = () => row.toggleAttribute("hidden");
    row.onchange = () => {
      const [low, high] = ends.map((end) => end.valueAsNumber);
      ends[1].ariaInvalid = String(!(low < high));
      const view = this.settings.view?.id;
      if (view && low < high) void ask({ kind: "range", view, flag, range: [low, high] });
    };
    const rangeChanged = changeDetector();
    this.#showers.push(() => {
      if (!rangeChanged(this.#range())) return;
      for (const [at, end] of ends.entries()) if (end !== document.activeElement) end.value = String(this.#range()[at]);
    });
    legend.append(toggle);
    this.fieldset.append(row);
  }

  #colorPicker(): HTMLInputElement {
    const picker = element("input", { type: "color", ariaLabel: `${this.control.label} colour` });
    picker.oninput = () => {
      const parts = [1, 3, 5].map((at) => Number.parseInt(picker.value.slice(at, at + 2), 16) / 255);
      const opacity = this.#words()
        .slice(3)
        .map((word) => word || "1");
      void this.#send([...parts.map((part) => String(Number(part.toFixed(3)))), ...opacity]);
    };
    this.#showers.push((words) => {
      const bytes = words.slice(0, 3).map((word) => Math.round(255 * Math.max(0, Math.min(1, Number(word) || 0))));
      picker.value = `#${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
    });
    return picker;
  }

  #fileChoice(): HTMLSelectElement {
    const select = element("select");
    const { initial } = this.control;
    const listChanged = changeDetector();
    let files: readonly string[] = [];
    const list = async (): Promise<void> => {
      const { files: found = [] } = await ask({ kind: "files", view: this.settings.view?.id ?? "" });
      // Another subject's file of the same format needs the same choices, such as the order of a tensor's components.
      const [, ending, choices = ""] = /(\.\w+)(#\w+=.*)$/.exec(initial?.[0] ?? "") ?? [];
      files = found.map((name) => (ending && name.endsWith(ending) ? name + choices : name));
      this.show();
    };
    select.onpointerenter = select.onfocus = list;
    void list();
    select.onchange = () => this.#send(select.value === initial?.[0] ? null : [select.value]);
    this.#showers.push(([word]) => {
      const names = [...new Set([...(initial ?? []), word, ...files])];
      const blank = initial ? "as written in the source" : "choose a file";
      if (listChanged(names)) select.replaceChildren(...names.map((name) => new Option(name || blank, name)));
      select.value = word;
    });
    return select;
  }
}
