// VTK's XML format for images, .vti.
#ifndef DD_IO_FORMATS_VTI_H
#define DD_IO_FORMATS_VTI_H

#include "io/formats/xml.h"
#include "io/formats.h"

namespace dd {

// For each SampleType.
inline constexpr const char *VtkXmlTypes[] = {"Int8",  "UInt8",  "Int16",   "UInt16",  "Int32", "UInt32",
                                              "Int64", "UInt64", "Float32", "Float64", "UInt8"};

// Reads the samples of a <DataArray> in any of its encodings.
Reader *openVtkDataArray(InputFile &file, const XmlDocument &document, const XmlElement &array,
                         const ArrayHeader &header);

}  // namespace dd

#endif
