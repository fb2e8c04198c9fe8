// What reaches the real compilers, and what of it is in the keys. The sources are tiny, and no runtime is built.

import * as fs from "node:fs";
import test from "ava";
import { compileAction, linkAction, OBJECT } from "../../rules/cxx.ts";
import { cudaObjectAction, fatBinaryAction } from "../../rules/device.ts";
import { Toolchains } from "../../rules/toolchain.ts";
import { architectureFlags } from "../../src/toolchain/cuda.ts";
import { parseDepfile } from "../../src/toolchain/depfile.ts";
import { readEnvironment } from "../../src/toolchain/environment.ts";
import { testEngine } from "../support/engine.js";
import { testWith } from "../support/servers.js";
import { findTool } from "../support/tools.js";

const ODD = `a b#c$d&e:f'g`;
const label = { stage: "object", name: "object" };

const toolchainsFor = (env) => new Toolchains(readEnvironment({ PATH: process.env.PATH, ...env }));

/** Compiles `source`, and gives the object as text. */
function compiling(source, env = {}, includeFolders = []) {
  const toolchains = toolchainsFor(env);
  return {
    id: `compile ${toolchains.id} ${source}`,
    async run(context) {
      const inputs = { "main.cpp": { text: source } };
      const action = compileAction(await context.need(toolchains.cxx()), {
        label,
        source: "main.cpp",
        inputs,
        includeFolders,
        flags: [],
      });
      return context.text((await context.run(action)).outputs[OBJECT]);
    },
  };
}

const SAYS = '#include <word.h>\nconst char *word() { return "<" WORD ">"; }\n';
const wordIn = (result) => /<(\w+)>/.exec(result.values[0])?.[1];
const wrapper = (flags, tool = "g++") => `#!/bin/sh\nexec ${findTool(tool)} ${flags} "$@"\n`;

for (const compiler of ["g++", "clang++"]) {
  testWith(compiler)(
    `${compiler}: an edited header, or a new one that shadows it, rebuilds, whatever its folder is called`,
    async (t) => {
      const rig = await testEngine(t, { [`${ODD}/late/word.h`]: '#define WORD "late"', [`${ODD}/early/other.h`]: "" });
      const goal = compiling(
        SAYS,
        { CXX: compiler },
        ["early", "late"].map((name) => rig.workspace.path(`${ODD}/${name}`)),
      );
      // Outside the workspace, as the system's headers are.
      const build = () => rig.build([goal], { root: "/elsewhere" });
      t.is(wordIn(await build()), "late");
      t.deepEqual((await build()).started, []);
      rig.workspace.write({ [`${ODD}/late/word.h`]: '#define WORD "edited"' });
      t.is(wordIn(await build()), "edited");
      rig.workspace.write({ [`${ODD}/early/word.h`]: '#define WORD "early"' });
      const shadowed = await build();
      t.is(wordIn(shadowed), "early");
      t.true(shadowed.actions[0].reasons.some((reason) => reason.endsWith("early/word.h is new")));
      rig.workspace.remove(`${ODD}/early/word.h`);
      t.is(wordIn(await build()), "edited");
      fs.symlinkSync("../target.h", rig.workspace.path(`${ODD}/early/word.h`));
      t.is(wordIn(await build()), "edited");
      rig.workspace.write({ [`${ODD}/target.h`]: '#define WORD "linked"' });
      t.is(wordIn(await build()), "linked");
    },
  );
}

test("a header that is saved and reverted during a compile leaves no result in the cache", async (t) => {
  const rig = await testEngine(t, { "word.h": '#define WORD "right"' });
  const goal = compiling(SAYS, {}, [rig.workspace.root]);
  rig.during = () => rig.workspace.write({ "word.h": '#define WORD "wrong"' });
  rig.after = () => rig.workspace.write({ "word.h": '#define WORD "right"' });
  await rig.build([goal]);
  rig.during = rig.after = undefined;
  t.is(wordIn(await rig.build([goal])), "right");
});

test("a compiler that is replaced in place, or by another on PATH, rebuilds", async (t) => {
  const defining = (word) => wrapper(`'-DWORD="${word}"'`);
  const rig = await testEngine(t, { "late/g++": defining("one"), "early/other": "" });
  const PATH = `${rig.workspace.path("early")}:${rig.workspace.path("late")}:${process.env.PATH}`;
  const goal = compiling(SAYS.replace("#include <word.h>", ""), { PATH });
  t.is(wordIn(await rig.build([goal])), "one");
  rig.workspace.write({ "late/g++": defining("two") });
  const replaced = await rig.build([goal]);
  t.deepEqual([wordIn(replaced), replaced.actions[0].reasons], ["two", ["tool g++ changed", "file late/g++ changed"]]);
  rig.workspace.write({ "early/g++": defining("three") });
  t.is(wordIn(await rig.build([goal])), "three");
});

test("CPATH reaches the compiler and is part of the key; a PATH that finds the same tools is not", async (t) => {
  const rig = await testEngine(t, { "one/word.h": '#define WORD "one"', "two/word.h": '#define WORD "two"' });
  for (const word of ["one", "two"])
    t.is(wordIn(await rig.build([compiling(SAYS, { CPATH: rig.workspace.path(word) })])), word);
  const longer = { CPATH: rig.workspace.path("two"), PATH: `/nowhere:${process.env.PATH}` };
  t.deepEqual((await rig.build([compiling(SAYS, longer)])).started, []);
});

test("a library that a link used is part of its key", async (t) => {
  const rig = await testEngine(t, { "libextra.a": "/* an empty linker script */" });
  const toolchains = toolchainsFor({});
  const inputs = { "main.cpp": { text: "int main() {}" } };
  const link = { label: { stage: "link", name: "link" }, inputs, flags: [`-L${rig.workspace.root}`, "-lextra"] };
  const goal = {
    id: "link",
    run: async (context) => context.run(linkAction(await context.need(toolchains.cxx()), link)),
  };
  t.deepEqual((await rig.build([goal])).outcomes, { link: "ran" });
  t.deepEqual((await rig.build([goal], { thorough: true })).outcomes, { link: "fresh" });
  rig.workspace.write({ "libextra.a": "/* another */" });
  t.deepEqual((await rig.build([goal])).outcomes, { link: "ran" });
});

test("a file of flags is part of the keys of a compile and a link", async (t) => {
  const rig = await testEngine(t, { flags: "-O1" });
  const toolchains = toolchainsFor({});
  const common = { inputs: { "main.cpp": { text: "int main() {}" } }, flags: [`@${rig.workspace.path("flags")}`] };
  const goal = {
    id: "both",
    async run(context) {
      const cxx = await context.need(toolchains.cxx());
      await context.run(compileAction(cxx, { ...common, label, source: "main.cpp", includeFolders: [] }));
      await context.run(linkAction(cxx, { ...common, label: { stage: "link", name: "link" } }));
    },
  };
  await rig.build([goal]);
  t.deepEqual((await rig.build([goal], { thorough: true })).outcomes, { object: "fresh", link: "fresh" });
  rig.workspace.write({ flags: "-O2" });
  t.deepEqual((await rig.build([goal])).outcomes, { object: "ran", link: "ran" });
});

test("a probe that fails, prints nothing or prints nonsense is an error", async (t) => {
  const rig = await testEngine(t, {
    fails: "#!/bin/sh\nexit 1",
    silent: "#!/bin/sh",
    babbles: "#!/bin/sh\necho hello",
  });
  for (const name of ["fails", "silent", "babbles"]) {
    const result = await rig.build([compiling("", { CXX: rig.workspace.path(name) })]);
    t.false(result.ok);
    t.regex(result.errors[0], new RegExp(`^cannot identify .*${name}`));
  }
});

test("a compiler that is too old is refused by name, before it compiles anything", async (t) => {
  const rig = await testEngine(t, { old: '#!/bin/sh\nexec g++ -U__GNUC__ -D__GNUC__=8 "$@"' });
  const { errors } = await rig.build([compiling("", { CXX: rig.workspace.path("old") })]);
  t.regex(errors[0], /old is too old \(gcc version .*\); set CXX to g\+\+ 11 or clang\+\+ 12/);
});

test("what `native` means on this machine is in the key", async (t) => {
  const posing = (cpu) => `#!/bin/sh\nexec g++ $(echo "$@" | sed s/=native/=${cpu}/)\n`;
  const rig = await testEngine(t, { old: posing("nehalem"), new: posing("haswell") });
  const { values } = await rig.build(
    ["old", "new"].map((name) => toolchainsFor({ CXX: rig.workspace.path(name) }).cpu("native")),
  );
  t.deepEqual(
    values.map(({ meaning }) => meaning.split(" ")[0]),
    ["nehalem", "haswell"],
  );
});

test("the default GPU is this machine's, or else PTX for the toolkit's oldest", (t) => {
  const cuda = (present) => ({ version: "nvcc 13", architectures: [75, 80, 90], present });
  const oldest = ["-gencode=arch=compute_75,code=compute_75"];
  t.deepEqual(architectureFlags(cuda([]), ["native"]), oldest);
  t.deepEqual(architectureFlags(cuda([130]), ["native"]), oldest);
  t.deepEqual(architectureFlags(cuda([90]), []), oldest);
  t.deepEqual(architectureFlags(cuda([90]), ["native"]), ["-gencode=arch=compute_90,code=[sm_90,compute_90]"]);
  t.throws(() => architectureFlags(cuda([]), ["sm_35"]), { message: /"sm_35"; it knows sm_75, sm_80, sm_90/ });
});

test("a depfile's names are read as g++ escapes them", (t) => {
  t.deepEqual(parseDepfile("o: a.cpp \\\n /x\\ y/\\#$$.h\n"), ["a.cpp", "/x y/#$.h"]);
});

const KERNEL = `static __device__ __noinline__ int twice(int n) { return 2 * n; }
__global__ void k(int *out) { *out = twice(*out); }
#ifdef LEAKED
#error leaked
#endif
`;

function nvccTask(makeAction, env, source = "k.cu") {
  const toolchains = toolchainsFor(env);
  const inputs = { "k.cu": { text: KERNEL } };
  return {
    id: `nvcc ${toolchains.id}`,
    async run(context) {
      const { cxx, cuda } = await context.need(toolchains.forToolkit("cuda"));
      const action = makeAction(cxx, cuda, { label, source, inputs, flags: [] });
      return (await context.run(action)).outputs[OBJECT].digest;
    },
  };
}

testWith("nvcc")("a change of nvcc's host compiler rebuilds, and NVCC_APPEND_FLAGS does not reach nvcc", async (t) => {
  const rig = await testEngine(t, { "g++": wrapper("") });
  process.env.NVCC_APPEND_FLAGS = "-DLEAKED";
  t.teardown(() => delete process.env.NVCC_APPEND_FLAGS);
  const goal = nvccTask(fatBinaryAction, { NVCC_CCBIN: rig.workspace.path("g++"), NVCC_APPEND_FLAGS: "-DLEAKED" });
  t.like(await rig.build([goal]), { ok: true });
  fs.appendFileSync(rig.workspace.path("g++"), "# changed\n");
  t.deepEqual((await rig.build([goal])).actions[0].reasons, ["tool nvcc-host-compiler changed", "file g++ changed"]);
});

testWith("nvcc")("two cold nvcc builds in different folders give the same bytes", async (t) => {
  for (const makeAction of [(_cxx, ...rest) => cudaObjectAction(...rest), fatBinaryAction]) {
    const cold = async () => (await (await testEngine(t)).build([nvccTask(makeAction, {})])).values[0];
    const [first, second] = await Promise.all([cold(), cold()]);
    t.truthy(first);
    t.is(first, second);
  }
});

testWith("nvcc")("a source that nvcc finds through a mount is in the key, and so is its header", async (t) => {
  const rig = await testEngine(t, { "lib/k.cu": `#include "k.h"\n${KERNEL}`, "lib/k.h": "" });
  const mounted = (cxx, cuda, compile) => {
    const action = fatBinaryAction(cxx, cuda, compile);
    return { ...action, work: { ...action.work, mounts: { runtime: rig.workspace.path("lib") } } };
  };
  const compiles = async (round) => {
    const { ok, started } = await rig.build([{ ...nvccTask(mounted, {}, "runtime/k.cu"), id: round }]);
    t.true(ok);
    return started.length > 0;
  };
  t.deepEqual([await compiles("cold"), await compiles("warm")], [true, false]);
  for (const name of ["lib/k.cu", "lib/k.h"]) {
    fs.appendFileSync(rig.workspace.path(name), "// changed\n");
    t.true(await compiles(name), name);
  }
});

testWith("nvcc")("nvcc's header is skipped only where the probe shows that this works", async (t) => {
  const picky = `#!/bin/sh\ncase "$*" in *RUNTIME_H*) exit 1 ;; esac\nexec nvcc "$@"\n`;
  const rig = await testEngine(t, { picky });
  const { values } = await rig.build(
    [{}, { NVCC: rig.workspace.path("picky") }].map((env) => toolchainsFor(env).headerlessFlags()),
  );
  t.deepEqual(values, [["-D__CUDA_RUNTIME_H__"], []]);
});
