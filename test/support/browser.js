// Debian's Chromium, without a window, for the preview's tests and its benchmark.

import { chromium } from "playwright-core";

/** Left to itself, it would call its maker's servers. */
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

export function launchChromium(executablePath) {
  return chromium.launch({ executablePath, args: QUIET });
}
