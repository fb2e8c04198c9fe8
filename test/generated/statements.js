// Makes random statements. Each is `{ text, run }`, where `run(frame)` gives nothing, or how the body was left.

import { domainOf, expression } from "./expressions.js";
import { COMPOUND, clamp, show, TENSORS } from "./operations.js";

/** Marks the places where a statement could be added. */
export const GAP = "/*gap*/";

/** Keeps what is stored small, so that rounding errors do not grow from step to step. */
export function bounded(scope, type, depth) {
  const { text, run } = expression(scope, type, depth);
  if (TENSORS.includes(type)) return { text: `clamp(-4, 4, ${text})`, run: (frame) => clamp(run(frame), 4) };
  return type === "int" ? { text: `${text} % 50`, run: (frame) => (run(frame) % 50) | 0 } : { text, run };
}

export function assignment(head, { name }, value) {
  return {
    text: `${head} = ${value.text};`,
    run: (frame) => {
      frame[name] = value.run(frame);
    },
  };
}

export function sequenceOf(statements) {
  return {
    text: `{\n${statements.map(({ text }) => `${GAP}${text}\n`).join("")}}`,
    run: (frame) => {
      for (const { run } of statements) {
        const exit = run(frame);
        if (exit) return exit;
      }
      return undefined;
    },
  };
}

/** `scope.exits` makes the statements that may end the body, and `last` its last statement. */
export function block(outer, depth, last) {
  let scope = outer;
  const statements = outer.random.times(1, 2 + depth, () => {
    if (scope.random.chance(70)) return statement(scope, depth);
    const variable = { ...scope.fresh(scope.anyType()), assignable: true };
    const value = bounded(scope, variable.type);
    scope = scope.declare(variable, variable);
    return assignment(`${variable.type} ${variable.name}`, variable, value);
  });
  return sequenceOf(last ? [...statements, last(scope)] : statements);
}

function statement(scope, depth) {
  const forms = [
    assign,
    assign,
    update,
    ...(scope.prints ? [print] : []),
    ...(depth > 0 ? [branch, branch, loop] : []),
  ];
  return scope.random.pick(forms)(scope, depth - 1);
}

function assign(scope) {
  const variable = scope.random.pick(scope.variables.filter(({ assignable }) => assignable));
  return assignment(variable.name, variable, bounded(scope, variable.type));
}

function update(scope) {
  const { name, type } = scope.random.pick(scope.variables.filter(({ assignable }) => assignable));
  if (type !== "int" && !TENSORS.includes(type)) return assign(scope);
  const [operator, meaning] = scope.random.pick(Object.entries(COMPOUND));
  const value = bounded(scope, type, 2);
  return {
    text: `${name} ${operator} ${value.text};`,
    run: (frame) => {
      frame[name] = frame.world.spend(meaning(frame[name], value.run(frame)));
    },
  };
}

function print(scope) {
  const types = scope.random.times(1, 3, () => scope.anyType());
  const args = types.map((type) => expression(scope, type));
  return {
    text: `print(${args.map(({ text }) => `${text}, " "`).join(", ")}, "\\n");`,
    run: (frame) => {
      const line = args.map(({ run }, index) => `${show(run(frame), types[index])} `).join("");
      frame.world.printed.push(`${line}\n`);
    },
  };
}

function branch(scope, depth) {
  const { random, exits } = scope;
  const condition = expression(scope, "bool");
  const leaves = exits.length > 0 && random.chance(35);
  const arms = [block(scope, depth, leaves && random.pick(exits))];
  if (random.chance(50)) arms.splice(random.below(2), 0, block(scope, depth));
  const [yes, no] = arms;
  return {
    text: `if (${condition.text}) ${yes.text}${no ? ` else ${no.text}` : ""}`,
    run: (frame) => (condition.run(frame) ? yes : no)?.run(frame),
  };
}

function loop(scope, depth) {
  const domain = domainOf(scope, 1);
  const variable = scope.fresh(domain.element);
  const body = block(
    scope
      .insideLoop()
      .declare(variable, variable)
      .with({ view: scope.view === "sets" ? undefined : scope.view }),
    depth,
  );
  return {
    text: `foreach (${variable.type} ${variable.name} in ${domain.text}) ${body.text}`,
    run: (frame) => {
      for (const element of domain.run(frame)) {
        const exit = body.run(Object.assign(frame, { [variable.name]: element }));
        if (exit) return exit;
      }
      return undefined;
    },
  };
}
