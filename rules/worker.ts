// The script of a thread that parses and generates code.

import { serveCalls } from "../src/engine/execution/workers.ts";
import { FUNCTIONS } from "./functions.ts";

serveCalls(FUNCTIONS);
