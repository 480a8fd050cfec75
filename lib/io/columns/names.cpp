#include "io/columns/names.hpp"

#include <algorithm>
#include <utility>

#include "io/text/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

// Left out on purpose: rotation_y, which goes with a camera's axes; extent_x, which is half a side
// in CARLA; and angle, rotation and orientation, which do not say about what.
constexpr std::pair<std::string_view, std::string_view> our_columns[] = {
    {"x",
     " x centerx centrex xcenter xcentre centroidx cx posx positionx locx locationx translationx "
     "tx "},
    {"y",
     " y centery centrey ycenter ycentre centroidy cy posy positiony locy locationy translationy "
     "ty "},
    {"z",
     " z centerz centrez zcenter zcentre centroidz cz posz positionz locz locationz translationz "
     "tz "},
    {"dx", " dx length l sizex xsize dimx dimensionsx scalex "},
    {"dy", " dy width w sizey ysize dimy dimensionsy scaley "},
    {"dz", " dz height h sizez zsize dimz dimensionsz scalez "},
    {"yaw", " yaw heading headingangle yawangle theta rz rotz rotationz "},
    {"qw", " qw quatw quaternionw orientationw "},
    {"qx", " qx quatx quaternionx orientationx "},
    {"qy", " qy quaty quaterniony orientationy "},
    {"qz", " qz quatz quaternionz orientationz "},
    {"score",
     " score scores confidence conf detectionscore trackingscore predscore predscores "
     "confidencescore probability prob "},
    {"label",
     " label labels classname labelname categoryname detectionname trackingname class classes "
     "category categories objecttype objtype objectclass type cls gtnames predlabel predlabels "
     "predclass classid labelid categoryid clsid classidx classindex labelidx labelindex "},
    {"frame",
     " frame frames frameidx frameindex framenumber framenum frameno framenr framename "
     "sampletoken sampleidx sampleid frameid "}};

/// Units that may follow a name after an underscore. Any unit may follow it in brackets.
constexpr std::string_view suffix_units = " m cm mm rad radians deg degrees s ms us ns micros ";

std::optional<std::size_t> place_of(const std::string& key, std::string_view list) {
  if (key.empty()) return std::nullopt;
  const std::size_t place = list.find(' ' + key + ' ');
  return place == std::string_view::npos ? std::nullopt : std::optional(place);
}

/// Nothing unless the table has all of the choice's sources.
std::optional<std::vector<std::size_t>> columns_of(const ColumnChoice& choice,
                                                   const ColumnNames& names) {
  std::vector<std::size_t> columns;
  for (const std::string& source : choice.sources) {
    auto found = std::find_if(names.begin(), names.end(), [&](const ColumnName& name) {
      return equal_ignoring_case(name.text, source);
    });
    if (found == names.end()) {
      const std::string key = ColumnName(source).key;
      found = std::find_if(names.begin(), names.end(),
                           [&](const ColumnName& name) { return name.key == key; });
    }
    if (found == names.end()) return std::nullopt;
    columns.push_back(found - names.begin());
  }
  return columns;
}

}  // namespace

const std::string_view time_names =
    " time times timestamp timestamps stamp headerstamp ts t sec secs seconds datetime date "
    "frametime frametimestamp ";
const std::string_view sequence_names =
    " sequence sequenceid sequencename seq seqid seqname scene sceneid scenename scenetoken log "
    "logid "
    "drive driveid run runid segment segmentid contextname segmentcontextname episode clip clipid "
    "video videoid bag batch batchid batchidx sample scan scanid sweep sweepid step timestep tick "
    "file filename filepath path image imageid imageidx pointcloud cloud pcd lidartoken ";
const std::string_view doubtful_label_names = " name names objectname kind classification ";
const std::string_view attribute_names =
    " index row id uid uuid token objectid objid track trackid trackingid trackuuid instance "
    "instanceid instancetoken ignore ignoremask score axes cluster points visibility range top "
    "clearance seen age vx vy vz pasted lengthsource widthsource heightsource fitsprior prior "
    "measuredx measuredy measuredz measureddx measureddy measureddz measuredyaw frameerrors error "
    "confidence iou truncation occlusion alpha left right bottom truncated occluded difficulty "
    "roll pitch level nolabelzone attribute qw qx qy qz ";

ColumnName::ColumnName(std::string_view field) : text(field) {
  std::string name(field);
  std::transform(name.begin(), name.end(), name.begin(), to_lower);
  const std::size_t bracket = name.find_first_of("([");
  const std::size_t underscore = name.rfind('_');
  if (bracket != std::string::npos && bracket > 0 && (name.back() == ')' || name.back() == ']')) {
    unit = trim(std::string_view(name).substr(bracket + 1, name.size() - bracket - 2));
    name.erase(bracket);
  } else if (underscore != std::string::npos &&
             place_of(name.substr(underscore + 1), suffix_units)) {
    unit = name.substr(underscore + 1);
    name.erase(underscore);
  }
  for (const char c : name) {
    if (c != '_' && c != '-' && c != '.' && c != ' ') key += c;
  }
}

std::optional<std::size_t> ColumnName::place_in(std::string_view list) const {
  return place_of(key, list);
}

std::string_view usual_names(std::string_view ours) {
  for (const auto& [name, list] : our_columns) {
    if (equal_ignoring_case(name, ours)) return list;
  }
  return {};
}

void check_choice(const ColumnChoice& choice) {
  if (choice.name == "other") return;
  if (usual_names(choice.name).empty()) {
    std::string all;
    for (const auto& column : our_columns) all.append(column.first).append(", ");
    throw Error("--columns names " + quote(choice.name) + " before the =, where it takes " + all +
                "or other");
  }
  const bool is_text =
      equal_ignoring_case(choice.name, "frame") || equal_ignoring_case(choice.name, "label");
  if (choice.sources.size() > 1 && !is_text) {
    throw Error("--columns can join columns into the frame or the label, but not into " +
                choice.name);
  }
}

bool is_chosen(const ColumnName& name, const std::vector<ColumnChoice>& choices) {
  return std::any_of(choices.begin(), choices.end(), [&](const ColumnChoice& choice) {
    return std::any_of(
        choice.sources.begin(), choice.sources.end(),
        [&](const std::string& source) { return ColumnName(source).key == name.key; });
  });
}

Source find_source(std::string_view ours, const ColumnNames& names,
                   const std::vector<ColumnChoice>& choices) {
  for (std::size_t k = 0; k < choices.size(); ++k) {
    if (!equal_ignoring_case(choices[k].name, ours)) continue;
    if (auto columns = columns_of(choices[k], names)) return {std::move(*columns), k, {}};
  }
  // A choice that does not fit this table takes none of its columns.
  std::vector<std::size_t> taken;
  for (const ColumnChoice& choice : choices) {
    if (const auto own = columns_of(choice, names))
      taken.insert(taken.end(), own->begin(), own->end());
  }
  std::vector<std::pair<std::size_t, std::size_t>> claims;  // the place in the list, and the column
  for (std::size_t k = 0; k < names.size(); ++k) {
    const auto place = names[k].place_in(usual_names(ours));
    if (!place || std::find(taken.begin(), taken.end(), k) != taken.end()) continue;
    if (equal_ignoring_case(names[k].text, ours)) return {{k}, {}, {}};
    claims.emplace_back(*place, k);
  }
  if (claims.empty()) return {};
  std::sort(claims.begin(), claims.end());
  Source source{{claims[0].second}, {}, {}};
  if (claims.size() > 1 && claims[0].first > 0) source.rival = claims[1].second;
  return source;
}

std::string set_aside(std::string name, const ColumnNames& names) {
  const auto is_taken = [&](const ColumnName& other) {
    return equal_ignoring_case(other.text, name);
  };
  while (std::any_of(names.begin(), names.end(), is_taken)) name.insert(0, "input_");
  return name;
}

}  // namespace yawbox::io::detail
