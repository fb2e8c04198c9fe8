import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { lineOf } from "../support/nrrd.js";
import { example, scratch } from "../support/programs.js";
import { testWith } from "../support/servers.js";

const HOSTS = fileURLToPath(new URL("hosts", import.meta.url));
const STRICT = `-Wall -Wextra -Werror -I. -I'${HOSTS}'`;
const ECHO = ["--namespace=Echo", "--target=parallel", "--snapshot", "echo.diderot"];

const folderFor = (t) =>
  scratch(t, {
    "echo.diderot": example("echo"),
    "orbits.diderot": example("orbits"),
    "cells.diderot": example("cells"),
    "line.nrrd": lineOf([1, 2, 4, 8]),
    "points.txt": "0.5 1\n2 3.25\n",
  });

test.serial("a host in C, or in C++, sets and gets every kind of input and output", async (t) => {
  const { compile, shell } = folderFor(t);
  await compile(ECHO);
  for (const compiler of ["cc -std=c99", "c++ -x c++"]) {
    const done = await shell(`${compiler} ${STRICT} '${HOSTS}/inputs.c' -x none ./echo.so -lteem && LC_ALL=C ./a.out`);
    t.like(done, { status: 0, stdout: "0.5\n", stderr: "" });
  }
});

testWith("localedef")("a library reads and prints points in a host that uses decimal commas", async (t) => {
  const { compile, shell, path } = folderFor(t);
  await compile(ECHO);
  writeFileSync(path("comma.def"), 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n');
  // It complains of the categories that are left out, and writes the locale all the same.
  await shell("localedef -c -i comma.def ./comma");
  const done = await shell(`cc ${STRICT} '${HOSTS}/inputs.c' ./echo.so -lteem && LOCPATH=. LC_NUMERIC=comma ./a.out`, {
    env: { LC_ALL: "", LANG: "C" },
  });
  t.like(done, { status: 0, stdout: "0,5\n", stderr: "" });
});

for (const [kind, flags, products] of [
  ["shared", [], "./echo.so ./orbits.so"],
  ["static", ["--static"], "echo.o orbits.o -lstdc++ -lm"],
]) {
  test.serial(`two ${kind} libraries link into one host, whose worlds run at once`, async (t) => {
    const { compile, shell } = folderFor(t);
    await compile([...flags, ...ECHO]);
    await compile([...flags, "--namespace=Orbits", "--target=parallel", "--long-int", "--double", "orbits.diderot"]);
    t.like(await shell(`cc ${STRICT} '${HOSTS}/worlds.c' ${products} -lteem -pthread && ./a.out`), {
      status: 0,
      stdout: "false 3 0.100000001 none [[1,0],[0,1]] {[1,2],[3,4]} {[5,6]} 3\n25 111 29\n",
      stderr: "",
    });
  });
}

for (const target of [["--target=debugger"], ["--debugger", "--target=parallel"]]) {
  test.serial(`a debugger reads and sets strands between steps, with ${target.join(" ")}`, async (t) => {
    const { compile, shell, path } = folderFor(t);
    await compile([...target, "--json", "cells.diderot"]);
    const { status, stdout, stderr } = await shell(`cc ${STRICT} '${HOSTS}/debugger.c' ./cells.so -lteem && ./a.out`);
    t.deepEqual([status, stderr], [0, ""]);
    t.deepEqual(stdout.trim().split("\n").slice(4).sort(), ["0 cell {0} 57", "3 renamed {8,9} 54", "4 cell {} 53"]);
    const { state, runtime } = JSON.parse(readFileSync(path("cells.json"), "utf8"));
    t.deepEqual(
      state.map((variable) => variable.set.name),
      ["pos", "name", "history", "unread"].map((name) => `Diderot_state_set_${name}`),
    );
    t.is(runtime.at(-1).get.name, "Diderot_strand_status");
  });
}

test.serial("the JSON describes a library in diderotc's form", async (t) => {
  const { compile, path } = folderFor(t);
  await compile(["--json", ...ECHO]);
  const json = JSON.parse(readFileSync(path("echo.json"), "utf8"));
  t.like(json, { program: "echo", "source-file": "echo.diderot", "float-size": "32", "int-size": "32" });
  t.is(json.target, "DIDEROT_TARGET_PARALLEL");
  const pointer = (arg) => ({ kind: "*", arg });
  const world = { name: "wrld", "param-ty": pointer("Echo_world_t"), attrs: ["world"] };
  const input = (name) => json.inputs.find((entry) => entry.name === name);

  t.deepEqual(input("count"), {
    name: "count",
    type: "int",
    set: { "return-ty": "bool", name: "Echo_input_set_count", params: [world, { name: "v", "param-ty": "int" }] },
    "has-default": true,
    get: {
      "return-ty": "void",
      name: "Echo_input_get_count",
      params: [world, { name: "v", "param-ty": pointer("int") }],
    },
  });
  t.deepEqual(input("ends").type, { kind: "seq", "elem-ty": { kind: "tensor", shape: [2] }, size: 2 });
  t.deepEqual(input("turn").set.params[1]["param-ty"], { kind: "[]", size: 4, arg: "float" });
  t.deepEqual(Object.keys(input("line")), ["name", "type", "set", "has-default", "get", "get-size"]);
  t.deepEqual(input("line").set[0].params[1]["param-ty"], pointer({ kind: "const", arg: "char" }));
  t.deepEqual(Object.keys(json.outputs[2]), ["name", "type", "snapshot", "get"]);
  t.deepEqual(json.outputs[2].type, { kind: "dynseq", "elem-ty": "int" });
  t.is(
    json.runtime.map((entry) => entry.name).join(" "),
    "new_world init_world create_strands run shutdown num_strands num_active_strands num_stable_strands any_errors " +
      "get_errors verbose printer_cb",
  );
  t.deepEqual(json.runtime[3].func.params[1], { name: "maxNSteps", "param-ty": "uint32_t", attrbs: ["world"] });
});
