#include "binding/classes.hpp"

namespace yawbox::python {

std::string class_name(std::string_view type) {
  type = type.substr(0, type.find('<'));
  return std::string(type.substr(type.rfind(':') + 1));
}

std::string field_path(const RecordInfo& info, std::size_t index) {
  std::string_view names = info.fields;
  for (; index > 0; --index) names.remove_prefix(names.find(' ') + 1);
  return '.' + std::string(names.substr(0, names.find(',')));
}

nb::object values_of(const RecordInfo& info, nb::handle value, std::size_t count) {
  if (PyTuple_CheckExact(value.ptr()) && nb::len(value) == count) return nb::borrow(value);
  nb::object values = support("values_of")(class_name(info.type).c_str(), value);
  if (!PyTuple_CheckExact(values.ptr()) || nb::len(values) != count)
    throw Error("has other fields");
  return values;
}

std::string describe_record(const RecordInfo& info, const std::vector<Annotation>& fields,
                            nb::handle defaults, Flow flow) {
  nb::list annotations;
  for (const Annotation field : fields) {
    annotations.append(nb::make_tuple(field(Flow::in).c_str(), field(Flow::out).c_str()));
  }
  const std::string name = class_name(info.type);
  described_classes()[name.c_str()] = nb::make_tuple(info.doc, info.fields, annotations, defaults);
  return flow == Flow::in ? name + " | Fields" : name;
}

nb::object make_record(const RecordInfo& info, const nb::tuple& values) {
  return support("make_record")(class_name(info.type).c_str(), values);
}

}  // namespace yawbox::python
