// The package, installed outside the checkout as users install it.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import test from "ava";
import { project, ROOT } from "../support/dbuild.js";
import { testWith } from "../support/servers.js";

const NOT_SOURCE = /^(node_modules|dist|test|\..*)$/;
const SQLITE = join(ROOT, "node_modules", "better-sqlite3");
const NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];

async function succeeds(p, argv, options) {
  const { status, stdout, stderr } = await p.exec(argv, options);
  if (status !== 0) throw new Error(`${argv.join(" ")} ended with status ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** A folder with the sources in `source/`, as a fresh clone has them. */
function withSources(t) {
  // npm may need the user's certificates to reach its registry.
  const { NODE_EXTRA_CA_CERTS } = process.env;
  const env = { NODE_EXTRA_CA_CERTS, npm_config_audit: "false", npm_config_prefer_offline: "true" };
  const p = project(t, { "work/.keep": "" }, env);
  cpSync(ROOT, p.path("source"), { recursive: true, filter: (path) => !NOT_SOURCE.test(relative(ROOT, path)) });
  cpSync(join(ROOT, ".gitignore"), p.path("source/.gitignore"));
  return p;
}

/** Offers the checkout's compiled SQLite to its installer, which would otherwise take two minutes to compile it. */
async function reuseSqlite(p) {
  if (!existsSync(SQLITE)) return;
  const version = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).optionalDependencies["better-sqlite3"];
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  await succeeds(p, ["tar", "-czf", p.path(name), "-C", SQLITE, "build/Release/better_sqlite3.node"]);
  p.env.npm_config_better_sqlite3_local_prebuilds = p.root;
}

async function pack(p) {
  symlinkSync(join(ROOT, "node_modules"), p.path("source/node_modules"));
  const printed = await succeeds(p, ["npm", "pack", "--pack-destination", p.root], { cwd: "source" });
  p.remove("source");
  return p.path(printed.trim().split("\n").at(-1));
}

function install(p, what) {
  p.env.PATH = [p.path("installed here/bin"), p.env.PATH].join(delimiter);
  return succeeds(p, ["npm", "install", "--global", "--prefix", p.path("installed here"), what]);
}

async function drawsAPicture(t, p, as = []) {
  const script =
    "dbuild init && dbuild build && diderotc --exec --target=parallel ripples.diderot && ./ripples -o b.png";
  await succeeds(p, [...as, "sh", "-c", script], { cwd: "work" });
  t.is(p.read("work/out/ripples.png", "latin1").slice(1, 4), "PNG");
  t.is(p.read("work/b.png", "hex"), p.read("work/out/ripples.png", "hex"));

  const watch = p.spawn([...as, "dbuild", "watch", "--preview"], { cwd: "work" });
  const [address] = await watch.until(({ stdout }) => /http:\S+(?=\n)/.exec(stdout));
  t.is((await fetch(address)).status, 200);
  await watch.stop();
}

testWith("clang++", "setpriv")("from a tarball, it works read-only, for an ordinary user, with clang++", async (t) => {
  const p = withSources(t);
  await reuseSqlite(p);
  await install(p, await pack(p));
  const installed = p.list("installed here/lib/node_modules/diderot-build");
  for (const name of ["LICENSE", "README.md", "dist/dbuild.schema.json", "integrations/completion/dbuild.bash"]) {
    t.true(installed.includes(name), name);
  }

  // Node itself may lie in a home that the ordinary user cannot enter.
  cpSync(process.execPath, p.path("installed here/bin/node"), { dereference: true });
  mkdirSync(p.path("home"));
  await succeeds(p, ["sh", "-c", "chmod a+rx . && chmod a+rwx home work && chmod -R a+rX,a-w installed*"]);
  t.teardown(() => execFileSync("chmod", ["-R", "u+w", p.root]));
  Object.assign(p.env, {
    CXX: "clang++",
    HOME: p.path("home"),
    DBUILD_CACHE_DIR: undefined,
    XDG_CACHE_HOME: undefined,
  });
  await drawsAPicture(t, p, process.getuid() === 0 ? NOBODY : []);
  t.not(p.list("home/.cache/dbuild").length, 0);
});

testWith("git")("from a git URL, it works too", async (t) => {
  const p = withSources(t);
  await reuseSqlite(p);
  const commit = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm Sources";
  await succeeds(p, ["sh", "-c", commit], { cwd: "source" });
  await install(p, `git+file://${p.path("source")}`);
  p.remove("source");
  await drawsAPicture(t, p);

  const packages = "installed here/lib/node_modules/diderot-build/node_modules";
  rmSync(p.path(`${packages}/better-sqlite3-napi`), { recursive: true, force: true });
  const addon = `${packages}/better-sqlite3/build/Release/better_sqlite3.node`;
  for (const damage of [() => p.write({ [addon]: "for another Node.js" }), () => p.remove(addon)]) {
    damage();
    t.regex(
      (await p.exec(["dbuild", "doctor"])).stdout,
      /no {2}cache +SQLite is not compiled for Node.js .*install dbuild again/,
    );
  }
});

for (const version of [22, 24, 26]) {
  const title = `it installs on Node.js ${version} without compiling SQLite`;
  if (process.env.DBUILD_TEST_SWEEP !== "full") {
    test.skip(`${title} (it runs only with DBUILD_TEST_SWEEP=full)`, () => {});
    continue;
  }
  testWith("micromamba")(title, async (t) => {
    const p = withSources(t);
    const tarball = await pack(p);
    await succeeds(p, ["micromamba", "create", "-yqp", p.path("node"), "-c", "conda-forge", `nodejs=${version}`]);
    const PATH = [p.path("node/bin"), p.env.PATH].join(delimiter);
    Object.assign(p.env, { PATH, npm_config_nodedir: p.path("node"), CC: "false" });
    await install(p, tarball);
    t.regex(await succeeds(p, ["dbuild", "doctor"]), new RegExp(`on Node.js ${version}\\.`));
    await drawsAPicture(t, p);
  });
}
