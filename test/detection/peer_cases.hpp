#pragma once

// Reads the cases that test/data/heads/README.md describes. All that is not understood throws.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/networks.hpp"

namespace yawbox::test {

struct PeerSettings {
  std::variant<AnchorModel, HeatmapModel> model;  ///< with no class names
  std::vector<std::string> tasks;
  std::vector<std::int32_t> first_labels;
  bool is_planar = false;
};

PeerSettings read_peer_settings(const std::string& path);

/// What we decode from the tensors in a case's folder, with its settings. With a `margin`,
/// `suppress_with_margin` takes the place of our NMS.
Found decode_peer_case(const std::string& folder, Workspace& workspace,
                       std::optional<double> margin = {});

/// A row for each of the peer's detections: its label, its score and its box.
std::vector<std::vector<double>> read_peer_detections(const std::string& folder);

}  // namespace yawbox::test
