// The JSON Schema of `dbuild.toml`, for editors.

import { MANIFEST } from "./definition.ts";

export function manifestSchema(): Record<string, unknown> {
  return { $schema: "http://json-schema.org/draft-07/schema#", title: "dbuild.toml", ...MANIFEST.schema };
}
