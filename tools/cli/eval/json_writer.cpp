#include "cli/eval/json_writer.hpp"

#include <cmath>

#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

#ifdef YAWBOX_HAS_JSON
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>
#endif

namespace yawbox::tools {

#ifdef YAWBOX_HAS_JSON

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};
};

JsonWriter::JsonWriter() : state_(std::make_unique<State>()) { state_->writer.SetIndent(' ', 2); }

JsonWriter& JsonWriter::write(Token token, std::string_view chars) {
  auto& writer = state_->writer;
  switch (token) {
    case Token::open_object:
      writer.StartObject();
      break;
    case Token::close_object:
      writer.EndObject();
      break;
    case Token::open_list:
      writer.StartArray();
      break;
    case Token::close_list:
      writer.EndArray();
      break;
    case Token::text:
      writer.String(chars.data(), chars.size());
      break;
    case Token::raw:
      writer.RawValue(chars.data(), chars.size(), rapidjson::kNumberType);
      break;
  }
  return *this;
}

std::string JsonWriter::finish() const { return std::string(state_->buffer.GetString()) + '\n'; }

#else

struct JsonWriter::State {};

JsonWriter::JsonWriter() {
  throw Error("cannot write JSON, since yawbox was built without RapidJSON");
}
JsonWriter& JsonWriter::write(Token /*token*/, std::string_view /*chars*/) { return *this; }
std::string JsonWriter::finish() const { return {}; }

#endif

JsonWriter::~JsonWriter() = default;

void JsonWriter::number(std::optional<double> value) {
  raw(value && std::isfinite(*value) ? io::Digits(*value).view() : "null");
}

}  // namespace yawbox::tools
