// The runtime that is compiled when dbuild is installed.

import { cpSync, symlinkSync } from "node:fs";
import test from "ava";
import { digest, project, ROOT, temporaryFolder } from "../support/dbuild.js";

const PROGRAM = `#version 2.0
strand S(int i) { output int x = i; update { print(i + 41, "\\n"); stabilize; } }
create_array { S(i) | i in 1..1 }
`;

test("a first build on an empty cache takes the installed runtime, unless a source of it has changed", async (t) => {
  const p = project(t, { "work/p.diderot": PROGRAM });
  for (const name of ["dist", "runtime", "scripts", "package.json"]) {
    cpSync(`${ROOT}/${name}`, p.path(name), { recursive: true });
  }
  symlinkSync(`${ROOT}/node_modules`, p.path("node_modules"));
  t.like(await p.exec([process.execPath, "scripts/precompile.js"]), { status: 0, stderr: "" });

  const firstBuild = async () => {
    const options = { cwd: "work", env: { DBUILD_CACHE_DIR: temporaryFolder(t) } };
    return p.exec([process.execPath, "../dist/dbuild.cjs", "build", "--json"], options);
  };
  t.deepEqual(
    digest((await firstBuild()).stdout).ran.filter((action) => action.startsWith("runtime")),
    [],
  );
  t.is((await p.exec(["build/parallel/p"], { cwd: "work" })).stdout, "42\n");

  p.write({ "runtime/core/error.h": "#error changed since the installation" });
  t.regex((await firstBuild()).stderr, /changed since the installation/);
});
