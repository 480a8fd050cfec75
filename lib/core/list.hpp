#pragma once

#include <cstdint>
#include <new>

#include "core/scratch.hpp"

namespace yawbox::detail {

/// A list of bounded length, which lives as long as its scratch. What finds no room is dropped.
template <class T>
class List {
 public:
  List(std::int64_t capacity, Scratch& scratch)
      : items_(scratch.take<T>(capacity)), capacity_(capacity) {}

  void add(const T& item) {
    if (size_ < capacity_) new (items_ + size_++) T(item);
  }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  std::int32_t size() const { return size_; }

 private:
  T* items_;
  std::int64_t capacity_;
  std::int32_t size_ = 0;
};

}  // namespace yawbox::detail
