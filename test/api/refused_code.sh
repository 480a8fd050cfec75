#!/usr/bin/env bash
# Usage: refused_code.sh COMPILER [FLAG...]
# Checks that mistakes which the types can show do not compile, and that the message says why.
set -euo pipefail
compiler=("$@")

errors_of() {
  "${compiler[@]}" -std=c++17 -fsyntax-only -xc++ - 2>&1 <<END | grep 'error' || true
#include <yawbox/eigen/fitting.hpp>
#include <yawbox/eigen/boxes.hpp>
using namespace yawbox;
void use(Eigen::Matrix3Xf columns, Eigen::Matrix4Xf homogeneous, Eigen::Matrix<float, 7, -1> boxes,
         Points points, Box<float> box, Scores scores, NmsOptions options, Workspace& workspace) {
  $1
}
END
}

refuses() {
  errors_of "$1" | grep -E "$2" >/dev/null || { echo "no error like /$2/ for: $1"; exit 1; }
}

right='fit_box(columns.transpose()); fit_box(homogeneous.topRows<3>().transpose(), {}, workspace);
  nms3d(boxes.transpose(), scores, 0.1F); points_in_oriented_box(points, box);'
[ -z "$(errors_of "$right")" ] || { errors_of "$right"; exit 1; }

refuses 'fit_box(columns);' '\.transpose\(\)'
refuses 'Indices hull(9); convex_hull(homogeneous.topRows<3>(), hull, workspace);' '\.transpose\(\)'
refuses 'nms3d(boxes * 2, scores, 0.1F);' '\.transpose\(\)'
refuses 'options.labels = scores.cast<int>().eval();' 'deleted'
refuses 'points_in_oriented_box(points, row_of(box));' 'no matching function'
