#!/usr/bin/env node
// The `dbuild` command.

import { launch } from "../launch.ts";

void launch(process.argv.slice(2));
