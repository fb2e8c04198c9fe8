// IR that comes from outside: what is accepted, and what is said of the rest.

import test from "ava";
import { compileIr } from "../../src/compiler/index.ts";

const HEAD = `diderot-ir 1
precision real 32 int 32
strands collection independent
state real 1
output "x" state 0 real
initialize {
  yield 0 3
}
create (%i:int) {
  yield 0.0
}`;

/** The lines given start at line 13. */
const withUpdate = (...lines) => `${HEAD}\nupdate (%x:real) {\n${lines.join("\n")}\n}\n`;
const VALID = withUpdate("yield 1 %x");

function problem(text) {
  const { diagnostics, output } = compileIr(text);
  return output ? "accepted" : diagnostics.map(({ range, message }) => `${range?.line ?? "-"}: ${message}`).join();
}

test("names, comments, layout, repeated and unused values leave no trace", (t) => {
  const plain = withUpdate("%a:real = add %x 1.0", "%b:real = mul %a %a", "yield 1 %b");
  const wordy = withUpdate(
    "  %first:real = add %x 1.0 // once",
    "%idle:real = sin %x",
    "",
    "\t%again:real = add %x 1e0",
    "%square:real = mul %first %again",
    "yield 1 %square",
  );
  t.is(compileIr(wordy.replaceAll("\n", "\r\n")).output.ir, compileIr(plain).output.ir);
});

test("every kind of constant survives printing", (t) => {
  const constants = 'true -2147483648 -0.0 0.5 nan inf -inf 1.0000000150474662e+30 "a \\"b\\" // é\\n"';
  t.true(compileIr(withUpdate(`print ${constants}`, "yield 1 %x")).output.ir.includes(`print ${constants}\n`));
});

const REFUSED = {
  "a later version": [VALID.replace("ir 1", "ir 2"), "1: this is IR version 2, and dbuild reads 1"],
  "a reordered grid": [
    VALID.replace("collection independent", "grid stepped reordered"),
    "-: a grid cannot be reordered",
  ],
  "an unknown name": [withUpdate("yield 1 %y"), "13: %y is not defined"],
  "a name defined twice": [withUpdate("%x:real = neg %x"), "13: %x is defined twice"],
  "an int out of range": [withUpdate("yield 2147483648 %x"), "13: 2147483648 is too large an int"],
  "an unknown operation": [withUpdate("%y:real = cube %x"), "13: expected an operation, but found cube"],
  "a missing attribute": [withUpdate("%y:real = global[0]"), "13: expected a whole number, but found ]"],
  "a spare attribute": [withUpdate("%y:real = neg[0] %x"), "13: expected ], but found 0"],
  "an open block": [VALID.slice(0, -2), "14: the text ends inside a block"],
  "wrong operands": [
    withUpdate("%y:real = add %x 1", "yield 1 %y"),
    "-: in update: there is no add from (real int) to real",
  ],
  "wrong yields": [withUpdate("yield %x"), "-: update has the wrong parameters or yields"],
  "a value of a closed block": [
    withUpdate("for 0 3 (%k:int) {", "%y:real = real %k", "print %y", "yield true", "}", "yield 1 %y"),
    "-: in update: a value is used outside its block",
  ],
  "a global statement in a method": [withUpdate("die", "yield 1 %x"), "-: in update: die is not allowed here"],
  "a new strand among independent ones": [withUpdate("new %x", "yield 1 %x"), "-: in update: malformed new"],
  "a global that does not exist": [
    withUpdate("%y:real = global[0 0]", "yield 1 %y"),
    "-: in update: there is no global[0 0] from () to real",
  ],
  "an output of another type": [
    VALID.replace("state 0 real", "state 0 real[2]"),
    "-: the type of x does not fit its slot",
  ],
  "an output named like code": [VALID.replace('"x"', '"x(); y"'), '-: "x(); y" is not an identifier'],
  "an image that nothing fills": [`${VALID}image 2 [] real`, "-: nothing fills image 0"],
};

for (const [what, [text, expected]] of Object.entries(REFUSED)) {
  test(`${what} is refused`, (t) => t.is(problem(text), expected));
}
