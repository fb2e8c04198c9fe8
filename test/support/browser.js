// Debian's Chromium, without a window, for the preview's tests and its benchmark.

import { chromium } from "playwright-core";

/** Left to itself, it would call its maker's servers. */
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** Without a graphics card, WebGL runs on the CPU. The rest of a page is drawn faster without that detour. */
const SOFTWARE_WEBGL = ["--disable-gpu", "--enable-unsafe-swiftshader"];

export function launchChromium(executablePath) {
  return chromium.launch({ executablePath, args: [...QUIET, ...SOFTWARE_WEBGL] });
}
