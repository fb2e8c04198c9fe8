// The folders of a Zarr store, each an array or a group, and what OME-Zarr's groups say of their arrays.
#ifndef DD_IO_FORMATS_ZARR_NODE_H
#define DD_IO_FORMATS_ZARR_NODE_H

#include "core/array.h"
#include "io/formats/json.h"
#include "io/paths.h"

namespace dd {

class ZarrNode : NoCopy {
 public:
  static bool existsAt(const char *path);
  // Adds the files that it reads to `opened`.
  ZarrNode(const char *path, FileNames &opened);

  bool isArray() const { return isVersion3 ? metadata()["node_type"].is("array") : bool(metadata()); }
  // Zarr 3's zarr.json, or Zarr 2's .zarray.
  Json metadata() const { return own->root(); }
  Json attributes() const { return isVersion3 ? metadata()["attributes"] : attributesFile->root(); }
  // OME-Zarr's description of an image and its levels; null for any other node.
  Json multiscale() const;

  Text folder;
  bool isVersion3;

 private:
  Owned<JsonFile> own, attributesFile;
};

// An array, and the OME-Zarr image of which it is a level, if there is one.
struct ZarrImage {
  // A group stands for its finest level, or else for the only thing in it.
  ZarrImage(const char *path, FileNames &opened);

  // The header's axes are the array's from the last to the first. Gives them their kinds and places, and puts x, y and
  // z in that order. `headerAxis` has, and then gets, the header's axis for each of the array's.
  void describeAxes(ArrayHeader &header, int *headerAxis) const;

  Owned<ZarrNode> array, group;
  Json level;

 private:
  void findGroup(FileNames &opened);
};

// The key of dbuild's placement note among a group's attributes.
constexpr const char *ZarrNoteKey = "dbuild.placement";

}  // namespace dd

#endif
