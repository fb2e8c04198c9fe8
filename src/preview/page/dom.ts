// Small helpers for the page. Text only ever enters it as text nodes, never as markup.

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Offers a choice, and returns what is chosen: `wanted`, or else the first. A choice of one is hidden. */
export function offer(select: HTMLSelectElement, choices: readonly string[], wanted: string | undefined): string {
  const same = select.length === choices.length && choices.every((choice, index) => select[index].label === choice);
  if (!same) select.replaceChildren(...choices.map((choice) => new Option(choice, choice)));
  select.value = wanted !== undefined && choices.includes(wanted) ? wanted : choices[0];
  (select.parentElement as HTMLElement).hidden = choices.length < 2;
  return select.value;
}

export function formatNumber(value: number, digits: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

export function formatDuration(ms: number): string {
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** Leaves equal text alone, so that a selection in it survives. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

/** Gives a function that says whether its arguments differ from those of the call before. */
export function changeDetector(): (...parts: unknown[]) => boolean {
  let last: string | undefined;
  return (...parts) => {
    const before = last;
    last = JSON.stringify(parts);
    return last !== before;
  };
}
