// Collects what Expat reports.
#include "io/formats/xml.h"

#include <string.h>

#include "core/error.h"
#include "io/formats/grid.h"
#include "io/libraries.h"

namespace dd {

DD_IMPORT(Expat, XML_ParserCreate, void *(const char *));
DD_IMPORT(Expat, XML_ParserFree, void(void *));
DD_IMPORT(Expat, XML_SetUserData, void(void *, void *));
DD_IMPORT(Expat, XML_SetElementHandler,
          void(void *, void (*)(void *, const char *, const char **), void (*)(void *, const char *)));
DD_IMPORT(Expat, XML_Parse, int(void *, const char *, int, int));
DD_IMPORT(Expat, XML_StopParser, int(void *, unsigned char));
DD_IMPORT(Expat, XML_GetCurrentByteIndex, long(void *));
DD_IMPORT(Expat, XML_GetCurrentByteCount, int(void *));
DD_IMPORT(Expat, XML_GetErrorCode, int(void *));
DD_IMPORT(Expat, XML_ErrorString, const char *(int));

bool XmlElement::isNamed(const char *name) const {
  const char *colon = strchr(words.first(), ':');
  return strcmp(colon ? colon + 1 : words.first(), name) == 0;
}

const char *XmlElement::attribute(const char *name, const char *fallback) const {
  for (const char *key = words.after(words.first()); key; key = words.after(words.after(key))) {
    if (strcmp(key, name) == 0) return words.after(key);
  }
  return fallback;
}

const char *XmlElement::require(const char *name) const {
  if (!attribute(name)) fail("its <%s> has no %s", words.first(), name);
  return attribute(name);
}

double XmlElement::number(const char *name, double fallback) const {
  if (const char *text = attribute(name)) readExactly(text, &fallback, 1, name);
  return fallback;
}

XmlDocument::XmlDocument(const char *last) : parser(XML_ParserCreate(nullptr)), last(last) {
  if (!parser) fail("out of memory");
  XML_SetUserData(parser, this);
  auto onStart = [](void *self, const char *name, const char **attributes) {
    static_cast<XmlDocument *>(self)->begin(name, attributes);
  };
  auto onEnd = [](void *self, const char *) {
    const XmlElement *&open = static_cast<XmlDocument *>(self)->open;
    if (open) open = open->parent;
  };
  XML_SetElementHandler(parser, onStart, onEnd);
}

XmlDocument::~XmlDocument() {
  XML_ParserFree(parser);
  for (XmlElement *element : elements) delete element;
}

// Expat calls this, so it does not throw.
void XmlDocument::begin(const char *name, const char **attributes) {
  try {
    Owned<XmlElement> element(
        new XmlElement{open, Size(XML_GetCurrentByteIndex(parser) + XML_GetCurrentByteCount(parser)), {}});
    element->words.add(name);
    for (; *attributes; attributes++) element->words.add(*attributes);
    elements.push(&*element);
    open = element.release();
    isStopped = open->isNamed(last);
  } catch (...) {
    isStopped = isOutOfMemory = true;
  }
  if (isStopped) XML_StopParser(parser, false);
}

bool XmlDocument::parse(const char *bytes, Size count) {
  bool isFine = XML_Parse(parser, bytes, int(count), count == 0);
  if (isOutOfMemory) fail("out of memory");
  if (!isFine && !isStopped)
    fail("its XML is %s: %s", count ? "damaged" : "truncated", XML_ErrorString(XML_GetErrorCode(parser)));
  return count > 0 && !isStopped;
}

const XmlElement *XmlDocument::find(const char *name) const {
  for (const XmlElement *element : elements) {
    if (element->isNamed(name)) return element;
  }
  return nullptr;
}

}  // namespace dd
