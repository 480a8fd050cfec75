// Finds our columns in a header, by their usual names and by the caller's choices.

#include <algorithm>
#include <utility>

#include "io/columns.hpp"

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
     "sampletoken sampleidx sampleid frameid "},
    {"time",
     " time times timestamp timestamps frametime frametimestamp stamp headerstamp ts t sec secs "
     "seconds "},
    {"track",
     " track trackid trackingid trackerid trackuuid instance instanceid instancetoken objectid "
     "objid id "},
    {"drive",
     " sequence sequenceid sequencename seq seqid seqname scene sceneid scenename scenetoken log "
     "logid drive driveid run runid segment segmentid contextname segmentcontextname episode clip "
     "clipid video videoid bag "}};

/// Units that may follow a name after an underscore. Any unit may follow it in brackets.
constexpr std::string_view suffix_units =
    " m cm mm rad radians deg degrees s sec secs seconds ms millis us micros ns nanos ";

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

/// How many of each make a metre.
constexpr std::pair<std::string_view, double> length_units[] = {
    {"", 1},     {"m", 1},     {"meter", 1},  {"meters", 1},      {"metre", 1},      {"metres", 1},
    {"cm", 100}, {"mm", 1000}, {"km", 0.001}, {"ft", 1 / 0.3048}, {"in", 1 / 0.0254}};

}  // namespace

const std::string_view doubtful_frame_names =
    " batch batchid batchidx sample scan scanid sweep sweepid step timestep tick file filename "
    "filepath path image imageid imageidx pointcloud cloud pcd lidartoken date datetime ";
const std::string_view doubtful_label_names = " name names objectname kind classification ";
const std::string_view attribute_names =
    " index row id uid uuid token objectid objid track trackid trackingid trackuuid instance "
    "instanceid instancetoken ignore ignoremask score axes cluster points visibility range top "
    "clearance seen age vx vy vz pasted lengthsource widthsource heightsource fitsprior prior "
    "measuredx measuredy measuredz measureddx measureddy measureddz measuredyaw frameerrors error "
    "confidence iou truncation occlusion alpha left right bottom truncated occluded difficulty "
    "trackerid errorkind previoustrack bestinput roll pitch level nolabelzone attribute "
    "qw qx qy qz footprint ";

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
    if (c != '_' && c != '-' && c != '.' && c != ' ' && c != '%') key += c;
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

std::string mention_choice(std::string_view ours, std::string_view sources) {
  return Error::mention("columns", concat(ours, '=', sources));
}

void check_choice(const ColumnChoice& choice) {
  if (choice.name == "other") return;
  if (usual_names(choice.name).empty()) {
    Names all;
    for (const auto& column : our_columns) all.push_back(column.first);
    throw Error(concat(Error::mention("columns"), " names ", quote(choice.name),
                       " as ours, where it takes ", join(all), ", or other"));
  }
  const bool is_text = ColumnName(choice.name).place_in(" frame label drive ").has_value();
  if (choice.sources.size() > 1 && !is_text) {
    throw Error(Error::mention("columns") +
                " can join columns into the frame, the drive or the label, but not into " +
                choice.name);
  }
}

bool is_chosen(const ColumnName& name, const Choices& choices, std::string_view among) {
  const auto is_it = [&](const std::string& source) { return ColumnName(source).key == name.key; };
  return std::any_of(choices.begin(), choices.end(), [&](const ColumnChoice& choice) {
    return (among.empty() || ColumnName(choice.name).place_in(among)) &&
           std::any_of(choice.sources.begin(), choice.sources.end(), is_it);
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
    // A time or a drive may be the frame as well.
    if (ColumnName(choice.name).place_in(" time drive ") && ours == "frame") continue;
    if (const auto own = columns_of(choice, names))
      taken.insert(taken.end(), own->begin(), own->end());
  }
  std::vector<std::pair<std::size_t, std::size_t>> claims;  // the place in the list, and the column
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (std::find(taken.begin(), taken.end(), k) != taken.end()) continue;
    if (equal_ignoring_case(names[k].text, ours)) return {{k}, {}, {}};
    if (const auto place = names[k].place_in(usual_names(ours))) claims.emplace_back(*place, k);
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

TableHeader find_named_header(const Cursor& cursor, const Names& required, const Reader& reader) {
  return find_header(cursor, required, [&](const std::vector<std::string>& fields) {
    const ColumnNames names(fields.begin(), fields.end());
    const auto has = [&](std::string_view ours) {
      const Source source = find_source(ours, names, reader.options().columns);
      // Columns are chosen by number where there is no header, so a number is no name.
      return !source.columns.empty() && !parse_number(fields[source.columns[0]]);
    };
    Names lacking;
    for (const std::string_view ours : required) {
      if (ours == "yaw" && has("qw") && has("qx") && has("qy") && has("qz")) continue;
      if (!has(ours)) lacking.push_back(ours);
    }
    return lacking;
  });
}

std::optional<TableHeader> header_naming(const Cursor& cursor, const Names& required,
                                         const Reader& reader) {
  cursor.require_utf8();
  try {
    TableHeader header = find_named_header(cursor, required, reader);
    return header.is_absent() ? std::nullopt : std::optional(std::move(header));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<std::string> name_numbers(TableHeader& header, const Names& numbers,
                                      std::size_t required, Reader& reader) {
  const ColumnNames names(header.names.begin(), header.names.end());
  std::vector<Source> sources;
  for (const std::string_view ours : numbers) {
    const std::vector<ColumnChoice> none;
    const Source& source = sources.emplace_back(
        find_source(ours, names, header.is_absent() ? none : reader.options().columns));
    if (source.rival) {
      const std::string& first = names[source.columns[0]].text;
      header.start.fail(concat("both ", quote(first), " and ", quote(names[*source.rival].text),
                               " may be ", ours, "; say which, as in ",
                               mention_choice(ours, first)));
    }
    if (source.choice) reader.used.columns[*source.choice] = true;
    if (!source.choice && !source.columns.empty()) continue;
    for (std::string& name : header.names) {
      if (equal_ignoring_case(name, ours)) name = set_aside(name, names);
    }
  }
  std::vector<std::string> units(numbers.size());
  std::vector<bool> is_taken(names.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    if (k < required && sources[k].columns.empty())
      header.start.fail(concat(Error::mention("columns"), " leaves no column for ", numbers[k]));
    for (const std::size_t column : sources[k].columns) {
      if (is_taken[column])
        header.start.fail(Error::mention("columns") + " takes " + quote(names[column].text) +
                          " twice");
      is_taken[column] = true;
      header.names[column] = numbers[k];
      units[k] = names[column].unit;
    }
  }
  return units;
}

bool name_fields(TableHeader& header, const Names& usual, Reader& reader) {
  const ColumnNames numbers(header.names.begin(), header.names.end());
  // The choices by number describe one layout, which a file has either whole or not at all.
  std::vector<ColumnChoice> choices = reader.options().columns;
  const auto is_beyond = [&](const ColumnChoice& choice) {
    return std::any_of(choice.sources.begin(), choice.sources.end(),
                       [&](const std::string& source) {
                         return parse_number(source) > static_cast<double>(numbers.size());
                       });
  };
  if (std::any_of(choices.begin(), choices.end(), is_beyond)) choices.clear();

  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const bool is_usual = k < usual.size() && !find_source(usual[k], numbers, choices).choice &&
                          !is_chosen(numbers[k], choices);
    header.names[k] = is_usual ? std::string(usual[k]) : "field_" + numbers[k].text;
  }
  bool is_stated = false;
  for (const ColumnChoice& choice : choices) {
    const Source source = find_source(choice.name, numbers, choices);
    if (!source.choice || source.columns.size() > 1 || choice.name == "other") continue;
    reader.used.columns[*source.choice] = true;
    is_stated |= !source.columns.empty() || choice.name != "frame";
    for (const std::size_t column : source.columns) header.names[column] = choice.name;
  }
  return is_stated;
}

RowRules row_rules(const TableHeader& header, std::size_t first_optional) {
  const ColumnName first(header.names.front());
  const bool is_ours = first.key.empty() || first.key == "index" ||
                       !usual_names(first.key).empty() || first.place_in(usual_names("label")) ||
                       first.place_in(usual_names("frame")) || first.place_in(usual_names("time"));
  return {first_optional, !is_ours};
}

void convert_lengths(std::vector<double>& values, std::size_t width, std::size_t first,
                     const std::vector<std::string>& units, const TableHeader& header) {
  for (std::size_t k = first; k < first + 3; ++k) {
    const auto* const unit =
        std::find_if(std::begin(length_units), std::end(length_units),
                     [&](const auto& known) { return known.first == units[k]; });
    if (unit == std::end(length_units)) {
      header.start.fail("the header gives a length in " + quote(units[k]) +
                        ", but the units are m, cm, mm, km, ft and in");
    }
    if (unit->second == 1) continue;
    for (std::size_t at = k; at < values.size(); at += width) values[at] /= unit->second;
  }
}

}  // namespace yawbox::io::detail
