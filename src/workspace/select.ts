// Picks the steps that the names on a command line stand for.

import type { Outcome, Selection } from "./model.ts";
import { suggestion } from "./shapes.ts";

interface Named {
  readonly name: string;
  readonly group: string;
}

/**
 * A name means every step or matrix of that name; `run.NAME` and its like mean only those of one kind.
 * No names mean everything but the tests.
 */
export function select(from: Selection, names: readonly string[]): Outcome<Selection> {
  const { programs, runs, commands, hosts, tests } = from;
  if (names.length === 0) return { ok: true, value: { programs, runs, commands, hosts, tests: [] } };

  const wanted = new Set(names);
  const unused = new Set(names);
  const pick = <T extends Named>(kind: string, steps: readonly T[]): T[] =>
    steps.filter(({ name, group }) => {
      const matches = [name, group, `${kind}.${name}`, `${kind}.${group}`].filter((alias) => wanted.has(alias));
      for (const match of matches) unused.delete(match);
      return matches.length > 0;
    });
  const value = {
    programs: pick("program", programs),
    runs: pick("run", runs),
    commands: pick("command", commands),
    hosts: pick("host", hosts),
    tests: pick("test", tests),
  };
  if (unused.size === 0) return { ok: true, value };

  const steps: readonly Named[] = [programs, runs, commands, hosts, tests].flat();
  const known = [...new Set(steps.flatMap(({ name, group }) => [group, name]))];
  const problems = [...unused].map((name) => ({ message: `nothing is named "${name}"${suggestion(name, known)}` }));
  return { ok: false, problems };
}
