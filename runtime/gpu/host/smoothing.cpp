// Runs a pass of a Gaussian smoothing on the device, so that the image need not visit the host.
#include "core/smoothing.h"

#include "core/image.h"
#include "gpu/host/hardware.h"
#include "include/probes/form.h"

namespace dd {

// The kernel counts scalars in 32 bits.
constexpr Size MostFilteredScalars = 0x7fffffff;

static dd_i32 sampleCodeOf(SampleType type) {
  switch (type) {
    case SampleType::Int8: return DD_SAMPLE_I8;
    case SampleType::UInt8: return DD_SAMPLE_U8;
    case SampleType::Int16: return DD_SAMPLE_I16;
    case SampleType::UInt16: return DD_SAMPLE_U16;
    default: return DD_SAMPLE_REAL;
  }
}

Array DeviceHardware::filterOnDevice(const Array &image, const LineFilter &line) {
  finishLoading();
  if (!device || image.count() > MostFilteredScalars) return Array();
  device->activate();

  const dd_samples layout = samplesOf(image, nullptr);
  dd_line_filter pass = {dd_u32(image.count()), dd_u32(image.axes[0].size), {}, {},
                         dd_i32(line.weights.size() - 1), line.how.border, sampleCodeOf(image.type)};
  for (int axis = 0; axis < 3; axis++) {
    pass.size[axis] = layout.size[axis];
    pass.step[axis] = dd_i32(line.step[axis]);
  }
  List<float> numbers;
  for (double weight : line.weights) numbers.push(float(weight));
  for (Size index = 0; index < pass.components && pass.border == DD_CONSTANT; index++) numbers.push(float(line.how.fills[index]));
  Buffer given(*device, numbers.size() * sizeof(float));
  given.write(0, numbers.data(), given.size());

  ArrayHeader header = image;
  header.type = SampleType::Float32;
  const Array from = image.memory() == Memory::Device ? image : upload(*device, image), to = allocateArray(*device, header);
  device->runHelper(Kernel::filter, pass.scalars, pass, Handle(from.samples), given.handle(), Handle(to.samples));
  return to;
}

}  // namespace dd
