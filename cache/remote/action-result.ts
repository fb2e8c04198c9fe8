// The `ActionResult` message of Bazel's remote execution API, version 2: the fields that a cache of files needs.

import { PbfReader, PbfWriter } from "pbf";

export interface BlobName {
  /** SHA-256, in hexadecimal. */
  readonly hash: string;
  readonly size: number;
}

export interface OutputFile extends BlobName {
  readonly path: string;
  readonly executable: boolean;
  readonly mode?: number;
}

export interface ActionResult {
  readonly files: readonly OutputFile[];
  readonly exitCode: number;
}

const RESULT = { outputFiles: 2, exitCode: 4 };
const FILE = { path: 1, digest: 2, isExecutable: 4, nodeProperties: 7 };
const NODE_PROPERTIES = { unixMode: 3 };
const UINT32_VALUE = { value: 1 };
const DIGEST = { hash: 1, sizeBytes: 2 };

/** Fields that hold their default are left out, as protocol buffers' own encoders do. */
export function encodeActionResult({ files, exitCode }: ActionResult): Uint8Array {
  const writer = new PbfWriter();
  const writeDigest = ({ hash, size }: BlobName): void => {
    writer.writeStringField(DIGEST.hash, hash);
    if (size > 0) writer.writeVarintField(DIGEST.sizeBytes, size);
  };
  const writeValue = (value: number): void => writer.writeVarintField(UINT32_VALUE.value, value);
  const writeMode = (mode: number): void => writer.writeMessage(NODE_PROPERTIES.unixMode, writeValue, mode);
  const writeFile = (file: OutputFile): void => {
    writer.writeStringField(FILE.path, file.path);
    writer.writeMessage(FILE.digest, writeDigest, file);
    if (file.executable) writer.writeBooleanField(FILE.isExecutable, true);
    if (file.mode !== undefined) writer.writeMessage(FILE.nodeProperties, writeMode, file.mode);
  };
  for (const file of files) writer.writeMessage(RESULT.outputFiles, writeFile, file);
  if (exitCode !== 0) writer.writeVarintField(RESULT.exitCode, exitCode);
  return writer.finish();
}

/** Gives nothing for bytes that are no such message, or that name a blob by something other than a SHA-256. */
export function decodeActionResult(bytes: Uint8Array): ActionResult | undefined {
  const reader = new PbfReader(bytes);
  const readDigest = (field: number, file: Mutable<BlobName>): void => {
    if (field === DIGEST.hash) file.hash = reader.readString();
    else if (field === DIGEST.sizeBytes) file.size = reader.readVarint();
  };
  const readValue = (field: number, file: Mutable<OutputFile>): void => {
    if (field === UINT32_VALUE.value) file.mode = reader.readVarint() & 0o777;
  };
  const readMode = (field: number, file: Mutable<OutputFile>): void => {
    if (field === NODE_PROPERTIES.unixMode) reader.readMessage(readValue, Object.assign(file, { mode: 0 }));
  };
  const readFile = (field: number, file: Mutable<OutputFile>): void => {
    if (field === FILE.path) file.path = reader.readString();
    else if (field === FILE.digest) reader.readMessage(readDigest, file);
    else if (field === FILE.isExecutable) file.executable = reader.readBoolean();
    else if (field === FILE.nodeProperties) reader.readMessage(readMode, file);
  };
  const files: OutputFile[] = [];
  let exitCode = 0;
  try {
    reader.readFields((field) => {
      if (field === RESULT.exitCode) exitCode = reader.readVarint(true);
      else if (field === RESULT.outputFiles) {
        files.push(reader.readMessage(readFile, { path: "", hash: "", size: 0, executable: false }));
      }
    }, undefined);
  } catch {
    return undefined;
  }
  const sound = files.every(({ hash, size }) => /^[0-9a-f]{64}$/.test(hash) && Number.isSafeInteger(size));
  return sound && reader.pos === bytes.length ? { files, exitCode } : undefined;
}

type Mutable<T> = { -readonly [K in keyof T]: T[K] };
