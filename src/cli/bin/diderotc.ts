#!/usr/bin/env node
// The `diderotc` command, which is `dbuild compile`.

import { launch } from "../launch.ts";

void launch(["compile", ...process.argv.slice(2)]);
