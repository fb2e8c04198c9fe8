// What the tests of the cuda and opencl targets need of the machine.

import { spawnSync } from "node:child_process";
import test from "ava";
import { SHARED_CACHE } from "./dbuild.js";
import { findTool } from "./tools.js";

/** OpenCL's caches lie beside dbuild's. PoCL then compiles a kernel once, and not again for its block size. */
export const DEVICE_ENV = {
  DBUILD_OPENCL_CACHE_DIR: `${SHARED_CACHE}-opencl`,
  POCL_CACHE_DIR: `${SHARED_CACHE}-pocl`,
  POCL_WORK_GROUP_SPECIALIZATION: "0",
};

export const hasNvidiaGpu = findTool("nvidia-smi") !== undefined && spawnSync("nvidia-smi", ["-L"]).status === 0;

const testUnless = (lack) => (lack ? (title, body) => test.skip(`${title} (${lack})`, body) : test);
const lackOfNvcc = findTool("nvcc") === undefined && "not installed: nvcc";

export const testWithNvcc = testUnless(lackOfNvcc);
export const testOnCuda = testUnless(lackOfNvcc || (!hasNvidiaGpu && "this machine has no NVIDIA GPU"));
