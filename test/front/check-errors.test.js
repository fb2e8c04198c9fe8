// The exact text of the checker's errors.

import test from "ava";
import { program, refuses } from "../support/front.js";

test("a misspelt name gets a suggestion", (t) => {
  refuses(
    t,
    { globals: "real radius = 1;", update: "x = raduis;" },
    "6:5 there is no variable named 'raduis'; did you mean 'radius'?",
  );
  refuses(t, { update: "x = sqr(2);" }, "6:5 there is no function or field named 'sqr'; did you mean 'sqrt'?");
  refuses(t, { update: "x = norm(x);" }, "6:5 there is no function or field named 'norm'; did you mean '|x|'?");
  refuses(t, { update: "float y = 1;" }, "6:1 there is no type named 'float'; did you mean 'real'?");
  refuses(t, { update: "x = PI;" }, "6:5 there is no variable named 'PI'; did you mean 'pi'?");
  refuses(
    t,
    { globals: 'field#2(2)[] F = bspline3 ⊛ load_image("2d.nrrd");' },
    "2:18 there is no variable named 'bspline3'; did you mean 'bspln3'?",
  );
  refuses(
    t,
    { state: "real pos = 0;", update: "x = sum{ q.Pos | q in sphere(1) };" },
    "6:12 there is no state variable named 'Pos'; did you mean 'pos'?",
  );
  refuses(t, { update: "new T(1);" }, "6:5 there is no strand named 'T'; the strand is 'S'");
  refuses(t, { update: "x = elsewhere;" }, "6:5 there is no variable named 'elsewhere'");
});

test("a name is visible only after its declaration, and is declared once in a scope", (t) => {
  refuses(t, { globals: "real a = b; real b = 1;" }, "2:10 'b' can be used only after its declaration on line 2");
  refuses(
    t,
    { globals: "function int f(int n) = f(n - 1);" },
    "2:25 'f' can be used only after its declaration on line 2; functions cannot be recursive",
  );
  refuses(t, { globals: "real f = 1; function real f() = 2;" }, "2:27 'f' is already declared, on line 2");
  refuses(t, { state: "int id = 1;" }, "4:5 'id' is already declared, on line 3");
  refuses(t, { globals: "function real f(real a, real a) = a;" }, "2:30 'a' is already declared, on line 2");
  refuses(
    t,
    { update: "real sin = 1; x = sin(2);" },
    "6:19 only a field can be probed, but 'sin' is real; the variable hides the function of that name",
  );
  refuses(t, { update: "x = sin;" }, "6:5 'sin' is a function, not a variable");
});

test("one mistake gives one error, and several give several", (t) => {
  refuses(t, { globals: 'vex2[] s = load_sequence("s");' }, "2:1 there is no type named 'vex2'; did you mean 'vec2'?");
  refuses(
    t,
    { globals: "real a = nothing; vex3 b = [1,2,3];", update: "x = |b| + a * 2; x = true; x = b[7];" },
    "2:10 there is no variable named 'nothing'",
    "2:19 there is no type named 'vex3'; did you mean 'vec3'?",
    "6:22 the value of 'x' must be real, but this is bool",
  );
});

test("types are written as the program's own syntax writes them", (t) => {
  refuses(t, { update: "mat2[2] m = 1;" }, "6:13 the value of 'm' must be mat2[2], but this is int");
  refuses(
    t,
    { version: 1, update: "tensor[2,2]{2} m = 1;" },
    "6:20 the value of 'm' must be tensor[2,2]{2}, but this is int",
  );
  refuses(t, { version: 1, update: "x = {1} @ 2;" }, "6:5 the value of 'x' must be real, but this is int{}");
  refuses(t, { globals: "field(2)[2] F = 1;" }, "2:17 the value of 'F' must be field(2)[2], but this is int");
});

test("only the listed coercions exist", (t) => {
  refuses(
    t,
    { update: "int j = 1; j += 0.5;" },
    "6:12 the value of 'j' must be int, but this is real; 'int(x)' rounds a real toward zero",
  );
  refuses(
    t,
    { update: "vec2 v = {1, 2};" },
    "6:10 the value of 'v' must be vec2, but this is int[2]; a tensor is written in square brackets",
  );
  refuses(
    t,
    { update: "real[2] s = [1, 2];" },
    "6:13 the value of 's' must be real[2], but this is vec2; a sequence is written in braces",
  );
  refuses(t, { update: "vec2 v = 0;" }, "6:10 the value of 'v' must be vec2, but this is int");
  refuses(t, { globals: "kernel#1 h = bspln3;" }, "2:14 the value of 'h' must be kernel#1, but this is kernel#2");
  refuses(t, { update: "x = real(1.5);" }, "6:10 'real' converts an int, but this is real");
  refuses(t, { update: "real[] s = 0..3;" }, "6:12 the value of 's' must be real[], but this is int[]");
  refuses(
    t,
    { update: "foreach (real y in 0..3) { x = y; }" },
    "6:10 'y' must have exactly the type of the elements, int",
  );
  refuses(t, { update: "x = 1 if id else 2;" }, "6:10 the condition must be bool, but this is int");
  refuses(
    t,
    { update: "x = 1 if true else [1, 2];" },
    "6:5 both sides of 'if ... else' must have one type, but they are int and vec2",
  );
  refuses(
    t,
    { update: "x = {1, true}[0];" },
    "6:9 the elements of a sequence must have one type, but this is bool and those before it are int",
  );
  refuses(t, { update: "vec2 v = [1, [2, 3]];" }, "6:14 each element of this tensor must be real, but this is vec2");
});

test("a failed overload says what the operation takes", (t) => {
  refuses(
    t,
    { update: "vec2 v = [1, 2] + 1;" },
    "6:10 cannot apply '+' to vec2 and int: it takes two numbers, tensors or fields of the same shape and dimension",
  );
  refuses(
    t,
    { update: "x = [1, 2] * [3, 4];" },
    "6:5 cannot apply '*' to vec2 and vec2: it takes a scalar on at least one side, and fields of one dimension; '•' is the dot and matrix product",
  );
  refuses(
    t,
    { update: "x = x % 2;" },
    "6:5 cannot apply '%' to real and int: it takes two ints; 'fmod' is the remainder of reals",
  );
  refuses(
    t,
    { update: "x = x • x;" },
    "6:5 cannot apply '•' to real and real: it takes tensors or fields where the last axis of the left is as long as the first of the right",
  );
  refuses(
    t,
    { update: "bool b = [1, 2] == [1, 2];" },
    "6:10 cannot apply '==' to vec2 and vec2: it takes two numbers, two bools or two strings",
  );
  refuses(
    t,
    { update: "x = lerp(1, 2);" },
    "6:5 cannot apply 'lerp' to int and int: it takes (a, b, t) or (a, b, x0, x, x1), where a and b have one shape and the rest are reals",
  );
  refuses(
    t,
    { update: "x = det(identity[4]);" },
    "6:5 cannot apply 'det' to mat4: it takes a 2×2 or 3×3 matrix, or a field of them",
  );
  refuses(t, { update: "x = sum{ [y, y] | y in {1.0} };" }, "6:10 'sum' reduces numbers, not vec2");
  refuses(t, { update: "bool b = all{ k | k in 0..1 };" }, "6:15 'all' reduces bools, not int");
});

test("fields are held to their shapes and their smoothness", (t) => {
  const globals = 'field#2(2)[] F = bspln3 ⊛ load_image("2d.nrrd"); field#1(2)[2] V = ∇F;';
  refuses(
    t,
    { globals, update: "print(∇V);" },
    "6:7 cannot apply '∇' to field#1(2)[2]: it takes a scalar field; '∇⊗' differentiates the others",
  );
  refuses(
    t,
    { globals, update: "print(∇⊗F);" },
    "6:7 cannot apply '∇⊗' to field#2(2)[]: it takes a field of vectors or tensors; '∇' differentiates a scalar field",
  );
  refuses(
    t,
    { globals, update: "print(∇×F);" },
    "6:7 cannot apply '∇×' to field#2(2)[]: it takes a field of 2-vectors in two dimensions, or of 3-vectors in three",
  );
  refuses(
    t,
    { globals, update: "print(∇•[F, F, F]);" },
    "6:7 cannot apply '∇•' to field#2(2)[3]: it takes a field whose last axis is as long as its dimension",
  );
  refuses(
    t,
    { globals, update: "print(∇⊗∇⊗∇F);" },
    "6:7 cannot apply '∇⊗': field#0(2)[2,2] has no continuous derivative; use a smoother kernel",
  );
  refuses(t, { globals, update: "print(∇sin(F));" }, "6:7 '∇' binds tighter than a call; write '∇(sin(...))'");
  refuses(t, { globals, update: "print(log(F));" }, "6:7 cannot apply 'log' to field#2(2)[]: it takes a real");
  refuses(
    t,
    { globals, update: "print(F^id);" },
    "6:9 the exponent of a field must be constant, but 'id' is known only when the program runs",
  );
  refuses(
    t,
    { globals, update: "print((∇⊗V)[0]);" },
    "6:7 field#0(2)[2,2] takes 2 indices, not 1; write ':' for each axis to keep",
  );
  refuses(
    t,
    { globals, update: "print(F if true else F);" },
    "6:7 'if ... else' chooses between values, not field#2(2)[]",
  );
  refuses(
    t,
    { globals, update: "print(F ∘ F);" },
    "6:7 cannot apply '∘' to field#2(2)[] and field#2(2)[]: it takes two fields, where the values of the right are positions for the left",
  );
  refuses(t, { globals, update: "print(V(1, 2));" }, "6:7 a field is probed at one position, but here are 2 arguments");
  refuses(
    t,
    { globals, update: "print([F, 1]);" },
    "6:11 each element of this tensor must be field#2(2)[], but this is int",
  );
});

test("constant indices, sizes and literals are checked", (t) => {
  refuses(t, { update: "x = identity[2][0];" }, "6:5 mat2 takes 2 indices, not 1; write ':' for each axis to keep");
  refuses(t, { update: "tensor[1] t = 1;" }, "6:8 the length of a tensor's axis must be at least 2, but this is 1");
  refuses(
    t,
    { update: "tensor[id] t = [1, 2];" },
    "6:8 the length of a tensor's axis must be constant, but 'id' is known only when the program runs",
  );
  refuses(t, { update: "int[-1] s = {};" }, "6:5 the length of a sequence must be at least 0, but this is -1");
  refuses(t, { update: "int[][2] s = {};" }, "6:1 a sequence cannot hold dynamic sequences");
  refuses(t, { globals: "input image(4)[] img;" }, "2:13 the dimension must be from 1 to 3, but this is 4");
  refuses(
    t,
    { update: "int k = 2147483648;" },
    "6:9 this number does not fit an int, which has 32 bits (64 with --long-int)",
  );
  refuses(t, { globals: "const int n = 1/0;" }, "2:15 cannot work out the value of 'n': an int is divided by zero");
  refuses(t, { globals: "const int n;" }, "2:11 'n' has no value; give it one here or with --Cn=...");
  refuses(
    t,
    { globals: "real a = 1; input real b = 2*a;" },
    "2:30 the default of 'b' must be constant, but 'a' is known only when the program runs",
  );
});

test("only variables can be assigned, and globals only in global blocks", (t) => {
  refuses(t, { globals: "const int n = 1;", update: "n = 2;" }, "6:1 cannot assign to 'n': it is a constant");
  refuses(t, { update: "id = 2;" }, "6:1 cannot assign to 'id': parameters are read-only");
  refuses(
    t,
    { globals: "function int f(int n) { n = 1; return n; }" },
    "2:25 cannot assign to 'n': parameters are read-only",
  );
  refuses(
    t,
    { globals: "int g = 0; function int f() { g = 1; return g; }" },
    "2:31 cannot assign to 'g': globals can change only in the global 'initialize', 'start' and 'update' blocks",
  );
  refuses(
    t,
    { version: 1, globals: "input int g = 0;", update: "g += 1;" },
    "6:1 cannot assign to 'g': globals can change only in the 'global' block",
  );
  refuses(
    t,
    { globals: "kernel#0 h = tent;", after: "update { h = tent; }" },
    "10:10 cannot assign to 'h': kernels are bound once, where they are declared",
  );
  refuses(t, { update: "kernel#0 h;" }, "6:10 'h' needs its value here, since no kernel can be assigned later");
});

test("a variable needs a value on every path", (t) => {
  refuses(
    t,
    { update: "real y; if (id > 0) y = 1; x = y + y;" },
    "6:32 'y' may have no value yet; assign it on every path that leads here",
  );
  refuses(
    t,
    { update: "real y; foreach (int k in 0..1) { y = k; } x = y;" },
    "6:48 'y' may have no value yet; assign it on every path that leads here",
  );
  refuses(t, { update: "real y; y += 1;" }, "6:9 'y' may have no value yet; assign it on every path that leads here");
  refuses(
    t,
    { globals: "real g; initialize { if (true) g = 1; }" },
    "2:6 'g' needs a value, here or on every path through the global 'initialize' block",
  );
  refuses(
    t,
    { globals: "real g; function real f() = g; real h = f(); initialize { g = 1; }" },
    "2:41 'f' reads 'g', which may have no value yet",
  );
  refuses(
    t,
    { globals: "real g; field#1(1)[] G(p) = g*p; real h = G(1); initialize { g = 1; }" },
    "2:43 'G' reads 'g', which may have no value yet",
  );
  refuses(
    t,
    { state: "output real y;" },
    "4:13 'y' needs a value, here or on every path through the strand's 'initialize' block",
  );
  refuses(
    t,
    { state: "real y;", update: "x = y;" },
    "6:5 'y' may have no value yet; assign it on every path that leads here",
  );
  refuses(
    t,
    { globals: "function int f(int[] s) { foreach (int k in s) { return k; } }" },
    "2:14 'f' can reach its end without a 'return'",
  );
});

test("statements and queries stand only where they have a meaning", (t) => {
  refuses(t, { update: "return 1;" }, "6:1 'return' is allowed only in functions; 'continue' ends a method");
  refuses(
    t,
    { globals: "function int f() { continue; return 1; }" },
    "2:20 'continue' is allowed only in the 'start' and 'update' methods and the global blocks of those names",
  );
  refuses(
    t,
    { methods: "stabilize { die; }" },
    "8:13 'die' is allowed only in the 'start' and 'update' methods and the global blocks of those names",
  );
  refuses(t, { after: "update { new S(1); }" }, "10:10 'new' is allowed only in the 'start' and 'update' methods");
  refuses(
    t,
    { grid: true, update: "new S(1);" },
    "6:1 'new' is not allowed in a grid of strands; create them with 'create_collection'",
  );
  refuses(
    t,
    { version: 1, grid: true, after: "global { die; }" },
    "10:10 'die' is not allowed in a grid of strands; create them with 'initially { ... }'",
  );
  refuses(
    t,
    { state: "real pos = 0; int n = length(sphere(1));" },
    "4:30 'sphere' is allowed only in a strand's methods",
  );
  refuses(
    t,
    { state: "vec4 pos = zeros[4];", update: "x = length(sphere(1));" },
    "6:12 'sphere' needs 'pos' to be real, vec2 or vec3, but it is vec4",
  );
  refuses(
    t,
    { state: "vec2 pos = zeros[2];", update: "x = length(sphere(0, 1));" },
    "6:19 like 'pos', the centre must be vec2, but this is int",
  );
  refuses(
    t,
    { after: "update { print(sum{ sum{ p.x * q.x | p in S.all } | q in S.all }); }" },
    "10:43 a set of strands cannot be used inside another reduction over strands; reduce it into a variable first",
  );
  refuses(
    t,
    { after: "update { foreach (int k in 0..1) { print({ sum{ j * q.x | q in S.all } | j in 0..k }); } }" },
    "10:64 a set of strands cannot be used inside a 'foreach'; reduce it into a variable first",
  );
  refuses(
    t,
    { after: "update { print({ q.x | q in S.all }); }" },
    "10:29 a set of strands can only be reduced, as in 'sum{ e | s in S.all }'",
  );
  refuses(
    t,
    { after: "update { print(sum{ q.x | q in S.dead }); }" },
    "10:34 the sets of strands are 'active', 'stable' and 'all'",
  );
  refuses(
    t,
    { after: "update { print(sum{ q.id | q in S.all }); }" },
    "10:23 'id' is a parameter; only state can be read from outside",
  );
});

test("an image is no field, and creation is over a box", (t) => {
  refuses(
    t,
    { globals: 'image(1)[] img = load_image("1d.nrrd");', update: "x = img(1);" },
    "6:5 only a field can be probed, but 'img' is image(1)[]; convolve it with a kernel, as in 'bspln3 ⊛ img'",
  );
  refuses(
    t,
    program({}).replace("0..0", "0..9, j in 0..i"),
    "11:47 'i' is an iterator, and the iterators' domains cannot depend on each other",
  );
});

test("references to strands cannot be kept or printed", (t) => {
  refuses(
    t,
    { globals: "S[] others = {};" },
    "2:1 only the local variables of methods and global blocks can refer to strands",
  );
  refuses(
    t,
    { state: "S[] others = {};" },
    "4:1 state must be a bool, an int, a string, a tensor or a sequence of those, not S[]",
  );
  refuses(t, { state: "real pos = 0;", update: "print(sphere(1));" }, "6:7 cannot print S[]");
});

test("a strand has one of each method, an update, and outputs of numbers", (t) => {
  refuses(t, { methods: "update { stabilize; }" }, "8:1 the strand already has its 'update' method");
  refuses(
    t,
    "#version 2.0\nstrand S() { int x = 1; }\ncreate_array { S() | i in 0..1 }",
    "2:8 'S' needs at least one state variable marked 'output'",
    "2:8 'S' needs an 'update' method",
  );
  refuses(t, { state: 'output string name = "a";' }, "4:15 an output is an array of numbers, and cannot hold strings");
  refuses(t, { state: "output int[0] none = {};" }, "4:15 an output must hold at least one value");
});

test("a load must fit its file and have a type", (t) => {
  refuses(
    t,
    { globals: 'input image(2)[] img = load_image("gone.nrrd");' },
    '2:24 cannot use the image "gone.nrrd": there is no such file',
  );
  refuses(
    t,
    { globals: 'image(2)[] img = load_image("3d-3.nrrd");' },
    '2:18 cannot use the image "3d-3.nrrd": it has 3 spatial axes and 3 components, which does not fit image(2)[]',
  );
  refuses(
    t,
    { globals: 'image(2)[3] img = load_image("3d.nrrd");' },
    '2:19 cannot use the image "3d.nrrd": it has 3 spatial axes and 1 component, which does not fit image(2)[3]; ' +
      "if one holds the components, mark it with `unu axinfo -a AXIS -k list`",
  );
  refuses(
    t,
    { globals: 'field#0(2)[3] F = tent ⊛ load_image("2d-4.nrrd");' },
    "2:19 the value of 'F' must be field#0(2)[3], but this is field#0(2)[4]",
  );
  refuses(
    t,
    { globals: 'int n = length(load_sequence("s.txt"));' },
    "2:16 this load has no type; give it to a variable of a type such as 'vec2[]'",
  );
  refuses(
    t,
    { globals: 'string[] s = load_sequence("s.txt");' },
    "2:14 a file holds numbers, so it cannot give string[]",
  );
  refuses(
    t,
    { globals: 'input string f = "2d.nrrd"; image(2)[] img = load_image(f);' },
    "2:57 the name of the file must be constant, but 'f' is known only when the program runs",
  );
});
