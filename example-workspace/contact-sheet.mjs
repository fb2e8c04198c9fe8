// Usage: node contact-sheet.mjs PAGE.html NUMBER.png...
// Writes a page that holds the pictures, in the order of the numbers that they are named after.

import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const [page, ...pictures] = process.argv.slice(2);
const level = (picture) => Number(basename(picture, ".png"));
const figures = pictures
  .sort((a, b) => level(a) - level(b))
  .map((picture) => {
    const image = `<img alt="" src="data:image/png;base64,${readFileSync(picture, "base64")}">`;
    return `<figure>${image}<figcaption>level ${level(picture)}</figcaption></figure>\n`;
  });
writeFileSync(page, `<!doctype html>\n<title>Levels</title>\n<body style="display: flex">\n${figures.join("")}`);
