// Workspaces for the tests of the build tool itself.

import { randomInt } from "node:crypto";
import { project, temporaryFolder } from "./dbuild.js";
import { standIn } from "./stand-in.js";

/** A project with the stand-in compiler, which is its `tools`, and a cache of its own. */
export function quickProject(t, files, env = {}) {
  const tools = standIn(temporaryFolder(t));
  const made = Object.assign(project(t, files, { ...tools.env, ...env }), { tools });
  t.teardown(tools.release);
  return made;
}

/** A number that no earlier run has left in the shared cache, and that a float holds exactly. */
export function novelNumber() {
  return randomInt(1000, 2 ** 23);
}

/** The one value that a program of `stand-in.js` gives when it is really compiled. */
export async function resultOf(workspace, executable, args = []) {
  const { status, stderr } = await workspace.exec([workspace.path(executable), "-o", "value.nrrd", ...args]);
  if (status !== 0) throw new Error(stderr);
  const bytes = workspace.read("value.nrrd", null);
  return bytes.includes("type: double") ? bytes.readDoubleLE(bytes.length - 8) : bytes.readFloatLE(bytes.length - 4);
}

/** The contents of the files below some folders. */
export function snapshot(workspace, ...folders) {
  const paths = folders.flatMap((folder) => workspace.list(folder).map((name) => `${folder}/${name}`));
  return Object.fromEntries(paths.map((path) => [path, workspace.read(path, "latin1")]));
}

/** What a build of the same sources makes from nothing, in another folder and with an empty cache. */
export async function cleanBuild(t, workspace, args = []) {
  const sources = workspace.list().filter((name) => !/^(build|gen|\.dbuild)\//.test(name));
  const files = Object.fromEntries(sources.map((name) => [name, workspace.read(name, null)]));
  const copy = project(t, files, { ...workspace.env, DBUILD_CACHE_DIR: temporaryFolder(t) });
  const { ok } = await copy.build(args);
  return { ok, files: snapshot(copy, "build", "gen") };
}

/** What runs after an edit of a strand's code. */
export function codeEdit(name, target = "parallel") {
  return [
    `codegen ${name} ${target}`,
    `link ${name} ${target}`,
    `object ${name} ${target} strand.cpp`,
    `parse ${name}`,
  ];
}
