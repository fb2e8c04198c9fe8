// The templates for scans give right numbers. `test/daily/init.test.js` checks that every template builds.

import test from "ava";
import { project } from "../support/dbuild.js";

/** Where the template ends a tract. Outside the bundle, noise gives a tenth of this. */
const STOP_FA = 0.2;
const rowsOf = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.split(","));

test.serial("the diffusion study agrees with MRtrix, and a new subject runs only its own steps", async (t) => {
  const p = project(t);
  await p.dbuild(["init", "-t", "diffusion"]);
  t.like(await p.build(), { ok: true });
  const script = `set -e
    export MRTRIX_QUIET=1
    dwi2tensor -fslgrad phantom.bvec phantom.bval gen/phantom-2.nii.gz dt.mif
    tensor2metric dt.mif -fa fa.mif
    mrcalc out/s02/md.nii.gz 0 -gt head.mif
    mrcalc fa.mif out/s02/fa.nii.gz -sub -abs - | mrstats - -mask head.mif -output max
    tcksample out/s02/tracts.tck fa.mif along.txt -stat_tck mean
    grep -v '#' along.txt | tr ' ' '\\n' | sort -g | head -1
    tckstats out/s02/tracts.tck -output median`;
  const { stdout, stderr } = await p.exec(["sh", "-c", script]);
  const [largestError, leastAnisotropy, medianLength] = stdout.trim().split(/\s+/).map(Number);
  t.true(largestError < 0.005 && leastAnisotropy > STOP_FA, stdout + stderr);
  // The bundle is half a circle with a radius of 14 mm.
  t.true(Math.abs(medianLength - 14 * Math.PI) < 4, stdout);

  p.write({ "subjects.csv": `${p.read("subjects.csv")}s04,gen/phantom-1.nii.gz,phantom.bval,phantom.bvec\n` });
  // Another test may have left the same results in the cache.
  const { ran, named } = await p.build();
  t.deepEqual([...ran, ...named("restored")].sort(), [
    "command summary",
    ...["fit", "measure", "track"].map((step) => `run ${step}-s04 parallel`),
  ]);
  const [header, ...rows] = rowsOf(p.read("out/summary.csv"));
  t.deepEqual(header, ["subject", "white_matter_ml", "mean_fa", "mean_md"]);
  t.deepEqual(
    rows.map(([subject]) => subject),
    ["s01", "s02", "s03", "s04"],
  );
  // The phantom's eigenvalues are 1.7, 0.3 and 0.3 µm²/ms.
  t.true(Math.abs(rows[0][2] - 0.799) < 0.005 && Math.abs(rows[0][3] - 2.3e-3 / 3) < 5e-6, `${rows[0]}`);
});

test.serial("the CT's measurement agrees with MRtrix", async (t) => {
  const p = project(t);
  await p.dbuild(["init", "-t", "ct"]);
  t.like(await p.build(), { ok: true });
  const script =
    "mrcalc -quiet gen/phantom.nii.gz 300 -gt - | mrstats -quiet gen/phantom.nii.gz -mask - -output count -output mean";
  const [count, mean] = (await p.exec(["sh", "-c", script])).stdout.trim().split(/\s+/).map(Number);
  const [, [volume, density]] = rowsOf(p.read("out/bones.csv"));
  t.true(
    Math.abs(volume - count / 1000) < 1e-3 && Math.abs(density - mean) < 0.01,
    `${[volume, density, count, mean]}`,
  );
});
