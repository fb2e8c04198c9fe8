import test from "ava";
import { CASES, passes } from "../support/conformance.js";
import { DEVICE_ENV, hasNvidiaGpu, testWithNvcc } from "../support/devices.js";

// A program that is rejected never reaches a target.
for (const name of CASES.filter((candidate) => !candidate.startsWith("reject-"))) {
  test(`${name} passes on opencl`, (t) => passes(t, name, "opencl", { env: DEVICE_ENV }));

  testWithNvcc(`${name} ${hasNvidiaGpu ? "passes on" : "compiles for"} cuda`, (t) =>
    passes(t, name, "cuda", { buildOnly: !hasNvidiaGpu }),
  );
}
