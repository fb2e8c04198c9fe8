// Reads a table as a spreadsheet or a person saves it: with any of the usual separators, a title, and empty rows.

import { CsvError, parse } from "csv-parse/sync";

/** Its message completes a sentence about the table's file. */
export class TableError extends Error {}

/** The cells by the column's name in lower case, without the empty ones. */
export type Row = Readonly<Record<string, string>>;

export interface Table {
  readonly columns: readonly string[];
  readonly rows: readonly Row[];
}

interface Line {
  readonly cells: readonly string[];
  readonly number: number;
}

const SEPARATORS = [",", ";", "\t", "|"];
/** What a spreadsheet's last row is called when it sums up the others. */
const SUMMARY = /^((grand )?totals?|sum|mean|average):?$/i;

/** The header is the first row that names the column `key`, in any case. Each row must have a value of its own there. */
export function readTable(bytes: Buffer, key: string): Table {
  const [header, ...lines] = fromHeader(bytes, key);
  const columns = header.cells.map((name) => name.toLowerCase());
  const repeated = columns.find((name, at) => name !== "" && columns.indexOf(name) < at);
  if (repeated) throw new TableError(`has two columns named "${repeated}"`);

  const seen = new Map<string, number>();
  const isHeader = ({ cells }: Line): boolean => header.cells.every((name, at) => cells[at] === name);
  const rows = lines
    .filter((line) => !isHeader(line))
    .map(({ cells, number }) => {
      const refusal = (reason: string): TableError => new TableError(`${reason} on line ${number}`);
      if (cells.slice(columns.length).some(Boolean)) throw refusal("has more cells than its header has columns");
      if (cells.some((cell) => /[\0\ufffd]/.test(cell))) throw refusal("has bytes that are not UTF-8 text");
      if (cells.length === 1 && columns.filter(Boolean).length > 1) throw refusal("has text that is no row");
      const value = cells[columns.indexOf(key.toLowerCase())];
      if (number === lines.at(-1)?.number && SUMMARY.test(value)) throw refusal(`ends with a summary row, "${value}",`);
      if (!value) throw refusal(`has no "${key}"`);
      if (seen.has(value)) throw refusal(`has "${value}" as its "${key}" on line ${seen.get(value)} and again`);
      seen.set(value, number);
      return Object.fromEntries(columns.flatMap((name, at) => (name && cells[at] ? [[name, cells[at]]] : [])));
    });
  if (rows.length === 0) throw new TableError("has no rows below its header");
  return { columns: columns.filter(Boolean), rows };
}

/** The lines from the header on, split at the separator that gives the header the most columns. */
function fromHeader(bytes: Buffer, key: string): Line[] {
  const readings = SEPARATORS.map((separator) => {
    const { lines, error } = split(bytes, separator);
    const start = lines.findIndex(({ cells }) => cells.some((cell) => cell.toLowerCase() === key.toLowerCase()));
    return { lines: start < 0 ? [] : lines.slice(start), first: lines[0]?.cells ?? [], error };
  });
  const widest = (width: (reading: (typeof readings)[number]) => number) =>
    readings.reduce((best, reading) => (width(reading) > width(best) ? reading : best));
  const { lines, error } = widest((reading) => reading.lines[0]?.cells.length ?? 0);
  if (lines.length === 0) {
    const first = widest((reading) => reading.first.length).first.join(", ");
    if (first === "") throw new TableError("is empty");
    if (/[\0\ufffd]/.test(first)) throw new TableError("is not UTF-8 text; save it as CSV in UTF-8");
    throw new TableError(`has no column "${key}"; its first row has ${JSON.stringify(first.slice(0, 200))}`);
  }
  if (error) throw new TableError(`cannot be read: ${error.message}`);
  return lines;
}

/** The lines that are not empty, as far as they can be read. */
function split(bytes: Buffer, delimiter: string): { lines: Line[]; error?: CsvError } {
  const lines: Line[] = [];
  try {
    parse(bytes, {
      delimiter,
      bom: true,
      record_delimiter: ["\r\n", "\n", "\r"],
      // A tab that separates cells must not be taken for padding.
      trim: delimiter !== "\t",
      relax_column_count: true,
      relax_quotes: true,
      on_record(record: string[], context) {
        const cells = record.map((cell) => cell.trim());
        if (cells.some(Boolean)) lines.push({ cells, number: context.lines });
        return null;
      },
    });
    return { lines };
  } catch (error) {
    if (error instanceof CsvError) return { lines, error };
    throw error;
  }
}
