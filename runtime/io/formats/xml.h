// The elements and attributes of an XML document, parsed by Expat. Its text is passed over.
#ifndef DD_IO_FORMATS_XML_H
#define DD_IO_FORMATS_XML_H

#include "io/paths.h"

namespace dd {

struct XmlElement {
  // Without a namespace's prefix.
  bool isNamed(const char *name) const;
  const char *attribute(const char *name, const char *fallback = nullptr) const;
  const char *require(const char *name) const;
  double number(const char *name, double fallback) const;

  const XmlElement *parent;
  Size contentOffset;  // of the byte after its start tag
  FileNames words;     // its name, then each attribute's name and value
};

class XmlDocument : NoCopy {
 public:
  // Parsing stops at the start tag of an element named `last`, since bytes that are no XML may follow that.
  explicit XmlDocument(const char *last = "");
  ~XmlDocument();

  // Takes the next bytes, or none at the end. Gives whether it wants more.
  bool parse(const char *bytes, Size count);
  // The first of this name, or null.
  const XmlElement *find(const char *name) const;

  List<XmlElement *> elements;  // in the order in which they begin

 private:
  void begin(const char *name, const char **attributes);

  void *parser;
  const char *last;
  const XmlElement *open = nullptr;
  bool isStopped = false, isOutOfMemory = false;
};

}  // namespace dd

#endif
