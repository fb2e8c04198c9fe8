// The script of a thread that parses and generates code.

import { parentPort } from "node:worker_threads";
import { serveCalls } from "../src/engine/execution/workers.ts";
import { FUNCTIONS } from "./functions.ts";

serveCalls(parentPort, FUNCTIONS);
