// The plan of `dbuild compile`: one source, with its products where and as `diderotc` leaves them.

import { basename } from "node:path";
import { type BuildOptions, type Program, TARGET_NAMES, type TargetName } from "../src/workspace/model.ts";
import { WorkspacePlan } from "./goals.ts";
import { type Products, productsAt, type Settings } from "./plan.ts";

export interface SingleProgram {
  readonly cwd: string;
  /** As the user gave them. `base` is the products' path, less any suffix. */
  readonly source: string;
  readonly base: string;
  readonly commandLine: string;
  readonly target: TargetName;
  readonly options: BuildOptions;
  /** Whether the generated C++ and its object are left out. */
  readonly skipsIntermediates?: boolean;
}

export class SinglePlan extends WorkspacePlan {
  readonly only: Program;
  /** Absolute. */
  readonly base: string;

  constructor(
    private readonly single: SingleProgram,
    settings: Settings,
  ) {
    const { cwd, source, base, target } = single;
    const name = basename(base);
    const options = Object.fromEntries(TARGET_NAMES.map((each) => [each, single.options])) as Program["options"];
    const only = { name, group: name, resources: {}, source, workdir: ".", targets: [target], options };
    super(
      { root: cwd, manifests: [], buildDir: ".", programs: [only], runs: [], commands: [], hosts: [], tests: [] },
      settings,
    );
    this.only = only;
    this.base = this.absolute(base);
  }

  override products(): Products {
    const { options, target } = this.single;
    const { base } = this;
    if (this.single.skipsIntermediates || options.kind === "module") return productsAt(base, target, options);
    return {
      ...productsAt(base, target, options),
      listing: `${base}.cxx`,
      ...(options.kind !== "static-library" && { object: `${base}.o` }),
    };
  }

  withoutIntermediates(): SinglePlan {
    return new SinglePlan({ ...this.single, skipsIntermediates: true }, this.settings);
  }

  /** The product's path as the user spelt it, since Make matches a depfile's target by its spelling. */
  binaryAsGiven(): string {
    return productsAt(this.single.base, this.single.target, this.single.options).binary;
  }

  override buildCommand(): string {
    return this.single.commandLine;
  }

  protected override identity(): unknown {
    return [this.single, this.settings];
  }
}
