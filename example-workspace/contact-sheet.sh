#!/bin/sh
# Usage: contact-sheet.sh PAGE.html NUMBER.png...
# Writes a page that holds the pictures, in the order of the numbers that they are named after.
set -eu

page=$1
shift
echo '<!doctype html><title>Levels</title><body style="display: flex">' >"$page"
for picture in "$@"; do
  echo "$(basename "$picture" .png) $(base64 -w 0 "$picture")"
done | sort -g | while read -r level data; do
  echo "<figure><img alt='' src='data:image/png;base64,$data'><figcaption>level $level</figcaption></figure>"
done >>"$page"
