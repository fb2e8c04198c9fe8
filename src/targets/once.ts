// Keeps what is known of a program, since each generated file asks for it again.

import type { Program } from "../ir/program.ts";

export function oncePerProgram<T>(find: (program: Program) => T): (program: Program) => T {
  const known = new WeakMap<Program, T>();
  return (program) => {
    const found = known.get(program) ?? find(program);
    known.set(program, found);
    return found;
  };
}
