// Finds a store's array, and applies OME-Zarr's axes, scales and translations (versions 0.1 to 0.5).
#include "io/formats/zarr-node.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "io/formats/grid.h"

namespace dd {

static bool holds(const char *folder, const char *name) {
  return access(Text().format("%s/%s", folder, name).string(), F_OK) == 0;
}

bool ZarrNode::existsAt(const char *path) {
  return holds(path, "zarr.json") || holds(path, ".zarray") || holds(path, ".zgroup");
}

bool isZarr(const InputFile &file) {
  return !file.stream() && (hasEnding(file.path, ".zarr") || ZarrNode::existsAt(file.path));
}

ZarrNode::ZarrNode(const char *path, FileNames &opened) : isVersion3(holds(path, "zarr.json")) {
  if (!existsAt(path)) fail("\"%s\" has no zarr.json, .zarray or .zgroup, so it is no Zarr array or group", path);
  opened.add(addFolderName(folder, path).string());
  auto open = [&](const char *name) {
    Text file;
    if (holds(path, name)) opened.add(file.format("%s/%s", folder.string(), name).string());
    return new JsonFile(file.string());
  };
  own.reset(open(isVersion3 ? "zarr.json" : ".zarray"));
  if (!isVersion3) attributesFile.reset(open(".zattrs"));
}

Json ZarrNode::multiscale() const {
  return (attributes()["ome"] ? attributes()["ome"] : attributes())["multiscales"].at(0);
}

// bioformats2raw keeps its own records in "OME".
static void addOnlyMember(Text &path, const char *group) {
  FileNames entries;
  Text names;
  int count = 0;
  listFolder(group, entries);
  for (const char *entry = entries.first(); entry; entry = entries.after(entry)) {
    if (!ZarrNode::existsAt(entry) || strcmp(baseName(entry), "OME") == 0) continue;
    if (count++ == 0) path.add(entry);
    if (count <= 20) names.format("%s\"%s\"", count > 1 ? ", " : "", baseName(entry));
  }
  if (count == 0) fail("it is a Zarr group with no array in it");
  if (count > 1) fail("it is a Zarr group of %s. Name one of them, as in \"%s\"", names.string(), path.string());
}

ZarrImage::ZarrImage(const char *path, FileNames &opened) : array(new ZarrNode(path, opened)) {
  constexpr int Deepest = 8;
  for (int depth = 0; !array->isArray(); depth++) {
    if (depth == Deepest) fail("its groups lead to no array");
    group.reset(array.release());
    level = group->multiscale()["datasets"].at(0);
    Text inner;
    if (level) inner.format("%s/%s", group->folder.string(), level["path"].text());
    else addOnlyMember(inner, group->folder.string());
    array.reset(new ZarrNode(inner.string(), opened));
  }
  if (!level) findGroup(opened);
}

// A level that is named directly has its geometry in a group above it. src/nrrd/names.ts looks in the same places.
void ZarrImage::findGroup(FileNames &opened) {
  char path[PATH_MAX];
  if (!realpath(array->folder.string(), path)) return;
  for (Size length = strlen(path); length > 1;) {
    while (path[--length] != '/') continue;
    Text above;
    if (!ZarrNode::existsAt(above.add(path, length).string())) return;
    group.reset(new ZarrNode(above.string(), opened));
    Json levels = group->multiscale()["datasets"];
    for (Size index = 0; index < levels.length(); index++) {
      if (levels.at(index)["path"].is(path + length + 1)) return void(level = levels.at(index));
    }
  }
}

static void applyTransformations(Json list, ArrayHeader &header) {
  for (Size index = 0; index < list.length(); index++) {
    const char *type = list.at(index)["type"].text();
    if (strcmp(type, "identity") == 0) continue;
    bool isScale = strcmp(type, "scale") == 0;
    if (!isScale && strcmp(type, "translation") != 0)
      fail("it has a transformation of the type \"%.40s\", which is not supported", type);
    Json numbers = list.at(index)[type];
    if (numbers.length() != Size(header.rank))
      fail("its %s does not have a number for each of its %d axes", type, header.rank);
    for (int at = 0; at < header.rank; at++) {
      ArrayAxis &axis = header.axes[header.rank - 1 - at];
      double number = numbers.at(at).number(type);
      axis.start = isScale ? axis.start * number : axis.start + number;
      if (isScale) axis.spacing *= number;
    }
  }
}

void ZarrImage::describeAxes(ArrayHeader &header, int *headerAxis) const {
  int rank = header.rank;
  Json multiscale = group->multiscale(), axes = multiscale["axes"];
  if (axes ? axes.length() != Size(rank) : rank > 5)
    fail("its array has %d axes, which its multiscales do not describe", rank);
  applyTransformations(level["coordinateTransformations"], header);
  applyTransformations(multiscale["coordinateTransformations"], header);

  // Version 0.3 has only the axes' names, and earlier ones always have t, c, z, y and x.
  const char *const oldNames[] = {"x", "y", "z", "c", "t"}, *unit = nullptr;
  int spatial[MostAxes], count = 0;
  char letters[MostAxes];
  for (int at = rank - 1; at >= 0; at--) {
    Json entry = axes.at(at);
    ArrayAxis &axis = header.axes[headerAxis[at]];
    const char *name = !axes ? oldNames[rank - 1 - at] : entry["name"].text(entry.text());
    char letter = letters[at] = strlen(name) == 1 ? char(name[0] | 0x20) : '?';
    const char *type = entry["type"].text(letter == 't' ? "time" : strchr("xyz", letter) ? "space" : "");
    axis.kind = strcmp(type, "space") == 0  ? AxisKind::Space
                : strcmp(type, "time") == 0 ? AxisKind::Time
                                            : AxisKind::List;
    if (axis.kind == AxisKind::Space) spatial[count++] = at;
  }
  for (int place = 0; place < count; place++) {
    for (int other = place + 1; other < count; other++) {
      int &first = spatial[place], &second = spatial[other];
      if (!strchr("xyz", letters[first]) || !strchr("xyz", letters[second]) || letters[first] <= letters[second])
        continue;
      exchange(header.axes[headerAxis[first]], header.axes[headerAxis[second]]);
      exchange(headerAxis[first], headerAxis[second]);
      exchange(first, second);
    }
    const char *own = axes.at(spatial[place])["unit"].text(nullptr);
    double ratio = unitRatio(own, unit = unit ? unit : own);
    header.axes[headerAxis[spatial[place]]].spacing *= ratio;
    header.axes[headerAxis[spatial[place]]].start *= ratio;
  }
  if (Json note = group->attributes()[ZarrNoteKey]) applyPlacementNote(note.text(), header);
}

}  // namespace dd
