import { readFileSync } from "node:fs";
import test from "ava";
import { lineOf } from "../support/nrrd.js";
import { build, example } from "../support/programs.js";
import { testWith } from "../support/servers.js";

const failure = (message) => ({ status: 1, stderr: `Error: ${message}\n` });

test.serial("a fault names its kind and place, after all that was printed before it and nothing else", async (t) => {
  const source = `#version 2.0
    input int[] table = {1, 2, 3};
    strand S(int i) {
      output int out = 0;
      update {
        if (i % 1000 == 0) print(i, "\\n");
        out = table[i / 1000];
        if (i < 3000) stabilize;
      }
      stabilize { out = 1 / (i - table[0] * 2500); }
    }
    create_array { S(i) | i in 0..9999 }`;
  const { run } = await build(t, source, { files: { "other.txt": "0\n0\n0\n", "long.txt": "9\n9\n9\n" } });
  for (const threads of ["1", "7"]) {
    const at = (table) => run(["-n", threads, ...table]);
    t.like(await at([]), { ...failure("integer division by zero in the stabilize method"), stdout: "0\n1000\n2000\n" });
    t.like(await at(["-table", "other.txt"]), { stdout: "0\n" });
    t.like(await at(["-table", "long.txt"]), {
      ...failure("index out of range in the update method"),
      stdout: "0\n1000\n2000\n3000\n",
    });
  }
});

test.serial("too little memory gives one line and status 1, wherever it runs out", async (t) => {
  const source = `#version 2.0
    input int strands = 64;
    input bool breed = false;
    strand S() {
      output real[] out = {1};
      update { if (breed) { new S(); new S(); } else { out = out @ out @ 1; } }
    }
    create_collection { S() | i in 1..strands }`;
  const { shell } = await build(t, source);
  for (const args of ["-strands 2000000000", "-breed true", ""]) {
    const { status, stderr } = await shell(`ulimit -v 300000; ./program -n 2 ${args}`);
    t.is(status, 1);
    t.regex(stderr, /^Error: out of memory[^\n]*\n$/);
  }
});

test.serial("more strands than can be numbered are refused at once", async (t) => {
  const { run } = await build(t, example("orbits"));
  t.like(
    await run(["-rows", "2000000000", "-columns", "2000000000"]),
    failure("too many strands: a program can have at most 281474976710656"),
  );
});

test.serial("a narrow image takes any file whose values it can hold, and refuses the others", async (t) => {
  const source = `#version 2.0
    input image(1)[] line = load_image("bytes.nrrd");
    strand S() { output real out = 0; update { print((tent ⊛ line)(0.5)); stabilize; } }
    create_array { S() | i in 0..0 }`;
  const files = { "bytes.nrrd": lineOf([1, 2], "uchar"), "fits.nrrd": lineOf([0, 255]), "over.nrrd": lineOf([0, 2.5]) };
  const { run } = await build(t, source, { flags: ["--narrow-images"], files });
  t.like(await run(["-line", "fits.nrrd"]), { status: 0, stdout: "127.5" });
  t.regex((await run(["-line", "over.nrrd"])).stderr, /^Error: .*2\.5 does not fit the type uint8.*\n$/);
});

const onX86 = process.arch === "x64" ? test.serial : test.serial.skip;
onX86("on x86-64, a program for a processor with other instructions says so", async (t) => {
  // No processor has both XOP and AVX-512.
  const cpu = /\bxop\b/.test(readFileSync("/proc/cpuinfo", "utf8")) ? "skylake-avx512" : "bdver2";
  const { run } = await build(t, example("orbits"), { flags: [`--cpu=${cpu}`] });
  const { status, stderr } = await run();
  t.is(status, 1);
  t.regex(stderr, /^Error: this program was built for a processor with .*(XOP|AVX512F).*\n$/);
});

testWith("script")("a long run shows progress on a terminal, and nowhere else", async (t) => {
  const source = `#version 2.0
    strand S() { output int out = 0; update { out += 1; } }
    update { if (numActive() == 0) die; }
    create_collection { S() | i in 0..9 }`;
  const { shell } = await build(t, source);
  const [terminal, piped] = await Promise.all([
    shell("TERM=xterm script -qec 'timeout 4 ./program -n 1' /dev/null"),
    shell("timeout 2 ./program -n 1"),
  ]);
  t.regex(terminal.stdout, /\rstep \d+, 10 strands active/);
  t.like(piped, { status: 124, stderr: "" });
});
