// The exact text of the lexer's and the parser's errors.

import test from "ava";
import { refuses } from "../support/front.js";

test("a faulty version or an empty file is named", (t) => {
  refuses(t, "", "the file holds no program");
  refuses(t, "// nothing\n", "the file holds no program");
  refuses(t, "#version 3.0\nstrand", "1:1 the version must be 1.0 or 2.0");
  refuses(t, "#version\n", "1:1 the version must be 1.0 or 2.0");
});

test("the lexer names what it cannot read", (t) => {
  refuses(t, { update: "x = 1 $ 2;" }, "6:7 the character '$' has no meaning in Diderot");
  refuses(
    t,
    { update: "x = [1,2] · [3,4];" },
    "6:11 the character '·' (U+00B7) has no meaning in Diderot; did you mean '•'?",
  );
  refuses(
    t,
    { update: "x = 1;" },
    "6:4 the character U+00A0 has no meaning in Diderot; did you mean an ordinary space?",
  );
  refuses(t, { update: "real _y = 1;" }, "6:6 a name must begin with a letter");
  refuses(t, { update: 'print("a);' }, "6:7 this string is not closed on its line");
  refuses(t, { update: 'print("\\q");' }, "6:7 '\\q' is not an escape; write '\\\\' for a backslash");
  refuses(t, { update: 'print("\\256");' }, "6:7 the escape '\\256' is above 255; its three digits are decimal");
  refuses(t, { update: "/* x" }, "6:1 this comment is never closed with '*/'");
  refuses(t, { update: "x = �;" }, "6:5 this is not UTF-8 text");
});

test("each faulty statement gets one error, and the rest is still read", (t) => {
  refuses(
    t,
    { update: "x = ; x = 2; x = (1 + ; if (x > ) { x = 1; } else { x = 2; } x = 3 3;" },
    "6:5 expected an expression, but found ';'",
    "6:23 expected an expression, but found ';'",
    "6:33 expected an expression, but found ')'",
  );
  refuses(t, { update: "x = 1\nx = 2\nif (x > 1) x = 3;" }, "6:6 expected ';'", "7:6 expected ';'");
  refuses(
    t,
    { globals: "real a = {1, 2; real b = ; function real f(real) { return 1; } real c = 1;" },
    "2:15 expected ',' or '}', but found ';'",
    "2:26 expected an expression, but found ';'",
    "2:48 expected a name, but found ')'",
  );
  refuses(t, { update: "if (x > 1) {" }, "11:1 expected '}' to close the strand, but found 'create_collection'");
  refuses(t, { update: "x = 1; } x = 2; x = 3;" }, "6:10 expected a state variable or a method, but found 'x'");
});

test("habits from C are explained", (t) => {
  refuses(
    t,
    { update: "vec2 v = (1, 2);" },
    "6:12 expected ')', but found ','; a vector is written in square brackets",
  );
  refuses(t, { update: "x = 1.;" }, "6:6 expected ';', but found '.'; a real needs digits on both sides of its point");
  refuses(
    t,
    { update: "x = .5;" },
    "6:5 expected an expression, but found '.'; a real needs digits on both sides of its point",
  );
  refuses(
    t,
    { update: "x = ||x| - 1|;" },
    "6:5 expected an expression, but found '||'; put a space between the bars of two norms",
  );
  refuses(t, { update: "if (x = 1) x = 2;" }, "6:7 expected ')', but found '='; to compare, write '=='");
  refuses(t, { update: "x++;" }, "6:1 Diderot has no '++'; write 'x += 1;'");
  refuses(
    t,
    { update: "for (int k = 0; k < 3; k++) { x = 1; }" },
    "6:1 Diderot has no 'for': the only loop is 'foreach', and a strand's 'update' runs again until it stabilizes",
  );
  refuses(
    t,
    { update: "while (x < 1) { x = 2; }" },
    "6:1 Diderot has no 'while': the only loop is 'foreach', and a strand's 'update' runs again until it stabilizes",
  );
  refuses(
    t,
    { update: "break;" },
    "6:1 Diderot has no 'break': the only loop is 'foreach', and a strand's 'update' runs again until it stabilizes",
  );
  refuses(t, { update: "sqrt(x);" }, "6:1 a call is not a statement; assign its result, as in 'x = sqrt(...);'");
  refuses(
    t,
    { update: "vec2 v = [1,2]; v[id] = 1;" },
    "6:17 a part of 'v' cannot be assigned; only a whole variable can",
  );
  refuses(
    t,
    { update: "foreach (k in 0..3) { x = k; }" },
    "6:10 the variable of a 'foreach' needs a type, as in 'int k'",
  );
  refuses(t, { globals: "real f(real y) { return y; }" }, "2:1 a function's definition begins with 'function'");
  refuses(t, { update: "real input = 1;" }, "6:6 expected a name, but 'input' is a reserved word");
  refuses(t, { update: "real π = 3;" }, "6:6 expected a name, but 'π' is a reserved word");
});

test("version 2.0's forms in a 1.0 program say what they need", (t) => {
  refuses(
    t,
    { version: 1, globals: "const int n = 1;" },
    "2:1 'const' needs '#version 2.0' at the very start of the file",
  );
  refuses(
    t,
    { version: 1, globals: "mat3 m = identity[3];" },
    "2:1 'mat3' needs '#version 2.0' at the very start of the file; version 1.0 has 'tensor[3,3]'",
  );
  refuses(
    t,
    { version: 1, globals: 'image(2)[] img = load_image("2d.nrrd");' },
    "2:18 'load_image' needs '#version 2.0' at the very start of the file; version 1.0 has 'image'",
  );
  refuses(
    t,
    { version: 1, globals: "real[2] a = {1, 2};" },
    "2:5 version 1.0 writes a sequence type as 'real{3}' or 'real{}'; 'real[3]' needs '#version 2.0' at the very start of the file",
  );
  refuses(
    t,
    { version: 1, globals: "real a;" },
    "2:7 a declaration without a value needs '#version 2.0' at the very start of the file",
  );
  refuses(
    t,
    { version: 1, methods: "start { x = 1; }" },
    "8:1 'start' needs '#version 2.0' at the very start of the file",
  );
  refuses(
    t,
    { version: 1, after: "update { }" },
    "10:1 a global 'update' block needs '#version 2.0' at the very start of the file; version 1.0 has 'global'",
  );
  refuses(
    t,
    { version: 1, update: "foreach (int k in 0..3) x = k;" },
    "6:20 a range outside 'initially' needs '#version 2.0' at the very start of the file",
  );
  refuses(
    t,
    { version: 1, globals: "int{} s = { k | k in {1, 2} };" },
    "2:15 a comprehension outside a reduction needs '#version 2.0' at the very start of the file",
  );
  refuses(
    t,
    "strand S(int i) { output int x = i; update { stabilize; } }\ncreate_array { S(i) | i in 0..3 }",
    "2:1 'create_array' needs '#version 2.0' at the very start of the file; version 1.0 has 'initially [ ... ];'",
  );
});

test("version 1.0's forms in a 2.0 program say what replaces them", (t) => {
  refuses(t, { after: "global { }" }, "10:1 'global' belongs to version 1.0; version 2.0 has 'update'");
  refuses(t, { globals: 'image(2)[] img = image("2d.nrrd");' }, "2:18 version 2.0 loads an image with 'load_image'");
  refuses(
    t,
    { globals: 'real[] s = load("s.txt");' },
    "2:12 'load' belongs to version 1.0; version 2.0 has 'load_sequence'",
  );
  refuses(t, { globals: "real{2} a = {1, 2};" }, "2:5 version 2.0 writes a sequence type as 'real[3]' or 'real[]'");
  refuses(t, { update: "x = {1, 2}{0};" }, "6:11 version 2.0 writes a subscript as 's[i]'");
});

test("the parts of a program must all be there, in order", (t) => {
  refuses(t, "#version 2.0\nreal a = 1;", "2:11 expected a strand, but found the end of the file");
  refuses(
    t,
    "#version 1.0\nstrand S() { output int x = 1; update { stabilize; } }",
    "2:54 expected 'initially', but found the end of the file",
  );
  refuses(t, { after: "real late = 1;" }, "10:1 declarations must come before the strand");
  refuses(
    t,
    { after: "update { } start { }" },
    "10:12 the global 'start' block must come before the block that runs after each step",
  );
  refuses(t, { after: "strand T() { output int y = 1; update { } }" }, "10:1 a program has only one 'strand' here");
  refuses(t, { methods: "real late = 1;" }, "8:1 state variables must come first in a strand");
});
