#include "yawbox/io/output_files.hpp"

#include <filesystem>

#include "yawbox/error.hpp"

namespace yawbox::io {

OutputFiles::~OutputFiles() {
  outputs_.clear();
  std::error_code error;  // a folder that is not empty stays
  for (; !new_folders_.empty(); new_folders_.pop_back()) {
    std::filesystem::remove(new_folders_.back(), error);
  }
}

void OutputFiles::make_folder(const std::string& path) {
  std::error_code error;
  if (path.empty() || std::filesystem::is_directory(path, error)) return;
  make_folder(std::filesystem::path(path).parent_path());
  if (std::filesystem::create_directory(path, error)) new_folders_.push_back(path);
  if (error) throw Error(path + ": cannot create the folder: " + error.message());
}

Output& OutputFiles::add(const std::string& path) {
  make_folder(std::filesystem::path(path).parent_path());
  return outputs_.emplace_back(path);
}

void OutputFiles::close() {
  for (Output& output : outputs_) output.close();
}

void OutputFiles::commit() {
  close();
  for (Output& output : outputs_) output.commit();
  new_folders_.clear();
}

}  // namespace yawbox::io
