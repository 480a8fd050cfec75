#include "core/groups.hpp"

#include <limits>
#include <map>
#include <random>
#include <vector>

#include "support/catch.hpp"

namespace yawbox::test {
namespace {

using Ids = std::vector<std::int32_t>;

void check_against_a_map(const Ids& ids) {
  std::map<std::int32_t, Ids> rows_of;
  for (std::size_t row = 0; row < ids.size(); ++row)
    rows_of[ids[row]].push_back(static_cast<std::int32_t>(row));
  const std::vector<std::pair<std::int32_t, Ids>> expected(rows_of.begin(), rows_of.end());

  Workspace workspace;
  detail::Scratch scratch(workspace);
  const auto id_of = [&](std::int32_t row) { return ids[row]; };
  for (const detail::Groups& groups :
       {detail::Groups(ids, scratch),
        detail::Groups(static_cast<std::int64_t>(ids.size()), id_of, scratch)}) {
    std::vector<std::pair<std::int32_t, Ids>> found;
    for (const detail::Group& group : groups)
      found.emplace_back(group.id, Ids(group.begin(), group.end()));
    CHECK(found == expected);
    for (const std::int32_t id : {-7, 0, 2, 1000}) {
      const detail::Group group = groups.find(id);
      CHECK(Ids(group.begin(), group.end()) == rows_of[id]);
    }
  }
}

}  // namespace

TEST_CASE("Groups list the rows of each id in order, lowest id first") {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  for (const Ids& ids : {Ids{}, Ids{5}, Ids{most, most - 1, most}, Ids{most, -most - 1, 0, most}})
    check_against_a_map(ids);

  std::mt19937 random(1);
  for (const std::size_t count : {3, 50, 3000}) {
    for (const std::int32_t reach : {0, 2, 1000, most}) {
      for (const std::size_t longest_run : {1, 40}) {
        std::uniform_int_distribution<std::int32_t> any_id(-reach, reach);
        Ids ids;
        while (ids.size() < count)
          ids.resize(ids.size() + 1 + random() % longest_run, any_id(random));
        check_against_a_map(ids);
        std::sort(ids.begin(), ids.end());
        check_against_a_map(ids);
      }
    }
  }
}

}  // namespace yawbox::test
