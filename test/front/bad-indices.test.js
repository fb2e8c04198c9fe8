// A constant index out of range is an error where its value is used, and otherwise a warning.

import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { imageByName, program } from "../support/front.js";

const VECTOR = "the index 2 is outside 0..1, in vec2";
const FIELD = 'field#1(2)[2] V = ctmr ⊛ load_image("2d-2.nrrd");';

const CASES = {
  "an output": [{ update: "x = [1, 2][2];" }, `6:12 error ${VECTOR}`],
  "a scalar": [{ update: "x = x[1];" }, "6:7 error the index 1 is outside 0..0, in real"],
  "a condition": [{ update: "if ([x, x][2] > 0) die;" }, `6:12 error ${VECTOR}`],
  "printed text": [{ update: "real y = [x, x][2]; print(y);" }, `6:17 error ${VECTOR}`],
  "a derivative": [
    { globals: FIELD, update: "x = |∇(V[2])([x, x])|;" },
    "6:10 error the index 2 is outside 0..1, in field#1(2)[2]",
  ],
  "a local that is not read": [{ update: "real y = [x, x][2];" }, `6:17 warning ${VECTOR}`],
  "state that reaches no output": [{ state: "real y = 0;", update: "y += [x, y][2];" }, `6:13 warning ${VECTOR}`],
  "a global that is not read": [{ globals: "real y = [1, 2][2];" }, `2:17 warning ${VECTOR}`],
  "a function that is not called": [{ globals: "function real f(vec2 v) = v[2];" }, `2:29 warning ${VECTOR}`],
};

for (const [where, [parts, expected]] of Object.entries(CASES)) {
  test(`a bad index in ${where}`, (t) => {
    for (const optimize of [true, false]) {
      const { diagnostics, output } = compile(program(parts), { ...DEFAULT_COMPILE_OPTIONS, optimize }, imageByName);
      const found = diagnostics
        .filter(({ message }) => message.includes("index"))
        .map(({ range, severity, message }) => `${range.line}:${range.column} ${severity} ${message}`);
      t.deepEqual(found, [expected]);
      t.is(output !== undefined, expected.includes("warning"));
    }
  });
}

test("a constant cannot have a bad index", (t) => {
  const { diagnostics } = compile(
    program({ globals: "const real y = [1, 2][2];" }),
    DEFAULT_COMPILE_OPTIONS,
    imageByName,
  );
  t.regex(
    diagnostics.find(({ severity }) => severity === "error").message,
    /^cannot work out .*the index 2 is outside/,
  );
});
