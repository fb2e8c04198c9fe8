// Test results as the JUnit XML that CI systems show.

export interface TestCase {
  readonly name: string;
  readonly target: string;
  /** Zero if the run came from a cache. */
  readonly ms: number;
  /** A `failure` gave the wrong result; an `error` gave none. */
  readonly fault?: { readonly kind: "failure" | "error"; readonly text: string };
}

/** Tells a report of dbuild's from any other file. */
export const JUNIT_TEXT = /^<\?xml [^>]*>\n<testsuites name="dbuild" /;

export function junitReport(cases: readonly TestCase[]): string {
  const count = (kind: string): number => cases.filter(({ fault }) => fault?.kind === kind).length;
  const time = (ms: number): string => `time="${(ms / 1000).toFixed(3)}"`;
  const ms = cases.reduce((sum, each) => sum + each.ms, 0);
  const totals = `name="dbuild" tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" ${time(ms)}`;
  const elements = cases.map(({ name, target, ms, fault }) => {
    const start = `    <testcase name="${escaped(`${name} (${target})`)}" classname="${target}" ${time(ms)}`;
    if (fault === undefined) return `${start}/>`;
    const { kind, text } = fault;
    return `${start}>\n      <${kind} message="${escaped(text.split("\n")[0])}">${escaped(text)}</${kind}>\n    </testcase>`;
  });
  const opening = ['<?xml version="1.0" encoding="UTF-8"?>', `<testsuites ${totals}>`, `  <testsuite ${totals}>`];
  return [...opening, ...elements, "  </testsuite>", "</testsuites>", ""].join("\n");
}

/** XML has no way to write most control characters. */
function escaped(text: string): string {
  return text
    .replace(/(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
