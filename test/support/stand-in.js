// A stand-in for the C++ compiler that takes milliseconds, and Diderot programs with parts that tests can vary.
//
// Its objects and programs are hashes of all that went into them, so a stale one shows. Its programs write a small
// image to each `-o` file, which depends on the program and on the files in its folder.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const REAL = execFileSync("sh", ["-c", "command -v g++"], { encoding: "utf8" }).trim();

const script = (folder) => `#!/bin/sh
case " $* " in *" -E "* | *-print-search-dirs* | *-Wl,--help*) exec ${REAL} "$@" ;; esac
inputs=; previous=
for word; do
  case $previous in -o) output=$word ;; -MF) ;; *) [ -f "$word" ] && inputs="$inputs $word" ;; esac
  previous=$word
done
hash=$({ echo "$*"; cat $inputs; } | cksum)
# A look at the link would go into the compile's key. An attempt to append through it does not.
is_held() { true 2>/dev/null >> '${folder}/hold/held'; }
if [ "$inputs" = " strand.cpp" ] && is_held; then
  echo half > "$output"
  echo $$ >> '${folder}/held'
  while is_held; do sleep 0.02; done
fi
[ "$output" = object.o ] && { echo "$hash" > object.o; exit; }
cat > "$output" <<END
#!/bin/sh
sum=\\$({ echo "$hash \\$*"; find . -type f | sort | xargs -r -d '\\n' cat; } | cksum)
echo "ran with \\$*"
while [ \\$# -gt 0 ]; do
  [ "\\$1" = -o ] && printf 'NRRD0001\\ntype: float\\ndimension: 2\\nsizes: 2 1\\nencoding: ascii\\n\\n%s\\n' "\\$sum" > "\\$2"
  shift
done
END
chmod +x "$output"
`;

/** Puts the compiler and an empty cache into `folder`. */
export function standIn(folder) {
  const [compiler, hold, held, cache] = ["c++", "hold", "held", "cache"].map((name) => join(folder, name));
  writeFileSync(compiler, script(folder), { mode: 0o755 });
  return {
    compiler,
    cache,
    env: { CXX: compiler, DBUILD_CACHE_DIR: cache },
    /** From now on, compiles of strand code stop halfway. */
    hold: () => symlinkSync(".", hold),
    release: () => rmSync(hold, { force: true }),
    /** The process ids of those that have stopped. */
    held: () => (existsSync(held) ? readFileSync(held, "utf8").split("\n").filter(Boolean).map(Number) : []),
  };
}

export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Its output is `gain * factor`, plus a probe of `image` if there is one. */
export function program({ factor = 2, gain = 1, comment = "", local = "scaled", image } = {}) {
  return `#version 1.0
// ${comment}
input real gain ("the gain") = ${gain}.0;
${image ? `field#0(2)[] F = tent ⊛ clamp(image("${image}"));` : ""}
strand Sample(int i) {
  output real value = real(i);
  update {
    real ${local} = (value + gain) * ${factor}.0;
    value = ${local}${image ? " + F([value, 0.0])" : ""};
    stabilize;
  }
}
initially [ Sample(i) | i in 0..0 ];
`;
}

/** A 2-D image whose samples are all `value`. */
export function image({ value = 0, type = "float", sizes = [2, 2], extra = "" } = {}) {
  const samples = `${value} `.repeat(sizes.reduce((product, size) => product * size));
  return `NRRD0004\ntype: ${type}\ndimension: ${sizes.length}\nsizes: ${sizes.join(" ")}\n${extra}encoding: ascii\n\n${samples}\n`;
}
