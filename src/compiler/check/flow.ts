// What is known at one point of a body: whether it can be reached, and which variables may still lack a value.

import type { Variable } from "../typed.ts";

export interface Flow {
  readonly reachable: boolean;
  readonly unassigned: ReadonlySet<Variable>;
}

export const ENTRY: Flow = { reachable: true, unassigned: new Set() };
export const UNREACHABLE: Flow = { reachable: false, unassigned: new Set() };

/** Where two paths meet. */
export function merge(a: Flow, b: Flow): Flow {
  if (!a.reachable || a === b) return b;
  if (!b.reachable) return a;
  return { reachable: true, unassigned: new Set([...a.unassigned, ...b.unassigned]) };
}

export function afterDeclaring(flow: Flow, variable: Variable): Flow {
  return flow.reachable ? { reachable: true, unassigned: new Set(flow.unassigned).add(variable) } : flow;
}

export function afterAssigning(flow: Flow, variable: Variable): Flow {
  if (!flow.unassigned.has(variable)) return flow;
  const unassigned = new Set(flow.unassigned);
  unassigned.delete(variable);
  return { reachable: true, unassigned };
}
