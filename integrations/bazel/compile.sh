#!/bin/sh
# Usage: compile.sh DBUILD PACKAGE SOURCE [FILE PLACE]... -- [PRODUCT]... -- FLAG...
#
# Runs `dbuild compile` in a folder that holds only the declared files, with sources and generated ones side by side.
# That does the work of Bazel's sandbox, which would shut dbuild out of its cache and of the runtime built there.
set -eu

top=$PWD
dbuild=$top/$1
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
workdir=$stage/main/$2
source=$(realpath -ms --relative-to="$workdir" "$stage/main/$3")
mkdir -p "$workdir/.products"
shift 3

while [ "$1" != -- ]; do
  mkdir -p "$(dirname "$stage/main/$2")"
  ln -s "$top/$1" "$stage/main/$2"
  shift 2
done
shift

# Each product's name leads to its place in Bazel's output tree.
mkdir "$stage/wanted"
while [ "$1" != -- ]; do
  ln -s "$top/$1" "$stage/wanted/${1##*/}"
  shift
done
shift

cd "$workdir"
"$dbuild" compile "$@" -- "$source"
for link in "$stage"/wanted/*; do
  cp ".products/${link##*/}" "$(readlink "$link")"
done
