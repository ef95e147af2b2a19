// Memory for matrices: in huge pages once they are large, and not cleared unless asked.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <utility>

namespace lpmac {

template <class T>
struct LargeAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's name

  LargeAllocator() = default;
  template <class Other>
  explicit LargeAllocator(const LargeAllocator<Other>& /*other*/) {}

  // With small pages, faults and TLB misses cost a large product a tenth of its time.
  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
    if (is_large(count)) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count)); }

  // Leaves the first touch of each page to the thread that fills it.
  void construct(T* place) { ::new (static_cast<void*>(place)) T; }

  bool operator==(const LargeAllocator&) const = default;

 private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  static bool is_large(std::size_t count) { return count * sizeof(T) >= huge_page; }
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{is_large(count) ? huge_page : alignof(std::max_align_t)};
  }
};

}  // namespace lpmac
