#pragma once

// The classes that both the scenes and their files use.

#include "binding/def.hpp"
#include "yawbox/scene.hpp"

namespace yawbox::python {

YAWBOX_NATIVE(ObjectDatabase, false,
              "Objects cut from scenes, each a box and its points less the box's centre.");

/// A copy of the arrays on the way in. On the way out they share the scene's memory.
template <>
struct Convert<Scene> {
  static Scene from(nb::handle value, Call& call);
  static nb::object to(Scene scene);
  static std::string annotation(Flow flow);
};

}  // namespace yawbox::python
