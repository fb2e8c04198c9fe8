// What the front end accepts, the types that it finds, and what it warns of.

import test from "ava";
import { frontEnd, messages, program } from "../support/front.js";

const FIELDS = [
  'field#2(2)[] F = bspln3 ⊛ load_image("2d.nrrd");',
  'field#1(2)[] G = ctmr ⊛ load_image("2d.nrrd");',
  'field#4(2)[2] V = c4hexic ⊛ load_image("2d-2.nrrd");',
  'field#2(1)[3] C = bspln3 ⊛ load_image("1d-3.nrrd");',
  "field(2)[] P(p) = p • p;",
].join(" ");

/** Read from the message that a string cannot hold it. */
function typeOf(expression) {
  const found = messages(program({ globals: `${FIELDS} real[] s = {};`, update: `string probe = ${expression};` }));
  return found.map((message) => /must be string, but this is (\S+)$/.exec(message)?.[1] ?? message).join("\n");
}

function hasTypes(t, expected) {
  const found = Object.fromEntries(Object.keys(expected).map((expression) => [expression, typeOf(expression)]));
  t.deepEqual(found, expected);
}

function accepts(t, parts, options) {
  t.deepEqual(messages(typeof parts === "string" ? parts : program(parts), "error", options), []);
}

test("an int becomes a real only where no signature takes it as it is", (t) => {
  hasTypes(t, {
    "1/2": "int",
    "1.0/2": "real",
    "2^3": "real",
    "|-3|": "int",
    "max(0, id)": "int",
    "max(0, x)": "real",
    "clamp(0, 9, id)": "real",
    "[1, 2]/id": "vec2",
    "1 if true else 0.5": "real",
    "{id, 0.5}": "real[2]",
    "{{1, 2.0}, {1.0, 2}}": "real[2][2]",
    "sum{ k | k in 0..3 }": "int",
    "mean{ k | k in 0..3 }": "real",
    "max(s)": "real",
  });
});

test("shapes follow the tensor algebra, and axes of length 1 vanish", (t) => {
  hasTypes(t, {
    "zeros[2,3] • zeros[3,4]": "tensor[2,4]",
    "zeros[5,2,3] : zeros[2,3]": "tensor[5]",
    "zeros[2] ⊗ zeros[3] • zeros[3]": "vec2",
    "zeros[2] × zeros[2]": "real",
    "zeros[2,3,4][:,1,:]": "tensor[2,4]",
    "transpose(nan[2,3])": "tensor[3,2]",
    "evecs(identity[3])": "vec3[3]",
    "[x]": "real",
    "x[0]": "real",
    "∇⊗C": "field#1(1)[3]",
    "∇∇(C[0])": "field#0(1)[]",
  });
});

test("continuity is what existing programs rely on, and the smaller one where they could not", (t) => {
  hasTypes(t, {
    "F + G": "field#1(2)[]",
    "G * F": "field#1(2)[]",
    "[F, G]": "field#1(2)[2]",
    "F / G": "field#2(2)[]",
    "V • ∇G": "field#4(2)[]",
    "∇•V": "field#4(2)[]",
    "∇×V": "field#3(2)[]",
    "|∇F|": "field#1(2)[]",
    "∇⊗∇P": "field(2)[2,2]",
    "F ∘ V": "field#2(2)[]",
    "tent#3": "kernel#3",
  });
});

test("'@' tells elements from sequences", (t) => {
  hasTypes(t, {
    "{1} @ {2, 3}": "int[]",
    "3 @ s": "real[]",
    "s @ {}": "real[]",
    "{} @ [1, 2]": "vec2[]",
    "{1, 2} @ {{3, 4}}": "int[2][]",
    "{} @ {1, 2}": "int[]",
  });
  accepts(t, { update: "int[2][] pairs = {} @ {1, 2}; vec2[] none = {} @ {};" });
});

test("an image's shape comes from its context, through operators, or else from its axis kind", (t) => {
  accepts(t, { globals: 'field#1(2)[2,2] M = ctmr ⊛ clamp(load_image("2d-4.nrrd")) - identity[2];' });
  accepts(t, { globals: 'field#1(2)[4] Q = ctmr ⊛ load_image("2d-4m.nrrd");' });
  accepts(t, { globals: 'field#0(3)[] D = det(tent ⊛ load_image("3d-9.nrrd"));' });
  accepts(t, { globals: 'field#0(2)[2] W = (tent ⊛ load_image("2d-6.nrrd")) • (tent ⊛ load_image("2d-3.nrrd"));' });
  hasTypes(t, { 'load_image("2d-4.nrrd")': "image(2)[4]", 'load_image("2d-4m.nrrd")': "image(2)[2,2]" });
});

test("a sequence's type reaches its load", (t) => {
  accepts(t, {
    globals: 'function int n(vec2[] s) = length(s); vec2[] a = load_sequence("a") @ load_sequence("b");',
    update: 'x = n(load_sequence("c")); foreach (real y in load_sequence("d")) { x += y; }',
  });
});

test("all files are listed, even if none can be read and the program has other errors", (t) => {
  const globals = [
    'const string NAME = "b.nrrd"; input image(2)[] a = load_image("a.nrrd"); input real[] s = load_sequence("s.txt");',
    'field#0(2)[] F = unknown(tent ⊛ load_image(NAME)) + tent ⊛ load_image("c.nrrd");',
  ].join(" ");
  t.deepEqual(frontEnd(program({ globals }), { constants: { NAME: '"other.nrrd"' } }).files, [
    { path: "a.nrrd", kind: "image", input: "a" },
    { path: "s.txt", kind: "sequence", input: "s" },
    { path: "other.nrrd", kind: "image" },
    { path: "c.nrrd", kind: "image" },
  ]);
});

test("an image that the build has yet to make is no error, and the rest is still checked", (t) => {
  const pending = () => ({ problem: "it is not made yet", pending: true });
  const declared = frontEnd(
    program({ globals: 'image(2)[] a = load_image("a");', update: "x = size(a)[1];" }),
    {},
    pending,
  );
  t.deepEqual(declared.diagnostics, []);
  t.truthy(declared.program);
  const globals = 'field#0(1)[] F = tent ⊛ load_image("a");';
  t.is(frontEnd(program({ globals, update: "x = F(1);" }), {}, pending).program, undefined);
  t.like(frontEnd(program({ globals, update: "x = F;" }), {}, pending).diagnostics, [
    { severity: "warning", message: 'cannot check the use of the image "a": it is not made yet' },
    { severity: "error", range: { line: 6 } },
  ]);
});

test("names may be anything that is no keyword of the program's own syntax", (t) => {
  accepts(t, { update: "real f' = 1; real α'' = f'; real πr = π; real Δ_1 = πr; real global = α''; real load = Δ_1;" });
  accepts(t, { update: "real sum = 0; sum = sum{ sum + k | k in 1..2 };" });
  accepts(t, { version: 1, update: "real start = 1; real const = start; real mat3 = const; start = mat3;" });
  accepts(t, { globals: "function real size(real sum) = sum;", update: "real step = size(1); real size = step;" });
  accepts(t, {
    update: "real S = 1; real tent = S; { int S = 2; }",
    after: "update { int S = sum{ 1 | q in S.all }; }",
  });
});

test("the extensions to the grammar are read", (t) => {
  accepts(t, { update: "x = 1e3 + x^-1 + identity[2][id, 0] + nan[2][1] + real(id)[0] + mean{ k | k in 0..1 }[0];" });
  accepts(t, {
    globals: "input real a = π/2; input mat2 m = 2*identity[2]; input int[] s = 0..3; const real n = nan;",
  });
});

test("an int literal may fill its whole range, and be of any size where it means a real", (t) => {
  accepts(t, { update: "int low = -2147483648; int high = 2147483647; x = 10000000000 + x;" });
  accepts(t, { update: "int low = -9223372036854775808;" }, { longInt: true });
});

test("a variable may get its value on each path separately, or in an earlier method", (t) => {
  accepts(t, { update: "real y; if (id == 0) y = 1; else if (id == 1) die; else y = 2; x = y;" });
  accepts(t, { state: "real y;", update: "x = y;", methods: "start { y = 1; }" });
  accepts(t, { globals: "real g; function real f() = g; initialize { g = 1; g = f(); }", update: "x = f();" });
});

test("a byte order mark and CRLF change nothing", (t) => {
  const source = program({ update: "x = y; // remark" });
  t.deepEqual(frontEnd(`\ufeff${source.replaceAll("\n", "\r\n")}`).diagnostics, frontEnd(source).diagnostics);
  t.deepEqual(messages(program({ update: '/* 𝜑 */ print("𝜑", y);' })), ["6:20 there is no variable named 'y'"]);
});

test("the text of --C is read according to the constant's type", (t) => {
  const valueFor = (type, text) => {
    const source = program({ globals: `const ${type} C; input ${type} copy = C;` });
    return frontEnd(source, { constants: { C: text, other: "ignored" } }).program?.inputs[0].fallback.values;
  };
  t.deepEqual(valueFor("bool", "true"), [true]);
  t.deepEqual(valueFor("int", "-12"), [-12n]);
  t.deepEqual(valueFor("real", "-.5e1"), [-5]);
  t.deepEqual(valueFor("string", '"a\\tb"'), ["a\tb"]);
  t.deepEqual(valueFor("mat2", "[[1, 2], [3,4]]"), [1, 2, 3, 4]);
  t.deepEqual(valueFor("int[]", "{1, 2, 3}"), [1n, 2n, 3n]);
  const wrong = { int: "1.5", "int ": "4294967296", string: "bare", vec2: "[1,2,3]", "int[2]": "{1,}", real: "1 x" };
  for (const [type, text] of Object.entries(wrong)) t.is(valueFor(type, text), undefined, text);
  for (const text of ["1e39", "-1e-50", "1/4", "0x10"]) t.is(valueFor("real", text), undefined, text);
  t.deepEqual([valueFor("real", "0e9"), valueFor("real", "-inf")], [[0], [-Infinity]]);
  t.deepEqual(messages(program({ globals: "const vec2 C = [1, 2];" }), "error", { constants: { C: "[1]" } }), [
    '2:12 --CC must be vec2, but it is "[1]"',
  ]);
});

test("a program is stepped if its strands can notice each other", (t) => {
  const stepped = (parts) => frontEnd(program(parts)).program.stepped;
  t.false(stepped({ globals: "function int n() = numActive();", after: "start { print(n()); }" }));
  t.true(stepped({ globals: "function int n() = numActive(); function int m() = n();", update: "x = m();" }));
  t.true(stepped({ update: "if (id == 0) new S(1);" }));
  t.true(stepped({ state: "real pos = 0;", update: "x = length(sphere(1));" }));
  t.true(stepped({ after: "update { }" }));
});

test("an input called 'o' draws a warning only if it takes the output's option", (t) => {
  const warnings = (state) => messages(program({ globals: "input int o = 1;", state, update: "x = o;" }), "warning");
  t.deepEqual(warnings(""), ["2:11 '-o' sets this input, so name the output's file with '--output'"]);
  t.deepEqual(warnings("output int y = 0;"), []);
});

test("warnings point at what is unused, unreachable or never ends", (t) => {
  const globals =
    "input int v = 1; input image(2)[] img; const int N = 1; function int f(int n) { return 1; print(2); }";
  t.deepEqual(messages(program({ globals, state: "int unread = 0;", update: "continue;" }), "warning"), [
    "2:11 '-v' is an option of every Diderot executable, so set this input with '--input-v'",
    "2:11 the input 'v' is never used",
    "2:35 the input 'img' is never used",
    "2:50 the constant 'N' is never used",
    "2:70 the function 'f' is never used",
    "2:76 the parameter 'n' is never used",
    "2:91 this statement can never be reached",
    "4:5 the state variable 'unread' is never used",
    "5:1 'update' never reaches 'stabilize' or 'die', so something else must end the run",
    "7:1 this statement can never be reached",
  ]);
});

test("without '#version' at the very start, the syntax is 1.0", (t) => {
  const source = program({ version: 1 }).replace("#version 1.0", "");
  t.deepEqual(messages(source, "warning"), ["the file does not begin with '#version', so it is read as version 1.0"]);
  accepts(t, `// remark\n#version 2.0${source}`);
  t.deepEqual(messages(`// remark\n#version 2.0${source}`, "warning"), [
    "2:1 '#version' counts only at the very start of the file, so this is read as version 1.0",
  ]);
});
