// Reads the lines of a .tck or .trk file: their lengths, their points in RAS, and their attributes.
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/formats/trk.h"
#include "unpack/unpack.h"

namespace dd {

static void sendLines(const List<dd_i64> &lengths, const List<float> &points) {
  sendPart("the lengths of the lines", listOf(lengths.data(), SampleType::Int64, 1, lengths.size()));
  sendPart("the points", listOf(points.data(), SampleType::Float32, 3, points.size() / 3, Space::RAS));
}

void unpackTck(InputFile &file) {
  List<char> header;
  while (header.size() < 5 || memcmp(header.end() - 5, "\nEND\n", 5) != 0) {
    if (!file.readLine(header)) fail("it is truncated within its header");
  }
  const Size headerBytes = header.size();
  header.push(0);
  const char *place = strstr(header.data(), "\nfile: . ");
  const Size offset = place ? strtoul(place + strlen("\nfile: . "), nullptr, 10) : 0;
  if (offset < headerBytes) fail("its header does not say where its points begin");
  const bool isBigEndian = strstr(header.data(), "\ndatatype: Float32BE");
  if (!isBigEndian && !strstr(header.data(), "\ndatatype: Float32LE")) fail("its points are not 32-bit reals");
  file.readNext(nullptr, offset - headerBytes);

  List<dd_i64> lengths;
  List<float> points;
  for (dd_i64 length = 0;;) {
    float point[3];
    file.readNext(point, sizeof point);
    if (isBigEndian != MachineIsBigEndian) swapBytes(reinterpret_cast<char *>(point), SampleType::Float32, 3);
    if (__builtin_isinf(point[0])) return sendLines(lengths, points);
    if (__builtin_isnan(point[0])) lengths.push(length), length = 0;
    else points.append(point, 3), length++;
  }
}

// Each attribute is a part of its own, since other programs store them in another order.
static void sendAttributes(const TrkHeader::Attributes &attributes, const char *owner, const List<float> &values) {
  const Size width = attributes.components, rows = width > 0 ? values.size() / width : 0;
  for (Size first = 0, number = 0, components; first < width; first += components, number++) {
    char field[sizeof attributes.names[0] + 2] = {};
    if (number < 10) memcpy(field, attributes.names[number], sizeof attributes.names[0]);
    components = field[0] ? lesser(greater<Size>(atoi(field + strlen(field) + 1), 1), width - first) : width - first;
    List<float> own;
    for (Size row = 0; row < rows; row++) own.append(&values[row * width + first], components);
    sendPart(Text().format("the %s' %s", owner, field).string(), listOf(own.data(), SampleType::Float32, components, rows), true);
  }
}

void unpackTrk(InputFile &file) {
  TrkHeader header;
  file.readNext(&header, sizeof header);
  if (header.headerBytes != sizeof header || header.version != 2) fail("it is not of version 2, in this machine's byte order");
  if (header.ofPoints.components < 0 || header.ofLines.components < 0) fail("its header is damaged");
  List<dd_i64> lengths;
  List<float> points, ofPoints, ofLines;
  for (List<char> next; file.readSome(next, 1) > 0; next.clear()) {
    dd_i32 length;
    file.readNext(next.extend(3), 3);
    memcpy(&length, next.data(), sizeof length);
    lengths.push(length);
    for (dd_i32 point = 0; point < length; point++) {
      float stored[3];
      file.readNext(stored, sizeof stored);
      for (int i = 0; i < 3; i++) {
        double sum = header.voxelToRas[i][3];
        for (int axis = 0; axis < 3; axis++) sum += header.voxelToRas[i][axis] * (double(stored[axis]) / header.spacings[axis] - 0.5);
        points.push(float(sum));
      }
      file.readNext(ofPoints.extend(header.ofPoints.components), header.ofPoints.components * sizeof(float));
    }
    file.readNext(ofLines.extend(header.ofLines.components), header.ofLines.components * sizeof(float));
  }
  if (header.lines != 0 && Size(header.lines) != lengths.size()) fail("it has %lu of its %d lines", lengths.size(), header.lines);
  sendLines(lengths, points);
  sendAttributes(header.ofPoints, "points", ofPoints);
  sendAttributes(header.ofLines, "lines", ofLines);
}

}  // namespace dd
